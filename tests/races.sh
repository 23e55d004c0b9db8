#!/usr/bin/env bash
# Runs the stress tests of the elements and the library under ThreadSanitizer.
# tests/gst-plugin/tsan-glib.c shows it GLib's locks.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

install_packages "${BUILD_PACKAGES[@]}"
if [[ ! -f build-races/build.ninja ]]; then
  meson setup build-races -Dwerror=true -Dcuda=disabled -Db_sanitize=thread -Db_lundef=false \
    -Doptimization=1 >/dev/null
fi
ninja --quiet -C build-races tests/test-{filter,objects,stress} gst-plugin/libgsttreekeccak.so

# The sanitizer follows no fork, sees no reuse of GLib's slices, and in older releases cannot start
# where addresses are as random as on recent kernels.
fixed_addresses=(setarch --addr-no-randomize)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
race() {
  CK_FORK=no GST_REGISTRY_FORK=no G_SLICE=always-malloc \
    TSAN_OPTIONS="halt_on_error=1 ${2:-} ${TSAN_OPTIONS:-}" \
    "${fixed_addresses[@]}" meson test -C build-races --no-rebuild --print-errorlogs "$1"
}
race stress

# Here threads share buffers, events and objects. GStreamer and GObject count their references out
# of the sanitizer's sight, so what they do with them has to be left out.
race filter ignore_noninstrumented_modules=1
race objects ignore_noninstrumented_modules=1
