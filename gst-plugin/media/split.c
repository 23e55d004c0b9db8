#include "split.h"

#include "common/messages.h"

#define SET_QUARK g_quark_from_static_string ("treekeccak-set")

GstElement *
gst_tree_keccak_split_find_splitter (GstElement *sink)
{
  GstObject *ancestor = gst_object_get_parent (GST_OBJECT (sink));

  while (ancestor && !g_str_equal (G_OBJECT_TYPE_NAME (ancestor), "GstSplitMuxSink")) {
    g_autoptr (GstObject) child = ancestor;

    ancestor = gst_object_get_parent (child);
  }
  return GST_ELEMENT (ancestor);
}

/* The stream that it splits by: the video, or else the first. */
static GstPad *
find_leading_pad (GstElement *splitter)
{
  GstPad *pad = gst_element_get_static_pad (splitter, "video");

  GST_OBJECT_LOCK (splitter);
  if (!pad && splitter->sinkpads)
    pad = gst_object_ref (splitter->sinkpads->data);
  GST_OBJECT_UNLOCK (splitter);
  return pad;
}

static void
post_event (const TkEvent *event, gpointer splitter)
{
  gst_tree_keccak_post_event (splitter, event);
}

/* An input loses its caps on the way to READY. Between two files no sink is running to see that. */
static void
end_set_if_stopped (GstPad *input, GParamSpec *spec, gpointer splitter)
{
  if (!gst_pad_has_current_caps (input))
    tk_set_end (
        g_object_get_qdata (splitter, SET_QUARK), TRUE, &(TkListener){ post_event, splitter });
}

/* A splitmuxsink starts one sink at a time. */
TkSet *
gst_tree_keccak_split_get_set (GstElement *sink, const char *location)
{
  g_autoptr (GstElement) splitter = location ? gst_tree_keccak_split_find_splitter (sink) : NULL;

  if (!splitter)
    return NULL;

  TkSet *set = g_object_get_qdata (G_OBJECT (splitter), SET_QUARK);
  if (!set || tk_set_has_ended (set)) {
    guint max_files;

    g_object_get (splitter, "max-files", &max_files, NULL);
    set = tk_set_new (max_files == 1);
    g_object_set_qdata_full (G_OBJECT (splitter), SET_QUARK, set, (GDestroyNotify) tk_set_unref);
  }

  g_autoptr (GstPad) input = find_leading_pad (splitter);
  if (input &&
      !g_signal_handler_find (input, G_SIGNAL_MATCH_FUNC, 0, 0, NULL, end_set_if_stopped, NULL))
    g_signal_connect_object (input, "notify::caps", G_CALLBACK (end_set_if_stopped), splitter, 0);
  return tk_set_ref (set);
}

static gpointer
ref_set (gpointer set, gpointer unused)
{
  return set ? tk_set_ref (set) : NULL;
}

TkSet *
gst_tree_keccak_split_find_set (GstElement *sink)
{
  g_autoptr (GstElement) splitter = gst_tree_keccak_split_find_splitter (sink);

  return splitter ? g_object_dup_qdata (G_OBJECT (splitter), SET_QUARK, ref_set, NULL) : NULL;
}

static gboolean
has_handler (GstElement *splitter, const char *signal)
{
  return g_signal_has_handler_pending (
      splitter, g_signal_lookup (signal, G_OBJECT_TYPE (splitter)), 0, TRUE);
}

gboolean
gst_tree_keccak_split_check_names (
    GstElement *sink, const GstTreeKeccakSettings *settings, GError **error)
{
  g_autoptr (GstElement) splitter =
      settings->location ? gst_tree_keccak_split_find_splitter (sink) : NULL;
  g_autofree char *pattern = NULL, *max_timecode = NULL;
  guint64 max_time, max_size;
  guint max_files;

  if (!splitter || has_handler (splitter, "format-location") ||
      has_handler (splitter, "format-location-full"))
    return TRUE;
  g_object_get (splitter, "location", &pattern, "max-size-time", &max_time, "max-size-bytes",
      &max_size, "max-size-timecode", &max_timecode, "max-files", &max_files, NULL);

  if (max_files > 0 && !settings->overwrite)
    tk_fail (error, TK_ERROR_INVALID, "\"max-files\" replaces old parts, and \"overwrite\" is off");
  else if (max_files != 1 && (max_time > 0 || max_size > 0 || max_timecode) &&
      g_strcmp0 (pattern, settings->location) == 0)
    tk_fail (error, TK_ERROR_INVALID,
        "Each part would replace the one before; give splitmuxsink a location with a number in it, "
        "such as part%%03d.mkv");
  else
    return TRUE;
  return FALSE;
}

/* Every file ends in an EOS, and the one at the input comes up to a file too early, since a queue
 * behind each input holds a group of pictures back. But only the real one comes out of that queue.
 * Were it built otherwise, the set would still be sealed when the pipeline stops. */
gboolean
gst_tree_keccak_split_is_drained (GstElement *sink)
{
  g_autoptr (GstElement) splitter = gst_tree_keccak_split_find_splitter (sink);
  g_autoptr (GstPad) input = splitter ? find_leading_pad (splitter) : NULL;
  g_autoptr (GstPad) inner =
      input && GST_IS_GHOST_PAD (input) ? gst_ghost_pad_get_target (GST_GHOST_PAD (input)) : NULL;
  g_autoptr (GstElement) queue = inner ? gst_pad_get_parent_element (inner) : NULL;
  g_autoptr (GstPad) output = queue ? gst_element_get_static_pad (queue, "src") : NULL;
  g_autoptr (GstEvent) eos = output ? gst_pad_get_sticky_event (output, GST_EVENT_EOS, 0) : NULL;

  return eos != NULL;
}
