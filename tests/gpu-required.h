/* Whether a missing GPU is to fail a test, and not to skip it. */
#pragma once

#include <glib.h>

static inline gboolean
is_gpu_required (void)
{
  return g_strcmp0 (g_getenv ("TREEKECCAK_REQUIRE_GPU"), "1") == 0;
}
