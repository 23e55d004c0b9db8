#!/usr/bin/env bash
# Builds the fuzz targets with libFuzzer, ASan and UBSan, and runs each for a time.
#
#   tests/fuzz/run.sh SECONDS [TARGET...]
#
# What it learns stays in build-fuzz/corpus/ for the next run. A finding stops it, and is written to
# tests/fuzz/cases/, where `meson test` replays it from then on.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/setup.sh

seconds=${1:?usage: tests/fuzz/run.sh SECONDS [TARGET...]}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(ls tests/fuzz/cases)

install_packages "${BUILD_PACKAGES[@]}" clang libclang-rt-dev llvm
if [[ ! -f build-fuzz/build.ninja ]]; then
  CC=clang meson setup build-fuzz -Dcuda=disabled -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
fi
ninja --quiet -C build-fuzz "${targets[@]/#/tests/fuzz/fuzz-}"

for target in "${targets[@]}"; do
  mkdir -p "build-fuzz/corpus/$target"
  G_SLICE=always-malloc G_DEBUG=fatal-warnings "build-fuzz/tests/fuzz/fuzz-$target" \
    -max_total_time="$seconds" -timeout=20 -max_len=16384 -print_final_stats=1 \
    -artifact_prefix="tests/fuzz/cases/$target/" "build-fuzz/corpus/$target" "tests/fuzz/cases/$target"
done
