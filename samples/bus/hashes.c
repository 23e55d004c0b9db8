/* Records ten seconds of a test picture, and prints each hash as the sink posts it on the bus.
 *
 *   cc samples/bus/hashes.c -o hashes $(pkg-config --cflags --libs gstreamer-1.0)
 *   ./hashes consult.mkv
 */
#include <gst/gst.h>

#define PIPELINE                                                                            \
  "videotestsrc num-buffers=300 ! video/x-raw,format=I420 ! x264enc speed-preset=veryfast " \
  "key-int-max=60 ! h264parse ! matroskamux ! treekeccaksink name=sink"

static void
print_hashes (const GstStructure *fields)
{
  guint64 index;

  if (gst_structure_has_name (fields, "treekeccak-seal")) {
    g_print ("top %s\nreceipt %s\n", gst_structure_get_string (fields, "top"),
        gst_structure_get_string (fields, "receipt"));
  } else if (gst_structure_has_name (fields, "treekeccak-segment") ||
      gst_structure_has_name (fields, "treekeccak-rewrite")) {
    /* A rewrite replaces the digest of a segment that the muxer has gone back to. */
    gst_structure_get_uint64 (fields, "index", &index);
    g_print (
        "segment %" G_GUINT64_FORMAT " %s\n", index, gst_structure_get_string (fields, "digest"));
  }
}

static void
record (GstElement *pipeline, const char *path, GError **error)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  g_object_set (sink, "location", path, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (gboolean goes_on = TRUE; goes_on;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

    goes_on = GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT;
    if (goes_on)
      print_hashes (gst_message_get_structure (message));
    else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, error, NULL);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc != 2) {
    g_printerr ("Usage: %s FILE.mkv\n", argv[0]);
    return 2;
  }

  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (PIPELINE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  if (pipeline)
    record (pipeline, argv[1], &error);
  if (error)
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
