#include "pause.h"

/* Returns whether to ask on. */
static gboolean
ask_if_live (GstElement *element, GstPad *pad, gpointer is_live)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_latency (query, is_live, NULL, NULL);
  return !*(gboolean *) is_live;
}

gboolean
gst_tree_keccak_has_live_source (GstElement *element)
{
  gboolean is_live = FALSE;

  gst_element_foreach_sink_pad (element, ask_if_live, &is_live);
  return is_live;
}

void
gst_tree_keccak_pause_follow (
    GstTreeKeccakPause *pause, GstElement *element, GstStateChange transition, TkRecorder *recorder)
{
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED) {
    const GstClockTime now = gst_element_get_current_running_time (element);

    pause->since = g_get_monotonic_time ();
    pause->running_time = GST_CLOCK_TIME_IS_VALID (now) ? (gint64) (now / GST_USECOND) : TK_NO_TIME;
  } else if (GST_STATE_TRANSITION_NEXT (transition) != GST_STATE_PAUSED) {
    if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING && pause->since != 0 && recorder &&
        gst_tree_keccak_has_live_source (element))
      tk_recorder_note_pause (
          recorder, pause->running_time, g_get_monotonic_time () - pause->since);
    pause->since = 0;
  }
}
