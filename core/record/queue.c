#include "record/queue.h"

/* Two segments of the default size, or a minute of video at 8 Mbit/s. */
#define MAX_BACKLOG ((gsize) 64 << 20)
#define MAX_FRAME_JOBS 256

/* A minute again, of a thinner stream. A source that outruns the disk would only fill memory. */
#define MAX_SEGMENT_JOBS 32
#define MAX_SPARE_SIZE ((gsize) 32 << 20)

/* Bytes are handed to the writer when a chunk has gathered, or after this long, which is what a
 * killed process loses. */
#define CHUNK_DELAY (200 * G_TIME_SPAN_MILLISECOND)
#define MIN_CHUNK_SIZE ((gsize) 4096)
#define MAX_CHUNK_SIZE (MAX_BACKLOG / 4)

struct _TkQueue {
  GMutex lock;
  GCond has_job;
  GCond has_room;

  GQueue jobs;
  GQueue segments; /* those among them */
  gsize backlog;
  gsize in_hand; /* the part of the backlog that the writer is at */
  gsize chunk_size;
  gint64 delay;
  gint64 due; /* for bytes that are alone in the queue */
  gboolean unbounded;
  gboolean closed;

  GQueue spares;
  gsize spare_size;
};

TkJob *
tk_job_new (TkJobType type)
{
  return TK_NEW (TkJob, type, .segment.time = TK_NO_PERIOD);
}

void
tk_job_free (TkJob *job)
{
  if (!job)
    return;
  g_clear_pointer (&job->bytes, g_byte_array_unref);
  g_clear_pointer (&job->gaps, g_array_unref);
  tk_pages_free (job->pages);
  tk_frame_list_unref (job->segment.frame_list);
  tk_value_clear (&job->marker.value);
  g_free (job);
}

static gsize
job_weight (const TkJob *job)
{
  /* These hold no memory, but the manifest must not fall far behind either. */
  if (job->type == TK_JOB_FRAMES)
    return MAX_BACKLOG / MAX_FRAME_JOBS;
  if (job->type == TK_JOB_SEGMENT)
    return MAX (job->pages->size, MAX_BACKLOG / MAX_SEGMENT_JOBS);
  return sizeof *job + (job->bytes ? job->bytes->len : job->shared.size);
}

static gboolean
job_may_grow (const TkQueue *queue, const TkJob *job)
{
  return job && job->type == TK_JOB_BYTES && job->bytes && !job->sync_after &&
      job->bytes->len < queue->chunk_size;
}

TkQueue *
tk_queue_new (gboolean eager, gsize chunk_size)
{
  TkQueue *queue = g_new0 (TkQueue, 1);

  g_mutex_init (&queue->lock);
  g_cond_init (&queue->has_job);
  g_cond_init (&queue->has_room);
  queue->chunk_size = CLAMP (chunk_size, MIN_CHUNK_SIZE, MAX_CHUNK_SIZE);
  queue->delay = eager ? 0 : CHUNK_DELAY;
  return queue;
}

void
tk_queue_free (TkQueue *queue)
{
  if (!queue)
    return;
  g_queue_clear_full (&queue->jobs, (GDestroyNotify) tk_job_free);
  g_queue_clear (&queue->segments);
  g_queue_clear_full (&queue->spares, (GDestroyNotify) tk_pages_free);
  g_mutex_clear (&queue->lock);
  g_cond_clear (&queue->has_job);
  g_cond_clear (&queue->has_room);
  g_free (queue);
}

static void
add_locked (TkQueue *queue, TkJob *job)
{
  g_queue_push_tail (&queue->jobs, job);
  if (job->type == TK_JOB_SEGMENT)
    g_queue_push_tail (&queue->segments, job);
  queue->backlog += job_weight (job);
  queue->due = g_get_monotonic_time () + queue->delay;
  g_cond_signal (&queue->has_job);
}

static void
wait_for_room_locked (TkQueue *queue)
{
  while (queue->backlog >= MAX_BACKLOG && !queue->unbounded)
    g_cond_wait (&queue->has_room, &queue->lock);
}

void
tk_queue_push (TkQueue *queue, TkJob *job)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  add_locked (queue, job);
  wait_for_room_locked (queue);
}

void
tk_queue_push_unbounded (TkQueue *queue, TkJob *job)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  add_locked (queue, job);
}

void
tk_queue_push_bytes (TkQueue *queue, TkJobType type, guint64 offset, const guint8 *data, gsize size,
    gboolean sync_after)
{
  for (gsize done = 0; done < size;) {
    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);
    TkJob *job = g_queue_peek_tail (&queue->jobs);

    if (type != TK_JOB_BYTES || !job_may_grow (queue, job) ||
        job->offset + job->bytes->len != offset + done) {
      job = tk_job_new (type);
      job->offset = offset + done;
      job->bytes = g_byte_array_new ();
      add_locked (queue, job);
    }

    const gsize part = MIN (size - done, queue->chunk_size - job->bytes->len);
    g_byte_array_append (job->bytes, data + done, (guint) part);
    queue->backlog += part;
    done += part;
    job->sync_after = sync_after && done == size;

    if (!job_may_grow (queue, job))
      g_cond_signal (&queue->has_job);
    wait_for_room_locked (queue);
  }
}

void
tk_queue_set_unbounded (TkQueue *queue, gboolean unbounded)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  queue->unbounded = unbounded;
  g_cond_signal (&queue->has_room);
}

void
tk_queue_close (TkQueue *queue)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  queue->closed = TRUE;
  g_cond_signal (&queue->has_job);
}

gboolean
tk_queue_pop (TkQueue *queue, gint64 deadline, TkJob **job)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  queue->backlog -= queue->in_hand;
  g_cond_signal (&queue->has_room);

  while (!queue->closed) {
    const TkJob *next = g_queue_peek_head (&queue->jobs);

    if (queue->jobs.length > 1 || (next && !job_may_grow (queue, next)))
      break;
    if (!g_cond_wait_until (
            &queue->has_job, &queue->lock, next ? MIN (queue->due, deadline) : deadline))
      break;
  }

  *job = g_queue_pop_head (&queue->jobs);
  if (*job && (*job)->type == TK_JOB_SEGMENT)
    g_queue_pop_head (&queue->segments);
  queue->in_hand = *job ? job_weight (*job) : 0;
  return *job || !queue->closed;
}

void
tk_queue_peek_segments (TkQueue *queue, GPtrArray *jobs)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  for (const GList *link = queue->segments.head; link; link = link->next)
    g_ptr_array_add (jobs, link->data);
}

void
tk_queue_recycle (TkQueue *queue, TkJob *job)
{
  if (job && job->type == TK_JOB_SEGMENT) {
    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

    if (queue->spare_size < MAX_SPARE_SIZE) {
      queue->spare_size += job->pages->size;
      g_queue_push_head (&queue->spares, g_steal_pointer (&job->pages));
    }
  }
  tk_job_free (job);
}

TkPages *
tk_queue_take_spare (TkQueue *queue)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);
  TkPages *pages = g_queue_pop_head (&queue->spares);

  if (pages)
    queue->spare_size -= pages->size;
  return pages;
}
