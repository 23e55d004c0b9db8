/* Slots, streams and events. */
#include "gpu.h"

#include "device.h"
#include "launch.h"
#include "producer.h"

#include <string.h>

#define DIGEST_SIZE 32
#define STATE_SIZE 200
#define DIGESTS_SIZE ((gsize) TK_GPU_MAX_PIECES * DIGEST_SIZE)

/* Four times what fills the largest chips. */
#define MAX_SLOTS 64

/* A thread that waits for such an event sleeps. */
#define EVENT_FLAGS (cudaEventBlockingSync | cudaEventDisableTiming)

/* Makes a CUDA call unless the GPU has failed, and tells whether all is still well. */
#define TRY(gpu, call) check (gpu, tk_gpu_failure (gpu) ? cudaErrorUnknown : (call), #call)
#define CHECK(gpu, call) check (gpu, call, #call)

struct _TkGpuSlot {
  TkGpu *gpu;
  guint8 *data; /* on the device, followed by the chaining values */
  guint8 *digests;
  cudaStream_t stream;
  cudaEvent_t filled;
  cudaEvent_t hashed;

  TkGpuHashed callback;
  gpointer callback_data;
};

typedef struct {
  cudaEvent_t event;
  GDestroyNotify callback;
  gpointer callback_data;
} CopyMark;

struct _TkGpu {
  int device;
  char *name;
  char *failure; /* atomic */
  TkGpuTree tree;

  /* On the device: the leaf states of a message that takes several slots, then the empty values. */
  guint8 *states;
  cudaEvent_t states_free;
  cudaStream_t copies;

  guint8 *digests; /* for all slots, in host memory that the kernel writes to */

  GPtrArray *slots;
  guint64 max_slots;
  GAsyncQueue *idle_slots;
  GAsyncQueue *idle_marks;

  /* A thread each, so that no frame is held back behind a kernel. */
  GThreadPool *copy_watcher;
  GThreadPool *launch_watcher;
};

const char *
tk_gpu_name (TkGpu *gpu)
{
  return gpu->name;
}

const char *
tk_gpu_failure (TkGpu *gpu)
{
  return g_atomic_pointer_get (&gpu->failure);
}

void
tk_gpu_fail (TkGpu *gpu, const char *reason)
{
  char *copy = g_strdup (reason);

  if (!g_atomic_pointer_compare_and_exchange (&gpu->failure, NULL, copy))
    g_free (copy);
}

static gboolean
check (TkGpu *gpu, cudaError_t status, const char *call)
{
  if (status != cudaSuccess) {
    g_autofree char *reason = g_strdup_printf (
        "%s, in %.*s", cudaGetErrorString (status), (int) strcspn (call, " "), call);

    tk_gpu_fail (gpu, reason);
  }
  return status == cudaSuccess;
}

static gsize
states_size (const TkGpu *gpu)
{
  return (gsize) gpu->tree.leaves * STATE_SIZE;
}

/* Each block in a slot may have a leaf to itself, and a long message ends all of its leaves. */
static gsize
slot_memory (const TkGpu *gpu)
{
  const gsize values =
      TK_GPU_SLOT_SIZE / gpu->tree.block_size + TK_GPU_MAX_PIECES + gpu->tree.leaves;

  return TK_GPU_SLOT_SIZE + values * TK_GPU_VALUE_SIZE;
}

static void
slot_free (gpointer data)
{
  TkGpuSlot *slot = data;
  TkGpu *gpu = slot->gpu;

  if (slot->filled)
    CHECK (gpu, cudaEventDestroy (slot->filled));
  if (slot->hashed)
    CHECK (gpu, cudaEventDestroy (slot->hashed));
  if (slot->stream)
    CHECK (gpu, cudaStreamDestroy (slot->stream));

  CHECK (gpu, cudaFree (slot->data));
  g_free (slot);
}

static void
add_slot (TkGpu *gpu)
{
  void *data = NULL;
  const cudaError_t status = cudaMalloc (&data, slot_memory (gpu));

  /* On a crowded GPU, make do with the slots that there are. */
  if (status == cudaErrorMemoryAllocation && gpu->slots->len > 0) {
    gpu->max_slots = gpu->slots->len;
    return;
  }
  if (!check (gpu, status, "cudaMalloc"))
    return;

  TkGpuSlot *slot = g_new0 (TkGpuSlot, 1);
  slot->gpu = gpu;
  slot->data = data;
  slot->digests = gpu->digests + gpu->slots->len * DIGESTS_SIZE;
  g_ptr_array_add (gpu->slots, slot);
  g_async_queue_push (gpu->idle_slots, slot);

  TRY (gpu, cudaStreamCreateWithFlags (&slot->stream, cudaStreamNonBlocking));
  TRY (gpu, cudaEventCreateWithFlags (&slot->filled, EVENT_FLAGS));
  TRY (gpu, cudaEventCreateWithFlags (&slot->hashed, EVENT_FLAGS));
}

TkGpuSlot *
tk_gpu_acquire (TkGpu *gpu)
{
  if (g_async_queue_length (gpu->idle_slots) == 0 && gpu->slots->len < gpu->max_slots &&
      TRY (gpu, cudaSetDevice (gpu->device)))
    add_slot (gpu);
  return g_async_queue_pop (gpu->idle_slots);
}

void
tk_gpu_await_producer (TkGpu *gpu, const void *memory)
{
  TRY (gpu, cudaSetDevice (gpu->device));
  TRY (gpu, tk_gpu_follow_producer (gpu->copies, memory));
}

void
tk_gpu_copy (TkGpuSlot *slot, gsize offset, const void *from, gsize width, gsize stride, gsize rows)
{
  TkGpu *gpu = slot->gpu;
  guint8 *to = slot->data + offset;

  TRY (gpu, cudaSetDevice (gpu->device));
  if (rows == 1)
    TRY (gpu, cudaMemcpyAsync (to, from, width, cudaMemcpyDefault, gpu->copies));
  else
    TRY (gpu,
        cudaMemcpy2DAsync (to, width, from, stride, width, rows, cudaMemcpyDefault, gpu->copies));
}

static gboolean
await (TkGpu *gpu, cudaEvent_t event)
{
  return TRY (gpu, cudaSetDevice (gpu->device)) && TRY (gpu, cudaEventSynchronize (event));
}

static void
watch_copies (gpointer data, gpointer user_data)
{
  CopyMark *mark = data;
  TkGpu *gpu = user_data;

  await (gpu, mark->event);
  mark->callback (mark->callback_data);
  g_async_queue_push (gpu->idle_marks, mark);
}

void
tk_gpu_after_copies (TkGpu *gpu, GDestroyNotify copied, gpointer data)
{
  CopyMark *mark = g_async_queue_try_pop (gpu->idle_marks);

  TRY (gpu, cudaSetDevice (gpu->device));
  if (!mark) {
    mark = g_new0 (CopyMark, 1);
    TRY (gpu, cudaEventCreateWithFlags (&mark->event, EVENT_FLAGS));
  }
  TRY (gpu, cudaEventRecord (mark->event, gpu->copies));

  mark->callback = copied;
  mark->callback_data = data;
  g_thread_pool_push (gpu->copy_watcher, mark, NULL);
}

static void
watch_launch (gpointer data, gpointer user_data)
{
  TkGpuSlot *slot = data;
  TkGpu *gpu = user_data;

  slot->callback (slot->callback_data, await (gpu, slot->hashed) ? slot->digests : NULL);
  g_async_queue_push (gpu->idle_slots, slot);
}

void
tk_gpu_launch (
    TkGpuSlot *slot, const TkGpuPiece *pieces, guint count, TkGpuHashed hashed, gpointer data)
{
  TkGpu *gpu = slot->gpu;
  const gboolean uses_states = pieces[0].position > 0 || !pieces[0].last;
  const TkGpuMemory memory = {
    .data = slot->data,
    .values = slot->data + TK_GPU_SLOT_SIZE,
    .digests = slot->digests,
    .states = gpu->states,
    .empty_values = gpu->states + states_size (gpu),
  };

  TRY (gpu, cudaSetDevice (gpu->device));
  TRY (gpu, cudaEventRecord (slot->filled, gpu->copies));
  TRY (gpu, cudaStreamWaitEvent (slot->stream, slot->filled, 0));
  if (uses_states)
    TRY (gpu, cudaStreamWaitEvent (slot->stream, gpu->states_free, 0));
  TRY (gpu, tk_gpu_launch_trees (&gpu->tree, &memory, pieces, count, slot->stream));
  if (uses_states)
    TRY (gpu, cudaEventRecord (gpu->states_free, slot->stream));
  TRY (gpu, cudaEventRecord (slot->hashed, slot->stream));

  slot->callback = hashed;
  slot->callback_data = data;
  g_thread_pool_push (gpu->launch_watcher, slot, NULL);
}

void
tk_gpu_wait (TkGpu *gpu)
{
  for (guint i = 0; i < gpu->slots->len; i++)
    g_async_queue_pop (gpu->idle_slots);
  for (guint i = 0; i < gpu->slots->len; i++)
    g_async_queue_push (gpu->idle_slots, gpu->slots->pdata[i]);
}

static GThreadPool *
start_watcher (TkGpu *gpu, GFunc watch)
{
  g_autoptr (GError) error = NULL;
  GThreadPool *watcher = g_thread_pool_new (watch, gpu, 1, TRUE, &error);

  if (error)
    tk_gpu_fail (gpu, error->message);
  return watcher;
}

TkGpu *
tk_gpu_open (
    int device, const TkGpuTree *tree, const guint8 *empty_values, guint64 memory, GError **error)
{
  char *name = tk_gpu_select (device, error);

  if (!name)
    return NULL;

  TkGpu *gpu = g_new0 (TkGpu, 1);
  gpu->device = device;
  gpu->name = name;
  gpu->tree = *tree;
  gpu->slots = g_ptr_array_new_with_free_func (slot_free);
  gpu->idle_slots = g_async_queue_new ();
  gpu->idle_marks = g_async_queue_new ();
  gpu->copy_watcher = start_watcher (gpu, watch_copies);
  gpu->launch_watcher = start_watcher (gpu, watch_launch);

  const gsize empty_size = (gsize) tree->height * TK_GPU_VALUE_SIZE;
  const gsize fixed_size = states_size (gpu) + empty_size;
  gpu->max_slots = CLAMP ((memory - MIN (memory, fixed_size)) / slot_memory (gpu), 1, MAX_SLOTS);

  TRY (gpu, cudaStreamCreateWithFlags (&gpu->copies, cudaStreamNonBlocking));
  TRY (gpu, cudaEventCreateWithFlags (&gpu->states_free, EVENT_FLAGS));
  TRY (gpu,
      cudaHostAlloc ((void **) &gpu->digests, gpu->max_slots * DIGESTS_SIZE, cudaHostAllocMapped));
  TRY (gpu, cudaMalloc ((void **) &gpu->states, fixed_size));
  TRY (gpu,
      cudaMemcpyAsync (gpu->states + states_size (gpu), empty_values, empty_size,
          cudaMemcpyHostToDevice, gpu->copies));
  TRY (gpu, cudaEventRecord (gpu->states_free, gpu->copies));
  if (await (gpu, gpu->states_free))
    add_slot (gpu);

  if (tk_gpu_failure (gpu)) {
    tk_gpu_set_unusable (error, "%s", tk_gpu_failure (gpu));
    g_clear_pointer (&gpu, tk_gpu_close);
  }
  return gpu;
}

void
tk_gpu_close (TkGpu *gpu)
{
  CopyMark *mark;

  if (gpu->copy_watcher)
    g_thread_pool_free (gpu->copy_watcher, FALSE, TRUE);
  if (gpu->launch_watcher)
    g_thread_pool_free (gpu->launch_watcher, FALSE, TRUE);

  CHECK (gpu, cudaSetDevice (gpu->device));
  while ((mark = g_async_queue_try_pop (gpu->idle_marks))) {
    if (mark->event)
      CHECK (gpu, cudaEventDestroy (mark->event));
    g_free (mark);
  }
  g_ptr_array_unref (gpu->slots);
  if (gpu->states_free)
    CHECK (gpu, cudaEventDestroy (gpu->states_free));
  if (gpu->copies)
    CHECK (gpu, cudaStreamDestroy (gpu->copies));
  CHECK (gpu, cudaFree (gpu->states));
  CHECK (gpu, cudaFreeHost (gpu->digests));

  if (gpu->failure)
    g_debug ("Closed a GPU that had failed: %s", gpu->failure);
  g_async_queue_unref (gpu->idle_slots);
  g_async_queue_unref (gpu->idle_marks);
  g_free (gpu->failure);
  g_free (gpu->name);
  g_free (gpu);
}
