#include "engine.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Allocating is slow, and freeing waits for the whole device. So idle blocks are kept, and are cut
 * down to this only when a user leaves. */
#define KEPT_SIZE ((guint64) 256 << 20)
#define KEPT_FOR_A_USER ((guint64) 72 << 20)

/* Enough for several users to fill theirs while the link is busy with others. */
#define MAX_STAGING 32
#define HUGE_PAGE_SIZE ((gsize) 2 << 20)

struct _TkEngine {
  char *name;
  cudaStream_t quiet;   /* on which next to nothing runs */
  GAsyncQueue *staging; /* that nobody is filling, in the order of their copies */
  int staging_count;    /* atomic */

  GMutex lock;
  GHashTable *constants;
  GQueue idle; /* of TkBlock, the latest first */
  guint64 idle_size;
  guint users;
};

const char *
tk_engine_name (const TkEngine *engine)
{
  return engine->name;
}

cudaError_t
tk_engine_check (const TkEngine *engine)
{
  return cudaStreamSynchronize (engine->quiet);
}

cudaError_t
tk_engine_keep_constant (TkEngine *engine, GBytes *bytes, const void **copy)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&engine->lock);
  const gsize size = g_bytes_get_size (bytes);
  void *memory = g_hash_table_lookup (engine->constants, bytes);
  cudaError_t status = cudaSuccess;

  if (!memory && !(status = cudaMalloc (&memory, size)) &&
      !(status = cudaMemcpyAsync (
            memory, g_bytes_get_data (bytes, NULL), size, cudaMemcpyHostToDevice, engine->quiet)) &&
      !(status = cudaStreamSynchronize (engine->quiet)))
    g_hash_table_insert (engine->constants, g_bytes_ref (bytes), memory);
  *copy = memory;
  return status;
}

/* A context that has failed refuses all of this, and there is nothing more to do about that. */
static void
block_free (TkBlock *block)
{
  if (block->hashed)
    (void) cudaEventDestroy (block->hashed);
  if (block->stream)
    (void) cudaStreamDestroy (block->stream);
  (void) (block->is_on_host ? cudaFreeHost : cudaFree) (block->data);
  (void) cudaFreeHost (block->digests);
  g_free (block);
}

/* On a device that is full, the kernels read the host's memory. That is slow, but loses nothing. */
static cudaError_t
block_new (gsize size, TkBlock **made)
{
  TkBlock *block = g_new0 (TkBlock, 1);
  cudaError_t status = cudaMalloc ((void **) &block->data, size);

  block->size = size;
  block->is_on_host = status == cudaErrorMemoryAllocation;
  if (block->is_on_host)
    status = cudaHostAlloc ((void **) &block->data, size, cudaHostAllocMapped);
  if (status ||
      (status = cudaHostAlloc (
           (void **) &block->digests, TK_DIGESTS_SIZE + TK_SCRATCH_SIZE, cudaHostAllocMapped)) ||
      (status = cudaStreamCreateWithFlags (&block->stream, cudaStreamNonBlocking)) ||
      (status = cudaEventCreateWithFlags (&block->hashed, TK_EVENT_FLAGS))) {
    block_free (block);
    return status;
  }
  block->scratch = block->digests + TK_DIGESTS_SIZE;
  *made = block;
  return cudaSuccess;
}

static TkBlock *
take_idle (TkEngine *engine, GList *link)
{
  TkBlock *block = link->data;

  g_queue_delete_link (&engine->idle, link);
  engine->idle_size -= block->size;
  return block;
}

static int
lacks_size (gconstpointer block, gconstpointer size)
{
  return ((const TkBlock *) block)->size != *(const gsize *) size;
}

cudaError_t
tk_engine_take_block (TkEngine *engine, gsize size, TkBlock **block)
{
  g_mutex_lock (&engine->lock);
  GList *link = g_queue_find_custom (&engine->idle, &size, lacks_size);
  *block = link ? take_idle (engine, link) : NULL;
  g_mutex_unlock (&engine->lock);
  return link ? cudaSuccess : block_new (size, block);
}

void
tk_engine_return_block (TkEngine *engine, TkBlock *block)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&engine->lock);

  (block->is_on_host ? g_queue_push_tail : g_queue_push_head) (&engine->idle, block);
  engine->idle_size += block->size;
}

void
tk_engine_join (TkEngine *engine)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&engine->lock);

  engine->users++;
}

void
tk_engine_leave (TkEngine *engine)
{
  GSList *spare = NULL;

  g_mutex_lock (&engine->lock);
  engine->users--;
  while (engine->idle_size > KEPT_SIZE + engine->users * KEPT_FOR_A_USER)
    spare = g_slist_prepend (spare, take_idle (engine, engine->idle.tail));
  g_mutex_unlock (&engine->lock);
  g_slist_free_full (spare, (GDestroyNotify) block_free);
}

/* Huge pages are pinned and read faster than what cudaHostAlloc() gives. */
static cudaError_t
staging_new (TkStaging **made)
{
  TkStaging staging = { aligned_alloc (HUGE_PAGE_SIZE, TK_GPU_STAGING_SIZE) };

  if (!staging.data)
    return cudaErrorMemoryAllocation;
  (void) madvise (staging.data, TK_GPU_STAGING_SIZE, MADV_HUGEPAGE);
  for (gsize at = 0; at < TK_GPU_STAGING_SIZE; at += HUGE_PAGE_SIZE)
    staging.data[at] = 0; /* so that the kernel clears the page outside the driver's lock */

  cudaError_t status = cudaEventCreateWithFlags (&staging.copied, TK_EVENT_FLAGS);
  if (!status &&
      (status = cudaHostRegister (staging.data, TK_GPU_STAGING_SIZE, cudaHostRegisterDefault)))
    (void) cudaEventDestroy (staging.copied);
  if (status)
    free (staging.data);
  else
    *made = g_memdup2 (&staging, sizeof staging);
  return status;
}

static gboolean
may_add_staging (TkEngine *engine)
{
  if (g_atomic_int_add (&engine->staging_count, 1) < MAX_STAGING)
    return TRUE;
  g_atomic_int_add (&engine->staging_count, -1);
  return FALSE;
}

cudaError_t
tk_engine_take_staging (TkEngine *engine, gboolean waits, TkStaging **staging)
{
  TkStaging *oldest = g_async_queue_try_pop (engine->staging);

  if (oldest && cudaEventQuery (oldest->copied) == cudaSuccess) {
    *staging = oldest;
    return cudaSuccess;
  }
  if (oldest)
    g_async_queue_push_front (engine->staging, oldest);
  if (may_add_staging (engine)) {
    if (staging_new (staging) == cudaSuccess)
      return cudaSuccess;
    g_atomic_int_add (&engine->staging_count, -1);
  }

  *staging = (waits ? g_async_queue_pop : g_async_queue_try_pop) (engine->staging);
  const cudaError_t status = *staging ? cudaEventSynchronize ((*staging)->copied) : cudaSuccess;
  if (status)
    tk_engine_return_staging (engine, g_steal_pointer (staging));
  return status;
}

void
tk_engine_return_staging (TkEngine *engine, TkStaging *staging)
{
  g_async_queue_push (engine->staging, staging);
}

/* It starts with one piece of staging memory, so that there is always one to wait for. */
TkEngine *
tk_engine_new (int device, GError **error)
{
  g_autofree char *name = tk_gpu_select (device, error);
  TkStaging *staging = NULL;
  cudaStream_t quiet;

  if (!name || !tk_gpu_usable (cudaStreamCreateWithFlags (&quiet, cudaStreamNonBlocking), error) ||
      !tk_gpu_usable (staging_new (&staging), error))
    return NULL;

  TkEngine *engine = g_new0 (TkEngine, 1);
  engine->name = g_steal_pointer (&name);
  engine->quiet = quiet;
  engine->staging = g_async_queue_new ();
  engine->staging_count = 1;
  engine->constants = g_hash_table_new (g_bytes_hash, g_bytes_equal);
  g_mutex_init (&engine->lock);
  tk_engine_return_staging (engine, staging);
  return engine;
}
