/* treekeccaksink through pauses, stops, flushes and failed starts. */
#include "rig.h"

#include <glib/gstdio.h>

static void
write_old_files (const Rig *rig)
{
  fail_unless (g_file_set_contents (rig->path, "old file", -1, NULL));
  fail_unless (g_file_set_contents (rig->manifest, "old manifest", -1, NULL));
}

static void
assert_old_files (const Rig *rig)
{
  assert_file_holds (rig->path, "old file", 8);
  assert_file_holds (rig->manifest, "old manifest", 12);
}

static void
assert_stopped (Rig *rig)
{
  g_autofree char *manifest = NULL;

  fail_unless (g_file_get_contents (rig->manifest, &manifest, NULL, NULL));
  assert_contains (manifest, "\"ending\":\"stopped\"");
  fail_unless_equals_string (rig_verdict (rig), "intact");
}

static void
flush (Rig *rig)
{
  gst_harness_push_event (rig->harness, gst_event_new_flush_start ());
  gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE));
  rig_seek (rig, 0);
}

GST_START_TEST (test_stops_and_starts_again)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);

  for (gsize round = 0; round < 4; round++) {
    rig_start (rig, NULL);
    fail_unless_equals_int (rig_push (rig, rig_buffer (5500 - 1000 * round)), GST_FLOW_OK);
    gst_element_set_state (rig->sink, round % 2 ? GST_STATE_NULL : GST_STATE_READY);

    g_autoptr (GstStructure) seal = rig_wait (rig->bus, "treekeccak-seal");
    fail_unless_equals_uint64 (rig_field (seal, "segments"), 6 - round);
    assert_stopped (rig);
  }
}
GST_END_TEST

typedef struct {
  Rig *rig;
  int done;
} Feeder;

static gpointer
feed (gpointer data)
{
  Feeder *feeder = data;

  for (int i = 0; i < 400; i++)
    fail_unless_equals_int (rig_push (feeder->rig, rig_buffer (100000)), GST_FLOW_OK);
  g_atomic_int_set (&feeder->done, TRUE);
  return NULL;
}

GST_START_TEST (test_pauses_lose_nothing)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=300000", TRUE);
  Feeder feeder = { rig, FALSE };

  rig_start (rig, NULL);
  GThread *thread = g_thread_new ("feeder", feed, &feeder);
  while (!g_atomic_int_get (&feeder.done)) {
    gst_element_set_state (rig->sink, GST_STATE_PAUSED);
    g_usleep (200);
    gst_element_set_state (rig->sink, GST_STATE_PLAYING);
    g_usleep (200);
  }
  g_thread_join (thread);

  gst_structure_free (rig_finish (rig));
  fail_unless_equals_uint64 (rig->model->len, 40000000);
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_flush_keeps_the_recording)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  rig_start (rig, NULL);
  flush (rig);
  fail_unless_equals_int (rig_push (rig, rig_buffer (1234)), GST_FLOW_OK);
  flush (rig);

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "flushed");
  fail_unless_equals_int (gst_harness_push (rig->harness, rig_buffer (10)), GST_FLOW_ERROR);
  assert_stopped (rig);
}
GST_END_TEST

GST_START_TEST (test_empty_stream_is_sealed)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  rig_start (rig, NULL);
  g_autoptr (GstStructure) seal = rig_finish (rig);
  fail_unless_equals_uint64 (rig_field (seal, "segments"), 0);
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_empty_stream_replaces_nothing)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  write_old_files (rig);
  rig_start (rig, NULL);
  fail_if (gst_harness_push_event (rig->harness, gst_event_new_eos ()));

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "left as it was");
  assert_old_files (rig);
}
GST_END_TEST

GST_START_TEST (test_no_empty_file_appears_beside_an_old_manifest)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  write_old_files (rig);
  g_unlink (rig->path);
  rig_start (rig, NULL);
  fail_if (g_file_test (rig->path, G_FILE_TEST_EXISTS));

  rig_push (rig, rig_buffer (10));
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_files_moved_in_after_the_start_are_kept)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  rig_start (rig, NULL);
  write_old_files (rig);
  gst_element_set_state (rig->sink, GST_STATE_READY);
  assert_old_files (rig);
}
GST_END_TEST

GST_START_TEST (test_full_manifest_spares_the_old_file)
{
  g_autoptr (Rig) rig = rig_new ("manifest=/dev/full", TRUE);

  write_old_files (rig);
  rig_start (rig, NULL);
  g_autoptr (GstMessage) stale = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_WARNING);
  fail_unless (stale != NULL);

  rig_push (rig, rig_buffer (10));
  g_error_free (rig_wait_for_error (rig->bus));
  gst_element_set_state (rig->sink, GST_STATE_READY);
  assert_old_files (rig);
}
GST_END_TEST

GST_START_TEST (test_start_without_data_leaves_no_trace)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  rig_start (rig, NULL);
  gst_element_set_state (rig->sink, GST_STATE_READY);
  fail_if (g_file_test (rig->path, G_FILE_TEST_EXISTS));
  fail_if (g_file_test (rig->manifest, G_FILE_TEST_EXISTS));

  write_old_files (rig);
  rig_start (rig, NULL);
  gst_element_set_state (rig->sink, GST_STATE_READY);
  assert_old_files (rig);
}
GST_END_TEST

static const struct {
  const char *properties;
  const char *words;
} bad_starts[] = {
  { "tree=shake256-h6-d4-b100", "multiple of 136" },
  { "manifest=/nonexistent/recording.tkm", "\"/nonexistent/recording.tkm\": No such file" },
  { "backend=cuda device=99", "No CUDA GPU can be used" },
  { "key=/dev/null", "not a private key" },
};

GST_START_TEST (test_bad_start_leaves_files_alone)
{
  g_autoptr (Rig) rig = rig_new (bad_starts[__i__].properties, TRUE);

  write_old_files (rig);
  fail_unless_equals_int (
      gst_element_set_state (rig->sink, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, bad_starts[__i__].words);
  assert_old_files (rig);
}
GST_END_TEST

GST_START_TEST (test_manifest_is_not_the_recording)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);

  g_object_set (rig->sink, "manifest", rig->path, NULL);
  fail_unless_equals_int (
      gst_element_set_state (rig->sink, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "a file each");
  fail_if (g_file_test (rig->path, G_FILE_TEST_EXISTS));
}
GST_END_TEST

GST_START_TEST (test_second_recorder_is_refused)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);
  g_autoptr (Rig) rival = rig_new ("", TRUE);

  rig_start (rig, NULL);
  fail_unless_equals_int (rig_push (rig, rig_buffer (1500)), GST_FLOW_OK);
  g_object_set (rival->sink, "location", rig->path, NULL);
  fail_unless_equals_int (
      gst_element_set_state (rival->sink, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);

  g_autoptr (GError) error = rig_wait_for_error (rival->bus);
  assert_contains (error->message, "Another recorder is writing it");
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_full_disk_names_the_path)
{
  g_autoptr (Rig) rig = rig_new ("location=/dev/full", FALSE);

  rig_start (rig, NULL);
  rig_push (rig, rig_buffer (1000));

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  fail_unless (g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT));
  assert_contains (error->message, "\"/dev/full\"");
}
GST_END_TEST

GST_START_TEST (test_pause_of_a_live_source_is_in_the_manifest)
{
  const gboolean is_live = __i__ % 2, is_filter = __i__ >= 2;
  g_autoptr (Rig) rig = rig_new ("", FALSE);
  g_autofree char
      *text = NULL,
      *line = g_strdup_printf (
          "videotestsrc is-live=%d ! video/x-raw,format=GRAY8,width=16,height=16,framerate=100/1 ! "
          "%s manifest=%s durable=false segment-duration=10000000 %s sync=true",
          is_live, is_filter ? "treekeccak" : "treekeccaksink", rig->manifest,
          is_filter ? "! fakesink" : "");
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_element_get_state (pipeline, NULL, NULL, PATIENCE);
  gst_structure_free (rig_wait (bus, "treekeccak-segment"));
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  gst_element_get_state (pipeline, NULL, NULL, PATIENCE);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_element_get_state (pipeline, NULL, NULL, PATIENCE);

  /* The second of these was not yet being written when the pipeline went on. */
  gst_bus_set_flushing (bus, TRUE);
  gst_bus_set_flushing (bus, FALSE);
  for (int i = 0; i < 2; i++)
    gst_structure_free (rig_wait (bus, "treekeccak-segment"));
  gst_element_set_state (pipeline, GST_STATE_NULL);

  fail_unless (g_file_get_contents (rig->manifest, &text, NULL, NULL));
  fail_unless_equals_int (strstr (text, "\"pauses\":[[") != NULL, is_live);
}
GST_END_TEST

static Suite *
states_suite (void)
{
  Suite *suite = suite_create ("states");
  TCase *cases = tcase_create ("file");

  suite_add_tcase (suite, cases);
  tcase_add_test (cases, test_stops_and_starts_again);
  tcase_add_test (cases, test_pauses_lose_nothing);
  tcase_add_test (cases, test_flush_keeps_the_recording);
  tcase_add_test (cases, test_empty_stream_is_sealed);
  tcase_add_test (cases, test_empty_stream_replaces_nothing);
  tcase_add_test (cases, test_no_empty_file_appears_beside_an_old_manifest);
  tcase_add_test (cases, test_files_moved_in_after_the_start_are_kept);
  tcase_add_test (cases, test_full_manifest_spares_the_old_file);
  tcase_add_test (cases, test_start_without_data_leaves_no_trace);
  tcase_add_loop_test (cases, test_bad_start_leaves_files_alone, 0, G_N_ELEMENTS (bad_starts));
  tcase_add_test (cases, test_manifest_is_not_the_recording);
  tcase_add_test (cases, test_second_recorder_is_refused);
  tcase_add_test (cases, test_full_disk_names_the_path);
  tcase_add_loop_test (cases, test_pause_of_a_live_source_is_in_the_manifest, 0, 4);
  return suite;
}

GST_CHECK_MAIN (states)
