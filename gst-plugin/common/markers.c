#include "markers.h"

#include "media/split.h"
#include "media/times.h"
#include "pause.h"

void
gst_tree_keccak_markers_install (GObjectClass *klass, GCallback handler)
{
  g_signal_new_class_handler ("add-marker", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, handler, NULL, NULL, NULL, G_TYPE_BOOLEAN, 1,
      G_TYPE_STRING);
}

/* The stream time that a live source has reached, or else TK_NO_TIME. */
static gint64
find_present (GstElement *element)
{
  GST_OBJECT_LOCK (element);
  const gboolean plays = GST_STATE (element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK (element);

  const GstClockTime now = plays && gst_tree_keccak_has_live_source (element)
      ? gst_element_get_current_running_time (element)
      : GST_CLOCK_TIME_NONE;
  return GST_CLOCK_TIME_IS_VALID (now) ? gst_tree_keccak_microseconds (now) : TK_NO_TIME;
}

/* Between two parts no sink is recording, and the set takes the marker alone. */
static gboolean
add_to_set (GstElement *element, const char *text, gint64 time, GError **error)
{
  g_autoptr (TkSet) set = gst_tree_keccak_split_find_set (element);

  if (!set || tk_text_find_fault (text))
    return FALSE;
  g_clear_error (error);
  return tk_set_add_marker (
      set, &(TkMarker){ { .text = (char *) text }, time, tk_clock_read () }, error);
}

/* @time is preferred to that of the latest media, and that to the @fallback. */
static gboolean
add (GstElement *element, const GstTreeKeccakMarkers *markers, const char *text, gint64 time,
    gint64 fallback)
{
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (element);
  if (time == TK_NO_TIME && markers->recorder)
    time = tk_recorder_latest_time (markers->recorder);
  if (time == TK_NO_TIME)
    time = MAX (fallback, 0);
  gboolean ok = markers->recorder && tk_recorder_add_marker (markers->recorder, text, time, &error);
  GST_OBJECT_UNLOCK (element);

  if (!ok && (!error || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CLOSED)))
    ok = add_to_set (element, text, time, &error);
  if (!ok)
    GST_ELEMENT_WARNING (element, RESOURCE, FAILED,
        ("A marker is not recorded: %s.", error ? error->message : "No recording is under way"),
        (NULL));
  return ok;
}

gboolean
gst_tree_keccak_markers_add (GstElement *element, GstTreeKeccakMarkers *markers, const char *text)
{
  return add (element, markers, text, find_present (element), TK_NO_TIME);
}

static gboolean
is_new (GstElement *element, GstTreeKeccakMarkers *markers, guint32 number)
{
  gboolean was_seen = FALSE;

  GST_OBJECT_LOCK (element);
  for (gsize i = 0; i < G_N_ELEMENTS (markers->seen); i++)
    was_seen |= markers->seen[i] == number;
  if (!was_seen)
    markers->seen[markers->next++] = number;
  GST_OBJECT_UNLOCK (element);
  return !was_seen;
}

/* An event has its place in the stream, however long that has taken to get here. */
void
gst_tree_keccak_markers_take_event (
    GstElement *element, GstTreeKeccakMarkers *markers, GstEvent *event)
{
  GstClockTime time;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CUSTOM_DOWNSTREAM ||
      !gst_event_has_name (event, "treekeccak-marker") ||
      !is_new (element, markers, gst_event_get_seqnum (event)))
    return;

  const GstStructure *fields = gst_event_get_structure (event);
  const gboolean has_time = gst_structure_get_clock_time (fields, "running-time", &time) &&
      GST_CLOCK_TIME_IS_VALID (time);
  add (element, markers, gst_structure_get_string (fields, "text"),
      has_time ? gst_tree_keccak_microseconds (time) : TK_NO_TIME, find_present (element));
}
