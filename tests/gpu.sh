#!/usr/bin/env bash
# Runs every test that uses the GPU, from a build that may have been made elsewhere and packed. It
# needs GStreamer's programs and pytest, but no compiler and no Meson. A missing GPU is a failure.
#
#   tests/gpu.sh BUILD_FOLDER [tests|sanitizer]     both, unless one is named
set -euo pipefail
TREEKECCAK_BUILD=$(realpath "${1:?usage: tests/gpu.sh BUILD_FOLDER [tests|sanitizer]}")
cd "$(dirname "$0")/.."

export TREEKECCAK_BUILD TREEKECCAK_REQUIRE_GPU=1 G_TEST_SRCDIR=$PWD/tests CK_DEFAULT_TIMEOUT=120
export GST_PLUGIN_PATH=$TREEKECCAK_BUILD/gst-plugin
programs=$TREEKECCAK_BUILD/tests
logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT

# Most of their time goes into starting CUDA, so the steps run side by side.
step() {
  local log
  log=$(mktemp "$logs/step-XXXXXX")
  (
    "$@" >"$log" 2>&1 || echo "FAILED: $*" >>"$logs/failed"
    flock "$logs" cat <(echo "== $* ($SECONDS s)") "$log"
  ) &
}

"$TREEKECCAK_BUILD/tools/treekeccak" info

if [[ ${2:-tests} == tests ]]; then
  # The element tests fork, which CUDA does not survive. So the plugin scan, which may start CUDA,
  # has to be over before them.
  gst-inspect-1.0 treekeccaksink >/dev/null
  step "$programs/test-engine"
  wait # it fills the device
  step "$programs/test-backends" -p /cuda
  step "$programs/test-producer"
  step "$programs/test-api"
  step "$programs/test-papers"
  for source in tests/gst-plugin/test-*.c; do
    step "$programs/$(basename "$source" .c)"
  done
  pytest=(python3 -m pytest -q -p no:cacheprovider -k cuda)
  step "${pytest[@]}" tests/pipelines
  step "${pytest[@]}" tests --ignore tests/pipelines --ignore tests/evidence --ignore tests/web --ignore tests/services
fi

if [[ ${2:-sanitizer} == sanitizer ]]; then
  for tool in memcheck racecheck; do
    step compute-sanitizer --tool "$tool" --error-exitcode 1 \
      "$programs/test-backends" -p /cuda -s /cuda/past-4-gib
  done
  # racecheck sees nothing in a program that has dynamic parallelism.
  step compute-sanitizer --tool memcheck --error-exitcode 1 \
    "$programs/test-papers" -p /gpu/lee/kernels -p /gpu/sevestre/envelope
fi

wait
if [[ -f $logs/failed ]]; then
  cat "$logs/failed"
  exit 1
fi
echo "All GPU steps passed."
