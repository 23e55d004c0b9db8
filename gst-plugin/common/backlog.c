#include "relay.h"

#include <gst/base/gstdataqueue.h>

#define MAX_SIZE (64U << 20)
#define MIN_WEIGHT (16U << 10)
#define TICK (100 * GST_MSECOND)

/* One without an object only wakes the thread, and the last one ends it. */
typedef struct {
  GstDataQueueItem parent;
  guint track;
  gboolean is_last;
} Item;

struct _GstTreeKeccakBacklog {
  GstTreeKeccakWork work;
  GstDataQueue *queue;
  GMutex adding; /* the queue wakes only one of the threads that wait for room */
  GstClockID ticker;
  GThread *thread;
};

static gboolean
is_full (GstDataQueue *queue, guint items, guint bytes, guint64 time, gpointer unused)
{
  return bytes >= MAX_SIZE;
}

static GstDataQueueItem *
item_new (GstMiniObject *object, gsize size, guint track, gboolean is_last)
{
  const GstDataQueueItem item = { object, CLAMP (size, MIN_WEIGHT, MAX_SIZE), .destroy = g_free };

  return &TK_NEW (Item, item, track, is_last)->parent;
}

static gboolean
wake (GstClock *clock, GstClockTime time, GstClockID id, gpointer queue)
{
  return !gst_data_queue_is_empty (queue) ||
      gst_data_queue_push_force (queue, item_new (NULL, 0, 0, FALSE));
}

static gpointer
run (gpointer data)
{
  GstTreeKeccakBacklog *backlog = data;
  GstClockTime next_tick = 0;
  gboolean is_over = FALSE;

  for (GstDataQueueItem *item; !is_over && gst_data_queue_pop (backlog->queue, &item);
       g_free (item)) {
    is_over = ((Item *) item)->is_last;
    if (item->object)
      backlog->work.take (((Item *) item)->track, item->object, backlog->work.data);
    if (!is_over && (!item->object || gst_util_get_timestamp () >= next_tick)) {
      backlog->work.tick (backlog->work.data);
      next_tick = gst_util_get_timestamp () + TICK;
    }
    gst_clear_mini_object (&item->object);
  }
  return NULL;
}

GstTreeKeccakBacklog *
gst_tree_keccak_backlog_new (const GstTreeKeccakWork *work, GError **error)
{
  GstTreeKeccakBacklog *backlog = g_new0 (GstTreeKeccakBacklog, 1);
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();

  backlog->work = *work;
  backlog->queue = gst_data_queue_new (is_full, NULL, NULL, NULL);
  g_mutex_init (&backlog->adding);
  backlog->ticker = gst_clock_new_periodic_id (clock, gst_clock_get_time (clock) + TICK, TICK);
  gst_clock_id_wait_async (backlog->ticker, wake, g_object_ref (backlog->queue), g_object_unref);
  backlog->thread = g_thread_try_new ("tk-backlog", run, backlog, error);
  if (!backlog->thread)
    g_clear_pointer (&backlog, gst_tree_keccak_backlog_free);
  return backlog;
}

void
gst_tree_keccak_backlog_add (GstTreeKeccakBacklog *backlog, guint track, GstMiniObject *item)
{
  const gsize size = GST_IS_BUFFER (item) ? gst_buffer_get_size (GST_BUFFER_CAST (item))
      : GST_IS_BUFFER_LIST (item) ? gst_buffer_list_calculate_size (GST_BUFFER_LIST_CAST (item))
                                  : 0;

  g_mutex_lock (&backlog->adding);
  gst_data_queue_push (backlog->queue, item_new (item, size, track, FALSE));
  g_mutex_unlock (&backlog->adding);
}

void
gst_tree_keccak_backlog_free (GstTreeKeccakBacklog *backlog)
{
  gst_clock_id_unschedule (backlog->ticker);
  gst_clock_id_unref (backlog->ticker);
  gst_data_queue_push_force (backlog->queue, item_new (NULL, 0, 0, TRUE));
  if (backlog->thread)
    g_thread_join (backlog->thread);
  g_object_unref (backlog->queue);
  g_mutex_clear (&backlog->adding);
  g_free (backlog);
}
