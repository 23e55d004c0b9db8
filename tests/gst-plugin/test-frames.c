/* treekeccaksink on raw frames: their memory, and how long it holds them. */
#include "rig.h"

#include <gst/base/gstbasesink.h>
#include <gst/video/video.h>

#define WIDTH 322
#define HEIGHT 242
#define FORMAT "video/raw NV12 322x242"
#define CAPS "video/x-raw,format=NV12,width=322,height=242,framerate=10/1"
#define ROWS (HEIGHT + HEIGHT / 2)
#define FRAME_SIZE ((gsize) WIDTH * ROWS)

static GstVideoInfo info;

static Rig *
start_video (const char *properties)
{
  Rig *rig = rig_new (properties, FALSE);
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);

  gst_video_info_from_caps (&info, caps);
  rig_start (rig, CAPS);
  return rig;
}

/* Fills @frame with junk, puts a new picture in its visible part, and adds that to the model. */
static GstBuffer *
paint (Rig *rig, GstBuffer *frame)
{
  g_autoptr (GstBuffer) picture = rig_buffer (FRAME_SIZE);
  GstVideoFrame planes;

  gst_buffer_memset (frame, 0, (guint8) g_random_int (), gst_buffer_get_size (frame));
  fail_unless (gst_video_frame_map (&planes, &info, frame, GST_MAP_WRITE));
  for (gsize row = 0; row < ROWS; row++) {
    const int plane = row >= HEIGHT;
    guint8 *pixels = (guint8 *) planes.data[plane] + row % HEIGHT * planes.info.stride[plane];

    gst_buffer_extract (picture, row * WIDTH, pixels, WIDTH);
    g_byte_array_append (rig->model, pixels, WIDTH);
  }
  gst_video_frame_unmap (&planes);
  return frame;
}

static void
push (Rig *rig, GstBuffer *frame)
{
  fail_unless_equals_int (gst_harness_push (rig->harness, frame), GST_FLOW_OK);
}

static GstBuffer *
new_strided (int stride, gsize chroma_offset, gsize size)
{
  GstBuffer *frame = gst_buffer_new_allocate (NULL, size, NULL);
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 3, chroma_offset };
  int strides[GST_VIDEO_MAX_PLANES] = { stride, stride };

  gst_buffer_add_video_meta_full (
      frame, 0, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT, 2, offsets, strides);
  return frame;
}

static GstBufferPool *
take_pool (Rig *rig, guint max_buffers)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  GstVideoAlignment alignment = {
    .padding_top = 2, .padding_right = 30, .stride_align = { 63, 63 }
  };
  g_autoptr (GstAllocator) allocator = NULL;
  GstBufferPool *pool;

  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  fail_unless (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);

  GstStructure *config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, caps, (guint) info.size, 0, max_buffers);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment (config, &alignment);
  gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  gst_buffer_pool_config_set_allocator (config, allocator, &(GstAllocationParams){ .align = 63 });
  fail_unless (gst_buffer_pool_set_config (pool, config));
  fail_unless (gst_buffer_pool_set_active (pool, TRUE));
  return pool;
}

static GstBuffer *
acquire (GstBufferPool *pool)
{
  GstBuffer *frame = NULL;

  fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &frame, NULL), GST_FLOW_OK);
  return frame;
}

GST_START_TEST (test_segment_is_posted_with_its_last_frame)
{
  g_autoptr (Rig) rig = start_video ("segment-duration=200000000");

  for (GstClockTime tenths = 0; tenths < 2; tenths++) {
    GstBuffer *frame = paint (rig, gst_buffer_new_allocate (NULL, info.size, NULL));

    GST_BUFFER_PTS (frame) = tenths * 100 * GST_MSECOND;
    GST_BUFFER_DURATION (frame) = 100 * GST_MSECOND;
    push (rig, frame);
  }

  g_autoptr (GstStructure) segment = rig_wait (rig->bus, "treekeccak-segment");
  fail_unless_equals_uint64 (rig_field (segment, "frames"), 2);
  fail_unless_equals_uint64 (rig_field (segment, "end"), 200 * GST_MSECOND);
  g_byte_array_append (rig->model, (const guint8 *) FORMAT "\x16\0\0", sizeof FORMAT + 3);
  assert_digest (segment, rig->model->data, rig->model->len);
}
GST_END_TEST

/* The pool has one buffer, so this hangs if a frame is held until the next comes, and goes wrong
 * if one is given back before it has been read. */
GST_START_TEST (test_any_memory_gives_the_same_stream)
{
  g_autoptr (Rig) rig = start_video ("segment-size=1000000 durable=false");
  g_autoptr (GstBufferPool) pool = take_pool (rig, 1);

  for (int i = 0; i < 100; i++) {
    push (rig, paint (rig, acquire (pool)));
    push (rig, paint (rig, acquire (pool)));
    push (rig, paint (rig, gst_buffer_new_allocate (NULL, info.size, NULL)));
    push (rig, paint (rig, new_strided (WIDTH + i, 120000, 200000)));
  }

  g_autoptr (GstStructure) seal = rig_finish (rig);
  fail_unless_equals_uint64 (rig_field (seal, "segments"), 50);
  fail_unless_equals_string (rig_verdict (rig), "intact");
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST

static GstPadProbeReturn
count_own_pages (GstPad *pad, GstPadProbeInfo *probe, gpointer count)
{
  GstMemory *memory = gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (probe), 0);

  if (gst_mini_object_get_qdata (
          GST_MINI_OBJECT (memory), g_quark_from_string ("treekeccak-pinning")))
    ++*(guint *) count;
  return GST_PAD_PROBE_OK;
}

/* A source sets the pool's allocator anew, and the frames must still be in pages of the sink's. */
GST_START_TEST (test_upstream_fills_the_pages_of_the_sink)
{
  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("videotestsrc num-buffers=5 ! " CAPS " ! treekeccaksink name=sink", NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  guint count = 0;

  gst_pad_add_probe (
      GST_BASE_SINK_PAD (sink), GST_PAD_PROBE_TYPE_BUFFER, count_own_pages, &count, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_structure_free (rig_wait (bus, "treekeccak-seal"));
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_int (count, 5);
}
GST_END_TEST

GST_START_TEST (test_pool_outlives_its_sink)
{
  Rig *gone = start_video ("");
  g_autoptr (GstBufferPool) pool = take_pool (gone, 0);
  GstBuffer *early = acquire (pool);

  rig_free (gone);

  g_autoptr (Rig) rig = start_video ("");
  push (rig, paint (rig, early));
  push (rig, paint (rig, acquire (pool)));
  gst_buffer_pool_set_active (pool, FALSE);
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

static GstBuffer *
new_misfit (int kind)
{
  if (kind < 2)
    return gst_buffer_new_allocate (NULL, kind == 0 ? 1000 : 2 * info.size, NULL);
  if (kind < 4)
    return kind == 2 ? new_strided (WIDTH, 120000, 130000)
                     : new_strided (WIDTH - 1, 120000, 200000);

  GstBuffer *frame = new_strided (WIDTH + 16, 120000, 200000);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (frame);

  gst_buffer_get_video_meta (frame)->width += 16;
  crop->x = 16;
  crop->width = WIDTH;
  crop->height = HEIGHT;
  return frame;
}

GST_START_TEST (test_frame_that_belies_its_caps_stops_the_recording)
{
  g_autoptr (Rig) rig = start_video ("");
  g_autofree char *manifest = NULL;

  push (rig, paint (rig, gst_buffer_new_allocate (NULL, info.size, NULL)));
  fail_unless_equals_int (gst_harness_push (rig->harness, new_misfit (__i__)), GST_FLOW_ERROR);
  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "what its caps say");

  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  fail_unless (g_file_get_contents (rig->manifest, &manifest, NULL, NULL));
  assert_contains (manifest, "\"ending\":\"stopped\"");
  fail_unless_equals_string (rig_verdict (rig), "intact");
}
GST_END_TEST

GST_START_TEST (test_allocation_query_after_a_recording)
{
  g_autoptr (Rig) rig = start_video ("");
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  gst_element_set_state (rig->sink, GST_STATE_READY);

  gst_pad_query (GST_BASE_SINK_PAD (rig->sink), query);
  fail_unless_equals_int (gst_query_get_n_allocation_pools (query), 0);
}
GST_END_TEST

GST_START_TEST (test_empty_stream_leaves_an_old_manifest)
{
  g_autoptr (Rig) rig = rig_new ("", FALSE);

  g_file_set_contents (rig->manifest, "old", -1, NULL);
  rig_start (rig, CAPS);
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  g_autoptr (GError) error = rig_wait_for_error (rig->bus);
  assert_contains (error->message, "left as it was");
  assert_file_holds (rig->manifest, "old", 3);
}
GST_END_TEST

GST_START_TEST (test_file_is_offered_no_padding)
{
  g_autoptr (Rig) rig = rig_new ("", TRUE);
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  rig_start (rig, CAPS);
  fail_if (gst_pad_peer_query (rig->harness->srcpad, query));
  fail_unless_equals_int (gst_query_get_n_allocation_metas (query), 0);
}
GST_END_TEST

static Suite *
frames_suite (void)
{
  Suite *suite = suite_create ("frames");
  TCase *cases = tcase_create ("video");

  suite_add_tcase (suite, cases);
  tcase_add_test (cases, test_segment_is_posted_with_its_last_frame);
  tcase_add_test (cases, test_any_memory_gives_the_same_stream);
  tcase_add_test (cases, test_pool_outlives_its_sink);
  tcase_add_loop_test (cases, test_frame_that_belies_its_caps_stops_the_recording, 0, 5);
  tcase_add_test (cases, test_allocation_query_after_a_recording);
  tcase_add_test (cases, test_empty_stream_leaves_an_old_manifest);
  tcase_add_test (cases, test_file_is_offered_no_padding);
  tcase_add_test (cases, test_upstream_fills_the_pages_of_the_sink);
  return suite;
}

GST_CHECK_MAIN (frames)
