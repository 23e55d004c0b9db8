/* Runs many pipelines in one process until all have ended. In one bin, as gst-launch-1.0 would have
 * them, a thousand take longer to set up than to run.
 *
 *   crowd-bench PIPELINE...
 */
#include <gst/gst.h>

static void
await_end (GstElement *pipeline, GError **error)
{
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
    gst_message_parse_error (end, error, NULL);
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) pipelines = g_ptr_array_new_with_free_func (gst_object_unref);
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
  for (int i = 1; i < argc && !error; i++) {
    GstElement *pipeline =
        gst_parse_launch_full (argv[i], NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

    if (pipeline) {
      g_ptr_array_add (pipelines, gst_object_ref_sink (pipeline));
      gst_element_set_state (pipeline, GST_STATE_PLAYING);
    }
  }
  for (guint i = 0; i < pipelines->len; i++) {
    if (!error)
      await_end (pipelines->pdata[i], &error);
    gst_element_set_state (pipelines->pdata[i], GST_STATE_NULL);
  }

  if (error)
    g_printerr ("crowd-bench: %s\n", error->message);
  return error != NULL;
}
