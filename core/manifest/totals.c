#include "manifest/parts.h"

#define FILE_PREFIX "treekeccak-top-v1"
#define FRAMES_PREFIX "treekeccak-frames-top-v1"

void
tk_totals_add (TkTotals *totals, const TkSegment *segment)
{
  TkShake **hash = &totals->hashes[segment->track];

  totals->segments++;
  totals->size += segment->size;
  totals->offsets[segment->track] = segment->offset + segment->size;
  if (segment->frame_list && !*hash) {
    *hash = tk_shake_new ();
    totals->tracks++;
  }
  if (segment->frame_list)
    tk_segment_add_to_top (segment, *hash);
}

gboolean
tk_totals_finish (TkTotals *totals, const GArray *segments, TkSeal *seal, GError **error)
{
  if (totals->parts)
    return tk_parts_sum_up (totals->parts, seal, error);

  g_autoptr (TkShake) shake = tk_shake_new ();
  const char *prefix = segments ? FILE_PREFIX : FRAMES_PREFIX;

  seal->segments = totals->segments;
  seal->size = totals->size;
  tk_shake_update (shake, prefix, strlen (prefix));
  for (guint i = 0; segments && i < segments->len; i++)
    tk_segment_add_to_top (tk_segment_at (segments, i), shake);

  for (guint32 track = 0; track < TK_MAX_TRACKS; track++) {
    const guint32 little = GUINT32_TO_LE (track);
    TkDigest hash;

    if (!totals->hashes[track])
      continue;
    if (!tk_shake_finish (totals->hashes[track], &hash, error))
      return FALSE;
    tk_shake_update (shake, &little, sizeof little);
    tk_shake_update (shake, hash.bytes, TK_DIGEST_SIZE);
  }
  return tk_shake_finish (shake, &seal->top, error);
}

void
tk_totals_clear (TkTotals *totals)
{
  for (gsize track = 0; track < TK_MAX_TRACKS; track++)
    g_clear_pointer (&totals->hashes[track], tk_shake_free);
}
