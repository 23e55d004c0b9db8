#include "records-pad.h"

#include "plugin.h"

#include <string.h>

/* An hour of two tracks. A receiver has long stopped waiting for older ones. */
#define MAX_WAITING 3600

struct _GstTreeKeccakRecordsPad {
  GstPad parent;

  /* Under the object lock. */
  GQueue waiting; /* of buffers, and the EOS */
  GCond has_item;
  gboolean is_open;

  gboolean has_begun; /* the task's */
};

G_DEFINE_TYPE (GstTreeKeccakRecordsPad, gst_tree_keccak_records_pad, GST_TYPE_PAD)

static void
add (GstTreeKeccakRecordsPad *self, gpointer item)
{
  GstMiniObject *dropped = item;

  GST_OBJECT_LOCK (self);
  if (self->is_open) {
    dropped = self->waiting.length == MAX_WAITING ? g_queue_pop_head (&self->waiting) : NULL;
    g_queue_push_tail (&self->waiting, item);
    g_cond_signal (&self->has_item);
  }
  GST_OBJECT_UNLOCK (self);
  gst_clear_mini_object (&dropped);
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

/* A transport that fails says so itself, and the recording goes on without it. */
static void
push_next (gpointer data)
{
  GstTreeKeccakRecordsPad *self = data;

  GST_OBJECT_LOCK (self);
  while (self->is_open && !self->waiting.head)
    g_cond_wait (&self->has_item, GST_OBJECT_GET_LOCK (self));
  gpointer item = g_queue_pop_head (&self->waiting);
  GST_OBJECT_UNLOCK (self);

  if (!item) {
    gst_pad_pause_task (GST_PAD (self));
    return;
  }
  if (!self->has_begun)
    begin (GST_PAD (self));
  self->has_begun = TRUE;

  if (GST_IS_EVENT (item))
    gst_pad_push_event (GST_PAD (self), item);
  else if (gst_pad_push (GST_PAD (self), item) != GST_FLOW_OK)
    GST_WARNING_OBJECT (self, "a record was not taken");
}

static gboolean
activate (GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstPadMode mode, gboolean active)
{
  GstTreeKeccakRecordsPad *self = GST_TREE_KECCAK_RECORDS_PAD (pad);

  if (mode != GST_PAD_MODE_PUSH)
    return FALSE;

  GST_OBJECT_LOCK (self);
  self->is_open = active;
  g_queue_clear_full (&self->waiting, (GDestroyNotify) gst_mini_object_unref);
  g_cond_signal (&self->has_item);
  GST_OBJECT_UNLOCK (self);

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
take_event (G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstEvent *event)
{
  const gboolean is_seek = GST_EVENT_TYPE (event) == GST_EVENT_SEEK;

  gst_event_unref (event);
  return !is_seek;
}

static void
gst_tree_keccak_records_pad_finalize (GObject *object)
{
  g_cond_clear (&GST_TREE_KECCAK_RECORDS_PAD (object)->has_item);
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

  g_cond_init (&self->has_item);
  gst_pad_set_activatemode_function (pad, activate);
  gst_pad_set_query_function (pad, take_query);
  gst_pad_set_event_function (pad, take_event);
  gst_pad_set_iterate_internal_links_function (pad, NULL);
  gst_pad_use_fixed_caps (pad);
}
