/* Stands in for probe.c in a build without CUDA, where no back end gets far enough to ask. */
#include "probe.h"

static void
refuse (GError **error)
{
  g_set_error_literal (error, G_FILE_ERROR, G_FILE_ERROR_NODEV, "This build has no CUDA");
}

double
tk_gpu_probe_link (G_GNUC_UNUSED int device, G_GNUC_UNUSED const void *pinned,
    G_GNUC_UNUSED gsize size, G_GNUC_UNUSED gsize chunk, GError **error)
{
  refuse (error);
  return 0;
}

double
tk_gpu_probe_permutations (G_GNUC_UNUSED int device, GError **error)
{
  refuse (error);
  return 0;
}

void *
tk_gpu_probe_upload (G_GNUC_UNUSED int device, G_GNUC_UNUSED const void *data,
    G_GNUC_UNUSED gsize size, GError **error)
{
  refuse (error);
  return NULL;
}

void
tk_gpu_probe_free (G_GNUC_UNUSED void *device_memory)
{
}
