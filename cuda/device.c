#include "device.h"

#include "gpu.h"
#include "launch.h"

void
tk_gpu_set_unusable (GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *reason = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_set_error (
      error, g_quark_from_static_string ("tk_gpu_error"), 0, "No CUDA GPU can be used: %s", reason);
}

gboolean
tk_gpu_usable (cudaError_t status, GError **error)
{
  if (status != cudaSuccess)
    tk_gpu_set_unusable (error, "%s", cudaGetErrorString (status));
  return status == cudaSuccess;
}

static gboolean
count_devices (int *count, GError **error)
{
  int driver = 0;

  /* The runtime would call an absent driver an outdated one. */
  if (cudaDriverGetVersion (&driver) == cudaSuccess && driver == 0) {
    tk_gpu_set_unusable (error, "the NVIDIA driver is not installed");
    return FALSE;
  }
  return tk_gpu_usable (cudaGetDeviceCount (count), error);
}

GStrv
tk_gpu_list (GError **error)
{
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();
  int count;

  if (!count_devices (&count, error))
    return NULL;

  for (int device = 0; device < count; device++) {
    struct cudaDeviceProp facts;

    if (!tk_gpu_usable (cudaGetDeviceProperties (&facts, device), error))
      return NULL;

    g_autofree char *line = g_strdup_printf ("%s, %d multiprocessors, %zu MiB, sm_%d%d", facts.name,
        facts.multiProcessorCount, facts.totalGlobalMem >> 20, facts.major, facts.minor);
    g_strv_builder_add (lines, line);
  }
  return g_strv_builder_end (lines);
}

char *
tk_gpu_select (int device, GError **error)
{
  struct cudaDeviceProp facts;
  int count;

  if (!count_devices (&count, error))
    return NULL;
  if (device >= count) {
    tk_gpu_set_unusable (error, "there is no device %d; the last is %d", device, count - 1);
    return NULL;
  }
  if (!tk_gpu_usable (cudaSetDevice (device), error) ||
      !tk_gpu_usable (tk_gpu_load_kernels (), error) ||
      !tk_gpu_usable (cudaGetDeviceProperties (&facts, device), error))
    return NULL;
  return g_strdup (facts.name);
}

void *
tk_gpu_driver_function (const char *name)
{
  void *function = NULL;

#if CUDART_VERSION >= 12050
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion (name, &function, 12000, cudaEnableDefault, NULL);
#else
  const cudaError_t status = cudaGetDriverEntryPoint (name, &function, cudaEnableDefault, NULL);
#endif
  return status == cudaSuccess ? function : NULL;
}
