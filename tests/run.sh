#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test.
#
#   tests/run.sh [BUILD_FOLDER [MESON_OPTION...]]
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

folder=${1:-build}
install_packages "${BUILD_PACKAGES[@]}" python3-pytest python3-pytest-xdist python3-pycryptodome \
  ffmpeg gstreamer1.0-libav openssl python3-gi gir1.2-gstreamer-1.0 gir1.2-gst-rtsp-server-1.0 \
  python3-distributed groff-base mkvtoolnix python3-cryptography softhsm2 opensc \
  libengine-pkcs11-openssl libp11-kit-dev strace
# Ubuntu has Chromium only as a snap, and the tests of the page skip without it.
if grep -qx ID=debian /etc/os-release; then
  install_packages chromium chromium-driver python3-selenium
fi
build "$folder" -Dtests=enabled "${@:2}"
meson test -C "$folder" --print-errorlogs
