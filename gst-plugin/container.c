#include "container.h"

#include <string.h>

#define MIN_FRAME_LENGTH G_TIME_SPAN_MILLISECOND
#define FLV_TAG_OVERHEAD 15
#define FLV_H264 7

static gboolean
has_at (const TkWrite *write, gsize offset, const char *bytes)
{
  return write->size >= offset + strlen (bytes) &&
      !memcmp (write->data + offset, bytes, strlen (bytes));
}

static gboolean
is_delta (const GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
}

static TkRole
classify_by_flags (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  /* Encoders put the header flag on keyframes too, but those have a duration. */
  const gboolean is_header = !container->past_header &&
      GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER) &&
      !GST_BUFFER_DURATION_IS_VALID (buffer);

  if (is_header || write->time.start == TK_NO_TIME)
    return TK_ROLE_OTHER;
  return is_delta (buffer) ? TK_ROLE_MEDIA : TK_ROLE_ENTRY;
}

static TkRole
classify_matroska (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  if (has_at (write, 0, "\x1f\x43\xb6\x75"))
    return is_delta (buffer) ? TK_ROLE_LEAD_IN : TK_ROLE_ENTRY;
  return classify_by_flags (container, buffer, write) == TK_ROLE_OTHER ? TK_ROLE_OTHER
                                                                       : TK_ROLE_MEDIA;
}

/* GStreamer's own macros read through misaligned pointers. */
static guint32
read_big_endian (const guint8 *bytes, gsize count)
{
  guint32 value = 0;

  for (gsize i = 0; i < count; i++)
    value = value << 8 | bytes[i];
  return value;
}

/* H.264 and H.265 samples are NAL units, each behind its length. Sound never adds up like that. */
static gboolean
is_nal_units (const TkWrite *write)
{
  gsize at = 0;

  while (at + 4 < write->size && read_big_endian (write->data + at, 4) > 0)
    at += 4 + (gsize) read_big_endian (write->data + at, 4);
  return at == write->size;
}

static TkRole
classify_mp4_boxes (GstTreeKeccakContainer *container, const TkWrite *write)
{
  if (has_at (write, 4, "moof")) {
    /* Where samples came first, each moof follows its own, and the file ends up unfragmented. */
    container->fragmented |= !container->past_header;
    container->fragment_starts = container->fragmented;
    return container->fragmented ? TK_ROLE_LEAD_IN : TK_ROLE_OTHER;
  }
  if (write->size <= 16 && (has_at (write, 4, "mdat") || has_at (write, 12, "mdat"))) {
    container->in_media_data = TRUE;
    return TK_ROLE_OTHER;
  }
  /* With faststart, the samples come at the end, in pieces and without times. */
  return container->in_media_data && !container->past_header ? TK_ROLE_MEDIA : TK_ROLE_OTHER;
}

static TkRole
classify_mp4 (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  if (write->time.start == TK_NO_TIME)
    return classify_mp4_boxes (container, write);

  const gboolean in_place = !container->fragmented || container->fragment_starts;
  const gboolean nal_units = is_nal_units (write);

  container->fragment_starts = FALSE;
  container->has_nal_units |= nal_units && is_delta (buffer);
  return in_place && !is_delta (buffer) && (nal_units || !container->has_nal_units) ? TK_ROLE_ENTRY
                                                                                    : TK_ROLE_MEDIA;
}

/* How long the picture that is decoded at @time stays, which TS and FLV do not say. The shorter of
 * the last two steps is taken, since the other may be a pause. */
static gint64
guess_picture_length (GstTreeKeccakContainer *container, gint64 time)
{
  const gint64 step = container->has_picture ? time - container->picture_time : 0;
  const gint64 before = container->picture_step;

  container->picture_step = step;
  container->picture_time = time;
  container->has_picture = TRUE;
  return MAX (before == 0 ? step : MIN (step, before), MIN_FRAME_LENGTH);
}

static TkRole
classify_ts (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  const GstTreeKeccakTransportPackets packets = gst_tree_keccak_transport_stream_read (
      &container->transport_stream, write->data, write->size);

  if (write->time.start == TK_NO_TIME || (!container->past_header && packets.is_table))
    return TK_ROLE_OTHER;

  const gint64 length = packets.last_picture_decoded < 0
      ? MIN_FRAME_LENGTH
      : guess_picture_length (container, write->time.start + packets.last_picture_decoded);
  if (packets.last_shown >= 0)
    write->time.end = MAX (write->time.end, write->time.start + packets.last_shown + length);

  const gboolean is_entry = packets.is_one_packet || !container->transport_stream.has_video
      ? !is_delta (buffer)
      : packets.starts_keyframe;
  return is_entry ? TK_ROLE_ENTRY : TK_ROLE_MEDIA;
}

static TkRole
classify_flv (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  const guint8 *tag = write->data;

  if (write->size <= FLV_TAG_OVERHEAD ||
      write->size != read_big_endian (tag + 1, 3) + (gsize) FLV_TAG_OVERHEAD)
    return TK_ROLE_OTHER;

  const gboolean is_audio = tag[0] == 8, is_video = tag[0] == 9;
  container->has_video |= is_video;
  if ((!is_audio && !is_video) || GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER))
    return TK_ROLE_OTHER;

  const gint64 milliseconds = (gint64) tag[7] << 24 | read_big_endian (tag + 4, 3);
  const gboolean is_shown_later = is_video && (tag[11] & 15) == FLV_H264 && tag[13] < 0x80;
  const gint64 delay = is_shown_later ? read_big_endian (tag + 13, 3) : 0;
  const gint64 length =
      is_video ? guess_picture_length (container, 1000 * milliseconds) : MIN_FRAME_LENGTH;

  write->time = (TkPeriod){ 1000 * milliseconds, 1000 * (milliseconds + delay) + length };
  return (is_video ? tag[11] >> 4 == 1 : !container->has_video) ? TK_ROLE_ENTRY : TK_ROLE_MEDIA;
}

/* Each packet follows a chunk header of its own, such as "00db" for video or "01wb" for sound. */
static TkRole
classify_avi (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  if (write->time.start == TK_NO_TIME) {
    if (write->size != 8 || !g_ascii_isdigit (write->data[0]) || !g_ascii_isdigit (write->data[1]))
      return TK_ROLE_OTHER;
    container->in_video_chunk = write->data[2] == 'd';
    container->has_video |= container->in_video_chunk;
    return TK_ROLE_LEAD_IN;
  }
  return !is_delta (buffer) && container->in_video_chunk == container->has_video ? TK_ROLE_ENTRY
                                                                                 : TK_ROLE_MEDIA;
}

void
gst_tree_keccak_container_set_caps (GstTreeKeccakContainer *container, const GstCaps *caps)
{
  static const struct {
    const char *suffix;
    TkRole (*classify) (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write);
  } known[] = {
    { "/x-matroska", classify_matroska },
    { "/x-matroska-3d", classify_matroska },
    { "/webm", classify_matroska },
    { "/quicktime", classify_mp4 },
    { "/x-m4a", classify_mp4 },
    { "/mj2", classify_mp4 },
    { "/mpegts", classify_ts },
    { "/x-flv", classify_flv },
    { "/x-msvideo", classify_avi },
  };
  const char *name = gst_structure_get_name (gst_caps_get_structure (caps, 0));

  container->classify = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_has_suffix (name, known[i].suffix))
      container->classify = known[i].classify;
}

void
gst_tree_keccak_container_classify (
    GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write)
{
  write->role =
      (container->classify ? container->classify : classify_by_flags) (container, buffer, write);
  container->past_header |= write->role == TK_ROLE_MEDIA || write->role == TK_ROLE_ENTRY;
}
