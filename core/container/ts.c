/* MPEG-TS. A muxer's buffer bears the decoding time of its first packet. With `alignment` or
 * `m2ts-mode` it holds several packets, and is never marked as a delta unit, so the packets are
 * read. */
#include "container/container.h"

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

static TkRole
classify (TkMuxing *muxing, TkWrite *write)
{
  const gboolean is_m2ts = write->size % PACKET_SIZE != 0 || write->data[0] != SYNC_BYTE;
  const gsize step = PACKET_SIZE + (is_m2ts ? M2TS_PREFIX_SIZE : 0);
  const guint8 *only = write->size == step ? find_unit (write->data + step - PACKET_SIZE, 3) : NULL;
  guint32 buffer_time = muxing->decoding_time;
  gboolean starts_keyframe = FALSE;
  /* In microseconds after the buffer's time, of the frames that begin in it; -1 without any. */
  gint64 last_shown = -1, last_picture_decoded = -1;

  for (gsize end = step; end <= write->size; end += step) {
    const guint8 *packet = write->data + end - PACKET_SIZE, *frame = find_frame (packet);

    if (!frame)
      continue;
    const gboolean is_video = frame[3] >> 4 == 0xe;

    muxing->decoding_time = read_time (frame + (frame[7] & 0x40 ? 14 : 9));
    if (end == step || !muxing->has_time)
      buffer_time = muxing->decoding_time;
    muxing->has_time = TRUE;
    muxing->has_video |= is_video;
    starts_keyframe |= is_video && allows_random_access (packet);

    last_shown = MAX (last_shown, time_since (buffer_time, read_time (frame + 9)));
    if (is_video)
      last_picture_decoded = time_since (buffer_time, muxing->decoding_time);
  }
  if (write->time.start == TK_NO_TIME || (!muxing->past_header && only && !is_pes (only)))
    return TK_ROLE_OTHER;

  const gint64 length = last_picture_decoded < 0
      ? TK_MIN_FRAME_LENGTH
      : tk_muxing_guess_picture_length (muxing, write->time.start + last_picture_decoded);
  if (last_shown >= 0)
    write->time.end = MAX (write->time.end, write->time.start + last_shown + length);

  const gboolean is_entry =
      write->size == step || !muxing->has_video ? !write->is_delta : starts_keyframe;
  return is_entry ? TK_ROLE_ENTRY : TK_ROLE_MEDIA;
}

static gboolean
recognises (TkInput *input)
{
  for (guint64 prefix = 0; prefix <= M2TS_PREFIX_SIZE; prefix += M2TS_PREFIX_SIZE)
    if (tk_input_has_at (input, prefix, "G", 1) &&
        tk_input_has_at (input, PACKET_SIZE + 2 * prefix, "G", 1))
      return TRUE;
  return FALSE;
}

const TkContainer tk_container_ts = { { "mpegts" }, classify, recognises, .needs_no_header = TRUE };
