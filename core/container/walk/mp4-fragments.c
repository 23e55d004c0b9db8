/* The fragments of an MP4, and the indexes by which players seek in them. */
#include "container/walk/mp4.h"

enum {
  HAS_BASE = 0x1,
  HAS_DESCRIPTION = 0x2,
  HAS_DEFAULT_DURATION = 0x8,
  HAS_DEFAULT_SIZE = 0x10,
  HAS_DEFAULT_FLAGS = 0x20,
  IS_EMPTY = 0x10000,
  BASE_IS_MOOF = 0x20000,
};

enum {
  HAS_OFFSET = 0x1,
  HAS_FIRST_FLAGS = 0x4,
  HAS_DURATIONS = 0x100,
  HAS_SIZES = 0x200,
  HAS_FLAGS = 0x400,
  HAS_DELAYS = 0x800,
};

#define IS_NO_ENTRY 0x10000
#define DEPENDS_ON_OTHERS 0x1000000

/* Reads the fields of a box, each of which is there if a flag says so. */
typedef struct {
  const TkElement *box;
  guint64 flags;
  guint64 at;
} Fields;

static Fields
start_fields (const TkElement *box)
{
  return (Fields){ box, tk_element_big (box, 1, 3), 8 };
}

static guint64
next_field (Fields *fields, guint flag, gsize size, guint64 otherwise)
{
  if (!(fields->flags & flag))
    return otherwise;
  fields->at += size;
  return tk_element_big (fields->box, fields->at - size, size);
}

void
tk_mp4_take_defaults (TkElement *trex)
{
  TkMp4 *mp4 = trex->state;

  g_array_append_vals (mp4->defaults, trex, 1);
  tk_mp4_has_room (trex, 24, 0, 0);
}

/* The one trex of the track, which may come before the track itself. */
static const TkElement *
find_defaults (const TkElement *trun, guint64 id)
{
  const GArray *all = ((TkMp4 *) trun->state)->defaults;
  const TkElement *found = NULL;
  guint count = 0;

  for (guint i = 0; i < all->len && all->len <= TK_MAX_TRACKS; i++) {
    if (tk_element_big (&g_array_index (all, TkElement, i), 4, 4) == id) {
      found = &g_array_index (all, TkElement, i);
      count++;
    }
  }
  return tk_element_check (trun, count == 1, "is of a track without one set of defaults") ? found
                                                                                          : NULL;
}

/* Returns where the run's samples start. Only the first run of a traf may leave that unsaid. */
static guint64
place_run (TkMp4Track *track, Fields *header, Fields *run)
{
  TkMp4 *mp4 = run->box->state;
  const TkElement *traf = run->box->parent, *tfdt = tk_element_find (traf, "tfdt");
  const guint64 moof = traf->parent->start;
  const guint64 usual = header->flags & BASE_IS_MOOF || mp4->traf < moof ? moof : mp4->data_end;
  const guint64 base = next_field (header, HAS_BASE, 8, usual);

  if (mp4->traf == traf->start) {
    tk_element_check (
        run->box, (run->flags & HAS_OFFSET) != 0, "does not say where its samples are");
  } else {
    mp4->traf = traf->start;
    mp4->base = base;
    if (tfdt && tk_mp4_has_room (tfdt, tk_element_big (tfdt, 0, 1) == 1 ? 12 : 8, 0, 0))
      track->time = (gint64) MIN (tk_mp4_wide_field (tfdt, 4, 4), TK_MP4_MAX_TIME);
  }
  return mp4->base + (guint64) (gint32) next_field (run, HAS_OFFSET, 4, 0);
}

static void
note_sample (TkMp4Track *track, guint64 moof, gint32 delay)
{
  TkMp4Fragment *fragment = tk_sorted_find (track->fragments, moof);
  const gint64 shown = track->time + delay;

  if (fragment)
    fragment->last = MAX (fragment->last, shown);
  else
    g_array_append_vals (track->fragments, &(TkMp4Fragment){ moof, track->time, shown, shown }, 1);
}

void
tk_mp4_take_run (TkElement *trun)
{
  TkMp4 *mp4 = trun->state;
  Fields header = start_fields (tk_element_find (trun->parent, "tfhd")), run = start_fields (trun);
  TkMp4Track *track = tk_mp4_find_track (trun, tk_element_big (header.box, 4, 4));
  const TkElement *trex = track ? find_defaults (trun, track->declared->id) : NULL;

  if (!trex)
    return;

  guint64 offset = place_run (track, &header, &run);
  const guint64 description = next_field (&header, HAS_DESCRIPTION, 4, tk_element_big (trex, 8, 4));
  const guint64 duration =
      next_field (&header, HAS_DEFAULT_DURATION, 4, tk_element_big (trex, 12, 4));
  const guint64 size = next_field (&header, HAS_DEFAULT_SIZE, 4, tk_element_big (trex, 16, 4));
  const guint64 flags = next_field (&header, HAS_DEFAULT_FLAGS, 4, tk_element_big (trex, 20, 4));
  const guint64 first_flags = next_field (&run, HAS_FIRST_FLAGS, 4, flags);
  const guint64 count = tk_element_big (trun, 4, 4);

  mp4->is_fragmented = TRUE;
  if (!tk_mp4_count_samples (trun, count) || !tk_mp4_has_room (header.box, header.at, 0, 0) ||
      !tk_mp4_has_room (
          trun, run.at, count, 4 * (guint64) __builtin_popcountll (run.flags & 0xF00)) ||
      !tk_element_check (trun,
          !(header.flags & IS_EMPTY) && (size > 0 || run.flags & HAS_SIZES || count == 0) &&
              !(run.flags & HAS_FIRST_FLAGS && run.flags & HAS_FLAGS),
          "contradicts itself"))
    return;

  for (guint64 i = 0; i < count; i++) {
    const guint64 own_duration = next_field (&run, HAS_DURATIONS, 4, duration);
    const TkRange bytes = { offset, next_field (&run, HAS_SIZES, 4, size) };
    const guint64 own_flags = next_field (&run, HAS_FLAGS, 4, i == 0 ? first_flags : flags);
    const gint32 delay = (gint32) next_field (&run, HAS_DELAYS, 4, 0);

    note_sample (track, trun->parent->parent->start, delay);
    if (!tk_mp4_add_chunk (track, trun, bytes, description) ||
        !tk_mp4_add_times (track, trun, 1, own_duration, delay))
      return;
    tk_mp4_add_sample (track, offset, bytes.size, !(own_flags & (IS_NO_ENTRY | DEPENDS_ON_OTHERS)));
    offset += bytes.size;
  }
  mp4->data_end = offset;
}

void
tk_mp4_take_index (TkElement *index)
{
  g_array_append_vals (((TkMp4 *) index->state)->indexes, index, 1);
}

/* Writers give the time at which the sample is decoded or shown, before or after the edit list. */
static gboolean
is_time_of (const TkMp4Track *track, const TkMp4Fragment *fragment, double time, gboolean is_first)
{
  const double slack =
      (double) track->scale / (track->declared->medium == TK_MEDIUM_VIDEO ? 100 : 10);
  const gint64 earliest = MIN (fragment->decoded, fragment->first) - MAX (track->shown_from, 0);
  const gint64 latest = (is_first ? fragment->first : fragment->last) + track->pause;

  return time >= (double) earliest - slack && time <= (double) latest + slack;
}

/* A player takes the first row for any earlier time, and expects the rest in order. */
static gboolean
check_random_access (const TkElement *tfra)
{
  const TkMp4Track *track = tk_mp4_find_track (tfra, tk_element_big (tfra, 4, 4));
  const gsize width = tk_element_big (tfra, 0, 1) == 1 ? 8 : 4;
  const guint64 sizes = tk_element_big (tfra, 8, 4), count = tk_element_big (tfra, 12, 4);
  const gsize run_size = (sizes >> 2 & 3) + 1, sample_size = (sizes & 3) + 1;
  const gsize size = 2 * width + (sizes >> 4 & 3) + 1 + run_size + sample_size;
  gboolean ok = track && tk_mp4_has_room (tfra, 16, count, size);
  const TkMp4Fragment *before = NULL;

  for (guint64 i = 0, at = 16; ok && i < count; i++, at += size) {
    const guint64 offset = tk_element_big (tfra, at + width, width);
    /* mp4mux leaves a 0 where it meant to start one more fragment. */
    const gboolean is_blank = offset == 0 && i + 1 == count;
    const TkMp4Fragment *fragment = is_blank ? tk_sorted_find_before (track->fragments, G_MAXUINT64)
                                             : tk_sorted_find (track->fragments, offset);
    const gboolean is_first = !is_blank &&
        tk_element_big (tfra, at + size - sample_size, sample_size) <= 1 &&
        tk_element_big (tfra, at + size - sample_size - run_size, run_size) <= 1;

    ok = fragment &&
        (before ? fragment >= before : fragment == (TkMp4Fragment *) track->fragments->data) &&
        is_time_of (track, fragment, (double) tk_element_big (tfra, at, width), is_first);
    before = fragment;
  }
  return ok;
}

/* Each reference starts at a box that leads a fragment, and gives the time of the next of those. */
static gboolean
check_segment_index (const TkElement *sidx)
{
  const TkMp4 *mp4 = sidx->state;
  const TkMp4Track *track = tk_mp4_find_track (sidx, tk_element_big (sidx, 4, 4));
  const guint64 scale = tk_element_big (sidx, 8, 4);
  const guint64 rows = tk_element_big (sidx, 0, 1) == 1 ? 32 : 24;
  const guint64 count = tk_element_big (sidx, rows - 2, 2);
  guint64 time = tk_mp4_wide_field (sidx, 12, 12);
  guint64 offset = sidx->end + MIN (tk_mp4_wide_field (sidx, 16, 20), TK_MAX_INTEGER);
  gboolean ok = track && scale > 0 && tk_mp4_has_room (sidx, rows, count, 12);

  for (guint64 i = 0; ok && i < count && offset < sidx->walk->size; i++) {
    const TkMp4Fragment *before = tk_sorted_find_before (track->fragments, offset - 1);
    const guint next = before ? (guint) (before - (TkMp4Fragment *) track->fragments->data) + 1 : 0;

    ok = tk_sorted_find (mp4->starts, offset) &&
        (next == track->fragments->len ||
            is_time_of (track, &g_array_index (track->fragments, TkMp4Fragment, next),
                (double) time * (double) track->scale / (double) scale, TRUE));
    offset += tk_element_big (sidx, rows + 12 * i, 4) & G_MAXINT32;
    time += tk_element_big (sidx, rows + 12 * i + 4, 4);
  }
  return ok;
}

void
tk_mp4_check_indexes (const TkElement *file)
{
  const GArray *indexes = ((TkMp4 *) file->state)->indexes;
  const TkElement *mfra = tk_element_find (file, "mfra");
  TkWalk *walk = file->walk;

  for (guint i = 0; i < indexes->len && tk_walk_goes_on (walk); i++) {
    const TkElement *index = &g_array_index (indexes, TkElement, i);

    tk_element_check (index,
        (tk_element_is (index, "sidx") ? check_segment_index : check_random_access) (index),
        "sends a player that seeks to the wrong place");
  }

  /* Players find the mfra by the last bytes of the file, whichever box those are in. */
  if (walk->size >= 16 && tk_walk_has (walk, walk->size - 12, "mfro") &&
      (!mfra || walk->size - tk_walk_big (walk, walk->size - 4, 4) != mfra->start))
    tk_walk_doubt (walk, walk->size - 16, walk->size, "the box \"mfro\" points to no \"mfra\"");
}
