#include "frames/codecs.h"

#include "frames/bits.h"

/* In the order of their NAL unit types. */
enum {
  VIDEO_SET,
  SEQUENCE_SET,
  PICTURE_SET,
  SET_TYPES,
};

#define MAX_IDS 256

/* The id of an H.265 sequence set with all of its sub-layers lies within this. */
#define HEAD_SIZE 128

struct _TkParameterSets {
  gboolean is_h265;
  TkShake *shake;
  GError *failure;

  gboolean has_type[SET_TYPES];
  gboolean present[SET_TYPES][MAX_IDS];
  /* A set of an earlier type has changed since, so decoders drop it or tie it to the old one. */
  gboolean stale[SET_TYPES][MAX_IDS];
  TkDigest digests[SET_TYPES][MAX_IDS];
  gboolean has_hash;
  TkDigest hash;
};

TkParameterSets *
tk_parameter_sets_new (gboolean is_h265)
{
  return TK_NEW (TkParameterSets, .is_h265 = is_h265, .shake = tk_shake_new ());
}

void
tk_parameter_sets_free (TkParameterSets *sets)
{
  if (!sets)
    return;
  tk_shake_free (sets->shake);
  g_clear_error (&sets->failure);
  g_free (sets);
}

/* Copies the start of @nal without the bytes that keep it from looking like a start code. */
static gsize
unescape_head (const TkPiece *nal, guint8 head[HEAD_SIZE])
{
  gsize size = 0;

  for (gsize i = 0; i < nal->size && size < HEAD_SIZE; i++)
    if (i < 2 || memcmp (nal->data + i - 2, "\0\0\3", 3) != 0)
      head[size++] = nal->data[i];
  return size;
}

static void
skip_to_h265_sequence_id (TkBits *bits)
{
  const guint sub_layers = tk_bits_read (bits, 8) >> 1 & 7;
  guint skipped = 0;

  tk_bits_read (bits, 96);
  for (guint i = 0; sub_layers > 0 && i < 8; i++) {
    const guint has = tk_bits_read (bits, 2);

    if (i < sub_layers)
      skipped += (has & 2 ? 88 : 0) + (has & 1 ? 8 : 0);
  }
  tk_bits_read (bits, skipped);
}

/* MAX_IDS or more where there is none. */
static guint32
read_id (const TkParameterSets *sets, const TkPiece *nal, int type)
{
  guint8 head[HEAD_SIZE];
  TkBits bits = { head, unescape_head (nal, head), sets->is_h265 ? 16 : 8 };

  if (type == SEQUENCE_SET && sets->is_h265)
    skip_to_h265_sequence_id (&bits);
  else if (type == SEQUENCE_SET)
    tk_bits_read (&bits, 24);

  const guint32 id = type == VIDEO_SET ? tk_bits_read (&bits, 4) : tk_bits_read_golomb (&bits);
  return bits.ended ? MAX_IDS : id;
}

static TkNalKind
keep (TkParameterSets *sets, const TkPiece *nal, int type)
{
  const guint32 id = read_id (sets, nal, type);

  if (id >= MAX_IDS)
    return TK_NAL_OTHER;

  TkDigest digest = { { 0 } };
  tk_shake_update (sets->shake, nal->data, nal->size);
  tk_shake_finish (sets->shake, &digest, sets->failure ? NULL : &sets->failure);

  if (!sets->has_type[type] ||
      (sets->present[type][id] && !tk_digest_equal (&digest, &sets->digests[type][id])))
    for (int later = type + 1; later < SET_TYPES; later++)
      memcpy (sets->stale[later], sets->present[later], sizeof sets->stale[later]);
  sets->digests[type][id] = digest;
  sets->stale[type][id] = FALSE;
  sets->has_type[type] = sets->present[type][id] = TRUE;
  sets->has_hash = FALSE;
  return TK_NAL_PARAMETER_SET;
}

/* x265 describes itself in a message that is in the stream, in the container, or in both. */
static gboolean
is_note_of_x265 (const TkPiece *nal)
{
  static const guint8 uuid[] = { 0x2C, 0xA2, 0xDE, 0x09, 0xB5, 0x17, 0x47, 0xDB, 0xBB, 0x55, 0xA4,
    0xFE, 0x7F, 0xC2, 0xFC, 0x4E };
  gsize at = 3, size = 0;

  if (nal->size < at || memcmp (nal->data, "\x4E\x01\x05", at) != 0)
    return FALSE;
  while (at < nal->size && nal->data[at] == 0xFF)
    size += nal->data[at++];
  size += at < nal->size ? nal->data[at++] : 0;
  return size >= sizeof uuid && at + size + 1 == nal->size &&
      memcmp (nal->data + at, uuid, sizeof uuid) == 0;
}

/* Decoders look for start codes also inside a unit that has a length. */
static gboolean
may_hide_units (const TkPiece *nal)
{
  return memmem (nal->data, nal->size, "\0\0\1", 3) != NULL;
}

TkNalKind
tk_parameter_sets_take (TkParameterSets *sets, const TkPiece *nal)
{
  const int type = sets->is_h265 ? nal->data[0] >> 1 & 0x3F : nal->data[0] & 0x1F;
  const int delimiter = sets->is_h265 ? 35 : 9;
  /* The sets of higher layers have ids of their own. */
  const gboolean is_base =
      !sets->is_h265 || (nal->size >= 2 && !(nal->data[0] & 1) && nal->data[1] < 8);

  if (type < (sets->is_h265 ? 32 : 6))
    return (sets->is_h265 ? type >= 16 && type <= 23 : type == 5) ? TK_NAL_KEY_SLICE : TK_NAL_SLICE;
  if (may_hide_units (nal))
    return TK_NAL_OTHER;
  if ((type == delimiter && nal->size <= (sets->is_h265 ? 3 : 2)) ||
      (sets->is_h265 && is_note_of_x265 (nal)))
    return TK_NAL_IDLE;
  if (is_base && type < delimiter && type >= (sets->is_h265 ? 32 : 7))
    return keep (sets, nal, SET_TYPES - (delimiter - type));
  return TK_NAL_OTHER;
}

gboolean
tk_parameter_sets_is_open_entry (const TkParameterSets *sets, const TkPiece *slice)
{
  const int type = sets->is_h265 ? slice->data[0] >> 1 & 0x3F : slice->data[0] & 0x1F;
  TkBits bits = { slice->data, slice->size, sets->is_h265 ? 17 : 8 };

  if (sets->is_h265 && type >= 16)
    return type != 19 && type != 20;

  /* Its type follows its place in H.264, and the id of its set in H.265. Both have 2 for intra. */
  tk_bits_read_golomb (&bits);
  return (sets->is_h265 || type != 5) && tk_bits_read_golomb (&bits) % 5 == 2;
}

gboolean
tk_parameter_sets_suffice (const TkParameterSets *sets)
{
  return (sets->has_type[VIDEO_SET] || !sets->is_h265) && sets->has_type[SEQUENCE_SET] &&
      sets->has_type[PICTURE_SET];
}

gboolean
tk_parameter_sets_hash (TkParameterSets *sets, TkDigest *hash, GError **error)
{
  if (!sets->has_hash && !sets->failure) {
    for (int type = 0; type < SET_TYPES; type++)
      for (int id = 0; id < MAX_IDS; id++)
        for (int times = sets->present[type][id] + sets->stale[type][id]; times > 0; times--)
          tk_shake_update (sets->shake, sets->digests[type][id].bytes, TK_DIGEST_SIZE);
    sets->has_hash = tk_shake_finish (sets->shake, &sets->hash, &sets->failure);
  }
  if (sets->failure)
    g_propagate_error (error, g_error_copy (sets->failure));
  *hash = sets->hash;
  return !sets->failure;
}
