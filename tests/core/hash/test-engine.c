/* What the users of one GPU share: its start, its memory and its streams. */
#include "device.h"
#include "gpu-required.h"
#include "hash/backend.h"

#include <stdlib.h>

#define SIZE ((gsize) 3 << 20)
#define MIB ((gsize) 1 << 20)

static guint8 data[SIZE];
static TkShape shape;

static void
assert_cuda (int status)
{
  g_assert_cmpint (status, ==, 0);
}

static TkBackend *
open_gpu (void)
{
  TkBackend *backend = tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_CUDA }, NULL);

  g_assert_nonnull (backend);
  return backend;
}

/* @source holds the start of the data. */
static void
assert_hashes (TkBackend *backend, TkSource source)
{
  g_autoptr (TkBackend) cpu = tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_CPU }, NULL);
  TkMessage expected = { tk_source_memory (data, source.size) };
  g_autoptr (GError) error = NULL;
  TkDigest digest;

  g_assert_true (tk_backend_hash (cpu, &expected, 1, NULL));
  tk_backend_hash_parts (backend, &source, 1, &digest, &error);
  g_assert_no_error (error);
  g_assert_true (tk_digest_equal (&digest, &expected.digest));
}

static void
test_exit_during_the_start (gconstpointer milliseconds)
{
  if (g_test_subprocess ()) {
    tk_backend_cuda_start (0);
    g_usleep (GPOINTER_TO_UINT (milliseconds) * G_TIME_SPAN_MILLISECOND);
    exit (0);
  }
  g_test_trap_subprocess (NULL, 60 * G_TIME_SPAN_SECOND, 0);
  g_test_trap_assert_passed ();
  g_test_trap_assert_stderr ("");
}

static gsize
count_free_memory (void)
{
  gsize unused, total;

  assert_cuda (cudaMemGetInfo (&unused, &total));
  return unused;
}

static void
test_thin_streams_hold_no_memory (void)
{
  g_autoptr (GPtrArray) users = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_backend_free);
  g_autoptr (TkBackend) first = open_gpu ();

  assert_hashes (first, tk_source_memory (data, 200000));

  const gsize before = count_free_memory ();
  for (int i = 0; i < 200; i++) {
    g_ptr_array_add (users, open_gpu ());
    assert_hashes (users->pdata[i], tk_source_memory (data, 200000));
  }
  g_assert_cmpuint (count_free_memory () + 32 * MIB, >, before);
}

static void
test_full_device_loses_nothing (void)
{
  g_autoptr (TkBackend) backend = open_gpu ();
  g_autoptr (GPtrArray) taken = g_ptr_array_new ();
  void *memory, *rest;

  assert_cuda (cudaMalloc (&rest, 16 * MIB)); /* half of a slot */
  for (gsize size = (gsize) 1 << 36; size >= MIB; size /= 2)
    while (cudaMalloc (&memory, size) == cudaSuccess)
      g_ptr_array_add (taken, memory);
  assert_cuda (cudaFree (rest));

  assert_hashes (backend, tk_source_memory (data, SIZE));
  for (guint i = 0; i < taken->len; i++)
    assert_cuda (cudaFree (taken->pdata[i]));
  assert_hashes (backend, tk_source_memory (data, SIZE));
}

static void
await_word (void *queue)
{
  g_async_queue_pop (queue);
}

static void
forget (gpointer unused)
{
}

/* The producer of one user's frame ends only once the other user has its digests. */
static void
test_stalled_user_holds_up_no_other (void)
{
  g_autoptr (TkBackend) stalled = open_gpu (), other = open_gpu ();
  g_autoptr (GAsyncQueue) word = g_async_queue_new ();
  TkSource frame = { .kind = TK_SOURCE_DEVICE, .size = SIZE };
  TkDigest digest;

  assert_cuda (cudaMalloc ((void **) &frame.data, SIZE));
  assert_cuda (cudaMemcpy ((void *) frame.data, data, SIZE, cudaMemcpyHostToDevice));
  assert_hashes (stalled, frame);

  assert_cuda (cudaLaunchHostFunc (NULL, await_word, word));
  g_assert_true (tk_backend_append (stalled, &frame, 1, forget, NULL, NULL));
  tk_backend_close (stalled);
  for (gsize size = 1; size <= SIZE; size *= 3)
    assert_hashes (other, tk_source_memory (data, size));

  g_async_queue_push (word, word);
  g_assert_true (tk_backend_collect (stalled, &digest, NULL));
  assert_cuda (cudaFree ((void *) frame.data));
}

/* Its slot goes back half filled, and the next user gets it. */
static void
test_user_that_leaves_midway (void)
{
  const TkSource source = tk_source_memory (data + 1, SIZE - 1);
  g_autoptr (TkBackend) staying = open_gpu ();

  for (int parts = 1; parts < 30; parts += 7) {
    TkBackend *leaving = open_gpu ();

    for (int i = 0; i < parts; i++)
      g_assert_true (tk_backend_append (leaving, &source, 1, NULL, NULL, NULL));
    tk_backend_free (leaving);
    assert_hashes (staying, tk_source_memory (data, SIZE));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  if (!is_gpu_required ())
    return g_test_run (); /* with no tests, which counts as skipped */
  tk_shape_parse (&shape, NULL, NULL);
  for (gsize i = 0; i < SIZE; i++)
    data[i] = (guint8) (i % 251);

  for (guint milliseconds = 0; milliseconds <= 500; milliseconds += 25) {
    g_autofree char *path = g_strdup_printf ("/exit/after-%u-ms", milliseconds);

    g_test_add_data_func (path, GUINT_TO_POINTER (milliseconds), test_exit_during_the_start);
  }
  g_test_add_func ("/engine/thin-streams", test_thin_streams_hold_no_memory);
  g_test_add_func ("/engine/full-device", test_full_device_loses_nothing);
  g_test_add_func ("/engine/stalled-user", test_stalled_user_holds_up_no_other);
  g_test_add_func ("/engine/leaving-user", test_user_that_leaves_midway);
  return g_test_run ();
}
