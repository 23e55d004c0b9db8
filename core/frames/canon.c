#include "frames/canon.h"

#include "frames/bits.h"
#include "frames/parameter-sets.h"
#include "manifest/tracks.h"

#include <string.h>

#define MALFORMED ((guint32) 1 << 31)
#define OPUS_HEAD_SIZE 19
#define OPUS_STEREO 0x04
#define AAC_FRAME_SAMPLES 1024
#define AAC_SBR 5
#define AAC_PS 29

static const char *const names[] = {
  [TK_CODEC_H264] = "video/h264",
  [TK_CODEC_H265] = "video/h265",
  [TK_CODEC_VP8] = "video/vp8",
  [TK_CODEC_VP9] = "video/vp9",
  [TK_CODEC_AV1] = "video/av1",
  [TK_CODEC_MJPEG] = "video/mjpeg",
  [TK_CODEC_OPUS] = "audio/opus",
  [TK_CODEC_AAC] = "audio/aac",
};

struct _TkCanon {
  TkCodec codec;
  gboolean in_band;
  guint length_size;
  TkParameterSets *sets; /* for NAL units */
  char format[TK_MAX_FORMAT_LENGTH + 1];
  gint64 frame_length; /* of AAC, in microseconds; or 0 */
  guint channels;      /* these two are of Opus */
  int gain;

  /* Of TkPiece, for the packet at hand. */
  GArray *pieces;
  GArray *waiting; /* for the next slice, whose parameter sets may yet come */
};

TkCanon *
tk_canon_new (void)
{
  TkCanon *canon = g_new0 (TkCanon, 1);

  canon->pieces = g_array_new (FALSE, FALSE, sizeof (TkPiece));
  canon->waiting = g_array_new (FALSE, FALSE, sizeof (TkPiece));
  return canon;
}

void
tk_canon_free (TkCanon *canon)
{
  if (!canon)
    return;
  tk_parameter_sets_free (canon->sets);
  g_array_unref (canon->pieces);
  g_array_unref (canon->waiting);
  g_free (canon);
}

static void
configure_nal_units (TkCanon *canon, const TkCoding *coding)
{
  const gboolean is_h265 = coding->codec == TK_CODEC_H265;

  if (!canon->sets)
    canon->sets = tk_parameter_sets_new (is_h265);

  g_array_set_size (canon->pieces, 0);
  if (!coding->in_band)
    canon->length_size =
        tk_pieces_of_record (canon->pieces, coding->config, coding->config_size, is_h265);
  else if (coding->config_size > 0)
    tk_pieces_of_annex_b (canon->pieces, coding->config, coding->config_size);

  for (guint i = 0; i < canon->pieces->len; i++)
    if (!g_array_index (canon->pieces, TkPiece, i).malformed)
      tk_parameter_sets_take (canon->sets, &g_array_index (canon->pieces, TkPiece, i));
}

static void
append_hex (char *format, const guint8 *bytes, gsize size)
{
  gsize length = strlen (format);

  for (gsize i = 0; i < size && length + 2 <= TK_MAX_FORMAT_LENGTH; i++, length += 2)
    g_snprintf (format + length, 3, "%02x", bytes[i]);
}

static void
name_aac (TkCanon *canon, guint object, guint rate_index, guint channels)
{
  static const int rates[16] = { 96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000,
    12000, 11025, 8000, 7350 };

  canon->frame_length =
      rates[rate_index] ? (gint64) AAC_FRAME_SAMPLES * G_USEC_PER_SEC / rates[rate_index] : 0;
  g_snprintf (canon->format, sizeof canon->format, "%s %u %u %u", names[TK_CODEC_AAC], object,
      rate_index, channels);
}

/* What ADTS can say is all that counts. A configuration with more never goes through ADTS. */
static void
configure_aac (TkCanon *canon, const TkCoding *coding)
{
  TkBits bits = { coding->config, coding->config_size };
  guint object = tk_bits_read (&bits, 5);
  const guint rate_index = tk_bits_read (&bits, 4);
  const guint channels = tk_bits_read (&bits, 4);

  if ((object == AAC_SBR || object == AAC_PS) && tk_bits_read (&bits, 4) != 15)
    object = tk_bits_read (&bits, 5);

  if (tk_bits_read (&bits, 3) == 0 && !bits.ended && object >= 1 && object <= 4 &&
      rate_index < 15 && channels >= 1 && channels <= 7) {
    name_aac (canon, object, rate_index, channels);
  } else {
    g_strlcat (canon->format, " config=", sizeof canon->format);
    append_hex (canon->format, coding->config, coding->config_size);
  }
}

/* The gain can silence a track. The rest of the header does not survive every container. */
static void
configure_opus (TkCanon *canon, const TkCoding *coding)
{
  const guint8 *head =
      coding->config_size >= OPUS_HEAD_SIZE && !memcmp (coding->config, "OpusHead", 8)
      ? coding->config
      : NULL;

  canon->channels = head ? head[9] : coding->channels;
  canon->gain = head ? (gint16) (head[16] | head[17] << 8) : 0;
}

/* RTP calls all sound stereo. One channel only makes a difference to a packet that has two. */
static void
name_opus (TkCanon *canon, TkPiece packet)
{
  g_snprintf (canon->format, sizeof canon->format, "%s %u %d", names[TK_CODEC_OPUS],
      canon->channels == 1 && !(packet.data[0] & OPUS_STEREO) ? 2 : canon->channels, canon->gain);
}

void
tk_canon_configure (TkCanon *canon, const TkCoding *coding)
{
  if (coding->codec != canon->codec)
    g_clear_pointer (&canon->sets, tk_parameter_sets_free);
  canon->codec = coding->codec;
  canon->in_band = coding->in_band;
  canon->frame_length = 0;
  g_strlcpy (canon->format, names[coding->codec], sizeof canon->format);

  if (coding->codec == TK_CODEC_H264 || coding->codec == TK_CODEC_H265)
    configure_nal_units (canon, coding);
  else if (coding->codec == TK_CODEC_AAC && !coding->in_band)
    configure_aac (canon, coding);
  else if (coding->codec == TK_CODEC_OPUS)
    configure_opus (canon, coding);
}

static gboolean
give_piece (TkPiece piece, TkFrames unit, const TkFrameTaker *taker)
{
  const guint32 prefix = GUINT32_TO_LE ((guint32) piece.size | (piece.malformed ? MALFORMED : 0));
  const TkSource parts[] = { tk_source_memory (&prefix, sizeof prefix),
    tk_source_memory (piece.data, piece.size) };

  unit.sources = parts;
  unit.count = G_N_ELEMENTS (parts);
  return taker->take (&unit, taker->data);
}

gboolean
tk_canon_give_whole (
    const guint8 *packet, gsize size, const TkFrames *common, const TkFrameTaker *taker)
{
  return size == 0 || give_piece ((TkPiece){ packet, size, FALSE }, *common, taker);
}

/* The first byte has the length of a frame, and how many there are or that the second says so. */
static gint64
length_of_opus (TkPiece packet)
{
  static const gint64 speech[] = { 10000, 20000, 40000, 60000 };
  const guint config = packet.data[0] >> 3, code = packet.data[0] & 3;
  const gint64 frame = config < 12 ? speech[config % 4]
      : config < 16                ? speech[config % 2]
                                   : 2500 << config % 4;

  return frame * (code < 3 ? 1 + (code > 0) : packet.size > 1 ? packet.data[1] & 63 : 0);
}

/* @unit is what the next one is to be like. */
static gboolean
give (TkCanon *canon, const GArray *pieces, TkFrames *unit, const TkFrameTaker *taker)
{
  for (guint i = 0; i < pieces->len; i++) {
    TkPiece piece = g_array_index (pieces, TkPiece, i);

    if (canon->codec == TK_CODEC_AAC && canon->in_band && !piece.malformed) {
      const guint8 *header = piece.data;

      name_aac (
          canon, (header[2] >> 6) + 1, header[2] >> 2 & 15, (header[2] & 1) << 2 | header[3] >> 6);
      piece.data += tk_adts_header_size (header);
      piece.size -= tk_adts_header_size (header);
    } else if (canon->codec == TK_CODEC_OPUS) {
      name_opus (canon, piece);
    }

    unit->length = canon->codec == TK_CODEC_OPUS ? length_of_opus (piece) : canon->frame_length;
    if (!give_piece (piece, *unit, taker))
      return FALSE;

    /* The frames of sound follow one another, where the units of a picture share its time. */
    unit->entry &= unit->length > 0;
    if (unit->time.start != TK_NO_TIME) {
      unit->time.start += unit->length;
      unit->time.end = MAX (unit->time.start, unit->time.end);
    }
  }
  return TRUE;
}

/* Each slice goes under the sets that came before it, so none can be hidden behind a later one. */
static gboolean
give_nal_units (TkCanon *canon, TkFrames *unit, const TkFrameTaker *taker, GError **error)
{
  g_array_set_size (canon->waiting, 0);
  for (guint i = 0; i < canon->pieces->len; i++) {
    const TkPiece *piece = &g_array_index (canon->pieces, TkPiece, i);
    const TkNalKind kind =
        piece->malformed ? TK_NAL_SLICE : tk_parameter_sets_take (canon->sets, piece);
    TkDigest hash;

    if (kind == TK_NAL_SLICE || kind == TK_NAL_OTHER)
      g_array_append_vals (canon->waiting, piece, 1);
    if (kind != TK_NAL_SLICE && i + 1 < canon->pieces->len)
      continue;

    if (!tk_parameter_sets_hash (canon->sets, &hash, error))
      return FALSE;
    g_snprintf (canon->format, sizeof canon->format, "%s %s", names[canon->codec],
        tk_digest_hex (&hash).text);
    unit->undecodable = !tk_parameter_sets_suffice (canon->sets);
    if (!give (canon, canon->waiting, unit, taker))
      return FALSE;
    g_array_set_size (canon->waiting, 0);
  }
  return TRUE;
}

gboolean
tk_canon_split (TkCanon *canon, const guint8 *packet, gsize size, const TkFrames *common,
    const TkFrameTaker *taker, GError **error)
{
  GArray *pieces = g_array_set_size (canon->pieces, 0);
  TkFrames unit = *common;

  unit.format = canon->format;
  if (size == 0)
    return TRUE;
  if (canon->sets && canon->in_band)
    tk_pieces_of_annex_b (pieces, packet, size);
  else if (canon->sets)
    tk_pieces_of_lengths (pieces, packet, size, canon->length_size);
  else if (canon->codec == TK_CODEC_AV1)
    tk_pieces_of_av1 (pieces, packet, size);
  else if (canon->codec == TK_CODEC_VP9)
    tk_pieces_of_vp9 (pieces, packet, size);
  else if (canon->codec == TK_CODEC_AAC && canon->in_band)
    tk_pieces_of_adts (pieces, packet, size);
  else
    tk_pieces_add (pieces, packet, size, FALSE);

  return canon->sets ? give_nal_units (canon, &unit, taker, error)
                     : give (canon, pieces, &unit, taker);
}
