#!/usr/bin/env bash
# Runs all tests on a build that CI has no time for. tests/run.sh installs what they need.
#
#   tests/other-builds.sh bare      clang, without CUDA and without FFmpeg
#   tests/other-builds.sh newest    GStreamer and FFmpeg from conda-forge; needs micromamba
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

case ${1:-} in
bare)
  install_packages clang
  CC=clang exec tests/run.sh build-bare -Dwerror=true -Dcuda=disabled -Dffmpeg=disabled
  ;;
newest)
  prefix=$PWD/build-newest/prefix
  # Left to itself, the solver takes plugins that are years older than their GStreamer.
  [[ -d $prefix ]] || micromamba create --quiet --yes --prefix "$prefix" --override-channels \
    --channel conda-forge {gstreamer,gst-libav,gst-plugins-{base,good,bad,ugly}}'>=1.28' ffmpeg \
    glib jansson openssl zlib expat
  mkdir -p build-newest/bin
  ln -sf "$prefix"/bin/{gst-*,ffmpeg,ffprobe} build-newest/bin

  export PATH=$PWD/build-newest/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib" build build-newest -Dwerror=true -Dtests=enabled \
    -Dpapers=disabled -Dgpus=90
  LD_LIBRARY_PATH=$prefix/lib TREEKECCAK_MAY_LACK="av1enc theoraenc x265enc" \
    meson test -C build-newest --no-rebuild --print-errorlogs
  ;;
*)
  echo "usage: tests/other-builds.sh bare|newest" >&2
  exit 2
  ;;
esac
