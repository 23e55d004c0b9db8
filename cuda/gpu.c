/* One user's way through the engine: the slots that it holds, their order, and its failure. */
#include "engine.h"
#include "launch.h"
#include "producer.h"

#include <string.h>

#define STATE_SIZE 200
#define MIN_ROOM ((gsize) 1 << 20)

/* Makes a CUDA call unless the GPU has failed, and tells whether all is still well. */
#define TRY(gpu, call) check (gpu, tk_gpu_failure (gpu) ? cudaErrorUnknown : (call), #call)
#define CHECK(gpu, call) check (gpu, call, #call)

struct _TkGpuSlot {
  TkGpu *gpu;
  TkBlock *block; /* its room, and then the chaining values; NULL after a failure */
  gsize room;
  gsize scratch_used;

  TkGpuHashed callback;
  gpointer callback_data;
};

typedef struct {
  cudaEvent_t event;
  GDestroyNotify callback;
  gpointer callback_data;
} CopyMark;

typedef struct {
  TkStaging *staging; /* NULL for the slot's scratch */
  const guint8 *data;
  gsize offset, size;
} Staged;

struct _TkGpu {
  TkEngine *engine;
  int device;
  char *failure; /* atomic */
  TkGpuTree tree;
  const void *empty_values;

  /* For a message that takes several slots. Each goes on from the copies and the leaves of the one
   * before. */
  TkBlock *states;
  cudaEvent_t handed_over;
  gboolean is_midway;

  TkGpuSlot *filling;
  GArray *staged; /* of Staged, for that slot */
  GQueue awaited;
  GAsyncQueue *idle_marks;

  /* A thread each from their first use on, so that no frame is held back behind a kernel. */
  GThreadPool *copy_watcher;
  GThreadPool *launch_watcher;

  GMutex lock;
  GCond slot_returned;
  guint64 held, max_held;
};

const char *
tk_gpu_name (TkGpu *gpu)
{
  return tk_engine_name (gpu->engine);
}

const char *
tk_gpu_failure (TkGpu *gpu)
{
  return g_atomic_pointer_get (&gpu->failure);
}

static gboolean
check (TkGpu *gpu, cudaError_t status, const char *call)
{
  if (status != cudaSuccess && !tk_gpu_failure (gpu)) {
    char *reason = g_strdup_printf (
        "%s, in %.*s", cudaGetErrorString (status), (int) strcspn (call, " "), call);

    if (!g_atomic_pointer_compare_and_exchange (&gpu->failure, NULL, reason))
      g_free (reason);
  }
  return status == cudaSuccess;
}

static gboolean
enter (TkGpu *gpu)
{
  return TRY (gpu, cudaSetDevice (gpu->device));
}

/* Work that was started before a failure is still waited for, since its memory goes to others. */
static void
await (TkGpu *gpu, cudaEvent_t event)
{
  if (event && CHECK (gpu, cudaSetDevice (gpu->device)))
    CHECK (gpu, cudaEventSynchronize (event));
}

/* Each block in a slot may have a leaf to itself, and a long message ends all of its leaves. */
static gsize
slot_size (const TkGpu *gpu, gsize room)
{
  const gsize values = room / gpu->tree.block_size + TK_GPU_MAX_PIECES + gpu->tree.leaves;

  return room + values * TK_GPU_VALUE_SIZE;
}

static void
retire (gpointer data, gpointer unused)
{
  g_autofree TkGpuSlot *slot = data;
  TkGpu *gpu = slot->gpu;

  if (slot->block)
    await (gpu, slot->block->hashed);
  if (slot->callback)
    slot->callback (
        slot->callback_data, slot->block && !tk_gpu_failure (gpu) ? slot->block->digests : NULL);
  if (slot->block)
    tk_engine_return_block (gpu->engine, slot->block);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gpu->lock);
  gpu->held -= slot_size (gpu, slot->room);
  g_cond_signal (&gpu->slot_returned);
}

static void
make_room (TkGpu *gpu, gsize size)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gpu->lock);

  while (gpu->held > 0 && gpu->held + size > gpu->max_held) {
    if (gpu->awaited.length == 0) {
      g_cond_wait (&gpu->slot_returned, &gpu->lock);
    } else {
      g_mutex_unlock (&gpu->lock);
      retire (g_queue_pop_head (&gpu->awaited), NULL);
      g_mutex_lock (&gpu->lock);
    }
  }
  gpu->held += size;
}

/* Slots come in few sizes, so that one user's suit the next. */
TkGpuSlot *
tk_gpu_acquire (TkGpu *gpu, guint64 wanted, gsize *room)
{
  TkGpuSlot *slot = gpu->filling = g_new0 (TkGpuSlot, 1);

  slot->gpu = gpu;
  slot->room = wanted > TK_GPU_SLOT_SIZE / 2
      ? TK_GPU_SLOT_SIZE
      : (gsize) 1 << g_bit_storage (MAX (wanted, MIN_ROOM) - 1);
  *room = slot->room;
  make_room (gpu, slot_size (gpu, slot->room));

  if (enter (gpu) &&
      TRY (gpu, tk_engine_take_block (gpu->engine, slot_size (gpu, slot->room), &slot->block)) &&
      gpu->is_midway)
    TRY (gpu, cudaStreamWaitEvent (slot->block->stream, gpu->handed_over, 0));
  return slot;
}

void
tk_gpu_await_producer (TkGpuSlot *slot, const void *memory)
{
  if (enter (slot->gpu))
    TRY (slot->gpu, tk_gpu_follow_producer (slot->block->stream, memory));
}

void
tk_gpu_copy (TkGpuSlot *slot, gsize offset, const void *from, gsize width, gsize stride, gsize rows)
{
  if (!enter (slot->gpu))
    return;

  guint8 *to = slot->block->data + offset;
  cudaStream_t stream = slot->block->stream;
  if (rows == 1)
    TRY (slot->gpu, cudaMemcpyAsync (to, from, width, cudaMemcpyDefault, stream));
  else
    TRY (slot->gpu,
        cudaMemcpy2DAsync (to, width, from, stride, width, rows, cudaMemcpyDefault, stream));
}

/* It waits for staging memory only while it holds none, so that no two users wait for each other.
 */
guint8 *
tk_gpu_stage (TkGpuSlot *slot, gsize offset, gsize size)
{
  TkGpu *gpu = slot->gpu;
  const gboolean is_tiny = size <= TK_SCRATCH_SIZE - slot->scratch_used;
  TkStaging *staging = NULL;

  if (!enter (gpu) ||
      !(is_tiny ||
          (TRY (gpu, tk_engine_take_staging (gpu->engine, gpu->staged->len == 0, &staging)) &&
              staging)))
    return NULL;

  guint8 *data = is_tiny ? slot->block->scratch + slot->scratch_used : staging->data;
  slot->scratch_used += is_tiny ? size : 0;
  g_array_append_vals (gpu->staged, &(Staged){ staging, data, offset, size }, 1);
  return data;
}

void
tk_gpu_send_staged (TkGpuSlot *slot)
{
  TkGpu *gpu = slot->gpu;

  for (guint i = 0; i < gpu->staged->len; i++) {
    const Staged *staged = &g_array_index (gpu->staged, Staged, i);

    tk_gpu_copy (slot, staged->offset, staged->data, staged->size, 0, 1);
    if (staged->staging) {
      CHECK (gpu, cudaEventRecord (staged->staging->copied, slot->block->stream));
      tk_engine_return_staging (gpu->engine, staged->staging);
    }
  }
  g_array_set_size (gpu->staged, 0);
}

/* Where the system refuses a thread, the feeder does the waiting. */
static void
hand_to_watcher (TkGpu *gpu, GThreadPool **watcher, GFunc watch, gpointer data)
{
  g_autoptr (GError) error = NULL;

  if (!*watcher)
    *watcher = g_thread_pool_new (watch, gpu, 1, TRUE, &error);
  if (error && *watcher)
    g_thread_pool_free (g_steal_pointer (watcher), TRUE, FALSE);
  if (*watcher)
    g_thread_pool_push (*watcher, data, NULL);
  else
    watch (data, gpu);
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
tk_gpu_after_copies (TkGpuSlot *slot, GDestroyNotify copied, gpointer data)
{
  TkGpu *gpu = slot->gpu;
  CopyMark *mark = g_async_queue_try_pop (gpu->idle_marks);

  CHECK (gpu, cudaSetDevice (gpu->device));
  if (!mark) {
    mark = g_new0 (CopyMark, 1);
    CHECK (gpu, cudaEventCreateWithFlags (&mark->event, TK_EVENT_FLAGS));
  }
  if (slot->block && mark->event)
    CHECK (gpu, cudaEventRecord (mark->event, slot->block->stream));
  else if (gpu->is_midway)
    await (gpu, gpu->handed_over);

  mark->callback = copied;
  mark->callback_data = data;
  hand_to_watcher (gpu, &gpu->copy_watcher, watch_copies, mark);
}

static void
launch_trees (const TkGpuSlot *slot, const TkGpuPiece *pieces, guint count)
{
  TkGpu *gpu = slot->gpu;
  const TkBlock *block = slot->block;
  const gboolean uses_states = pieces[0].position > 0 || !pieces[0].last;

  if (uses_states && !gpu->states &&
      !(TRY (gpu, cudaEventCreateWithFlags (&gpu->handed_over, TK_EVENT_FLAGS)) &&
          TRY (gpu,
              tk_engine_take_block (
                  gpu->engine, (gsize) gpu->tree.leaves * STATE_SIZE, &gpu->states))))
    return;

  const TkGpuMemory memory = {
    .data = block->data,
    .values = block->data + slot->room,
    .digests = block->digests,
    .states = uses_states ? gpu->states->data : NULL,
    .empty_values = gpu->empty_values,
  };
  if (!pieces[0].last)
    TRY (gpu, cudaEventRecord (gpu->handed_over, block->stream));
  if (uses_states)
    TRY (gpu, cudaStreamWaitEvent (block->stream, gpu->states->hashed, 0));
  TRY (gpu, tk_gpu_launch_trees (&gpu->tree, &memory, pieces, count, block->stream));
  if (uses_states)
    TRY (gpu, cudaEventRecord (gpu->states->hashed, block->stream));
}

/* After the work that has been started on the slot, it can go back. */
static void
mark_end (TkGpuSlot *slot)
{
  TkGpu *gpu = slot->gpu;

  gpu->filling = NULL;
  if (slot->block && CHECK (gpu, cudaSetDevice (gpu->device)))
    CHECK (gpu, cudaEventRecord (slot->block->hashed, slot->block->stream));
}

void
tk_gpu_launch (TkGpuSlot *slot, const TkGpuPiece *pieces, guint count, gboolean is_awaited,
    TkGpuHashed hashed, gpointer data)
{
  TkGpu *gpu = slot->gpu;

  if (enter (gpu))
    launch_trees (slot, pieces, count);
  gpu->is_midway = !pieces[0].last;
  mark_end (slot);

  slot->callback = hashed;
  slot->callback_data = data;
  if (is_awaited)
    g_queue_push_tail (&gpu->awaited, slot);
  else
    hand_to_watcher (gpu, &gpu->launch_watcher, retire, slot);
}

void
tk_gpu_wait (TkGpu *gpu)
{
  while (gpu->awaited.length > 0)
    retire (g_queue_pop_head (&gpu->awaited), NULL);
}

TkGpu *
tk_gpu_open (
    int device, const TkGpuTree *tree, const guint8 *empty_values, guint64 memory, GError **error)
{
  g_autoptr (GBytes) values = g_bytes_new (empty_values, (gsize) tree->height * TK_GPU_VALUE_SIZE);
  TkGpu opened = { tk_engine_get (device, error), device, .tree = *tree, .max_held = memory };

  if (!opened.engine || !tk_gpu_usable (cudaSetDevice (device), error) ||
      !tk_gpu_usable (tk_engine_check (opened.engine), error) ||
      !tk_gpu_usable (tk_engine_keep_constant (opened.engine, values, &opened.empty_values), error))
    return NULL;

  TkGpu *gpu = g_memdup2 (&opened, sizeof opened);
  gpu->staged = g_array_new (FALSE, FALSE, sizeof (Staged));
  gpu->idle_marks = g_async_queue_new ();
  g_mutex_init (&gpu->lock);
  g_cond_init (&gpu->slot_returned);
  tk_engine_join (gpu->engine);
  return gpu;
}

void
tk_gpu_close (TkGpu *gpu)
{
  if (gpu->filling) {
    g_queue_push_tail (&gpu->awaited, gpu->filling);
    mark_end (gpu->filling);
  }
  tk_gpu_wait (gpu);
  if (gpu->copy_watcher)
    g_thread_pool_free (gpu->copy_watcher, FALSE, TRUE);
  if (gpu->launch_watcher)
    g_thread_pool_free (gpu->launch_watcher, FALSE, TRUE);

  CHECK (gpu, cudaSetDevice (gpu->device));
  for (CopyMark *mark; (mark = g_async_queue_try_pop (gpu->idle_marks)); g_free (mark))
    if (mark->event)
      CHECK (gpu, cudaEventDestroy (mark->event));
  if (gpu->handed_over)
    CHECK (gpu, cudaEventDestroy (gpu->handed_over));
  if (gpu->states)
    tk_engine_return_block (gpu->engine, gpu->states);
  tk_engine_leave (gpu->engine);

  if (gpu->failure)
    g_debug ("Closed a GPU that had failed: %s", gpu->failure);
  g_array_unref (gpu->staged);
  g_async_queue_unref (gpu->idle_marks);
  g_mutex_clear (&gpu->lock);
  g_cond_clear (&gpu->slot_returned);
  g_free (gpu->failure);
  g_free (gpu);
}
