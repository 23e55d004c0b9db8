/* Stands in for backend-cuda.c and its copier in a build without CUDA. */
#include "hash/backend.h"

GStrv
tk_backend_list_devices (GError **error)
{
  g_set_error (error, TK_ERROR, TK_ERROR_DEVICE,
      "No CUDA GPU can be used: this TreeKeccak was built without CUDA");
  return NULL;
}

TkBackend *
tk_backend_cuda_new (G_GNUC_UNUSED const TkShape *shape,
    G_GNUC_UNUSED const TkBackendOptions *options, GError **error)
{
  g_strfreev (tk_backend_list_devices (error));
  return NULL;
}

gpointer
tk_backend_cuda_context (G_GNUC_UNUSED guint device)
{
  return NULL;
}
