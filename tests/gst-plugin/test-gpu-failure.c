/* treekeccaksink on a real GPU whose context fails. It needs TREEKECCAK_REQUIRE_GPU=1, and a
 * process for each test. */
#include "rig.h"

#include "gpu-required.h"
#include "hash/backend.h"

#include <gst/video/video.h>

#define CAPS "video/x-raw,format=GRAY8,width=1000,height=1000"
#define FRAME_SIZE 1000000
#define FRAMES 40
#define SKIPPED 77
#define GAP_FIELD "gpu-message treekeccaksink treekeccak-gap "

/* A kernel that reads a stray address ends all work in the process's context, the sink's too. */
static void
break_gpu (void)
{
  TkMessage stray = { .source = {
                          .kind = TK_SOURCE_DEVICE, .data = (const guint8 *) 8, .size = 4096 } };
  TkShape shape;

  tk_shape_parse (&shape, NULL, NULL);
  g_autoptr (TkBackend) backend =
      tk_backend_new (&shape, &(TkBackendOptions){ TK_BACKEND_CUDA }, NULL);
  fail_if (tk_backend_hash (backend, &stray, 1, NULL));
}

/* No test without a GPU sees this message, so it is held to the released list here. */
static void
assert_gap_is_as_promised (const GstStructure *gap)
{
  g_autofree char *path =
      g_build_filename (g_getenv ("G_TEST_SRCDIR"), "released", "interface.txt", NULL);
  g_autofree char *list = NULL;
  int promised = 0;

  fail_unless (g_file_get_contents (path, &list, NULL, NULL));
  g_auto (GStrv) lines = g_strsplit (list, "\n", -1);
  for (char **line = lines; *line; line++) {
    if (!g_str_has_prefix (*line, GAP_FIELD))
      continue;

    g_auto (GStrv) field = g_strsplit (*line + strlen (GAP_FIELD), " ", 2);
    fail_unless (
        gst_structure_has_field_typed (gap, field[0], g_type_from_name (field[1])), "%s", *line);
    promised++;
  }
  fail_unless_equals_int (gst_structure_n_fields (gap), promised);
}

/* Returns the number of messages named @name. */
static guint
record_through_failure (Rig *rig, const char *caps, GstBufferPool **pool, const char *name)
{
  g_autoptr (GstStructure) stats = NULL;
  guint named = 0, warnings = 0;

  fail_unless (tk_backend_cuda_context (0) != NULL); /* once CUDA has started, auto starts there */
  gst_util_set_object_arg (G_OBJECT (rig->sink), "backend", "auto");
  rig_start (rig, caps);
  if (pool) {
    g_autoptr (GstCaps) wanted = gst_caps_from_string (caps);
    g_autoptr (GstQuery) query = gst_query_new_allocation (wanted, TRUE);

    fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
    gst_query_parse_nth_allocation_pool (query, 0, pool, NULL, NULL, NULL);
    gst_buffer_pool_set_active (*pool, TRUE);
  }

  for (int i = 0; i < FRAMES; i++) {
    GstBuffer *buffer = rig_buffer (FRAME_SIZE);

    if (pool) {
      g_autoptr (GstBuffer) picture = g_steal_pointer (&buffer);
      GstMapInfo map;

      fail_unless_equals_int (gst_buffer_pool_acquire_buffer (*pool, &buffer, NULL), GST_FLOW_OK);
      gst_buffer_map (buffer, &map, GST_MAP_WRITE);
      gst_buffer_extract (picture, 0, map.data, FRAME_SIZE);
      gst_buffer_unmap (buffer, &map);
    }
    if (i == FRAMES / 2)
      break_gpu ();
    fail_unless_equals_int (rig_push (rig, buffer), GST_FLOW_OK);
  }
  fail_unless (gst_harness_push_event (rig->harness, gst_event_new_eos ()));

  for (GstMessage *message; (message = gst_bus_pop (rig->bus)); gst_message_unref (message)) {
    fail_if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR);
    warnings += GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING;
    named += gst_message_has_name (message, name);
    if (gst_message_has_name (message, "treekeccak-gap"))
      assert_gap_is_as_promised (gst_message_get_structure (message));
  }
  fail_unless_equals_int (warnings, 1);
  g_object_get (rig->sink, "stats", &stats, NULL);
  fail_unless_equals_string (gst_structure_get_string (stats, "backend"), "cpu");
  return named;
}

GST_START_TEST (test_file_stays_whole)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=4000000", TRUE);

  fail_unless_equals_int (record_through_failure (rig, NULL, NULL, "treekeccak-segment"), 10);
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_frames_on_the_gpu_are_not_covered)
{
  g_autoptr (Rig) rig = rig_new ("segment-size=3000000", FALSE);
  g_autoptr (GstBufferPool) pool = NULL;
  const guint gaps = record_through_failure (rig, CAPS, __i__ ? &pool : NULL, "treekeccak-gap");

  fail_unless (gaps == 1 || gaps == 2);
  fail_unless_equals_int (rig_count_lines (rig, "seal"), 1);
  fail_unless_equals_string (rig_verdict (rig), "incomplete");
  if (pool)
    gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  if (!is_gpu_required ())
    return SKIPPED;
  gst_check_init (&argc, &argv);

  Suite *suite = suite_create ("gpu-failure");
  TCase *cases = tcase_create ("auto");

  suite_add_tcase (suite, cases);
  tcase_add_test (cases, test_file_stays_whole);
  tcase_add_loop_test (cases, test_frames_on_the_gpu_are_not_covered, 0, 2);
  return gst_check_run_suite (suite, "gpu-failure", __FILE__);
}
