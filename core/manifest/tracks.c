#include "manifest/tracks.h"

#include <string.h>

#define TOP_PREFIX "treekeccak-frames-top-v1"

struct _TkTracks {
  guint count;
  guint64 sizes[TK_MAX_TRACKS];
  TkShake *hashes[TK_MAX_TRACKS];
};

TkTracks *
tk_tracks_new (void)
{
  return g_new0 (TkTracks, 1);
}

void
tk_tracks_free (TkTracks *tracks)
{
  for (gsize track = 0; tracks && track < TK_MAX_TRACKS; track++)
    tk_shake_free (tracks->hashes[track]);
  g_free (tracks);
}

void
tk_tracks_add (TkTracks *tracks, const TkSegment *segment)
{
  TkShake **hash = &tracks->hashes[segment->track];

  if (!*hash) {
    *hash = tk_shake_new ();
    tracks->count++;
  }
  tk_segment_add_to_top (segment, *hash);
  tracks->sizes[segment->track] = segment->offset + segment->size;
}

guint64
tk_tracks_offset (const TkTracks *tracks, guint track)
{
  return tracks->sizes[track];
}

guint
tk_tracks_count (const TkTracks *tracks)
{
  return tracks->count;
}

gboolean
tk_tracks_top (TkTracks *tracks, TkDigest *top, GError **error)
{
  g_autoptr (TkShake) shake = tk_shake_new ();

  tk_shake_update (shake, TOP_PREFIX, strlen (TOP_PREFIX));
  for (guint32 track = 0; track < TK_MAX_TRACKS; track++) {
    const guint32 little = GUINT32_TO_LE (track);
    TkDigest hash;

    if (!tracks->hashes[track])
      continue;
    if (!tk_shake_finish (tracks->hashes[track], &hash, error))
      return FALSE;
    tk_shake_update (shake, &little, sizeof little);
    tk_shake_update (shake, hash.bytes, TK_DIGEST_SIZE);
  }
  return tk_shake_finish (shake, top, error);
}
