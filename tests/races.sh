#!/usr/bin/env bash
# Runs the elements' stress tests under ThreadSanitizer. Nothing is suppressed:
# tests/element/tsan-glib.c shows it GLib's locks instead.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages "${BUILD_PACKAGES[@]}"
if [[ ! -f build-races/build.ninja ]]; then
  meson setup build-races -Dwerror=true -Dcuda=disabled -Db_sanitize=thread -Db_lundef=false >/dev/null
fi
ninja --quiet -C build-races tests/test-filter tests/test-stress gst-plugin/libgsttreekeccak.so

# The sanitizer follows no fork, sees no reuse of GLib's slices, and in older releases cannot start
# where addresses are as random as on recent kernels.
fixed_addresses=(setarch --addr-no-randomize)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
CK_FORK=no GST_REGISTRY_FORK=no G_SLICE=always-malloc TSAN_OPTIONS="halt_on_error=1 ${TSAN_OPTIONS:-}" \
  "${fixed_addresses[@]}" meson test -C build-races --no-rebuild --print-errorlogs filter stress
