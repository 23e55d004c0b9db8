#include "probe.h"

#include "device.h"
#include "launch.h"

#define PERMUTATIONS 2000
#define THREADS_PER_MULTIPROCESSOR 2048
#define SHAKE256_RATE 136

static double
rate_since (gint64 start, double bytes, GError **error)
{
  if (!tk_gpu_usable (cudaDeviceSynchronize (), error))
    return 0;
  return bytes * G_USEC_PER_SEC / (double) (g_get_monotonic_time () - start);
}

static void *
allocate (int device, gsize size, GError **error)
{
  g_autofree char *name = tk_gpu_select (device, error);
  void *memory = NULL;

  return name && tk_gpu_usable (cudaMalloc (&memory, size), error) ? memory : NULL;
}

double
tk_gpu_probe_link (int device, const void *pinned, gsize size, gsize chunk, GError **error)
{
  void *memory = allocate (device, chunk, error);
  const gint64 start = g_get_monotonic_time ();
  gboolean ok = memory != NULL;

  for (gsize done = 0; ok && done < size; done += chunk)
    ok = tk_gpu_usable (cudaMemcpyAsync (memory, (const guint8 *) pinned + done,
                            MIN (chunk, size - done), cudaMemcpyHostToDevice, NULL),
        error);

  const double rate = ok ? rate_since (start, (double) size, error) : 0;
  tk_gpu_probe_free (memory);
  return rate;
}

double
tk_gpu_probe_permutations (int device, GError **error)
{
  void *memory = allocate (device, sizeof (guint64), error);
  int multiprocessors = 0;
  double rate = 0;

  if (memory &&
      tk_gpu_usable (
          cudaDeviceGetAttribute (&multiprocessors, cudaDevAttrMultiProcessorCount, device),
          error)) {
    const unsigned threads = (unsigned) multiprocessors * THREADS_PER_MULTIPROCESSOR;
    const gint64 start = g_get_monotonic_time ();

    if (tk_gpu_usable (tk_gpu_launch_permutations (threads, PERMUTATIONS, memory), error))
      rate = rate_since (start, (double) threads * PERMUTATIONS * SHAKE256_RATE, error);
  }
  tk_gpu_probe_free (memory);
  return rate;
}

void *
tk_gpu_probe_upload (int device, const void *data, gsize size, GError **error)
{
  void *memory = allocate (device, size, error);

  /* From pageable memory, cudaMemcpy() may return before the last bytes have arrived. */
  if (memory &&
      (!tk_gpu_usable (cudaMemcpy (memory, data, size, cudaMemcpyHostToDevice), error) ||
          !tk_gpu_usable (cudaDeviceSynchronize (), error)))
    g_clear_pointer (&memory, tk_gpu_probe_free);
  return memory;
}

void
tk_gpu_probe_free (void *device_memory)
{
  const cudaError_t status = device_memory ? cudaFree (device_memory) : cudaSuccess;

  if (status != cudaSuccess)
    g_debug ("Device memory stays allocated: %s", cudaGetErrorString (status));
}
