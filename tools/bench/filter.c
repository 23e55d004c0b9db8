/* Times how long treekeccak holds up the packets of a file, beside identity, and prints a line of
 * JSON for each figure. There is a pause after each packet, so that the filter's thread has to be
 * woken as in a call.
 *
 *   filter-bench VIDEO.mkv
 */
#include "base/period.h"
#include "measure.h"

#include <gst/gst.h>

#define PAUSE (5 * G_TIME_SPAN_MILLISECOND)

/* Pushes the packet itself, so that all of the call is timed: the way in and the way back. */
static GstPadProbeReturn
time_packet (GstPad *pad, GstPadProbeInfo *info, gpointer times)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  g_usleep (PAUSE);
  const GstClockTime start = gst_util_get_timestamp ();
  GST_PAD_PROBE_INFO_FLOW_RETURN (info) = gst_pad_chain (peer, GST_PAD_PROBE_INFO_BUFFER (info));
  const gint64 taken = (gint64) (gst_util_get_timestamp () - start);

  g_array_append_val (times, taken);
  return GST_PAD_PROBE_HANDLED;
}

static void
report (const char *element, const GArray *times, guint percentile)
{
  g_autofree char *id = g_strdup_printf ("filter-%s-p%u", element, percentile);
  g_autofree char *work =
      g_strdup_printf ("A coded frame through %s, percentile %u", element, percentile);
  const guint rank = times->len * percentile / 100;
  double figure = (double) g_array_index (times, gint64, rank) / 1e3;

  tk_measure_print (&(TkMeasurement){ id, work, "us", NULL }, &figure, 1, TRUE);
}

static gboolean
measure (const char *element, const char *path)
{
  g_autofree char *line = g_strdup_printf (
      "filesrc name=file ! matroskademux ! video/x-h264 ! identity name=before ! %s ! fakesink",
      element);
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) before = gst_bin_get_by_name (GST_BIN (pipeline), "before");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (before, "src");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (gint64));

  g_object_set (file, "location", path, NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, time_packet, times, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (GST_MESSAGE_TYPE (end) != GST_MESSAGE_EOS || times->len == 0)
    return FALSE;

  g_array_sort (times, tk_integers_compare);
  report (element, times, 50);
  report (element, times, 99);
  return TRUE;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc == 2 && measure ("identity", argv[1]) && measure ("treekeccak", argv[1]))
    return 0;
  g_printerr ("Usage: filter-bench VIDEO.mkv, with the plugin on GST_PLUGIN_PATH\n");
  return 2;
}
