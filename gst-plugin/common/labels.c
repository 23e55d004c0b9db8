#include "labels.h"

#include "messages.h"

struct _GstTreeKeccakLabels {
  gboolean in_comment;

  GMutex lock;
  gboolean of_file;               /* whose segments have no track */
  GQueue segments[TK_MAX_TRACKS]; /* of GstStructure, that have not been sent */
  TkHex top;                      /* from the seal until it has been */
  char *comment;                  /* the user's own */
};

GstTreeKeccakLabels *
gst_tree_keccak_labels_new (gboolean in_comment)
{
  GstTreeKeccakLabels *labels = g_new0 (GstTreeKeccakLabels, 1);

  labels->in_comment = in_comment;
  g_mutex_init (&labels->lock);
  return labels;
}

void
gst_tree_keccak_labels_free (GstTreeKeccakLabels *labels)
{
  for (guint track = 0; track < TK_MAX_TRACKS; track++)
    g_queue_clear_full (&labels->segments[track], (GDestroyNotify) gst_structure_free);
  g_mutex_clear (&labels->lock);
  g_free (labels->comment);
  g_free (labels);
}

void
gst_tree_keccak_labels_take (GstTreeKeccakLabels *labels, const TkEvent *event)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&labels->lock);

  if (event->type == TK_EVENT_SEGMENT && !event->segment->lost) {
    labels->of_file = !event->segment->frame_list;
    g_queue_push_tail (&labels->segments[event->segment->track],
        gst_tree_keccak_describe_segment ("treekeccak-segment", event));
  } else if (event->type == TK_EVENT_SEAL) {
    labels->top = tk_digest_hex (&event->seal->top);
  }
}

/* A tag event takes the place of the last one of its scope, so it must have that one's tags too. */
static GstTagList *
copy_current_tags (GstPad *source, GstTagScope scope)
{
  GstTagList *tags;

  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event = gst_pad_get_sticky_event (source, GST_EVENT_TAG, i);

    if (!event)
      break;
    gst_event_parse_tag (event, &tags);
    if (gst_tag_list_get_scope (tags) == scope)
      return gst_tag_list_copy (tags);
  }
  tags = gst_tag_list_new_empty ();
  gst_tag_list_set_scope (tags, scope);
  return tags;
}

static void
push_tag (GstPad *source, GstTagScope scope, const char *tag, const char *value)
{
  GstTagList *tags = copy_current_tags (source, scope);

  gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, tag, value, NULL);
  gst_pad_push_event (source, gst_event_new_tag (tags));
}

/* Pushes their tags, and returns them. */
static GQueue
send_segments (GstTreeKeccakLabels *labels, guint track, GstPad *source)
{
  g_mutex_lock (&labels->lock);
  GQueue *waiting = &labels->segments[labels->of_file ? 0 : track];
  const GQueue segments = *waiting;
  g_queue_init (waiting);
  g_mutex_unlock (&labels->lock);

  for (const GList *link = segments.head; link; link = link->next)
    push_tag (source, GST_TAG_SCOPE_STREAM, GST_TAG_TREE_KECCAK_SEGMENT_HASH,
        gst_structure_get_string (link->data, "digest"));
  return segments;
}

static gboolean
copy_field (GQuark name, const GValue *value, gpointer fields)
{
  gst_structure_set_value (fields, g_quark_to_string (name), value);
  return TRUE;
}

/* Takes @segments. */
static void
attach (GstBuffer *buffer, GQueue *segments)
{
  GstStructure *fields =
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, GST_TREE_KECCAK_META));
  g_autoptr (GstStructure) latest = g_queue_pop_tail (segments);
  GValue earlier = G_VALUE_INIT;

  gst_structure_foreach (latest, copy_field, fields);
  if (!segments->head)
    return;

  gst_value_array_init (&earlier, segments->length);
  while (segments->head) {
    GValue item = G_VALUE_INIT;

    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), g_queue_pop_head (segments));
    gst_value_array_append_and_take_value (&earlier, &item);
  }
  gst_structure_take_value (fields, "earlier", &earlier);
}

/* A shared buffer gets a new head for the meta, which must not cost a copy of its memory. */
static gboolean
can_take_meta (GstBuffer *buffer)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++)
    if (GST_MEMORY_IS_NO_SHARE (gst_buffer_peek_memory (buffer, i)))
      return gst_buffer_is_writable (buffer);
  return TRUE;
}

void
gst_tree_keccak_labels_pass_buffer (
    GstTreeKeccakLabels *labels, guint track, GstPad *source, GstBuffer **buffer)
{
  GQueue segments = send_segments (labels, track, source);

  if (segments.head && can_take_meta (*buffer)) {
    *buffer = gst_buffer_make_writable (*buffer);
    attach (*buffer, &segments);
  }
  g_queue_clear_full (&segments, (GDestroyNotify) gst_structure_free);
}

/* mp4mux keeps the first comment that it gets, so the user's has to wait for ours. */
static void
hold_comment_back (GstTreeKeccakLabels *labels, GstEvent **event)
{
  GstTagList *tags;
  char *comment;

  gst_event_parse_tag (*event, &tags);
  if (!gst_tag_list_get_string (tags, GST_TAG_COMMENT, &comment))
    return;

  g_mutex_lock (&labels->lock);
  g_free (labels->comment);
  labels->comment = comment;
  g_mutex_unlock (&labels->lock);

  tags = gst_tag_list_copy (tags);
  gst_tag_list_remove_tag (tags, GST_TAG_COMMENT);
  gst_event_take (event, gst_event_new_tag (tags));
}

/* Only the track that ends last finds one. */
static void
send_top (GstTreeKeccakLabels *labels, GstPad *source)
{
  g_mutex_lock (&labels->lock);
  const TkHex top = labels->top;
  g_autofree char *comment = g_strconcat (
      labels->comment ? labels->comment : "", labels->comment ? "; " : "", top.text, NULL);
  labels->top = (TkHex){ "" };
  g_mutex_unlock (&labels->lock);

  if (!*top.text)
    return;
  GstTagList *tags = copy_current_tags (source, GST_TAG_SCOPE_GLOBAL);
  gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, GST_TAG_TREE_KECCAK_TOP_HASH, top.text, NULL);
  if (labels->in_comment)
    gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, GST_TAG_COMMENT, comment, NULL);
  gst_pad_push_event (source, gst_event_new_tag (tags));
}

void
gst_tree_keccak_labels_pass_event (
    GstTreeKeccakLabels *labels, guint track, GstPad *source, GstEvent **event)
{
  if (GST_EVENT_TYPE (*event) == GST_EVENT_TAG && labels->in_comment) {
    hold_comment_back (labels, event);
  } else if (GST_EVENT_TYPE (*event) == GST_EVENT_EOS) {
    GQueue segments = send_segments (labels, track, source);

    g_queue_clear_full (&segments, (GDestroyNotify) gst_structure_free);
    send_top (labels, source);
  }
}
