#!/usr/bin/env bash
# Cross-compiles the kernels for AArch64, and tests them under qemu-user on a CPU with the SHA3
# extension and on one without. With clang on the path, it does so for both compilers.
#
#   tests/cross-arm.sh
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages pkg-config libglib2.0-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# The host's GLib headers serve for any little-endian LP64 target. What would call into the library
# is dropped at the link.
read -ra glib_flags <<<"$(pkg-config --cflags gio-2.0)"
flags=(-std=gnu11 -O2 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla -Wno-unused-parameter -Werror
  -D_GNU_SOURCE -ffunction-sections -fdata-sections -Icore -Icore/include "${glib_flags[@]}")

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect_kernels CPU KERNEL...: these and no others are listed, in this order, and pass.
expect_kernels() {
  local cpu=$1 output tested
  shift

  output=$(qemu-aarch64 -cpu "$cpu" "$folder/test-kernels") || fail "on $cpu:"$'\n'"$output"
  tested=$(awk -F / '/^ok / { print $2 }' <<<"$output" | uniq | xargs)
  [[ $tested == "$*" ]] || fail "on $cpu, the kernels are \"$tested\" and not \"$*\""
  echo "  $cpu: $tested"
}

# check COMPILER...
check() {
  local listing instruction

  echo "$*"
  "$@" "${flags[@]}" -march=armv8.2-a+sha3 -c core/hash/kernels/neon-sha3.c -o "$folder/neon-sha3.o"
  "$@" "${flags[@]}" -static -pthread -Wl,--gc-sections -o "$folder/test-kernels" \
    tests/core/hash/test-kernels.c core/base/error.c core/hash/shape.c core/hash/kernels/{kernel,neon,portable}.c \
    "$folder/neon-sha3.o"

  listing=$(aarch64-linux-gnu-objdump --disassemble "$folder/neon-sha3.o")
  for instruction in eor3 rax1 xar bcax; do
    grep -qw "$instruction" <<<"$listing" || fail "the SHA3 kernel has no $instruction"
  done

  expect_kernels cortex-a53 neon portable
  expect_kernels max neon-sha3 neon portable
}

check aarch64-linux-gnu-gcc
if command -v clang >/dev/null; then
  check clang --target=aarch64-linux-gnu
fi
echo "The AArch64 kernels pass."
