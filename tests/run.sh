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
  libengine-pkcs11-openssl libp11-kit-dev strace python3-boto3 python3-pydicom curl iproute2 \
  gstreamer1.0-nice gir1.2-gst-plugins-bad-1.0
# Ubuntu has Chromium only as a snap, and the tests of the page skip without it.
if grep -qx ID=debian /etc/os-release; then
  install_packages chromium chromium-driver python3-selenium
fi

# Orthanc is only unpacked, since its package would start a service that listens on every address.
export TREEKECCAK_SERVERS=$PWD/build-servers
mkdir -p "$TREEKECCAK_SERVERS"
if [[ ! -x $TREEKECCAK_SERVERS/usr/sbin/Orthanc ]] && command -v apt-get >/dev/null; then
  unpack_package orthanc "$TREEKECCAK_SERVERS"
fi
if [[ ! -x $TREEKECCAK_SERVERS/minio/bin/minio ]] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$TREEKECCAK_SERVERS/minio" --override-channels \
    --channel conda-forge minio-server=2025.01.20
fi

build "$folder" -Dtests=enabled "${@:2}"
meson test -C "$folder" --print-errorlogs
echo "Tests that were skipped, and why:"
sed -n 's/^SKIPPED /  /p' "$folder/meson-logs/testlog.txt"
