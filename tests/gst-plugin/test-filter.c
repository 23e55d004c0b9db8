/* The treekeccak filter and treekeccakverify, buffer by buffer and from several threads. */
#include "rig.h"

#include <gst/video/video.h>

#define CAPS "video/x-test"
#define ROUNDS 25

typedef struct {
  GstElement *filter;
  GstBus *bus;
  GstHarness *tracks[2];
} Bench;

static GstHarness *
add_track (Bench *bench, guint number)
{
  g_autofree char *sink = g_strdup_printf ("sink_%u", number);
  g_autofree char *source = g_strdup_printf ("src_%u", number);

  bench->tracks[number] = gst_harness_new_with_element (bench->filter, sink, source);
  gst_harness_set_src_caps_str (bench->tracks[number], CAPS);
  return bench->tracks[number];
}

static Bench *
bench_new (const char *line)
{
  Bench *bench = g_new0 (Bench, 1);

  bench->filter = gst_object_ref_sink (gst_parse_launch (line, NULL));
  bench->bus = gst_bus_new ();
  gst_element_set_bus (bench->filter, bench->bus);
  add_track (bench, 0);
  return bench;
}

static void
bench_free (Bench *bench)
{
  for (gsize i = G_N_ELEMENTS (bench->tracks); i-- > 0;)
    g_clear_pointer (&bench->tracks[i], gst_harness_teardown);
  gst_bus_set_flushing (bench->bus, TRUE);
  gst_object_unref (bench->filter);
  gst_object_unref (bench->bus);
  g_free (bench);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Bench, bench_free)

static void
push (GstHarness *track, gsize size)
{
  fail_unless_equals_int (gst_harness_push (track, rig_buffer (size)), GST_FLOW_OK);
}

GST_START_TEST (test_the_very_buffer_passes)
{
  g_autoptr (Bench) bench = bench_new (__i__ ? "treekeccakverify" : "treekeccak");
  g_autoptr (GstBuffer) sent = rig_buffer (1000);
  g_autoptr (GstBuffer) passed =
      gst_harness_push_and_pull (bench->tracks[0], gst_buffer_ref (sent));

  fail_unless (passed == sent);
}
GST_END_TEST

static GstPadProbeReturn
note_length (GstPad *pad, GstPadProbeInfo *info, gpointer length)
{
  *(guint *) length = gst_buffer_list_length (GST_PAD_PROBE_INFO_BUFFER_LIST (info));
  return GST_PAD_PROBE_OK;
}

static char *
finish_with_top (Bench *bench)
{
  char *top = NULL;

  gst_harness_push_event (bench->tracks[0], gst_event_new_eos ());
  gst_structure_free (rig_wait (bench->bus, "treekeccak-seal"));
  g_object_get (bench->filter, "top", &top, NULL);
  return top;
}

GST_START_TEST (test_list_passes_whole_and_is_hashed_like_its_buffers)
{
  g_autoptr (Bench) listed = bench_new ("treekeccak"), single = bench_new ("treekeccak");
  GstHarness *track = listed->tracks[0];
  GstBufferList *list = gst_buffer_list_new ();
  guint length = 0;

  gst_pad_add_probe (track->sinkpad, GST_PAD_PROBE_TYPE_BUFFER_LIST, note_length, &length, NULL);
  for (gsize i = 1; i <= 3; i++) {
    GstBuffer *buffer = rig_buffer (100 * i);

    gst_buffer_list_add (list, gst_buffer_ref (buffer));
    fail_unless_equals_int (gst_harness_push (single->tracks[0], buffer), GST_FLOW_OK);
  }
  fail_unless_equals_int (gst_pad_push_list (track->srcpad, gst_buffer_list_new ()), GST_FLOW_OK);
  fail_unless_equals_int (gst_pad_push_list (track->srcpad, list), GST_FLOW_OK);
  fail_unless_equals_int (length, 3);

  g_autofree char *top = finish_with_top (listed), *expected = finish_with_top (single);
  fail_unless_equals_string (top, expected);
}
GST_END_TEST

/* Holds up whichever thread posts a segment, and with it the hashing. */
static GstBusSyncReply
block_at_segment (GstBus *bus, GstMessage *message, gpointer gate)
{
  if (gst_message_has_name (message, "treekeccak-segment"))
    g_async_queue_push (gate, g_async_queue_pop (gate));
  return GST_BUS_PASS;
}

GST_START_TEST (test_buffers_do_not_wait_for_hashes)
{
  g_autoptr (GAsyncQueue) gate = g_async_queue_new ();
  g_autoptr (Bench) bench = bench_new ("treekeccak segment-size=1");

  gst_bus_set_sync_handler (bench->bus, block_at_segment, gate, NULL);
  /* More than the recorder's own queue takes. */
  for (int i = 0; i < 1000; i++)
    push (bench->tracks[0], 100);
  fail_unless_equals_int (gst_harness_buffers_received (bench->tracks[0]), 1000);

  g_async_queue_push (gate, gate);
  gst_harness_push_event (bench->tracks[0], gst_event_new_eos ());
  g_autoptr (GstStructure) seal = rig_wait (bench->bus, "treekeccak-seal");
  fail_unless_equals_uint64 (rig_field (seal, "segments"), 1000);
}
GST_END_TEST

GST_START_TEST (test_what_is_changed_downstream_is_hashed_as_it_passed)
{
  g_autoptr (GstBuffer) original = rig_buffer (1 << 20);
  g_autofree char *first_top = NULL;

  for (int is_changed = 0; is_changed < 2; is_changed++) {
    g_autoptr (Bench) bench = bench_new ("treekeccak");
    g_autofree char *top = NULL;

    for (int i = 0; i < 20; i++) {
      g_autoptr (GstBuffer) passed = gst_buffer_make_writable (
          gst_harness_push_and_pull (bench->tracks[0], gst_buffer_copy_deep (original)));

      gst_buffer_memset (passed, 0, 0, is_changed ? 1 << 20 : 0);
    }
    gst_harness_push_event (bench->tracks[0], gst_event_new_eos ());
    g_object_get (bench->filter, "top", is_changed ? &top : &first_top, NULL);
    fail_unless (first_top && (!is_changed || g_str_equal (top, first_top)));
  }
}
GST_END_TEST

static void
note_segments (GstBuffer *buffer, GPtrArray *digests)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, "GstTreeKeccakMeta");
  const GstStructure *latest = meta ? gst_custom_meta_get_structure (meta) : NULL;
  const GValue *earlier = latest ? gst_structure_get_value (latest, "earlier") : NULL;

  for (guint i = 0; earlier && i < gst_value_array_get_size (earlier); i++)
    g_ptr_array_add (digests,
        g_strdup (gst_structure_get_string (
            gst_value_get_structure (gst_value_array_get_value (earlier, i)), "digest")));
  if (latest)
    g_ptr_array_add (digests, g_strdup (gst_structure_get_string (latest, "digest")));
}

GST_START_TEST (test_meta_has_each_finished_segment_once)
{
  g_autoptr (Bench) bench = bench_new ("treekeccak segment-size=16");
  g_autoptr (GPtrArray) carried = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) posted = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GstBuffer) held = rig_buffer (2);

  gst_harness_set_src_caps_str (
      bench->tracks[0], "audio/x-raw,format=S16LE,rate=8000,channels=1,layout=interleaved");
  for (guint count = 1; count <= 3; count++) {
    push (bench->tracks[0], 16 * count - (count > 1 ? 2 : 0));
    gst_buffer_unref (gst_harness_pull (bench->tracks[0]));
    for (guint i = 0; i < count; i++) {
      g_autoptr (GstStructure) segment = rig_wait (bench->bus, "treekeccak-segment");

      g_ptr_array_add (posted, g_strdup (gst_structure_get_string (segment, "digest")));
    }

    g_autoptr (GstBuffer) passed =
        gst_harness_push_and_pull (bench->tracks[0], gst_buffer_ref (held));
    note_segments (passed, carried);
    fail_unless (gst_buffer_peek_memory (passed, 0) == gst_buffer_peek_memory (held, 0));
  }

  fail_unless_equals_int (carried->len, 6);
  for (guint i = 0; i < posted->len; i++)
    fail_unless_equals_string (carried->pdata[i], posted->pdata[i]);
}
GST_END_TEST

GST_START_TEST (test_seal_waits_for_each_track_to_end_or_go)
{
  g_autoptr (Bench) bench = bench_new ("treekeccak");
  g_autofree char *top = NULL;

  push (bench->tracks[0], 10);
  push (add_track (bench, 1), 20);
  gst_harness_push_event (bench->tracks[0], gst_event_new_eos ());
  gst_structure_free (rig_wait (bench->bus, "treekeccak-segment"));
  g_object_get (bench->filter, "top", &top, NULL);
  fail_unless (top == NULL);

  if (__i__ == 0)
    gst_harness_push_event (bench->tracks[1], gst_event_new_eos ());
  else
    g_clear_pointer (&bench->tracks[1], gst_harness_teardown);
  g_autoptr (GstStructure) seal = rig_wait (bench->bus, "treekeccak-seal");
  fail_unless_equals_uint64 (rig_field (seal, "size"), 4 + 10 + 4 + 20);
}
GST_END_TEST

GST_START_TEST (test_flush_is_an_error_that_loses_no_buffer)
{
  g_autoptr (Bench) bench = bench_new ("treekeccak");

  push (bench->tracks[0], 10);
  gst_harness_push_event (bench->tracks[0], gst_event_new_flush_start ());
  gst_harness_push_event (bench->tracks[0], gst_event_new_flush_stop (TRUE));
  gst_structure_free (rig_wait (bench->bus, "treekeccak-seal"));

  g_autoptr (GError) error = rig_wait_for_error (bench->bus);
  assert_contains (error->message, "flushed");
  gst_harness_set_src_caps_str (bench->tracks[0], CAPS);
  push (bench->tracks[0], 10);
  fail_unless_equals_int (gst_harness_buffers_received (bench->tracks[0]), 2);
}
GST_END_TEST

/* An element that stops turns its source pads off first. */
GST_START_TEST (test_event_that_comes_while_it_stops_is_no_error)
{
  g_autoptr (Bench) bench = bench_new ("treekeccak");
  g_autoptr (GstPad) source = gst_element_get_static_pad (bench->filter, "src_0");
  GstHarness *track = bench->tracks[0];

  gst_pad_set_active (source, FALSE);
  gst_harness_push_event (track, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "a", NULL)));
  fail_unless_equals_int (
      gst_harness_push (track, gst_harness_create_buffer (track, 10)), GST_FLOW_FLUSHING);
}
GST_END_TEST

GST_START_TEST (test_track_that_falls_silent_gets_its_record)
{
  g_autoptr (Bench) bench = bench_new ("treekeccak segment-duration=1000000");
  g_autoptr (GstPad) records = gst_element_request_pad_simple (bench->filter, "records");

  push (bench->tracks[0], 10);
  gst_structure_free (rig_wait (bench->bus, "treekeccak-segment"));
  gst_element_release_request_pad (bench->filter, records);
}
GST_END_TEST

static gboolean
take_any_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  gst_event_unref (event);
  return TRUE;
}

static GstPadProbeReturn
stall (GstPad *pad, GstPadProbeInfo *info, gpointer stalled)
{
  g_async_queue_push (stalled, stalled);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_records_pad_is_released_while_its_receiver_stalls)
{
  g_autoptr (Bench) bench = bench_new ("treekeccak");
  g_autoptr (GstPad) records = gst_element_request_pad_simple (bench->filter, "records");
  g_autoptr (GstPad) receiver = gst_object_ref_sink (gst_pad_new ("receiver", GST_PAD_SINK));
  g_autoptr (GAsyncQueue) stalled = g_async_queue_new ();

  gst_pad_set_active (receiver, TRUE);
  gst_pad_add_probe (
      receiver, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, stall, stalled, NULL);
  gst_pad_set_event_function (receiver, take_any_event);
  fail_unless_equals_int (
      gst_pad_link_full (records, receiver, GST_PAD_LINK_CHECK_NOTHING), GST_PAD_LINK_OK);
  push (bench->tracks[0], 10);
  g_async_queue_pop (stalled);

  gst_element_release_request_pad (bench->filter, records);
  push (bench->tracks[0], 10);
  g_autofree char *top = finish_with_top (bench);
  fail_unless (top != NULL);

  /* The pad's task ends once the receiver lets go. */
  gst_bus_set_flushing (bench->bus, TRUE);
  gst_pad_set_active (receiver, FALSE);
  while (GST_OBJECT_REFCOUNT_VALUE (records) > 1)
    g_thread_yield ();
}
GST_END_TEST

GST_START_TEST (test_picture_is_finished_before_it_is_hashed)
{
  const GType deferring[] = { GST_VIDEO_CROP_META_API_TYPE,
    GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, GST_VIDEO_AFFINE_TRANSFORMATION_META_API_TYPE };
  g_autoptr (Bench) bench = bench_new (__i__ ? "treekeccakverify" : "treekeccak");
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);

  for (gsize i = 0; i < G_N_ELEMENTS (deferring); i++)
    gst_harness_add_propose_allocation_meta (bench->tracks[0], deferring[i], NULL);
  gst_harness_add_propose_allocation_meta (bench->tracks[0], GST_VIDEO_META_API_TYPE, NULL);

  fail_unless (gst_pad_peer_query (bench->tracks[0]->srcpad, query));
  fail_unless_equals_int (gst_query_get_n_allocation_metas (query), 1);
  fail_unless (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
}
GST_END_TEST

static void
assert_no_mismatch (GstBus *bus)
{
  for (GstMessage *message; (message = gst_bus_pop (bus)); gst_message_unref (message)) {
    fail_if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR);
    fail_if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING);
  }
}

GST_START_TEST (test_verifier_that_is_stopped_misses_records_only_once_they_are_due)
{
  const gboolean are_due = __i__;
  g_autoptr (Bench) bench = bench_new (
      are_due ? "treekeccakverify max-wait=1000000" : "treekeccakverify max-wait=60000000000");

  push (bench->tracks[0], 10);
  g_usleep (2 * G_TIME_SPAN_MILLISECOND);
  gst_element_set_state (bench->filter, GST_STATE_READY);

  g_autoptr (GstMessage) warning = gst_bus_pop_filtered (bench->bus, GST_MESSAGE_WARNING);
  fail_unless_equals_int (warning != NULL, are_due);
  gst_element_set_state (bench->filter, GST_STATE_PLAYING);
}
GST_END_TEST

GST_START_TEST (test_call_stops_at_any_time_and_starts_again)
{
  g_autoptr (GstElement) pipeline = gst_parse_launch (
      "treekeccak name=t segment-duration=100000000 treekeccakverify name=v t.records ! v.records "
      "videotestsrc pattern=ball ! video/x-raw,format=GRAY8,width=64,height=48 ! t.sink_0 "
      "t.src_0 ! v.sink_0 v.src_0 ! fakesink "
      "audiotestsrc wave=pink-noise ! t.sink_1 t.src_1 ! v.sink_1 v.src_1 ! fakesink",
      NULL);
  g_autoptr (GstElement) verifier = gst_bin_get_by_name (GST_BIN (pipeline), "v");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  for (int round = 0; round < ROUNDS; round++) {
    g_autofree char *verdict = NULL;
    const gboolean ends = round % 2;

    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    g_usleep ((gulong) round * 700);
    if (round % 3 == 0) {
      /* A bin that is given new targets while it prerolls may never reach the last of them. */
      gst_element_get_state (pipeline, NULL, NULL, PATIENCE);
      gst_element_set_state (pipeline, GST_STATE_PAUSED);
      gst_element_set_state (pipeline, GST_STATE_PLAYING);
    }
    if (ends) {
      /* A source that is waiting for its sink's preroll cannot take an EOS. */
      gst_element_get_state (pipeline, NULL, NULL, PATIENCE);
      gst_element_send_event (pipeline, gst_event_new_eos ());
      g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
          bus, PATIENCE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
      fail_unless (end && GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS);
    }
    gst_element_set_state (pipeline, GST_STATE_READY);
    assert_no_mismatch (bus);
    g_object_get (verifier, "verdict", &verdict, NULL);
    fail_unless_equals_string (verdict, ends ? "intact" : "incomplete");
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST

static Suite *
filter_suite (void)
{
  Suite *suite = suite_create ("filter");
  TCase *cases = tcase_create ("relay");

  suite_add_tcase (suite, cases);
  tcase_add_loop_test (cases, test_the_very_buffer_passes, 0, 2);
  tcase_add_test (cases, test_buffers_do_not_wait_for_hashes);
  tcase_add_test (cases, test_what_is_changed_downstream_is_hashed_as_it_passed);
  tcase_add_test (cases, test_meta_has_each_finished_segment_once);
  tcase_add_loop_test (cases, test_seal_waits_for_each_track_to_end_or_go, 0, 2);
  tcase_add_test (cases, test_flush_is_an_error_that_loses_no_buffer);
  tcase_add_test (cases, test_track_that_falls_silent_gets_its_record);
  tcase_add_test (cases, test_records_pad_is_released_while_its_receiver_stalls);
  tcase_add_loop_test (cases, test_picture_is_finished_before_it_is_hashed, 0, 2);
  tcase_add_test (cases, test_event_that_comes_while_it_stops_is_no_error);
  tcase_add_loop_test (
      cases, test_verifier_that_is_stopped_misses_records_only_once_they_are_due, 0, 2);
  tcase_add_test (cases, test_call_stops_at_any_time_and_starts_again);
  tcase_add_test (cases, test_list_passes_whole_and_is_hashed_like_its_buffers);
  return suite;
}

GST_CHECK_MAIN (filter)
