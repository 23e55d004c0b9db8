#include "transport-stream.h"

#include <string.h>

#define PACKET_SIZE 188
#define M2TS_PREFIX_SIZE 4
#define SYNC_BYTE 0x47

#define PES_HEADER_SIZE 19 /* with both of its times */
#define TICKS_PER_SECOND 90000
#define TIME_MASK ((1U << 30) - 1)

/* The first @size bytes of the table or PES packet that starts in @packet, or NULL. */
static const guint8 *
find_unit (const guint8 *packet, gsize size)
{
  const gsize payload = packet[3] & 0x20 ? 5 + (gsize) packet[4] : 4;

  return packet[0] == SYNC_BYTE && (packet[1] & 0x40) && payload + size <= PACKET_SIZE
      ? packet + payload
      : NULL;
}

static gboolean
is_pes (const guint8 *unit)
{
  return memcmp (unit, "\0\0\1", 3) == 0;
}

static gboolean
allows_random_access (const guint8 *packet)
{
  return (packet[3] & 0x20) && packet[4] > 0 && (packet[5] & 0x40);
}

/* Its low 30 bits. */
static guint32
read_time (const guint8 *bytes)
{
  return (guint32) (bytes[1] << 22 | bytes[2] >> 1 << 15 | bytes[3] << 7 | bytes[4] >> 1);
}

/* In microseconds; or -1 where @time is before @start, or so far from it that it has another clock.
 */
static gint64
time_since (guint32 start, guint32 time)
{
  const gint64 since = (gint64) ((time - start) & TIME_MASK) * G_USEC_PER_SEC / TICKS_PER_SECOND;

  return since <= 10 * G_TIME_SPAN_SECOND ? since : -1;
}

/* The header of a frame with a time that begins in @packet, or NULL. */
static const guint8 *
find_frame (const guint8 *packet)
{
  const guint8 *unit = find_unit (packet, PES_HEADER_SIZE);

  return unit && is_pes (unit) && unit[6] >> 6 == 2 && (unit[7] & 0x80) ? unit : NULL;
}

GstTreeKeccakTransportPackets
gst_tree_keccak_transport_stream_read (
    GstTreeKeccakTransportStream *stream, const guint8 *data, gsize size)
{
  const gboolean is_m2ts = size % PACKET_SIZE != 0 || data[0] != SYNC_BYTE;
  const gsize step = PACKET_SIZE + (is_m2ts ? M2TS_PREFIX_SIZE : 0);
  const guint8 *only = size == step ? find_unit (data + size - PACKET_SIZE, 3) : NULL;
  GstTreeKeccakTransportPackets packets = { size == step, only && !is_pes (only), FALSE, -1, -1 };
  guint32 buffer_time = stream->decoding_time;

  for (gsize end = step; end <= size; end += step) {
    const guint8 *packet = data + end - PACKET_SIZE, *frame = find_frame (packet);

    if (!frame)
      continue;
    const gboolean is_video = frame[3] >> 4 == 0xe;

    stream->decoding_time = read_time (frame + (frame[7] & 0x40 ? 14 : 9));
    if (end == step || !stream->has_time)
      buffer_time = stream->decoding_time;
    stream->has_time = TRUE;
    stream->has_video |= is_video;
    packets.starts_keyframe |= is_video && allows_random_access (packet);

    packets.last_shown = MAX (packets.last_shown, time_since (buffer_time, read_time (frame + 9)));
    if (is_video)
      packets.last_picture_decoded = time_since (buffer_time, stream->decoding_time);
  }
  return packets;
}
