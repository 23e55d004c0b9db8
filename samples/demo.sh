#!/usr/bin/env bash
# Installs what is missing, builds, records a short consult with sound, verifies it, then damages a
# copy and shows where. The files stay in build/demo.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${TREEKECCAK_BUILD:-} ]]; then
  source tools/setup.sh
  install_packages "${BUILD_PACKAGES[@]}"
  build build
  TREEKECCAK_BUILD=$PWD/build
fi
export GST_PLUGIN_PATH=$TREEKECCAK_BUILD/gst-plugin PATH=$TREEKECCAK_BUILD/tools:$PATH
mkdir -p "$TREEKECCAK_BUILD/demo"
cd "$TREEKECCAK_BUILD/demo"

printf '\n== Recording ten seconds of picture and sound\n'
gst-launch-1.0 -e -t \
  videotestsrc num-buffers=300 ! video/x-raw,format=I420 ! x264enc key-int-max=60 ! h264parse \
  ! queue ! matroskamux name=mux ! treekeccaksink location=consult.mkv \
  audiotestsrc num-buffers=500 samplesperbuffer=960 ! opusenc ! queue ! mux. |
  grep -E 'treekeccak-|^Hashing'

printf '\n== treekeccak verify consult.mkv\n'
treekeccak verify consult.mkv

printf '\n== Changing eight bytes in the middle of a copy\n'
cp consult.mkv edited.mkv
cp consult.mkv.tkm edited.mkv.tkm
middle=$(($(stat -c %s edited.mkv) / 2))
printf 'tampered' | dd of=edited.mkv bs=4096 seek=$middle oflag=seek_bytes conv=notrunc status=none

printf '\n== treekeccak verify edited.mkv\n'
status=0
treekeccak verify edited.mkv || status=$?
printf '\nThe exit status was %d, where 1 means modified. The files are in %s.\n' "$status" "$PWD"
((status == 1))
