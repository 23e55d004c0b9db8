/* The blocks of a Matroska file, each of which holds one packet or a lace of several. */
#include "container/walk/matroska.h"

#define IS_KEY 0x80
#define IS_INVISIBLE 0x08
#define VP8_IS_SHOWN 0x10

enum {
  NO_LACE,
  XIPH_LACE,
  FIXED_LACE,
  EBML_LACE,
};

void
tk_matroska_take_time (TkElement *timestamp)
{
  TkMatroska *matroska = timestamp->state;
  const guint64 time = tk_element_number (timestamp, 0);

  tk_element_check (timestamp, time <= TK_MAX_INTEGER, "is out of bounds");
  matroska->cluster_time = (gint64) MIN (time, TK_MAX_INTEGER);
  matroska->first = G_MAXINT64;
  matroska->last = G_MININT64;
}

/* Moves @at past the sizes of a lace. Returns whether those leave room for its last packet. */
static gboolean
skip_lace (const TkElement *block, guint lace, guint64 *at)
{
  const guint count = (guint) tk_walk_big (block->walk, (*at)++, 1);
  guint64 total = 0;
  gint64 size = 0;

  for (guint i = 0; i < count && lace != FIXED_LACE && *at < block->end; i++) {
    guint width = 1;

    if (lace == XIPH_LACE) {
      size = 0;
      for (guint64 byte = 255; byte == 255 && *at < block->end; size += (gint64) byte)
        byte = tk_walk_big (block->walk, (*at)++, 1);
    } else {
      const guint64 number = tk_ebml_read_number (block->walk, at, &width);

      /* After the first, each is a difference, which counts from the middle of its range. */
      if (width > 0 && number != G_MAXUINT64)
        size += (gint64) number - (i == 0 ? 0 : ((gint64) 1 << (7 * width - 1)) - 1);
      else
        size = -1;
    }
    if (size < 0 || size > G_MAXINT32)
      return FALSE;
    total += (guint64) size;
  }
  return *at + total <= block->end && (lace != FIXED_LACE || (block->end - *at) % (count + 1) == 0);
}

/* GStreamer does not show an invisible block, and FFmpeg does unless the codec says the same. */
static gboolean
hides_itself (const TkElement *block, const TkDeclaredTrack *track, guint64 payload)
{
  return g_strcmp0 (track->codecs, "vp8") == 0 &&
      !(tk_walk_big (block->walk, payload, 1) & VP8_IS_SHOWN);
}

static void
note_time (TkMatroska *matroska, const TkDeclaredTrack *track, guint place, gint64 time)
{
  matroska->first = MIN (matroska->first, time);
  matroska->last = MAX (matroska->last, time);
  if (track->packets == 0)
    matroska->starts[place] = time;
  matroska->longest[track->medium] =
      MAX (matroska->longest[track->medium], time - matroska->starts[place]);
}

/* Only some players set the codec up anew by it. mkvmerge may repeat the track's own @config. */
static void
check_state (const TkElement *state, TkRange config)
{
  gboolean repeats = tk_element_size (state) == config.size;

  for (guint64 at = 0; state && repeats && at < config.size; at++)
    repeats = tk_element_big (state, at, 1) == tk_walk_big (state->walk, config.offset + at, 1);
  if (state)
    tk_element_check (state, repeats, "sets the codec up anew for some players only");
}

/* @outer is the block itself, or its group. */
static void
take_block (const TkElement *block, const TkElement *outer)
{
  TkMatroska *matroska = block->state;
  guint64 at = block->content;
  guint width;
  TkDeclaredTrack *track =
      tk_walk_find_track (block->walk, tk_ebml_read_number (block->walk, &at, &width));
  const gint64 time = matroska->cluster_time + (gint16) tk_walk_big (block->walk, at, 2);
  const guint flags = (guint) tk_walk_big (block->walk, at + 2, 1), lace = flags >> 1 & 3;
  const gboolean is_key =
      block == outer ? (flags & IS_KEY) != 0 : !tk_element_find (outer, "ReferenceBlock");

  at += 3;
  if (!tk_element_check (block, track && at <= block->end, "is of no track") ||
      !tk_element_check (block, tk_element_find (outer->parent, "Timestamp") != NULL,
          "comes before the time of its Cluster") ||
      !tk_element_check (block, lace == NO_LACE || skip_lace (block, lace, &at),
          "has a lace that does not add up") ||
      !tk_element_check (block, !(flags & IS_INVISIBLE) || hides_itself (block, track, at),
          "is invisible to some players"))
    return;

  guint place = 0;
  g_ptr_array_find (block->walk->structure->tracks, track, &place);
  check_state (tk_element_find (outer, "CodecState"), matroska->configs[place]);
  note_time (matroska, track, place, time);
  if (track->medium == TK_MEDIUM_SOUND)
    tk_element_check (block, (double) time * matroska->tick > -TK_MATROSKA_SOUND_SLACK,
        "has a time before the start, which players take differently");
  if (track->medium == TK_MEDIUM_SOUND || (is_key && track->medium == TK_MEDIUM_VIDEO))
    tk_walk_keep_pace (
        block->walk, track, (double) time * matroska->tick, tk_element_range (block));
  tk_declared_track_add (track, block->content, block->end - at, is_key);
  if (is_key && track->medium == TK_MEDIUM_VIDEO)
    g_array_append_vals (matroska->keys,
        &(TkMatroskaPoint){
            outer->parent->start, outer->start - outer->parent->content, track->id, time },
        1);
}

void
tk_matroska_take_simple_block (TkElement *block)
{
  take_block (block, block);
}

void
tk_matroska_take_group (TkElement *group)
{
  const TkElement *block = tk_element_find (group, "Block");

  if (block)
    take_block (block, group);
}
