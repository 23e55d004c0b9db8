#include "frames/codecs.h"

#include "frames/bits.h"

#define OPUS_MAPPING_AT 18
#define OPUS_STEREO 0x04

#define AAC "audio/aac"
#define AAC_FRAME_SAMPLES 1024
#define AAC_SBR 5
#define AAC_PS 29
#define AAC_PROGRAM_ID 5

static void
append_hex (char *format, const guint8 *bytes, gsize size)
{
  gsize length = strlen (format);

  for (gsize i = 0; i < size && length + 2 <= TK_MAX_FORMAT_LENGTH; i++, length += 2)
    g_snprintf (format + length, 3, "%02x", bytes[i]);
}

static void
name_aac (TkSound *sound, guint object, guint rate_index, guint channels)
{
  static const int rates[16] = { 96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000,
    12000, 11025, 8000, 7350 };

  sound->frame_length =
      rates[rate_index] ? (gint64) AAC_FRAME_SAMPLES * G_USEC_PER_SEC / rates[rate_index] : 0;
  sound->has_program = sound->is_lenient && channels == 0;
  g_snprintf (
      sound->format, sizeof sound->format, "%s %u %u %u", AAC, object, rate_index, channels);
}

/* Reads a program config element, and keeps all of it but its padding and its comment. */
static gboolean
read_program (TkSound *sound, TkBits *bits)
{
  TkBits again = *bits;

  tk_bits_read (bits, 10);
  const guint placed = tk_bits_read (bits, 4) + tk_bits_read (bits, 4) + tk_bits_read (bits, 4);
  const guint others = tk_bits_read (bits, 2), data = tk_bits_read (bits, 3);
  const guint coupled = tk_bits_read (bits, 4);

  for (int mix = 0; mix < 3; mix++)
    if (tk_bits_read (bits, 1))
      tk_bits_read (bits, mix < 2 ? 4 : 3);
  tk_bits_read (bits, 5 * (placed + coupled) + 4 * (others + data));

  const gsize end = bits->at;
  tk_bits_read (bits, (guint) (-end % 8));
  tk_bits_read (bits, 8 * tk_bits_read (bits, 8));
  for (char *hex = sound->program; !bits->ended && again.at < end; hex += 2)
    g_snprintf (hex, 3, "%02x", tk_bits_read (&again, (guint) MIN (end - again.at, 8)));
  return !bits->ended;
}

/* In ADTS the element leads the first packet, where other containers have it in their header. */
static void
take_program (TkSound *sound, TkPiece *piece)
{
  TkBits bits = { piece->data, piece->size };
  TkSound tried = *sound;

  if (tk_bits_read (&bits, 3) == AAC_PROGRAM_ID && read_program (&tried, &bits) &&
      bits.at / 8 < piece->size) {
    *sound = tried;
    *piece = (TkPiece){ piece->data + bits.at / 8, piece->size - bits.at / 8 };
  }
}

/* Only what ADTS can say counts. A configuration with more is covered whole, and ADTS loses it. */
static void
configure_aac (TkSound *sound, const TkCoding *coding)
{
  TkBits bits = { coding->config, coding->config_size };
  guint object = tk_bits_read (&bits, 5);
  const guint rate_index = tk_bits_read (&bits, 4);
  const guint channels = tk_bits_read (&bits, 4);

  if ((object == AAC_SBR || object == AAC_PS) && tk_bits_read (&bits, 4) != 15)
    object = tk_bits_read (&bits, 5);

  if (tk_bits_read (&bits, 3) == 0 && !bits.ended && object >= 1 && object <= 4 &&
      rate_index < 15 && channels <= 7 &&
      (channels >= 1 || (sound->is_lenient && read_program (sound, &bits)))) {
    name_aac (sound, object, rate_index, channels);
  } else {
    g_strlcat (sound->format, " config=", sizeof sound->format);
    append_hex (sound->format, coding->config, coding->config_size);
  }
}

/* From its family on. These are the orders of Vorbis. */
static gboolean
is_usual_mapping (guint channels, const guint8 *mapping, gsize size)
{
  static const guint8 usual[8][11] = { { 1, 1, 0, 0 }, { 1, 1, 1, 0, 1 }, { 1, 2, 1, 0, 2, 1 },
    { 1, 2, 2, 0, 1, 2, 3 }, { 1, 3, 2, 0, 4, 1, 2, 3 }, { 1, 4, 2, 0, 4, 1, 2, 3, 5 },
    { 1, 4, 3, 0, 4, 1, 2, 3, 5, 6 }, { 1, 5, 3, 0, 6, 1, 2, 3, 4, 5, 7 } };

  return mapping[0] == 0 ||
      (channels >= 1 && channels <= 8 && size >= 3 + channels &&
          memcmp (mapping, usual[channels - 1], 3 + channels) == 0);
}

/* The gain and the mapping can silence a track. The rest of the header does not survive every
 * container, and FFmpeg does not ask for its magic word. */
static void
configure_opus (TkSound *sound, const TkCoding *coding)
{
  const guint8 *head = coding->config_size > OPUS_MAPPING_AT ? coding->config : NULL;

  sound->channels = head ? head[9] : coding->channels;
  g_snprintf (sound->opus_rest, sizeof sound->opus_rest, "%d",
      head ? (gint16) (head[16] | head[17] << 8) : 0);
  if (!head ||
      is_usual_mapping (head[9], head + OPUS_MAPPING_AT, coding->config_size - OPUS_MAPPING_AT))
    return;

  g_autofree char *mapping = g_compute_checksum_for_data (G_CHECKSUM_SHA256, head + OPUS_MAPPING_AT,
      MIN (coding->config_size - OPUS_MAPPING_AT, 3U + head[9]));
  g_strlcat (sound->opus_rest, " mapping=", sizeof sound->opus_rest);
  g_strlcat (sound->opus_rest, mapping, sizeof sound->opus_rest);
}

/* RTP calls all sound stereo. One channel only makes a difference to a packet that has two. */
static void
name_opus (TkSound *sound, TkPiece packet)
{
  g_snprintf (sound->format, sizeof sound->format, "%s %u %s", "audio/opus",
      sound->channels == 1 && !(packet.data[0] & OPUS_STEREO) ? 2 : sound->channels,
      sound->opus_rest);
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

void
tk_sound_configure (TkSound *sound, const TkCoding *coding)
{
  *sound = (TkSound){ coding->codec == TK_CODEC_OPUS, coding->in_band, AAC,
    .is_lenient = coding->is_lenient };
  if (sound->is_opus)
    configure_opus (sound, coding);
  else if (!sound->has_adts)
    configure_aac (sound, coding);
}

void
tk_sound_describe (TkSound *sound, TkPiece *piece, TkFrames *unit)
{
  const guint8 *header = piece->data;

  if (sound->is_opus) {
    name_opus (sound, *piece);
  } else if (sound->has_adts && !piece->malformed) {
    name_aac (
        sound, (header[2] >> 6) + 1, header[2] >> 2 & 15, (header[2] & 1) << 2 | header[3] >> 6);
    piece->data += tk_adts_header_size (header);
    piece->size -= tk_adts_header_size (header);
  }
  unit->format = sound->format;
  if (sound->has_program && !piece->malformed) {
    take_program (sound, piece);
    g_snprintf (sound->full_format, sizeof sound->full_format, "%s program=%s", sound->format,
        sound->program);
    unit->format = sound->full_format;
  }
  unit->length = sound->is_opus ? length_of_opus (*piece) : sound->frame_length;
}
