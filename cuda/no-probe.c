/* Stands in for probe.c in a build without CUDA, where no back end gets far enough to ask. */
#include "probe.h"

static void
refuse (GError **error)
{
  g_set_error_literal (error, G_FILE_ERROR, G_FILE_ERROR_NODEV, "This build has no CUDA");
}

double
tk_gpu_probe_link (int device, const void *pinned, gsize size, gsize chunk, GError **error)
{
  refuse (error);
  return 0;
}

double
tk_gpu_probe_permutations (int device, GError **error)
{
  refuse (error);
  return 0;
}

void *
tk_gpu_probe_upload (int device, const void *data, gsize size, GError **error)
{
  refuse (error);
  return NULL;
}

void
tk_gpu_probe_free (void *device_memory)
{
}
