/* Stands in for backend-cuda.c and its copier in a build without CUDA. */
#include "hash/backend.h"

GStrv
tk_backend_list_devices (GError **error)
{
  tk_fail (
      error, TK_ERROR_DEVICE, "No CUDA GPU can be used: this TreeKeccak was built without CUDA");
  return NULL;
}

TkBackend *
tk_backend_cuda_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  g_strfreev (tk_backend_list_devices (error));
  return NULL;
}

void
tk_backend_cuda_start (guint device)
{
}

gboolean
tk_backend_cuda_has_started (guint device)
{
  return TRUE;
}

gpointer
tk_backend_cuda_context (guint device)
{
  return NULL;
}
