/* Device memory that another part of the program is still filling on its default stream. */
#include "device.h"
#include "gpu-required.h"
#include "hash/backend.h"

#include <cuda.h>

#define SIZE ((gsize) 1 << 20)

typedef struct {
  const char *path;
  gboolean is_appended;
  gboolean has_own_context; /* as GStreamer's elements do unless they are given ours */
} Case;

static guint8 data[SIZE];

static void
assert_cuda (int status)
{
  g_assert_cmpint (status, ==, 0);
}

/* A reader that does not wait for the stream is done long before this is. */
static void
dawdle (void *unused)
{
  g_usleep (300 * G_TIME_SPAN_MILLISECOND);
}

static TkDigest
hash (TkBackend *backend, TkSource source, gboolean is_appended)
{
  TkMessage message = { source };

  g_assert_true (is_appended ? tk_backend_hash_parts (backend, &source, 1, &message.digest, NULL)
                             : tk_backend_hash (backend, &message, 1, NULL));
  return message.digest;
}

static void
assert_is_awaited (TkBackend *backend, const Case *test)
{
  CUresult (*create) (CUcontext *, void *affinities, int count, unsigned flags, CUdevice) =
      tk_gpu_driver_function ("cuCtxCreate");
  CUresult (*set_current) (CUcontext) = tk_gpu_driver_function ("cuCtxSetCurrent");
  CUresult (*destroy) (CUcontext) = tk_gpu_driver_function ("cuCtxDestroy");
  const TkDigest expected = hash (backend, tk_source_memory (data, SIZE), test->is_appended);
  CUcontext context = tk_backend_cuda_context (0);
  guint8 *memory;

  if (test->has_own_context)
    assert_cuda (create (&context, NULL, 0, 0, 0));
  assert_cuda (set_current (context));
  assert_cuda (cudaMalloc ((void **) &memory, 2 * SIZE));
  assert_cuda (cudaMemset (memory, 0, SIZE));
  assert_cuda (cudaMemcpy (memory + SIZE, data, SIZE, cudaMemcpyHostToDevice));
  assert_cuda (cudaDeviceSynchronize ());

  /* A first use may load a kernel, which would wait for every stream. */
  const TkSource source = { .kind = TK_SOURCE_DEVICE, .data = memory, .size = SIZE };
  const TkDigest before = hash (backend, source, test->is_appended);
  g_assert_false (tk_digest_equal (&before, &expected));

  assert_cuda (set_current (context));
  assert_cuda (cudaLaunchHostFunc (NULL, dawdle, NULL));
  assert_cuda (cudaMemcpyAsync (memory, memory + SIZE, SIZE, cudaMemcpyDeviceToDevice, NULL));
  const TkDigest after = hash (backend, source, test->is_appended);
  g_assert_true (tk_digest_equal (&after, &expected));

  assert_cuda (set_current (context));
  assert_cuda (cudaFree (memory));
  if (test->has_own_context)
    assert_cuda (destroy (context));
}

static void
test_is_awaited (gconstpointer test)
{
  g_autoptr (GError) no_gpu = NULL;
  TkShape shape;

  tk_shape_parse (&shape, NULL, NULL);
  g_autoptr (TkBackend) backend =
      tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_CUDA }, &no_gpu);

  if (backend)
    assert_is_awaited (backend, test);
  else if (is_gpu_required ())
    g_test_fail_printf ("%s", no_gpu->message);
  else
    g_test_skip (no_gpu->message);
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "/cuda/producer/read-in-place", FALSE, FALSE },
    { "/cuda/producer/copied", TRUE, FALSE },
    { "/cuda/producer/copied-from-another-context", TRUE, TRUE },
  };

  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < SIZE; i++)
    data[i] = (guint8) (i % 251);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    g_test_add_data_func (cases[i].path, &cases[i], test_is_awaited);
  return g_test_run ();
}
