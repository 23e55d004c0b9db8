#include "records-pad.h"

#include "base/error.h"
#include "plugin.h"

#include <gst/base/gstdataqueue.h>

/* An hour of two tracks. A receiver has long stopped waiting for older ones. */
#define MAX_WAITING 3600

struct _GstTreeKeccakRecordsPad {
  GstPad parent;

  GstDataQueue *waiting; /* of buffers, and the EOS; it flushes while the pad is inactive */

  /* Under the object lock. */
  gboolean is_pushing;
  gboolean is_retired;

  gboolean has_begun; /* the task's */
};

G_DEFINE_TYPE (GstTreeKeccakRecordsPad, gst_tree_keccak_records_pad, GST_TYPE_PAD)

static gboolean
is_full (GstDataQueue *queue, guint items, guint bytes, guint64 time, gpointer unused)
{
  return items >= MAX_WAITING;
}

static void
item_free (gpointer item)
{
  gst_mini_object_unref (((GstDataQueueItem *) item)->object);
  g_free (item);
}

static void
add (GstTreeKeccakRecordsPad *self, gpointer object)
{
  GstDataQueueItem *item =
      TK_NEW (GstDataQueueItem, .object = object, .visible = TRUE, .destroy = item_free);

  if (gst_data_queue_is_full (self->waiting))
    gst_data_queue_drop_head (self->waiting, GST_TYPE_BUFFER);
  if (!gst_data_queue_push_force (self->waiting, item))
    item_free (item);
}

void
gst_tree_keccak_records_pad_send (GstTreeKeccakRecordsPad *pad, const char *lines)
{
  add (pad, gst_buffer_new_memdup (lines, strlen (lines)));
}

void
gst_tree_keccak_records_pad_end (GstTreeKeccakRecordsPad *pad)
{
  add (pad, gst_event_new_eos ());
}

static void
begin (GstPad *pad)
{
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (pad);
  g_autofree char *id = g_uuid_string_random ();
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (pad, gst_event_new_stream_start (id));
  gst_pad_push_event (pad, gst_event_new_caps (caps));
  gst_pad_push_event (pad, gst_event_new_segment (&segment));
}

/* Returns whether the task may push. */
static gboolean
set_pushing (GstTreeKeccakRecordsPad *self, gboolean wants_to)
{
  GST_OBJECT_LOCK (self);
  const gboolean may = self->is_pushing = wants_to && !self->is_retired;
  GST_OBJECT_UNLOCK (self);
  return may;
}

/* A transport that fails says so itself, and the recording goes on without it. */
static void
push_next (gpointer data)
{
  GstTreeKeccakRecordsPad *self = data;
  GstDataQueueItem *next;

  if (!gst_data_queue_pop (self->waiting, &next)) {
    gst_pad_pause_task (GST_PAD (self));
    return;
  }

  gpointer item = next->object;
  g_free (next);
  if (!set_pushing (self, TRUE)) {
    gst_mini_object_unref (item);
    return;
  }
  if (!self->has_begun)
    begin (GST_PAD (self));
  self->has_begun = TRUE;

  if (GST_IS_EVENT (item))
    gst_pad_push_event (GST_PAD (self), item);
  else if (gst_pad_push (GST_PAD (self), item) != GST_FLOW_OK)
    GST_WARNING_OBJECT (self, "a record was not taken");
  set_pushing (self, FALSE);
}

static gpointer
deactivate (gpointer pad)
{
  gst_pad_set_active (pad, FALSE);
  gst_object_unref (pad);
  return NULL;
}

/* A flush would free the task too, but it would cost the receiver the records that it holds, and a
 * sink its state. So the push may take its time, and another thread waits for it. */
void
gst_tree_keccak_records_pad_retire (GstTreeKeccakRecordsPad *pad)
{
  GST_OBJECT_LOCK (pad);
  GST_OBJECT_FLAG_UNSET (pad, GST_PAD_FLAG_NEED_PARENT);
  pad->is_retired = TRUE;
  const gboolean is_pushing = pad->is_pushing;
  GST_OBJECT_UNLOCK (pad);

  GThread *waiter = is_pushing ? g_thread_try_new ("tk-retire", deactivate, pad, NULL) : NULL;
  if (waiter)
    g_thread_unref (waiter);
  else
    deactivate (pad);
}

static gboolean
activate (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstTreeKeccakRecordsPad *self = GST_TREE_KECCAK_RECORDS_PAD (pad);

  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;

  gst_data_queue_set_flushing (self->waiting, !active);
  gst_data_queue_flush (self->waiting);

  if (!active)
    return gst_pad_stop_task (pad);
  self->has_begun = FALSE;
  return gst_pad_start_task (pad, push_next, self, NULL);
}

/* Records have no times, so they are never late. */
static gboolean
take_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return gst_pad_query_default (pad, parent, query);
  gst_query_set_latency (query, FALSE, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  const gboolean is_seek = GST_EVENT_TYPE (event) == GST_EVENT_SEEK;

  gst_event_unref (event);
  return !is_seek;
}

static void
gst_tree_keccak_records_pad_finalize (GObject *object)
{
  g_object_unref (GST_TREE_KECCAK_RECORDS_PAD (object)->waiting);
  G_OBJECT_CLASS (gst_tree_keccak_records_pad_parent_class)->finalize (object);
}

static void
gst_tree_keccak_records_pad_class_init (GstTreeKeccakRecordsPadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_tree_keccak_records_pad_finalize;
}

static void
gst_tree_keccak_records_pad_init (GstTreeKeccakRecordsPad *self)
{
  GstPad *pad = GST_PAD (self);

  self->waiting = gst_data_queue_new (is_full, NULL, NULL, NULL);
  gst_data_queue_set_flushing (self->waiting, TRUE);
  gst_pad_set_activatemode_function (pad, activate);
  gst_pad_set_query_function (pad, take_query);
  gst_pad_set_event_function (pad, take_event);
  gst_pad_set_iterate_internal_links_function (pad, NULL);
  gst_pad_use_fixed_caps (pad);
}
