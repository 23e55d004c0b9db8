/* What the sink takes over from filesink: its properties, its URI and its queries. */
#include "rig.h"

static const char *const harmless[] = { "append=true", "buffer-mode=unbuffered",
  "buffer-mode=full buffer-size=1", "buffer-size=0", "buffer-size=4294967295", "o-sync=true",
  "max-transient-error-timeout=100" };

GST_START_TEST (test_property_leaves_the_file_as_it_would_be)
{
  g_autoptr (Rig) rig = rig_new (harmless[__i__], TRUE);

  rig_start (rig, NULL);
  rig_push (rig, rig_buffer (10000));
  rig_seek (rig, 100);
  rig_push (rig, rig_buffer (20000));
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_append_leaves_a_recording_alone)
{
  g_autoptr (Rig) rig = rig_new ("append=true", TRUE);

  rig_start (rig, NULL);
  rig_push (rig, rig_buffer (100));
  gst_structure_free (rig_finish (rig));
  gst_element_set_state (rig->sink, GST_STATE_READY);

  fail_unless_equals_int (
      gst_element_set_state (rig->sink, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "Cannot append to");
  fail_unless_equals_string (rig_verdict (rig), "intact");

  g_object_set (rig->sink, "append", FALSE, NULL);
  rig_start (rig, NULL);
}
GST_END_TEST

GST_START_TEST (test_uri_names_the_file)
{
  g_autoptr (Rig) rig = rig_new ("", FALSE);
  g_autofree char *path = g_build_filename (rig->folder, "a b%", NULL);
  g_autofree char *uri = gst_filename_to_uri (path, NULL), *told = NULL;
  g_autoptr (GstQuery) query = gst_query_new_uri ();
  GstURIHandler *handler = GST_URI_HANDLER (rig->sink);

  fail_if (gst_uri_handler_set_uri (handler, "file://elsewhere.invalid/a", NULL));
  fail_unless (gst_uri_handler_set_uri (handler, uri, NULL));
  rig_start (rig, NULL);
  fail_if (gst_uri_handler_set_uri (handler, uri, NULL));

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_uri (query, &told);
  fail_unless_equals_string (told, uri);

  rig_push (rig, rig_buffer (100));
  gst_structure_free (rig_finish (rig));
  assert_file_holds (path, rig->model->data, 100);
}
GST_END_TEST

static gint64
ask_position (const Rig *rig)
{
  gint64 position = -1;

  gst_pad_peer_query_position (rig->harness->srcpad, GST_FORMAT_BYTES, &position);
  return position;
}

GST_START_TEST (test_position_follows_writes_and_seeks)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  rig_start (rig, NULL);
  fail_unless_equals_int64 (ask_position (rig), 0);
  rig_push (rig, rig_buffer (100));
  fail_unless_equals_int64 (ask_position (rig), 100);
  rig_seek (rig, 10);
  fail_unless_equals_int64 (ask_position (rig), 10);
  rig_push (rig, rig_buffer (5));
  fail_unless_equals_int64 (ask_position (rig), 15);
}
GST_END_TEST

static Suite *
filesink_suite (void)
{
  Suite *suite = suite_create ("filesink");
  TCase *cases = tcase_create ("likeness");

  suite_add_tcase (suite, cases);
  tcase_add_loop_test (
      cases, test_property_leaves_the_file_as_it_would_be, 0, G_N_ELEMENTS (harmless));
  tcase_add_test (cases, test_append_leaves_a_recording_alone);
  tcase_add_test (cases, test_uri_names_the_file);
  tcase_add_test (cases, test_position_follows_writes_and_seeks);
  return suite;
}

GST_CHECK_MAIN (filesink)
