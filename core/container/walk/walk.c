#include "container/walk/walk.h"

#include "container/container.h"
#include "frames/frames.h"

/* How far sound may lie before and after the pictures that go with it, in seconds. */
#define MAX_SOUND_LEAD 1
#define MAX_SOUND_LAG 10

gboolean
tk_walk_goes_on (const TkWalk *walk)
{
  return !walk->failure && walk->structure->doubts->len < TK_MAX_DOUBTS;
}

gboolean
tk_walk_has_doubts (const TkWalk *walk)
{
  return walk->failure || walk->structure->doubts->len > 0;
}

const guint8 *
tk_walk_peek (TkWalk *walk, guint64 offset, gsize size)
{
  const guint count = G_N_ELEMENTS (walk->windows);

  offset = MIN (offset, walk->size);
  for (guint i = 0; i < count; i++, walk->latest = (walk->latest + 1) % count) {
    const TkRange held = walk->windows[walk->latest].range;

    if (offset >= held.offset && offset + size <= held.offset + held.size)
      return walk->windows[walk->latest].bytes + (offset - held.offset);
  }

  walk->latest = walk->oldest;
  walk->oldest = (walk->oldest + 1) % count;

  guint8 *bytes = walk->windows[walk->latest].bytes;
  gsize there = MIN (TK_WINDOW_SIZE, walk->size - offset);
  if (walk->failure || !tk_input_read (walk->input, offset, there, bytes, &walk->failure))
    there = 0;
  memset (bytes + there, 0, TK_WINDOW_SIZE - there);
  walk->windows[walk->latest].range = (TkRange){ offset, TK_WINDOW_SIZE };
  return bytes;
}

guint64
tk_walk_big (TkWalk *walk, guint64 offset, gsize size)
{
  return tk_read_big_endian (tk_walk_peek (walk, offset, size), size);
}

guint64
tk_walk_little (TkWalk *walk, guint64 offset, gsize size)
{
  guint64 value = 0;

  memcpy (&value, tk_walk_peek (walk, offset, size), size);
  return GUINT64_FROM_LE (value);
}

gboolean
tk_walk_has (TkWalk *walk, guint64 offset, const char *text)
{
  return memcmp (tk_walk_peek (walk, offset, strlen (text)), text, strlen (text)) == 0;
}

guint64
tk_walk_find (TkWalk *walk, guint64 start, guint64 end, const char *text)
{
  const gsize length = strlen (text);

  for (; start + length <= end && !walk->failure; start += TK_MAX_PEEK - length + 1) {
    const gsize size = MIN (TK_MAX_PEEK, end - start);
    const guint8 *bytes = tk_walk_peek (walk, start, size);
    const guint8 *found = memmem (bytes, size, text, length);

    if (found)
      return start + (guint64) (found - bytes);
  }
  return end;
}

gboolean
tk_walk_finds (TkWalk *walk, guint64 start, guint64 end, const char *text)
{
  return tk_walk_find (walk, start, end, text) < end;
}

TkDeclaredTrack *
tk_walk_find_track (const TkWalk *walk, guint64 id)
{
  const GPtrArray *tracks = walk->structure->tracks;

  for (guint i = 0; i < tracks->len; i++)
    if (((TkDeclaredTrack *) tracks->pdata[i])->id == id)
      return tracks->pdata[i];
  return NULL;
}

TkDeclaredTrack *
tk_walk_add_track (TkWalk *walk, guint64 id, TkRange bytes, TkMedium medium)
{
  GPtrArray *tracks = walk->structure->tracks;

  if (tk_walk_find_track (walk, id) || tracks->len == TK_MAX_TRACKS) {
    tk_structure_doubt (walk->structure, bytes, "track %" G_GUINT64_FORMAT " is %s", id,
        tracks->len == TK_MAX_TRACKS ? "one too many" : "declared twice");
    return NULL;
  }
  g_ptr_array_add (tracks, TK_NEW (TkDeclaredTrack, id, bytes, medium, .speed = TK_NORMAL_SPEED));
  return tracks->pdata[tracks->len - 1];
}

void
tk_declared_track_add (TkDeclaredTrack *track, guint64 offset, guint64 size, gboolean is_entry)
{
  track->packets++;
  if (track->size != TK_UNKNOWN_SIZE)
    track->size += size;
  if (track->medium != TK_MEDIUM_VIDEO)
    return;
  if (!track->entries)
    track->entries = g_array_new (FALSE, FALSE, sizeof (guint64));
  if (is_entry)
    g_array_append_val (track->entries, offset);
}

/* A player that seeks reads on from a keyframe, and so never gets the sound that lies before it.
 * Where the time of a track jumps back, the others have yet to follow. */
void
tk_walk_keep_pace (TkWalk *walk, TkDeclaredTrack *track, double time, TkRange bytes)
{
  const GPtrArray *tracks = walk->structure->tracks;
  const gboolean is_video = track->medium == TK_MEDIUM_VIDEO;
  const gboolean jumps_back = track->has_time && time < track->time - MAX_SOUND_LEAD;

  for (guint i = 0; i < tracks->len && !walk->is_out_of_step; i++) {
    TkDeclaredTrack *other = tracks->pdata[i];

    if (!other->has_time || other->medium == track->medium)
      continue;
    other->has_time = !jumps_back;
    if (!jumps_back && other->time - time > (is_video ? MAX_SOUND_LEAD : MAX_SOUND_LAG)) {
      tk_structure_doubt (walk->structure, bytes,
          "sound lies far from its pictures, and some players then leave it out");
      walk->is_out_of_step = TRUE;
    }
  }
  track->has_time = TRUE;
  track->time = time;
}

gpointer
tk_sorted_find_before (const GArray *array, guint64 key)
{
  const gsize size = g_array_get_element_size ((GArray *) array);
  guint end = 0;

  for (guint limit = array->len; end < limit;) {
    const guint middle = end + (limit - end) / 2;

    if (*(const guint64 *) (gpointer) (array->data + middle * size) <= key)
      end = middle + 1;
    else
      limit = middle;
  }
  return end > 0 ? array->data + (end - 1) * size : NULL;
}

gpointer
tk_sorted_find (const GArray *array, guint64 key)
{
  guint64 *item = tk_sorted_find_before (array, key);

  return item && *item == key ? item : NULL;
}
