# shellcheck shell=bash
# Installing and building, for the scripts that source this file. They run from the project's root.

# shellcheck disable=SC2034 # for those scripts
BUILD_PACKAGES=(gcc g++ clang lld meson ninja-build pkg-config libglib2.0-dev libssl-dev libjansson-dev
  libavformat-dev libavcodec-dev libavutil-dev libcurl4-openssl-dev
  gobject-introspection libgirepository1.0-dev
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev gstreamer1.0-tools
  gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad
  gstreamer1.0-plugins-ugly)

# install_packages PACKAGE...: those that are missing.
install_packages() {
  local package missing=() as_root=()

  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The equals of these are needed:"
    echo "  $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_package PACKAGE FOLDER: installs only what it depends on.
unpack_package() {
  local as_root=()

  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update
  (cd "$2" && apt-get -qq download "$1" 2>/dev/null)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq satisfy --no-install-recommends \
    "$(dpkg-deb --field "$2/$1"_*.deb Depends)" >/dev/null
  dpkg-deb --extract "$2/$1"_*.deb "$2"
}

# build FOLDER [MESON_OPTION...]
build() {
  local folder=$1 again=()
  shift

  [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
  mkdir -p "$folder"
  if ! meson setup "${again[@]}" "$folder" "$@" >"$folder/setup.log"; then
    cat "$folder/setup.log"
    return 1
  fi
  if grep -q 'CUDA back end *: YES' "$folder/setup.log"; then
    echo "Building in $folder, with CUDA."
  else
    echo "Building in $folder without CUDA, which needs nvcc 12 or later. The CPU will do the hashing."
  fi
  ninja --quiet -C "$folder"
}
