#include "split.h"

static GstElement *
find_splitter (GstElement *sink)
{
  GstObject *ancestor = gst_object_get_parent (GST_OBJECT (sink));

  while (ancestor && !g_str_equal (G_OBJECT_TYPE_NAME (ancestor), "GstSplitMuxSink")) {
    g_autoptr (GstObject) child = ancestor;

    ancestor = gst_object_get_parent (child);
  }
  return GST_ELEMENT (ancestor);
}

/* A splitmuxsink starts one sink at a time. */
TkSet *
gst_tree_keccak_split_get_set (GstElement *sink, const char *location)
{
  const GQuark quark = g_quark_from_static_string ("treekeccak-set");
  g_autoptr (GstElement) splitter = location ? find_splitter (sink) : NULL;

  if (!splitter)
    return NULL;

  TkSet *set = g_object_get_qdata (G_OBJECT (splitter), quark);
  if (!set || tk_set_has_ended (set)) {
    set = tk_set_new (location);
    g_object_set_qdata_full (G_OBJECT (splitter), quark, set, (GDestroyNotify) tk_set_unref);
  }
  return tk_set_ref (set);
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

/* Every file ends in an EOS, and the one at the input comes up to a file too early, since a queue
 * behind each input holds a group of pictures back. But only the real one comes out of that queue.
 * Were it built otherwise, the set would still be sealed when the pipeline stops. */
gboolean
gst_tree_keccak_split_is_drained (GstElement *sink)
{
  g_autoptr (GstElement) splitter = find_splitter (sink);
  g_autoptr (GstPad) input = splitter ? find_leading_pad (splitter) : NULL;
  g_autoptr (GstPad) inner =
      input && GST_IS_GHOST_PAD (input) ? gst_ghost_pad_get_target (GST_GHOST_PAD (input)) : NULL;
  g_autoptr (GstElement) queue = inner ? gst_pad_get_parent_element (inner) : NULL;
  g_autoptr (GstPad) output = queue ? gst_element_get_static_pad (queue, "src") : NULL;
  g_autoptr (GstEvent) eos = output ? gst_pad_get_sticky_event (output, GST_EVENT_EOS, 0) : NULL;

  return eos != NULL;
}

gboolean
gst_tree_keccak_split_is_stopping (GstElement *sink)
{
  g_autoptr (GstElement) splitter = find_splitter (sink);

  if (!splitter)
    return FALSE;

  GST_OBJECT_LOCK (splitter);
  const gboolean stopping = GST_STATE_TARGET (splitter) <= GST_STATE_READY;
  GST_OBJECT_UNLOCK (splitter);
  return stopping;
}
