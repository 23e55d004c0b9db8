#include "common/embedder.h"

#include "common/pause.h"
#include "common/relay.h"
#include "frames/sei.h"
#include "media/frames.h"
#include "media/times.h"

#include <string.h>

/* A muxer holds up the other tracks while it waits for this one, so its end cannot wait long. */
#define END_PATIENCE (2 * G_TIME_SPAN_SECOND)
#define LAG_PATIENCE G_TIME_SPAN_SECOND

/* Hours of sound, beside a video that stands still. Older records are dropped. */
#define MAX_WAITING 4096

#define USUAL_FRAME_LENGTH (GST_SECOND / 25)

struct _GstTreeKeccakEmbedder {
  GstElement *element;
  gboolean holds_back;
  gint64 segment_duration;

  GMutex lock; /* for all below */
  GCond listed;
  GQueue records; /* their texts */
  char *header;
  gint64 listed_until; /* the time of the video that has its records */
  gboolean is_over;

  GstPad *source; /* of the video, once there is one */
  gulong probe;
  gboolean can_carry; /* with its present caps */
  TkSeiPlace packing;
  GstSegment segment;
  GstClockTime frame_length;

  GQueue held;         /* a picture, and what has come after it */
  gint64 end_deadline; /* once that includes the EOS; else 0 */
};

#define LOCKED(embedder) \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(embedder)->lock)

GstTreeKeccakEmbedder *
gst_tree_keccak_embedder_new (GstElement *element, gboolean holds_back, gint64 segment_duration)
{
  GstTreeKeccakEmbedder *embedder = g_atomic_rc_box_new0 (GstTreeKeccakEmbedder);

  *embedder = (GstTreeKeccakEmbedder){ element, holds_back, segment_duration };
  g_mutex_init (&embedder->lock);
  g_cond_init (&embedder->listed);
  gst_segment_init (&embedder->segment, GST_FORMAT_UNDEFINED);
  return embedder;
}

static void
clear (gpointer data)
{
  GstTreeKeccakEmbedder *embedder = data;

  g_queue_clear_full (&embedder->records, g_free);
  g_free (embedder->header);
  gst_clear_object (&embedder->source);
  g_mutex_clear (&embedder->lock);
  g_cond_clear (&embedder->listed);
}

static void
unref (gpointer embedder)
{
  g_atomic_rc_box_release_full (embedder, clear);
}

static void
drop_held (GstTreeKeccakEmbedder *embedder)
{
  LOCKED (embedder);

  g_queue_clear_full (&embedder->held, (GDestroyNotify) gst_mini_object_unref);
  embedder->end_deadline = 0;
}

void
gst_tree_keccak_embedder_stop (GstTreeKeccakEmbedder *embedder)
{
  drop_held (embedder);
  if (embedder->probe)
    gst_pad_remove_probe (embedder->source, embedder->probe);
  unref (embedder);
}

static gboolean
read_packing (const GstCaps *caps, TkSeiPlace *packing)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  TkCoding coding = { 0 };
  g_autoptr (GBytes) config = gst_tree_keccak_coding_read (fields, &coding);
  g_autoptr (GArray) unused = g_array_new (FALSE, FALSE, sizeof (TkPiece));

  *packing = (TkSeiPlace){ coding.codec == TK_CODEC_H265, coding.in_band };
  return config && (coding.codec == TK_CODEC_H264 || packing->is_h265) &&
      (coding.in_band ? g_strcmp0 (gst_structure_get_string (fields, "alignment"), "au") == 0
                      : tk_pieces_of_config (
                            unused, coding.config, coding.config_size, packing->is_h265) == 4);
}

gboolean
gst_tree_keccak_can_carry (const GstCaps *caps)
{
  return read_packing (caps, &(TkSeiPlace){ 0 });
}

/* The header follows each segment of the video, for whoever has only a piece. */
void
gst_tree_keccak_embedder_take (GstTreeKeccakEmbedder *embedder, const TkEvent *event)
{
  LOCKED (embedder);

  if (event->lines)
    g_queue_push_tail (&embedder->records, g_strdup (event->lines));
  if (event->type == TK_EVENT_HEADER)
    embedder->header = g_strdup (event->lines);

  if (event->type == TK_EVENT_SEGMENT && embedder->source &&
      event->segment->track == gst_tree_keccak_relay_track_of (embedder->source)) {
    if (embedder->header &&
        !g_queue_find_custom (&embedder->records, embedder->header, (GCompareFunc) strcmp))
      g_queue_push_tail (&embedder->records, g_strdup (embedder->header));
    embedder->listed_until = MAX (embedder->listed_until, event->segment->time.end);
    g_cond_broadcast (&embedder->listed);
  }
  while (embedder->records.length > MAX_WAITING)
    g_free (g_queue_pop_head (&embedder->records));
}

static gboolean
find_place (const GstTreeKeccakEmbedder *embedder, GstBuffer *buffer, TkSeiPlace *place)
{
  GstMapInfo map;

  if (!embedder->can_carry || !gst_buffer_map (buffer, &map, GST_MAP_READ))
    return FALSE;

  *place = embedder->packing;
  const gboolean has_slice = map.size > 0 && tk_sei_find_place (map.data, map.size, place);
  gst_buffer_unmap (buffer, &map);
  return has_slice;
}

/* Takes @picture. Its memory is shared, and not copied. */
static GstBuffer *
add_records (GstTreeKeccakEmbedder *embedder, GstBuffer *picture)
{
  TkSeiPlace place;

  if (embedder->records.length == 0 || !find_place (embedder, picture, &place))
    return picture;

  GByteArray *units = g_byte_array_new ();
  for (char *text; (text = g_queue_pop_head (&embedder->records)); g_free (text))
    tk_sei_append (units, &place, text);

  GstBuffer *longer = gst_buffer_new ();
  const gsize size = units->len;
  guint8 *bytes = g_byte_array_free (units, FALSE);

  gst_buffer_copy_into (longer, picture, GST_BUFFER_COPY_METADATA, 0, (gsize) -1);
  if (place.offset > 0)
    gst_buffer_copy_into (longer, picture, GST_BUFFER_COPY_MEMORY, 0, place.offset);
  gst_buffer_append_memory (
      longer, gst_memory_new_wrapped (0, bytes, size, 0, size, bytes, g_free));
  gst_buffer_copy_into (longer, picture, GST_BUFFER_COPY_MEMORY, place.offset, (gsize) -1);
  gst_buffer_unref (picture);
  return longer;
}

static GstFlowReturn
push_held (GstTreeKeccakEmbedder *embedder)
{
  GstFlowReturn result = GST_FLOW_OK;

  g_mutex_lock (&embedder->lock);
  GQueue items = embedder->held;
  if (items.head)
    items.head->data = add_records (embedder, items.head->data);
  g_queue_init (&embedder->held);
  embedder->end_deadline = 0;
  g_mutex_unlock (&embedder->lock);

  for (gpointer item; (item = g_queue_pop_head (&items));) {
    if (GST_IS_EVENT (item))
      gst_pad_push_event (embedder->source, item);
    else if (result == GST_FLOW_OK)
      result = gst_pad_push (embedder->source, item);
    else
      gst_buffer_unref (item);
  }
  return result;
}

/* The threads that find it due must not wait for whatever is downstream. */
static void
push_end (GstElement *element, gpointer embedder)
{
  push_held (embedder);
}

static gboolean
let_go_of_end (GstTreeKeccakEmbedder *embedder, gint64 now)
{
  LOCKED (embedder);

  if (embedder->end_deadline == 0 || now < embedder->end_deadline)
    return FALSE;
  embedder->end_deadline = 0;
  gst_element_call_async (embedder->element, push_end, g_atomic_rc_box_acquire (embedder), unref);
  return TRUE;
}

void
gst_tree_keccak_embedder_tick (GstTreeKeccakEmbedder *embedder)
{
  if (let_go_of_end (embedder, g_get_monotonic_time ()))
    GST_ELEMENT_WARNING (embedder->element, STREAM, FAILED,
        ("The video has ended before the other tracks, so it cannot carry the seal."), (NULL));
}

void
gst_tree_keccak_embedder_end (GstTreeKeccakEmbedder *embedder)
{
  g_mutex_lock (&embedder->lock);
  embedder->is_over = TRUE;
  g_cond_broadcast (&embedder->listed);
  g_mutex_unlock (&embedder->lock);
  let_go_of_end (embedder, G_MAXINT64);
}

static GstPadProbeReturn
add_latency (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstTreeKeccakEmbedder *embedder = data;
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);
  GstClockTime least, most;
  gboolean is_live;
  LOCKED (embedder);

  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY) {
    gst_query_parse_latency (query, &is_live, &least, &most);
    gst_query_set_latency (query, is_live, least + embedder->frame_length,
        GST_CLOCK_TIME_IS_VALID (most) ? most + embedder->frame_length : most);
  }
  return GST_PAD_PROBE_OK;
}

/* Returns whether the latency has changed. */
static gboolean
take_caps (GstTreeKeccakEmbedder *embedder, GstPad *source, const GstCaps *caps)
{
  int frames = 0, seconds = 1;
  LOCKED (embedder);

  if (!embedder->source && gst_tree_keccak_can_carry (caps)) {
    embedder->source = gst_object_ref (source);
    if (embedder->holds_back)
      embedder->probe =
          gst_pad_add_probe (source, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PULL,
              add_latency, g_atomic_rc_box_acquire (embedder), unref);
  }
  if (source != embedder->source)
    return FALSE;

  const GstClockTime before = embedder->frame_length;
  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds);
  embedder->frame_length =
      frames > 0 ? gst_util_uint64_scale_int (GST_SECOND, seconds, frames) : USUAL_FRAME_LENGTH;
  embedder->can_carry = read_packing (caps, &embedder->packing);
  return embedder->holds_back && embedder->frame_length != before;
}

static gboolean
lags (const GstTreeKeccakEmbedder *embedder, gint64 time)
{
  return !embedder->is_over && embedder->segment_duration > 0 &&
      (time - embedder->listed_until) / 2 > embedder->segment_duration;
}

/* A file may be read faster than it is hashed, and its records would then all ride at its end. */
static void
keep_pace (GstTreeKeccakEmbedder *embedder, GstBuffer *picture)
{
  const gint64 deadline = g_get_monotonic_time () + LAG_PATIENCE;

  g_mutex_lock (&embedder->lock);
  const gint64 time = gst_tree_keccak_buffer_period (picture, &embedder->segment, 0).start;
  if (embedder->listed_until == 0)
    embedder->listed_until = MAX (time, 1);
  const gboolean is_late = lags (embedder, time);
  g_mutex_unlock (&embedder->lock);

  if (!is_late || gst_tree_keccak_has_live_source (embedder->element))
    return;

  LOCKED (embedder);
  while (lags (embedder, time) && g_cond_wait_until (&embedder->listed, &embedder->lock, deadline))
    ;
  if (lags (embedder, time))
    embedder->listed_until = time;
}

static GstFlowReturn
take_buffer (GstTreeKeccakEmbedder *embedder, GstBuffer *buffer)
{
  const gboolean is_picture = find_place (embedder, buffer, &(TkSeiPlace){ 0 });

  if (is_picture)
    keep_pace (embedder, buffer);

  const GstFlowReturn result = is_picture ? push_held (embedder) : GST_FLOW_OK;
  g_mutex_lock (&embedder->lock);
  const gboolean waits = embedder->holds_back && (is_picture || embedder->held.length == 1);
  g_queue_push_tail (&embedder->held, buffer);
  g_mutex_unlock (&embedder->lock);
  return waits || result != GST_FLOW_OK ? result : push_held (embedder);
}

/* Returns whether it waits behind a picture. Encoders send tags just before their EOS. */
static gboolean
take_event (GstTreeKeccakEmbedder *embedder, GstEvent *event)
{
  const GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_STOP)
    drop_held (embedder);

  g_mutex_lock (&embedder->lock);
  const gboolean is_eos = type == GST_EVENT_EOS;
  const gboolean waits = embedder->held.head && type != GST_EVENT_CAPS && type != GST_EVENT_GAP &&
      type != GST_EVENT_STREAM_START && !(is_eos && embedder->is_over);

  if (type == GST_EVENT_SEGMENT)
    gst_event_copy_segment (event, &embedder->segment);
  if (waits)
    g_queue_push_tail (&embedder->held, event);
  if (waits && is_eos)
    embedder->end_deadline = g_get_monotonic_time () + END_PATIENCE;
  g_mutex_unlock (&embedder->lock);

  if (!waits)
    push_held (embedder);
  return waits;
}

gboolean
gst_tree_keccak_embedder_divert (
    GstTreeKeccakEmbedder *embedder, GstPad *source, GstMiniObject *item, GstFlowReturn *result)
{
  GstCaps *caps;

  g_mutex_lock (&embedder->lock);
  const gboolean is_carrier = source == embedder->source;
  g_mutex_unlock (&embedder->lock);

  if (GST_IS_BUFFER (item)) {
    if (is_carrier)
      *result = take_buffer (embedder, GST_BUFFER_CAST (item));
    return is_carrier;
  }
  if (is_carrier && take_event (embedder, GST_EVENT_CAST (item)))
    return TRUE;
  if (GST_EVENT_TYPE (item) == GST_EVENT_CAPS) {
    gst_event_parse_caps (GST_EVENT_CAST (item), &caps);
    if (take_caps (embedder, source, caps))
      gst_element_post_message (
          embedder->element, gst_message_new_latency (GST_OBJECT (embedder->element)));
  }
  return FALSE;
}
