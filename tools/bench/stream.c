#include "stream.h"

#include "measure.h"

#define FRAME_RATE 60

static GstBusSyncReply
take_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Stream *stream = data;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR && !stream->error) {
    gst_message_parse_error (message, &stream->error, NULL);
  } else if (gst_message_has_name (message, "treekeccak-segment")) {
    const gint64 now = g_get_monotonic_time ();

    g_array_append_val (stream->arrivals, now);
    g_ptr_array_add (stream->digests,
        g_strdup (gst_structure_get_string (gst_message_get_structure (message), "digest")));
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static GstBufferPool *
take_offered_pool (Stream *stream, GstCaps *caps)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  GstBufferPool *pool = NULL;

  if (gst_pad_peer_query (stream->source, query) && gst_query_get_n_allocation_pools (query) > 0) {
    gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
    gst_buffer_pool_set_active (pool, TRUE);
  }
  return pool;
}

static void
fill_frames (Stream *stream, GstBufferPool *pool, const StreamPlan *plan)
{
  for (guint i = 0; i < plan->distinct; i++) {
    GstBuffer *frame = NULL;
    GstMapInfo map;

    if (plan->memory == FRAMES_WRAPPED)
      frame = gst_buffer_new_wrapped (g_malloc (stream->info.size), stream->info.size);
    else if (!pool)
      frame = gst_buffer_new_allocate (NULL, stream->info.size, NULL);
    else if (gst_buffer_pool_acquire_buffer (pool, &frame, NULL) != GST_FLOW_OK)
      return;

    gst_buffer_map (frame, &map, GST_MAP_WRITE);
    tk_measure_fill (map.data, map.size, i);
    gst_buffer_unmap (frame, &map);
    g_ptr_array_add (stream->frames, frame);
  }
}

/* Replaces the frames by what cudaupload makes of them, in the context that the sink offers. */
static gboolean
upload_frames (Stream *stream, GstCaps *caps, GError **error)
{
  g_autoptr (GstElement) pipeline = gst_parse_launch (
      "appsrc name=in format=time ! cudaupload ! video/x-raw(memory:CUDAMemory) ! appsink name=out",
      error);
  g_autoptr (GstQuery) query = gst_query_new_context ("gst.cuda.context");
  GstContext *context = NULL;
  gboolean ok = TRUE;

  if (*error)
    return FALSE;
  if (gst_pad_peer_query (stream->source, query))
    gst_query_parse_context (query, &context);
  if (context)
    gst_element_set_context (pipeline, context);

  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_object_set (in, "caps", caps, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  for (guint i = 0; ok && i < stream->frames->len; i++) {
    g_autoptr (GstSample) sample = NULL;
    GstFlowReturn flow;

    g_signal_emit_by_name (in, "push-buffer", stream->frames->pdata[i], &flow);
    g_signal_emit_by_name (out, "try-pull-sample", 10 * GST_SECOND, &sample);
    ok = sample != NULL;
    if (ok)
      gst_buffer_replace ((GstBuffer **) &stream->frames->pdata[i], gst_sample_get_buffer (sample));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (!ok || !context)
    g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED, "%s",
        ok ? "The sink offers no CUDA context" : "cudaupload gave no frame");
  return !*error;
}

Stream *
stream_new (const StreamPlan *plan, GError **error)
{
  g_autoptr (Stream) stream = g_new0 (Stream, 1);
  g_autoptr (GstBus) bus = gst_bus_new ();
  GstSegment segment;

  stream->frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  stream->arrivals = g_array_new (FALSE, FALSE, sizeof (gint64));
  stream->digests = g_ptr_array_new_with_free_func (g_free);
  stream->source = gst_object_ref_sink (gst_pad_new ("src", GST_PAD_SRC));
  stream->sink = gst_parse_launch (plan->sink, error);
  if (*error)
    return NULL;

  g_autoptr (GstPad) pad = gst_element_get_static_pad (gst_object_ref_sink (stream->sink), "sink");
  gst_bus_set_sync_handler (bus, take_message, stream, NULL);
  gst_element_set_bus (stream->sink, bus);
  g_object_set (stream->sink, "async", FALSE, "sync", FALSE, NULL);
  gst_pad_link (stream->source, pad);
  gst_pad_set_active (stream->source, TRUE);
  gst_element_set_state (stream->sink, GST_STATE_PLAYING);
  if (!tk_pass_on (error, stream->error))
    return NULL;

  gst_video_info_set_format (
      &stream->info, GST_VIDEO_FORMAT_NV12, (guint) plan->width, (guint) plan->height);
  stream->info.fps_n = FRAME_RATE;
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&stream->info);
  g_autoptr (GstCaps) sent = gst_caps_copy (caps);
  if (plan->memory == FRAMES_CUDA)
    gst_caps_set_features (sent, 0, gst_caps_features_from_string ("memory:CUDAMemory"));

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (stream->source, gst_event_new_stream_start ("bench"));
  gst_pad_push_event (stream->source, gst_event_new_caps (sent));
  gst_pad_push_event (stream->source, gst_event_new_segment (&segment));

  g_autoptr (GstBufferPool) pool =
      plan->memory == FRAMES_POOL ? take_offered_pool (stream, caps) : NULL;
  if (pool || plan->memory != FRAMES_POOL)
    fill_frames (stream, pool, plan);
  if (pool)
    gst_buffer_pool_set_active (pool, FALSE);

  if (stream->frames->len < plan->distinct)
    g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_FAILED, "The sink's pool gave no frame");
  else if (plan->memory == FRAMES_CUDA)
    upload_frames (stream, caps, error);
  return *error ? NULL : g_steal_pointer (&stream);
}

void
stream_push (Stream *stream)
{
  /* The copy shares the frame's memory. */
  GstBuffer *frame = gst_buffer_new ();

  gst_buffer_copy_into (frame, stream->frames->pdata[stream->pushed % stream->frames->len],
      GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_META, 0, (gsize) -1);
  GST_BUFFER_PTS (frame) = gst_util_uint64_scale (stream->pushed++, GST_SECOND, FRAME_RATE);
  GST_BUFFER_DURATION (frame) = GST_SECOND / FRAME_RATE;
  gst_pad_push (stream->source, frame);
}

gboolean
stream_finish (Stream *stream, GError **error)
{
  gst_pad_push_event (stream->source, gst_event_new_eos ());
  return tk_pass_on (error, stream->error);
}

gboolean
stream_check (const Stream *stream, const GPtrArray *expected, GError **error)
{
  gboolean ok = (guint64) stream->digests->len * STREAM_PERIOD == stream->pushed * expected->len;

  for (guint i = 0; ok && i < stream->digests->len; i++)
    ok = g_str_equal (stream->digests->pdata[i], expected->pdata[i % expected->len]);
  if (!ok)
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "A digest is wrong or missing");
  return ok;
}

void
stream_free (Stream *stream)
{
  if (stream->sink)
    gst_element_set_state (stream->sink, GST_STATE_NULL);
  g_clear_object (&stream->sink);
  gst_object_unref (stream->source);
  g_ptr_array_unref (stream->frames);
  g_array_unref (stream->arrivals);
  g_ptr_array_unref (stream->digests);
  g_clear_error (&stream->error);
  g_free (stream);
}
