#include "backlog.h"

#define MAX_SIZE ((gsize) 64 << 20)
#define MIN_WEIGHT ((gsize) 16 << 10)
#define TICK (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  guint track;
  GstMiniObject *object;
  gsize weight;
} Item;

struct _GstTreeKeccakBacklog {
  GstTreeKeccakWork work;
  GThread *thread;

  GMutex lock;
  GCond has_item;
  GCond has_room;
  GQueue items;
  gsize size;
  gboolean closed;
};

/* Returns FALSE when all is done; else sets @item, to NULL if the time is up. */
static gboolean
pop (GstTreeKeccakBacklog *backlog, gint64 deadline, Item **item)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);

  while (!backlog->items.head && !backlog->closed &&
      g_cond_wait_until (&backlog->has_item, &backlog->lock, deadline))
    ;
  *item = g_queue_pop_head (&backlog->items);
  if (*item) {
    backlog->size -= (*item)->weight;
    g_cond_broadcast (&backlog->has_room);
  }
  return *item || !backlog->closed;
}

static gpointer
run (gpointer data)
{
  GstTreeKeccakBacklog *backlog = data;
  gint64 next_tick = 0;

  for (Item *item; pop (backlog, next_tick, &item); g_free (item)) {
    if (item) {
      backlog->work.take (item->track, item->object, backlog->work.data);
      gst_mini_object_unref (item->object);
    }
    if (g_get_monotonic_time () >= next_tick) {
      backlog->work.tick (backlog->work.data);
      next_tick = g_get_monotonic_time () + TICK;
    }
  }
  return NULL;
}

GstTreeKeccakBacklog *
gst_tree_keccak_backlog_new (const GstTreeKeccakWork *work, GError **error)
{
  GstTreeKeccakBacklog *backlog = g_new0 (GstTreeKeccakBacklog, 1);

  backlog->work = *work;
  g_mutex_init (&backlog->lock);
  g_cond_init (&backlog->has_item);
  g_cond_init (&backlog->has_room);
  backlog->thread = g_thread_try_new ("tk-backlog", run, backlog, error);
  if (!backlog->thread)
    g_clear_pointer (&backlog, gst_tree_keccak_backlog_free);
  return backlog;
}

void
gst_tree_keccak_backlog_add (GstTreeKeccakBacklog *backlog, guint track, GstMiniObject *item)
{
  const gsize size = GST_IS_BUFFER (item) ? gst_buffer_get_size (GST_BUFFER_CAST (item)) : 0;
  const Item own = { track, item, MAX (size, MIN_WEIGHT) };
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);

  while (backlog->size >= MAX_SIZE)
    g_cond_wait (&backlog->has_room, &backlog->lock);
  g_queue_push_tail (&backlog->items, g_memdup2 (&own, sizeof own));
  backlog->size += own.weight;
  g_cond_signal (&backlog->has_item);
}

void
gst_tree_keccak_backlog_free (GstTreeKeccakBacklog *backlog)
{
  g_mutex_lock (&backlog->lock);
  backlog->closed = TRUE;
  g_cond_signal (&backlog->has_item);
  g_mutex_unlock (&backlog->lock);

  if (backlog->thread)
    g_thread_join (backlog->thread);
  g_mutex_clear (&backlog->lock);
  g_cond_clear (&backlog->has_item);
  g_cond_clear (&backlog->has_room);
  g_free (backlog);
}
