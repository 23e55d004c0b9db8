/* What treekeccaksink makes of the bytes of a file. */
#include "rig.h"

#include <fcntl.h>
#include <sys/stat.h>

static void
push (Rig *rig, gsize size)
{
  fail_unless_equals_int (rig_push (rig, rig_buffer (size)), GST_FLOW_OK);
}

static void
push_frame (Rig *rig, GstClockTime tenths, gboolean keyframe)
{
  GstBuffer *buffer = rig_buffer (100);

  GST_BUFFER_PTS (buffer) = tenths * 100 * GST_MSECOND;
  GST_BUFFER_DURATION (buffer) = 100 * GST_MSECOND;
  if (!keyframe)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
  fail_unless_equals_int (rig_push (rig, buffer), GST_FLOW_OK);
}

static void
expect_segment (Rig *rig, guint64 offset, guint64 size, GstClockTime start, GstClockTime end)
{
  g_autoptr (GstStructure) segment = rig_wait (rig->bus, "treekeccak-segment");

  fail_unless_equals_uint64 (rig_field (segment, "offset"), offset);
  fail_unless_equals_uint64 (rig_field (segment, "size"), size);
  fail_unless_equals_uint64 (rig_field (segment, "start"), start);
  fail_unless_equals_uint64 (rig_field (segment, "end"), end);
  assert_digest (segment, rig->model->data + offset, size);
}

static void
finish_intact (Rig *rig)
{
  g_autoptr (GstStructure) seal = rig_finish (rig);

  fail_unless_equals_uint64 (rig_field (seal, "size"), rig->model->len);
  fail_unless_equals_string (rig_verdict (rig), "intact");
}

GST_START_TEST (test_hash_is_posted_while_the_stream_stalls)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);

  GstBuffer *opening = rig_buffer (1999);

  /* As from filesrc. */
  GST_BUFFER_DTS (opening) = 0;
  rig_start (rig, NULL);
  rig_push (rig, opening);
  push (rig, 1);
  expect_segment (rig, 0, 1000, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE);
  expect_segment (rig, 1000, 1000, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE);
  fail_unless_equals_string (rig_verdict (rig), "incomplete");
}
GST_END_TEST

GST_START_TEST (test_open_segment_reaches_the_file_while_the_stream_stalls)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);
  struct stat status = { 0 };

  rig_start (rig, NULL);
  push (rig, 5);
  while (stat (rig->path, &status) != 0 || status.st_size < 5)
    g_usleep (10000);
  fail_unless_equals_string (rig_verdict (rig), "incomplete");
}
GST_END_TEST

GST_START_TEST (test_cuts_at_keyframes_or_at_twice_the_duration)
{
  g_autoptr (Rig) rig = rig_new ("segment-duration=1000000000", TRUE);

  rig_start (rig, NULL);
  push (rig, 48);
  for (guint tenths = 0; tenths < 45; tenths++)
    push_frame (rig, tenths, tenths == 0 || tenths == 7 || tenths == 14 || tenths == 44);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));

  expect_segment (rig, 0, 48, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE);
  expect_segment (rig, 48, 1400, 0, 1400 * GST_MSECOND);
  expect_segment (rig, 1448, 2000, 1400 * GST_MSECOND, 3400 * GST_MSECOND);
  expect_segment (rig, 3448, 1000, 3400 * GST_MSECOND, 4400 * GST_MSECOND);
  expect_segment (rig, 4448, 100, 4400 * GST_MSECOND, 4500 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST (test_times_are_running_times)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);
  GstSegment segment;

  rig_start (rig, "video/x-h264");
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = 1000 * GST_SECOND;
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_segment (&segment)));

  /* The first is outside the segment, and still belongs in the file. */
  push_frame (rig, 9990, TRUE);
  push_frame (rig, 10003, FALSE);
  push_frame (rig, 10001, FALSE);
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
  expect_segment (rig, 0, 300, 0, 400 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST (test_random_seeks_and_holes)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  g_autofree char *properties =
      g_strdup_printf ("durable=false segment-size=%d", g_rand_int_range (random, 300, 30000));
  g_autoptr (Rig) rig = rig_new (properties, TRUE);

  rig_start (rig, NULL);
  for (int step = 0; step < 200; step++) {
    const int end = (int) rig->model->len, choice = g_rand_int_range (random, 0, 10);

    rig_seek (rig,
        (gsize) (choice < 3  ? g_rand_int_range (random, 0, end + 1)
                : choice < 4 ? end + g_rand_int_range (random, 0, 40000)
                             : end));
    push (rig, (gsize) g_rand_int_range (random, 0, choice % 2 ? 20 : 9000));
  }
  finish_intact (rig);
}
GST_END_TEST

GST_START_TEST (test_lists_and_buffers_of_several_memories)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=700", TRUE);
  GstBufferList *list = gst_buffer_list_new ();

  rig_start (rig, NULL);
  g_byte_array_set_size (rig->model, 3 * 600);
  for (gsize i = 0; i < 3; i++) {
    GstBuffer *buffer = gst_buffer_append (rig_buffer (11), rig_buffer (589));

    gst_buffer_extract (buffer, 0, rig->model->data + 600 * i, 600);
    gst_buffer_list_add (list, buffer);
    gst_buffer_list_add (list, gst_buffer_new ());
  }
  fail_unless_equals_int (gst_pad_push_list (rig->harness->srcpad, list), GST_FLOW_OK);
  finish_intact (rig);
}
GST_END_TEST

GST_START_TEST (test_segments_larger_than_the_queue)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=70000000 durable=false", TRUE);

  rig_start (rig, NULL);
  push (rig, 3);
  push (rig, 150000000);
  rig_seek (rig, 69999990);
  push (rig, 20);
  finish_intact (rig);
  fail_unless_equals_int (rig_count_lines (rig, "rewrite"), 2);
}
GST_END_TEST

GST_START_TEST (test_patches_are_gathered)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);

  rig_start (rig, NULL);
  push (rig, 1500);
  for (gsize offset = 0; offset < 500; offset += 10) {
    rig_seek (rig, offset);
    push (rig, 4);
  }
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));

  g_autoptr (GstStructure) rewrite = rig_wait (rig->bus, "treekeccak-rewrite");
  assert_digest (rewrite, rig->model->data, 1000);
  fail_unless_equals_int (rig_count_lines (rig, "rewrite"), 1);
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_never_vouches_for_foreign_bytes)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);

  rig_start (rig, NULL);
  push (rig, 4000);
  for (int i = 0; i < 4; i++)
    gst_structure_free (rig_wait (rig->bus, "treekeccak-segment"));

  const int fd = open (rig->path, O_WRONLY);
  rig->model->data[1500] ^= 1;
  fail_unless_equals_int (pwrite (fd, rig->model->data + 1500, 1, 1500), 1);
  close (fd);

  rig_seek (rig, 1000);
  gst_harness_push (rig->harness, rig_buffer (8));
  fail_if (gst_harness_push_event (rig->harness, gst_event_new_eos ()));

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "Something else has changed it");
  fail_unless_equals_string (rig_verdict (rig), "modified");
}
GST_END_TEST

GST_START_TEST (test_follows_header_and_latest_without_a_file)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", FALSE);

  rig_start (rig, NULL);
  push (rig, 5500);
  rig_seek (rig, 32);
  push (rig, 16);
  rig_seek (rig, 4990);
  push (rig, 2000);
  finish_intact (rig);
}
GST_END_TEST

GST_START_TEST (test_asks_for_a_location_where_it_cannot_follow)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", FALSE);

  rig_start (rig, NULL);
  push (rig, 5500);
  rig_seek (rig, 2000);
  rig_push (rig, rig_buffer (1));

  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "set \"location\"");
  fail_unless_equals_int (rig_push (rig, rig_buffer (1)), GST_FLOW_ERROR);
  gst_element_set_state (rig->sink, GST_STATE_READY);
  fail_unless_equals_int (rig_count_lines (rig, "seal"), 0);
}
GST_END_TEST

GST_START_TEST (test_answers_seeking_only_with_a_file)
{
  g_autoptr (Rig) rig = rig_new ("", __i__);
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_BYTES);
  gboolean seekable;

  rig_start (rig, NULL);
  fail_unless_equals_int (gst_pad_peer_query (rig->harness->srcpad, query), __i__);
  gst_query_parse_seeking (query, NULL, &seekable, NULL, NULL);
  fail_unless_equals_int (seekable, __i__);
}
GST_END_TEST

GST_START_TEST (test_turns_down_memory_that_it_cannot_read)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);
  g_autoptr (GstCaps) gl = gst_caps_from_string ("video/x-raw(memory:GLMemory)");
  g_autoptr (GstCaps) plain = gst_caps_from_string ("video/x-raw");
  g_autoptr (GstCaps) both = gst_caps_merge (gst_caps_copy (gl), gst_caps_copy (plain));

  rig_start (rig, NULL);
  g_autoptr (GstCaps) chosen = gst_pad_peer_query_caps (rig->harness->srcpad, both);
  fail_unless (gst_caps_is_equal (chosen, plain));
  fail_if (gst_pad_peer_query_accept_caps (rig->harness->srcpad, gl));
}
GST_END_TEST

GST_START_TEST (test_properties_and_tags_agree_with_the_seal)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);
  g_autofree char *top = NULL, *receipt = NULL, *tagged = NULL;
  g_autoptr (GstStructure) stats = NULL;
  g_autoptr (GstTagList) tags = NULL;

  rig_start (rig, NULL);
  push (rig, 2500);
  g_object_get (rig->sink, "top", &top, NULL);
  fail_unless (top == NULL);

  g_autoptr (GstStructure) seal = rig_finish (rig);
  g_object_get (rig->sink, "top", &top, "receipt", &receipt, "stats", &stats, NULL);
  fail_unless_equals_string (top, gst_structure_get_string (seal, "top"));
  fail_unless_equals_string (receipt, gst_structure_get_string (seal, "receipt"));
  fail_unless_equals_uint64 (rig_field (stats, "segments"), 3);
  fail_unless_equals_uint64 (rig_field (stats, "size"), 2500);
  fail_unless_equals_uint64 (rig_field (stats, "rendered"), 1);

  g_autoptr (GstMessage) tag = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_TAG | GST_MESSAGE_EOS);
  gst_message_parse_tag (tag, &tags);
  fail_unless (gst_tag_list_get_string (tags, "treekeccak-top-hash", &tagged));
  fail_unless_equals_string (tagged, top);
}
GST_END_TEST

static void
note_change (GObject *sink, GParamSpec *property, GString *changes)
{
  g_autofree char *value = NULL;

  g_object_get (sink, property->name, &value, NULL);
  g_string_append_printf (changes, "%s=%s ", property->name, value ? value : "none");
}

GST_START_TEST (test_top_and_receipt_notify)
{
  g_autoptr (GString) changes = g_string_new (NULL), expected = g_string_new (NULL);
  g_autoptr (Rig) rig = rig_new ("segment-size=1000", TRUE);

  g_signal_connect (rig->sink, "notify::top", G_CALLBACK (note_change), changes);
  g_signal_connect (rig->sink, "notify::receipt", G_CALLBACK (note_change), changes);
  rig_start (rig, NULL);
  push (rig, 1500);
  g_autoptr (GstStructure) segment = rig_wait (rig->bus, "treekeccak-segment");
  g_string_printf (expected, "receipt=%s ", gst_structure_get_string (segment, "receipt"));
  fail_unless_equals_string (changes->str, expected->str);

  g_autoptr (GstStructure) seal = rig_finish (rig);
  g_string_printf (expected, "receipt=%s top=%s ", gst_structure_get_string (seal, "receipt"),
      gst_structure_get_string (seal, "top"));
  fail_unless (g_str_has_suffix (changes->str, expected->str));
}
GST_END_TEST

static Suite *
sink_suite (void)
{
  Suite *suite = suite_create ("sink");
  TCase *cases = tcase_create ("file");

  suite_add_tcase (suite, cases);
  tcase_add_test (cases, test_hash_is_posted_while_the_stream_stalls);
  tcase_add_test (cases, test_open_segment_reaches_the_file_while_the_stream_stalls);
  tcase_add_test (cases, test_cuts_at_keyframes_or_at_twice_the_duration);
  tcase_add_test (cases, test_times_are_running_times);
  tcase_add_loop_test (cases, test_random_seeks_and_holes, 0, 10);
  tcase_add_test (cases, test_lists_and_buffers_of_several_memories);
  tcase_add_test (cases, test_segments_larger_than_the_queue);
  tcase_add_test (cases, test_patches_are_gathered);
  tcase_add_test (cases, test_never_vouches_for_foreign_bytes);
  tcase_add_test (cases, test_follows_header_and_latest_without_a_file);
  tcase_add_test (cases, test_asks_for_a_location_where_it_cannot_follow);
  tcase_add_loop_test (cases, test_answers_seeking_only_with_a_file, FALSE, TRUE + 1);
  tcase_add_test (cases, test_turns_down_memory_that_it_cannot_read);
  tcase_add_test (cases, test_properties_and_tags_agree_with_the_seal);
  tcase_add_test (cases, test_top_and_receipt_notify);
  return suite;
}

GST_CHECK_MAIN (sink)
