#!/usr/bin/env bash
# Installs the last commit from a clone, into a prefix and as a Debian package. With the clone
# deleted, an ordinary user with a bare environment then runs the README's example and more.
# The package is on the system for some seconds, which takes root or sudo.
#
#   tests/installing.sh
# shellcheck disable=SC2016 # the user's shell expands these
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

refuse_existing_package() {
  local status

  status=$(dpkg-query -W -f '${db:Status-Status}' treekeccak 2>/dev/null) || return 0
  [[ $status == not-installed ]] ||
    fail "this system has a treekeccak package, which the test would replace and then remove"
}

clean_up() {
  [[ -z $recorder ]] || kill "$recorder" 2>/dev/null || true
  rm -rf "$scratch"
  [[ -z $has_package ]] || "${as_root[@]}" dpkg --purge treekeccak >/dev/null
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || fail "$*"$'\n'"$(<"$scratch/log")"
}

# expect PATTERN SCRIPT: the user's script succeeds, and prints something that matches.
expect() {
  local output

  output=$("${user[@]}" bash -e -o pipefail -c "$2" 2>&1 </dev/null) || fail "$2"$'\n'"$output"
  # shellcheck disable=SC2053 # it is a pattern
  [[ $output == $1 ]] || fail "$2"$'\n'"printed this, and not $1:"$'\n'"$output"
}

# record FOLDER: runs the README's pipeline, and presses Ctrl-C once it has listed a segment.
record() {
  env --default-signal=INT timeout --foreground --signal=KILL 90 \
    "${user[@]}" bash -c "exec $pipeline" >"$scratch/log" 2>&1 </dev/null &
  recorder=$!
  until grep -qs '"segment"' "$1/consult.mp4.tkm"; do
    kill -0 "$recorder" 2>/dev/null || fail "nothing was recorded:"$'\n'"$(<"$scratch/log")"
    sleep 0.1
  done
  kill -INT "$recorder"
  wait "$recorder" || fail "the pipeline ended badly:"$'\n'"$(<"$scratch/log")"
  recorder=
}

# try PREFIX VARIABLE=VALUE...: uses what is installed there, with only these variables.
try() {
  local prefix=$1 folder
  shift

  folder=$(mktemp -d -p "$scratch")
  ((EUID != 0)) || chown nobody "$folder"
  user=("${as_user[@]}" env -i --chdir="$folder" "$@")

  expect "$prefix/bin/treekeccak" 'command -v treekeccak'
  record "$folder"
  expect 'consult.mp4: INTACT*' "$verification"
  expect "$prefix/lib/*" 'realpath "$(gst-inspect-1.0 treekeccaksink | sed -n "s/^ *Filename *//p")"'

  expect '*Filename*/copies/*' 'mkdir copies
    cp "$(gst-inspect-1.0 treekeccaksink | sed -n "s/^ *Filename *//p")" copies
    GST_PLUGIN_SYSTEM_PATH= GST_PLUGIN_PATH=$PWD/copies GST_REGISTRY=registry gst-inspect-1.0 treekeccak'

  expect '*consult.mp4: INTACT*' 'treekeccak seal --frames consult.mp4 --manifest frames.tkm
    treekeccak verify consult.mp4 --manifest frames.tkm'

  expect "$prefix" 'pkg-config --variable=prefix treekeccak'
  expect '' 'cc ../program.c $(pkg-config --cflags --libs treekeccak)
    diff <(printf abc | ./a.out) <(printf abc | treekeccak sum)'

  expect '{*"verdict":*"intact"*}' '/usr/bin/python3 ../library.py consult.mp4'

  expect '*wasm-unsafe-eval*' "grep Content-Security-Policy $prefix/share/treekeccak/treekeccak-verify.html"
  expect "$prefix/share/man/man1/treekeccak.1*" "$man -w treekeccak"
  expect '*--segment-size*' "$man treekeccak"
  expect verify "source $prefix/share/bash-completion/completions/treekeccak"'
    COMP_CWORD=1; _treekeccak treekeccak ver treekeccak; echo "${COMPREPLY[@]}"'
}

refuse_existing_package
install_packages "${BUILD_PACKAGES[@]}" clang git man-db python3-gi
# Ubuntu's minimal images put a stub in its place.
man=$(dpkg-divert --truename /usr/bin/man)

as_root=(sudo) as_user=() recorder='' has_package=''
if ((EUID == 0)); then
  as_root=() as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi
umask 022
# Not in TMPDIR, which another user may be unable to reach.
scratch=$(mktemp -d -p /tmp)
trap clean_up EXIT
chmod 755 "$scratch"

clone=$scratch/clone
quietly git clone "file://$PWD" "$clone"

example=$(sed -n '/^    gst-launch-1\.0 /,/^    treekeccak verify consult\.mp4/{s/^    //p;/^treekeccak /q}' \
  "$clone/README.md")
pipeline=${example%$'\n'*} verification=${example##*$'\n'}
[[ $pipeline == gst-launch*'treekeccaksink location=consult.mp4'* && $verification == treekeccak* ]] ||
  fail "the README's example was not found"

cp "$clone/tests/core/api/installed-sum.c" "$scratch/program.c"
cp "$clone/samples/library.py" "$scratch"

echo "Building the package, and with clang for a prefix."
cuda=auto
if command -v nvcc >/dev/null; then cuda=enabled; fi
maintainer='Imaging & Records <imaging@example.invalid>' origin=https://example.invalid/treekeccak
quietly "$clone/packaging/deb.sh" "$scratch" -Dcuda=$cuda -Dgpus=75 \
  -Dpackage-maintainer="$maintainer" -Dpackage-origin=$origin
[[ -z $(git -C "$clone" status --porcelain --ignored) ]] || fail "deb.sh changed the checkout"

prefix=$scratch/prefix
quietly env CC=clang \
  meson setup "$clone/build" "$clone" --prefix="$prefix" --libdir=lib --buildtype=plain \
  -Dwerror=true -Dcuda=disabled -Dffmpeg=enabled -Dpapers=disabled -Dtests=disabled
quietly meson install -C "$clone/build"
rm -rf "$clone"

try "$prefix" PATH="$prefix/bin:/usr/bin:/bin" GST_PLUGIN_PATH="$prefix/lib/gstreamer-1.0" \
  PKG_CONFIG_PATH="$prefix/lib/pkgconfig" LD_LIBRARY_PATH="$prefix/lib" \
  GI_TYPELIB_PATH="$prefix/lib/girepository-1.0"
rm -rf "$prefix"
echo "The prefix works."

package=$(echo "$scratch"/treekeccak_*.deb)
depends=$(dpkg-deb --field "$package" Depends)
[[ $depends == *libavformat* && $depends == *libgstreamer1.0-0* && ! $depends =~ nvidia|cuda ]] ||
  fail "the package depends on $depends"
[[ $(dpkg-deb --field "$package" Maintainer) == "$maintainer" ]] || fail "the maintainer is not set"

refuse_existing_package
has_package=yes
# Slim system images have dpkg drop man pages.
quietly "${as_root[@]}" dpkg --path-include='/usr/share/man/*' --install "$package"
try /usr PATH=/usr/bin:/bin
expect "*Origin URL*$origin*" 'gst-inspect-1.0 treekeccak'
echo "The package works."
