#include "host.h"

#include "device.h"

char *
tk_host_open_gpu (GError **error)
{
  return tk_gpu_select (0, error);
}

gboolean
tk_host_check (cudaError_t status, GError **error)
{
  if (status != cudaSuccess)
    tk_fail (error, TK_ERROR_DEVICE, "The GPU has failed: %s%s", cudaGetErrorString (status),
        status == cudaErrorNoKernelImageForDevice ? "; build with -Dpapers-gpu set to this one"
                                                  : "");
  return status == cudaSuccess;
}

static void
unpin (TkPages *pages)
{
  cudaHostUnregister (pages->data);
}

TkPages *
tk_host_new_pages (gsize size, gboolean for_gpu, GError **error)
{
  g_autoptr (TkPages) pages = tk_pages_new (MAX (size, 1), error);

  if (pages && for_gpu) {
    if (!TK_CUDA (cudaHostRegister (pages->data, pages->size, cudaHostRegisterDefault)))
      return NULL;
    pages->unpin = unpin;
  }
  return g_steal_pointer (&pages);
}

gboolean
tk_host_new_event (cudaEvent_t *event, GError **error)
{
  return TK_CUDA (cudaEventCreateWithFlags (event, cudaEventBlockingSync | cudaEventDisableTiming));
}

gboolean
tk_host_new_stream (cudaStream_t *stream, GError **error)
{
  return TK_CUDA (cudaStreamCreateWithFlags (stream, cudaStreamNonBlocking));
}

void
tk_host_free_event (cudaEvent_t event)
{
  if (event)
    cudaEventDestroy (event);
}

void
tk_host_free_stream (cudaStream_t stream)
{
  if (!stream)
    return;
  cudaStreamSynchronize (stream);
  cudaStreamDestroy (stream);
}
