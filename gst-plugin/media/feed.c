#include "feed.h"

#include "container/carrier/carrier.h"
#include "memory/memory.h"
#include "plugin.h"
#include "times.h"

/* Raw video from 720p on is worth a GPU from its start. */
#define HEAVY_PICTURE_SIZE ((gsize) 1 << 20)

/* Once a recording has begun, it stays what it is. */
static TkCovers
choose_covers (const GstTreeKeccakFeed *feed, const GstCaps *caps)
{
  if (tk_recorder_has_begun (feed->recorder))
    return tk_recorder_covers (feed->recorder);
  if (feed->wanted == GST_TREE_KECCAK_COVERS_AUTO)
    return caps && gst_tree_keccak_caps_are_frames (caps) ? TK_COVERS_FRAMES : TK_COVERS_FILE;
  return feed->wanted == GST_TREE_KECCAK_COVERS_FRAMES ? TK_COVERS_FRAMES : TK_COVERS_FILE;
}

void
gst_tree_keccak_feed_start (GstTreeKeccakFeed *feed, GstElement *element, TkRecorder *recorder,
    const GstTreeKeccakSettings *settings)
{
  *feed = (GstTreeKeccakFeed){
    .element = element,
    .recorder = recorder,
    .wanted = settings->location ? GST_TREE_KECCAK_COVERS_FILE : settings->covers,
    .needs_carrier = settings->location && settings->embed,
  };
  tk_recorder_set_covers (recorder, choose_covers (feed, NULL));
}

void
gst_tree_keccak_feed_stop (GstTreeKeccakFeed *feed)
{
  feed->recorder = NULL;
  gst_tree_keccak_frames_clear (&feed->frames);
}

/* For tk_recorder_open_track(). @buffer may be NULL. */
static guint64
weigh_frames (const GstTreeKeccakFrames *frames, GstBuffer *buffer)
{
  if (frames->kind != GST_TREE_KECCAK_VIDEO)
    return 0;
  if (buffer && gst_tree_keccak_cuda_map_flag (buffer))
    return TK_WORK_ON_DEVICE;
  return frames->video.info.size >= HEAVY_PICTURE_SIZE ? TK_WORK_HEAVY : 0;
}

gboolean
gst_tree_keccak_feed_set_caps (GstTreeKeccakFeed *feed, const GstCaps *caps, GError **error)
{
  tk_recorder_set_covers (feed->recorder, choose_covers (feed, caps));
  GST_INFO_OBJECT (feed->element, "covering the %s of %" GST_PTR_FORMAT,
      tk_covers_name (tk_recorder_covers (feed->recorder)), caps);
  if (tk_recorder_covers (feed->recorder) == TK_COVERS_FILE) {
    const char *type = gst_structure_get_name (gst_caps_get_structure (caps, 0));

    feed->muxing.container = tk_container_for_media_type (type);
    return !feed->needs_carrier || tk_carrier_check_media_type (type, error);
  }
  if (!gst_tree_keccak_frames_set_caps (&feed->frames, caps, error))
    return FALSE;
  if (weigh_frames (&feed->frames, NULL) > 0)
    tk_recorder_open_track (feed->recorder, feed->frames.track, TK_WORK_HEAVY);
  return TRUE;
}

static gboolean
write_bytes (GstTreeKeccakFeed *feed, GstBuffer *buffer, TkPeriod time, GError **error)
{
  static const char *const roles[] = {
    [TK_ROLE_OTHER] = "no media",
    [TK_ROLE_LEAD_IN] = "a lead-in",
    [TK_ROLE_MEDIA] = "media",
    [TK_ROLE_ENTRY] = "a place to cut",
  };
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "A buffer cannot be read");
    return FALSE;
  }

  TkWrite write = {
    .offset = feed->position,
    .data = map.data,
    .size = map.size,
    .time = time,
    .sync_after = GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_SYNC_AFTER),
    .is_delta = GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT),
    .is_header = GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER),
    .has_duration = GST_BUFFER_DURATION_IS_VALID (buffer),
  };
  tk_muxing_classify (&feed->muxing, &write);
  GST_LOG_OBJECT (feed->element,
      "%" G_GSIZE_FORMAT " bytes at %" G_GUINT64_FORMAT ", %" GST_TIME_FORMAT ": %s", write.size,
      write.offset, GST_TIME_ARGS (gst_tree_keccak_clock_time (write.time.start)),
      roles[write.role]);
  feed->position += map.size;

  const gboolean ok = tk_recorder_write (feed->recorder, &write);
  gst_buffer_unmap (buffer, &map);
  return ok;
}

static gboolean
record_frames (const TkFrames *frames, gpointer recorder)
{
  return tk_recorder_write_frames (recorder, frames);
}

gboolean
gst_tree_keccak_feed_write (
    GstTreeKeccakFeed *feed, GstBuffer *buffer, const GstSegment *segment, GError **error)
{
  if (gst_buffer_get_size (buffer) == 0)
    return TRUE;
  if (tk_recorder_covers (feed->recorder) == TK_COVERS_FILE)
    return write_bytes (feed, buffer, gst_tree_keccak_buffer_period (buffer, segment, 0), error);

  GST_LOG_OBJECT (feed->element, "track %u: %" GST_PTR_FORMAT, feed->frames.track, buffer);
  const TkBackend *backend = tk_recorder_open_track (
      feed->recorder, feed->frames.track, weigh_frames (&feed->frames, buffer));
  return backend &&
      gst_tree_keccak_frames_give (&feed->frames, buffer, segment,
          backend->device >= 0 ? backend : NULL, &(TkFrameTaker){ record_frames, feed->recorder },
          error);
}

void
gst_tree_keccak_feed_take_event (GstTreeKeccakFeed *feed, GstEvent *event)
{
  const GstSegment *segment;
  GstTagList *tags;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT) {
    gst_event_parse_segment (event, &segment);
    GST_DEBUG_OBJECT (feed->element, "%" GST_SEGMENT_FORMAT, segment);
    if (segment->format == GST_FORMAT_BYTES)
      feed->position = segment->start;
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    feed->position = 0;
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    gst_event_parse_tag (event, &tags);
    gst_tree_keccak_frames_take_tags (&feed->frames, tags);
  }
}

/* A file must get the buffers that filesink would, so nothing is offered for one. */
void
gst_tree_keccak_feed_propose_allocation (const GstTreeKeccakFeed *feed, GstQuery *query)
{
  GstTreeKeccakVideoLayout layout;
  gboolean needs_pool;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &needs_pool);
  if (!feed->recorder || !caps || !gst_caps_is_fixed (caps) ||
      choose_covers (feed, caps) != TK_COVERS_FRAMES ||
      !gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw") ||
      !gst_tree_keccak_video_layout_from_caps (&layout, caps, NULL))
    return;

  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  if (needs_pool &&
      !gst_caps_features_contains (gst_caps_get_features (caps, 0), GST_TREE_KECCAK_CUDA_FEATURE))
    gst_tree_keccak_pool_propose (query, &layout.info, tk_recorder_backend (feed->recorder));
}

void
gst_tree_keccak_feed_restrict_allocation (GstQuery *query)
{
  const GType deferring[] = { GST_VIDEO_CROP_META_API_TYPE,
    GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, GST_VIDEO_AFFINE_TRANSFORMATION_META_API_TYPE };

  for (gsize i = 0; i < G_N_ELEMENTS (deferring); i++)
    for (guint at; gst_query_find_allocation_meta (query, deferring[i], &at);)
      gst_query_remove_nth_allocation_meta (query, at);
}

/* CUDA memory is readable without our GPU too: mapping it brings it to the host. */
static gboolean
is_readable (const GstCapsFeatures *features)
{
  return gst_caps_features_is_any (features) ||
      gst_caps_features_is_equal (features, GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY) ||
      (gst_caps_features_get_size (features) == 1 &&
          gst_caps_features_contains (features, GST_TREE_KECCAK_CUDA_FEATURE));
}

GstCaps *
gst_tree_keccak_feed_readable_caps (const GstCaps *offer)
{
  GstCaps *caps = offer ? gst_caps_copy (offer) : gst_caps_new_any ();

  for (guint i = gst_caps_get_size (caps); i-- > 0;)
    if (!is_readable (gst_caps_get_features (caps, i)))
      gst_caps_remove_structure (caps, i);
  return caps;
}
