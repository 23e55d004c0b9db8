#!/usr/bin/env bash
# Installs what is missing, and builds the Debian package from a temporary copy of the source.
#
#   packaging/deb.sh [FOLDER [MESON_OPTION...]]     FOLDER gets the .deb, and is build-deb unless given
set -euo pipefail

if [[ ${1:-} == -* ]] || ! command -v dpkg >/dev/null; then
  echo "Usage, on Debian or Ubuntu: packaging/deb.sh [FOLDER [MESON_OPTION...]]" >&2
  exit 2
fi
folder=$(realpath -m "${1:-$(dirname "$0")/../build-deb}")
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages "${BUILD_PACKAGES[@]}" build-essential debhelper
mkdir -p "$folder"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

version=$(sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build)
changed=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

mkdir "$scratch/source"
tar --create --exclude-vcs --exclude-caches-all --exclude-tag-all=build.ninja --exclude='*.deb' . |
  tar --extract --no-same-owner --directory "$scratch/source"
cd "$scratch/source"
cp -r packaging/debian .

for option in "${@:2}"; do printf '%s\n' "$option"; done >debian/meson-options
# The last -Dpackage-maintainer= counts, as it does for Meson, or else the option's default.
maintainer=$(sed -n -e "s/^option('package-maintainer'.* value: '\([^']*\)'.*/\1/p" \
  -e 's/^-Dpackage-maintainer=//p' meson_options.txt debian/meson-options | tail -n 1)
control=$(<debian/control)
printf '%s\n' "${control/@MAINTAINER@/"$maintainer"}" >debian/control
cat >debian/changelog <<END
treekeccak ($version) unstable; urgency=medium

  * Package of TreeKeccak $version.

 -- $maintainer  $(date --utc --rfc-email --date "@$changed")
END
cp LICENSE debian/copyright
cat >>debian/copyright <<END

Where it has the CUDA back end, this package also holds NVIDIA's CUDA runtime,
which is under the licence agreement of the CUDA Toolkit.
END

echo "Building the package."
if ! dpkg-buildpackage --build=binary --no-sign >"$scratch/log" 2>&1; then
  cat "$scratch/log" >&2
  exit 1
fi
grep -q 'CUDA back end *: YES' "$scratch/log" ||
  echo "It is without CUDA, which needs nvcc 12 or later. The CPU will do the hashing."

package=treekeccak_${version}_$(dpkg-architecture --query DEB_HOST_ARCH).deb
cp "$scratch/$package" "$folder"
printf 'Install it with: sudo apt install %q\n' "$folder/$package"
