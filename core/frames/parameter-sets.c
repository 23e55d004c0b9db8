#include "frames/parameter-sets.h"

#include "frames/bits.h"

#include <string.h>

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
  TkDigest digests[SET_TYPES][MAX_IDS];
  gboolean has_hash;
  TkDigest hash;
};

TkParameterSets *
tk_parameter_sets_new (gboolean is_h265)
{
  TkParameterSets *sets = g_new0 (TkParameterSets, 1);

  sets->is_h265 = is_h265;
  sets->shake = tk_shake_new ();
  return sets;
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

  tk_shake_update (sets->shake, nal->data, nal->size);
  tk_shake_finish (sets->shake, &sets->digests[type][id], sets->failure ? NULL : &sets->failure);
  sets->has_type[type] = sets->present[type][id] = TRUE;
  sets->has_hash = FALSE;
  return TK_NAL_PARAMETER_SET;
}

TkNalKind
tk_parameter_sets_take (TkParameterSets *sets, const TkPiece *nal)
{
  const int type = sets->is_h265 ? nal->data[0] >> 1 & 0x3F : nal->data[0] & 0x1F;
  const int delimiter = sets->is_h265 ? 35 : 9;
  /* The sets of higher layers have ids of their own. */
  const gboolean is_base =
      !sets->is_h265 || (nal->size >= 2 && !(nal->data[0] & 1) && nal->data[1] < 8);

  if (type == delimiter)
    return TK_NAL_DELIMITER;
  if (is_base && type < delimiter && type >= (sets->is_h265 ? 32 : 7))
    return keep (sets, nal, SET_TYPES - (delimiter - type));
  return type < (sets->is_h265 ? 32 : 6) ? TK_NAL_SLICE : TK_NAL_OTHER;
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
        if (sets->present[type][id])
          tk_shake_update (sets->shake, sets->digests[type][id].bytes, TK_DIGEST_SIZE);
    sets->has_hash = tk_shake_finish (sets->shake, &sets->hash, &sets->failure);
  }
  if (sets->failure)
    g_propagate_error (error, g_error_copy (sets->failure));
  *hash = sets->hash;
  return !sets->failure;
}
