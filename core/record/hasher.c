#include "record/hasher.h"

#include "frames/anchor.h"

/* Less than this is worth neither a second thread nor pinning. */
#define LARGE_SIZE ((guint64) 4 << 20)

struct _TkSegmentHasher {
  TkQueue *queue;
  TkBackend *backend;
  GThreadPool *helper;
  GAsyncQueue *done; /* gets the batch back from the helper */
  GPtrArray *batch;  /* of TkJob; empty unless the helper has it */
};

static gboolean
hash_jobs (TkBackend *backend, const GPtrArray *batch, GError **error)
{
  TkJob **jobs = (TkJob **) batch->pdata;
  g_autofree TkMessage *messages = g_new (TkMessage, batch->len);

  for (guint i = 0; i < batch->len; i++) {
    if (jobs[i]->segment.size >= LARGE_SIZE)
      tk_backend_pin (backend, jobs[i]->pages);
    messages[i].source = tk_source_pages (jobs[i]->pages, 0, jobs[i]->segment.size);
  }
  if (!tk_backend_hash (backend, messages, batch->len, error))
    return FALSE;

  for (guint i = 0; i < batch->len; i++) {
    jobs[i]->segment.digest = messages[i].digest;
    jobs[i]->segment.anchor = tk_anchor_of (&messages[i].source);
    jobs[i]->hashed_by = messages[i].hashed_by;
  }
  return TRUE;
}

/* A failure comes again when the writer asks for the first of them, after it has stored its bytes.
 */
static void
help (gpointer batch, gpointer data)
{
  const TkSegmentHasher *hasher = data;

  hash_jobs (hasher->backend, batch, NULL);
  g_async_queue_push (hasher->done, batch);
}

/* Adds the segments that wait to be hashed to @batch, and returns their size. */
static guint64
find_waiting (const TkSegmentHasher *hasher, GPtrArray *batch)
{
  g_autoptr (GPtrArray) queued = g_ptr_array_new ();
  guint64 size = 0;

  tk_queue_peek_segments (hasher->queue, queued);
  for (guint i = 0; i < queued->len; i++) {
    TkJob *job = queued->pdata[i];

    if (!job->hashed_by) {
      g_ptr_array_add (batch, job);
      size += job->segment.size;
    }
  }
  return size;
}

void
tk_segment_hasher_look_ahead (TkSegmentHasher *hasher)
{
  if (hasher->batch->len > 0 && !g_async_queue_try_pop (hasher->done))
    return;

  g_ptr_array_set_size (hasher->batch, 0);
  if (find_waiting (hasher, hasher->batch) < LARGE_SIZE) {
    g_ptr_array_set_size (hasher->batch, 0);
    return;
  }
  if (!hasher->helper)
    hasher->helper = g_thread_pool_new (help, hasher, 1, TRUE, NULL);
  if (hasher->helper && g_thread_pool_get_num_threads (hasher->helper) > 0)
    g_thread_pool_push (hasher->helper, hasher->batch, NULL);
  else
    g_ptr_array_set_size (hasher->batch, 0);
}

void
tk_segment_hasher_wait (TkSegmentHasher *hasher)
{
  if (hasher->batch->len > 0)
    g_ptr_array_set_size (g_async_queue_pop (hasher->done), 0);
}

gboolean
tk_segment_hasher_hash (TkSegmentHasher *hasher, TkJob *job, GError **error)
{
  g_autoptr (GPtrArray) batch = g_ptr_array_new ();

  if (!g_ptr_array_find (hasher->batch, job, NULL) && job->hashed_by)
    return TRUE;
  tk_segment_hasher_wait (hasher);
  if (job->hashed_by)
    return TRUE;

  g_ptr_array_add (batch, job);
  find_waiting (hasher, batch);
  return hash_jobs (hasher->backend, batch, error);
}

TkSegmentHasher *
tk_segment_hasher_new (TkQueue *queue, TkBackend *backend)
{
  return TK_NEW (TkSegmentHasher, queue, backend, NULL, g_async_queue_new (), g_ptr_array_new ());
}

void
tk_segment_hasher_free (TkSegmentHasher *hasher)
{
  if (hasher->helper)
    g_thread_pool_free (hasher->helper, FALSE, TRUE);
  g_async_queue_unref (hasher->done);
  g_ptr_array_unref (hasher->batch);
  g_free (hasher);
}
