#include "frames/canon.h"

#include "frames/sei.h"

#define MALFORMED ((guint32) 1 << 31)

static const char *const names[] = {
  [TK_CODEC_H264] = "video/h264",
  [TK_CODEC_H265] = "video/h265",
  [TK_CODEC_VP8] = "video/vp8",
  [TK_CODEC_VP9] = "video/vp9",
  [TK_CODEC_AV1] = "video/av1",
  [TK_CODEC_MJPEG] = "video/mjpeg",
};

struct _TkCanon {
  TkCodec codec;
  gboolean in_band, is_lenient;
  TkSieve sieve;
  gint64 length;
  guint length_size;
  TkParameterSets *sets; /* for NAL units */
  char format[TK_MAX_FORMAT_LENGTH + 1];
  TkSound sound;

  /* The units of the configuration that are no sets. They count before each keyframe, which is
   * where FFmpeg puts them in a stream without one. */
  guint8 *config;
  GArray *announced; /* of TkPiece */

  /* Of TkPiece, for the packet at hand. */
  GArray *pieces;
  GByteArray *tidied; /* holds those that had to be written anew */
  GArray *waiting;    /* for the next slice, whose parameter sets may yet come */
};

TkCanon *
tk_canon_new (void)
{
  return TK_NEW (TkCanon, .pieces = g_array_new (FALSE, FALSE, sizeof (TkPiece)),
      .announced = g_array_new (FALSE, FALSE, sizeof (TkPiece)), .tidied = g_byte_array_new (),
      .waiting = g_array_new (FALSE, FALSE, sizeof (TkPiece)));
}

void
tk_canon_free (TkCanon *canon)
{
  if (!canon)
    return;
  tk_parameter_sets_free (canon->sets);
  g_array_unref (canon->pieces);
  g_byte_array_unref (canon->tidied);
  g_array_unref (canon->waiting);
  g_array_unref (canon->announced);
  g_free (canon->config);
  g_free (canon);
}

static TkNalKind
classify (TkCanon *canon, const TkPiece *piece)
{
  if (tk_sei_is_record (piece, canon->codec == TK_CODEC_H265, &canon->sieve))
    return TK_NAL_IDLE;
  return piece->malformed ? TK_NAL_SLICE : tk_parameter_sets_take (canon->sets, piece);
}

static gboolean
is_unit (TkNalKind kind)
{
  return kind != TK_NAL_IDLE && kind != TK_NAL_PARAMETER_SET;
}

static void
configure_nal_units (TkCanon *canon, const TkCoding *coding)
{
  const gboolean is_h265 = coding->codec == TK_CODEC_H265;

  if (!canon->sets)
    canon->sets = tk_parameter_sets_new (is_h265);

  g_free (canon->config);
  canon->config = g_memdup2 (coding->config, coding->config_size);
  g_array_set_size (canon->announced, 0);
  g_array_set_size (canon->pieces, 0);
  if (!coding->in_band)
    canon->length_size =
        tk_pieces_of_config (canon->pieces, canon->config, coding->config_size, is_h265);
  else if (coding->config_size > 0)
    tk_pieces_of_annex_b (canon->pieces, canon->config, coding->config_size);

  for (guint i = 0; i < canon->pieces->len; i++) {
    const TkPiece *piece = &g_array_index (canon->pieces, TkPiece, i);

    if (is_unit (classify (canon, piece)))
      g_array_append_vals (canon->announced, piece, 1);
  }
}

static gboolean
is_sound (const TkCanon *canon)
{
  return canon->codec == TK_CODEC_OPUS || canon->codec == TK_CODEC_AAC;
}

void
tk_canon_configure (TkCanon *canon, const TkCoding *coding)
{
  if (coding->codec != canon->codec)
    g_clear_pointer (&canon->sets, tk_parameter_sets_free);
  canon->codec = coding->codec;
  canon->sieve = coding->sieve;
  canon->in_band = coding->in_band;
  canon->is_lenient = coding->is_lenient;

  if (is_sound (canon))
    tk_sound_configure (&canon->sound, coding);
  else
    g_strlcpy (canon->format, names[coding->codec], sizeof canon->format);
  if (coding->codec == TK_CODEC_H264 || coding->codec == TK_CODEC_H265)
    configure_nal_units (canon, coding);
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

/* @unit is what the next one is to be like. */
static gboolean
give (TkCanon *canon, const GArray *pieces, TkFrames *unit, const TkFrameTaker *taker)
{
  for (guint i = 0; i < pieces->len; i++) {
    TkPiece piece = g_array_index (pieces, TkPiece, i);

    if (is_sound (canon))
      tk_sound_describe (&canon->sound, &piece, unit);
    unit->spare = canon->sets && tk_nal_is_spare (&piece, canon->codec == TK_CODEC_H265);
    if (!give_piece (piece, *unit, taker))
      return FALSE;
    canon->length += unit->length;

    /* The frames of sound follow one another, where the units of a picture share its time. */
    unit->entry &= unit->length > 0;
    unit->entry_is_claimed = FALSE;
    if (unit->time.start != TK_NO_TIME) {
      unit->time.start += unit->length;
      unit->time.end = MAX (unit->time.start, unit->time.end);
    }
  }
  return TRUE;
}

/* Whether the next slice after the piece @at is not the first of its picture. */
static gboolean
is_within_picture (const TkCanon *canon, guint at)
{
  const gboolean is_h265 = canon->codec == TK_CODEC_H265;

  while (++at < canon->pieces->len) {
    const TkPiece *nal = &g_array_index (canon->pieces, TkPiece, at);
    const int type = nal->size < 3 ? -1 : is_h265 ? nal->data[0] >> 1 & 0x3F : nal->data[0] & 0x1F;

    if (is_h265 ? type >= 0 && type < 32 : type == 1 || type == 5)
      return !(nal->data[is_h265 ? 2 : 1] & 0x80);
  }
  return FALSE;
}

/* Each slice goes under the sets that came before it, so none can be hidden behind a later one. */
static gboolean
give_nal_units (TkCanon *canon, TkFrames *unit, const TkFrameTaker *taker, GError **error)
{
  gboolean has_key_slice = FALSE, follows_slice = FALSE;

  g_array_set_size (canon->waiting, 0);
  for (guint i = 0; i < canon->pieces->len; i++) {
    const TkPiece *piece = &g_array_index (canon->pieces, TkPiece, i);
    TkNalKind kind = classify (canon, piece);
    TkDigest hash;

    /* Parsers take a delimiter or an SEI for the start of a picture, and would split this one. */
    if (kind == TK_NAL_IDLE && follows_slice && canon->is_lenient && is_within_picture (canon, i))
      kind = TK_NAL_OTHER;
    if (kind <= TK_NAL_KEY_SLICE || (kind == TK_NAL_IDLE && follows_slice))
      follows_slice = kind != TK_NAL_IDLE;
    if (kind == TK_NAL_KEY_SLICE && !has_key_slice)
      g_array_append_vals (canon->waiting, canon->announced->data, canon->announced->len);
    has_key_slice |= kind == TK_NAL_KEY_SLICE;
    if (is_unit (kind))
      g_array_append_vals (canon->waiting, piece, 1);
    if (kind != TK_NAL_SLICE && kind != TK_NAL_KEY_SLICE && i + 1 < canon->pieces->len)
      continue;

    if (kind <= TK_NAL_KEY_SLICE && tk_parameter_sets_is_open_entry (canon->sets, piece))
      unit->entry_is_claimed = FALSE;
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
  canon->length = 0;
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

  if (canon->is_lenient && canon->sets && !canon->in_band)
    tk_pieces_split_at_start_codes (pieces);
  if (canon->is_lenient && canon->codec == TK_CODEC_AV1)
    tk_pieces_tidy_av1 (pieces, canon->tidied);
  return canon->sets ? give_nal_units (canon, &unit, taker, error)
                     : give (canon, pieces, &unit, taker);
}

gint64
tk_canon_length (const TkCanon *canon)
{
  return canon->length;
}

GByteArray *
tk_canon_unpack_config (GBytes *config, gboolean is_h265)
{
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (TkPiece));
  const guint width = tk_pieces_of_config (
      pieces, g_bytes_get_data (config, NULL), g_bytes_get_size (config), is_h265);
  GByteArray *units = g_byte_array_new ();

  for (guint i = 0; i < pieces->len; i++) {
    const TkPiece *piece = &g_array_index (pieces, TkPiece, i);
    const guint32 size = GUINT32_TO_BE ((guint32) piece->size);

    g_byte_array_append (units, (const guint8 *) &size + sizeof size - width, width);
    g_byte_array_append (units, piece->data, (guint) piece->size);
  }
  return units;
}
