/* The tables that say where each sample of an MP4's track lies, and when it is shown. */
#include "container/walk/mp4.h"

/* An edit list may leave out this much of sound, in seconds, and no more is asked about it. */
#define SOUND_SLACK 0.15

/* Samples of one size up to this are taken for PCM, which has too many to go through one by one. */
#define MAX_PCM_SIZE 64

/* A real file takes at least this many bytes for each sample, since a table has the size of each.
 * One that was cut short may list some more. */
#define MIN_SAMPLE_SIZE 4
#define FEW_SAMPLES (1 << 20)

/* Goes through a table of rising sample numbers. */
typedef struct {
  const TkElement *box;
  guint64 next;
} Numbers;

static guint64
count_of (const TkElement *table)
{
  return tk_element_big (table, 4, 4);
}

static gboolean
comes_next (Numbers *numbers, guint64 sample)
{
  const gboolean comes = numbers->next < count_of (numbers->box) &&
      tk_element_big (numbers->box, 8 + 4 * numbers->next, 4) == sample;

  numbers->next += comes;
  return comes;
}

gboolean
tk_mp4_count_samples (const TkElement *box, guint64 count)
{
  TkMp4 *mp4 = box->state;

  mp4->samples += count;
  if (mp4->samples > MAX (box->walk->size / MIN_SAMPLE_SIZE, FEW_SAMPLES))
    box->walk->structure->excess = "a list of more samples than it has room for";
  return !box->walk->structure->excess;
}

gboolean
tk_mp4_add_chunk (TkMp4Track *track, const TkElement *box, TkRange bytes, guint64 number)
{
  const TkRange *media = tk_sorted_find_before (((TkMp4 *) box->state)->media, bytes.offset);

  if (!tk_element_check (box, number >= 1 && number <= track->descriptions, "names no description"))
    return FALSE;
  if (bytes.size == 0)
    return TRUE;
  if (!tk_element_check (box,
          media && bytes.offset <= TK_MAX_INTEGER && bytes.size <= media->size &&
              bytes.offset + bytes.size <= media->offset + media->size,
          "points outside the media data") ||
      !tk_element_check (box, bytes.offset >= track->end, "lists samples out of their order"))
    return FALSE;

  if (track->declared->configs && number != track->description)
    g_array_append_vals (track->declared->configs,
        &(TkConfigChange){ bytes.offset, g_array_index (track->configs, TkRange, number - 1) }, 1);
  track->description = number;
  track->end = bytes.offset + bytes.size;
  return TRUE;
}

void
tk_mp4_add_sample (TkMp4Track *track, guint64 offset, guint64 size, gboolean is_entry)
{
  TkDeclaredTrack *declared = track->declared;

  if (size > 0 &&
      (declared->packets < track->before_edit || declared->packets >= track->before_end)) {
    if (!declared->outside)
      declared->outside = g_array_new (FALSE, FALSE, sizeof (TkRange));
    g_array_append_vals (declared->outside, &(TkRange){ offset, size }, 1);
  }
  tk_declared_track_add (declared, offset, size, is_entry);
  if (track->declared->medium == TK_MEDIUM_SOUND && track->shown_until < TK_MP4_MAX_TIME)
    track->declared->padding = track->last_size + size;
  track->last_size = size;
}

/* How many of @count times, which start at @first and are @step apart, lie before @limit. */
static guint64
count_before (gint64 first, gint64 step, guint64 count, gint64 limit)
{
  return first >= limit ? 0
      : step == 0       ? count
                        : MIN (count, (guint64) ((limit - first + step - 1) / step));
}

gboolean
tk_mp4_add_times (
    TkMp4Track *track, const TkElement *box, guint64 count, guint64 duration, gint32 delay)
{
  const gint64 slack = track->declared->medium == TK_MEDIUM_SOUND
      ? (gint64) (SOUND_SLACK * (double) track->scale)
      : 0;
  const gint64 first = track->time + delay, step = (gint64) duration;

  /* FFmpeg takes a huge duration for a negative one. */
  if (!tk_element_check (box,
          duration <= G_MAXINT32 && count * duration < (guint64) (TK_MP4_MAX_TIME - track->time),
          "has a time that is out of bounds"))
    return FALSE;
  if (count == 0)
    return TRUE;

  track->declared->hidden += count_before (first, step, count, track->shown_from - slack) + count -
      count_before (first, step, count, track->shown_until + slack);

  const guint64 early = count_before (first, step, count, track->shown_from);
  if (early < count)
    track->first_shown = MIN (track->first_shown, first + (gint64) early * step);
  track->before_edit += early;
  /* The end is known only to a tick of the movie, which may be longer than the last sample. */
  track->before_end += count_before (first, step, count, track->shown_until - track->scale / 10);
  track->first = MIN (track->first, first);
  track->last = MAX (track->last, first + (gint64) (count - 1) * step);
  track->time += (gint64) count * step;
  return TRUE;
}

static void
read_times (TkMp4Track *track, const TkElement *stts, const TkElement *ctts, guint64 samples)
{
  guint64 next_delay = 0, delayed = 0, timed = 0;
  gint32 delay = 0;

  for (guint64 i = 0; i < count_of (stts); i++) {
    const guint64 duration = tk_element_big (stts, 12 + 8 * i, 4);

    for (guint64 left = tk_element_big (stts, 8 + 8 * i, 4), run; left > 0; left -= run) {
      for (; delayed == 0 && next_delay < count_of (ctts); next_delay++) {
        delayed = tk_element_big (ctts, 8 + 8 * next_delay, 4);
        delay = (gint32) tk_element_big (ctts, 12 + 8 * next_delay, 4);
      }
      if (count_of (ctts) > 0 && !tk_element_check (ctts, delayed > 0, "lacks some samples"))
        return;

      run = delayed > 0 ? MIN (left, delayed) : left;
      delayed -= MIN (delayed, run);
      timed += run;
      if (!tk_mp4_add_times (track, stts, run, duration, delay))
        return;
    }
  }
  tk_element_check (stts, timed == samples, "has another number of samples than the track");
}

typedef struct {
  TkMp4Track *track;
  const TkElement *sizes, *chunks;
  guint64 size; /* of every sample, or 0 where each has its own */
  guint64 samples, done;
  Numbers entries, partial_entries;
} Tables;

static guint64
size_of (const Tables *tables, guint64 sample)
{
  return tables->size ? tables->size : tk_element_big (tables->sizes, 12 + 4 * sample, 4);
}

static gboolean
read_chunk (Tables *tables, guint64 offset, guint64 count, guint64 description)
{
  TkMp4Track *track = tables->track;
  const gboolean is_uniform = tables->size > 0 && tables->size <= MAX_PCM_SIZE &&
      track->declared->medium != TK_MEDIUM_VIDEO;
  guint64 size = count * tables->size;

  for (guint64 i = 0; tables->size == 0 && i < count; i++)
    size += size_of (tables, tables->done + i);
  if (is_uniform && tables->size == 1 && track->run_samples > 0)
    size = count / track->run_samples * track->run_size;
  if (!tk_mp4_add_chunk (track, tables->chunks, (TkRange){ offset, size }, description))
    return FALSE;

  if (is_uniform) {
    track->declared->packets += count;
    track->declared->size += size;
    track->declared->padding = track->shown_until < TK_MP4_MAX_TIME ? 2 * tables->size : 0;
    tables->done += count;
  }
  for (; !is_uniform && count > 0; count--) {
    const guint64 own = size_of (tables, tables->done++);
    const gboolean is_entry = comes_next (&tables->entries, tables->done);
    const gboolean is_partial = comes_next (&tables->partial_entries, tables->done);

    tk_mp4_add_sample (track, offset, own, is_entry || is_partial || !tables->entries.box);
    offset += own;
  }
  return TRUE;
}

/* A row of @stsc is the first chunk that it holds for, their samples, and their description. */
static gboolean
read_chunks (Tables *tables, const TkElement *stsc, gsize width)
{
  const guint64 chunks = count_of (tables->chunks);
  guint64 chunk = 0;

  for (guint64 row = 0; row < count_of (stsc); row++) {
    const guint64 count = tk_element_big (stsc, 12 + 12 * row, 4);
    const guint64 description = tk_element_big (stsc, 16 + 12 * row, 4);
    const guint64 end =
        row + 1 < count_of (stsc) ? tk_element_big (stsc, 20 + 12 * row, 4) - 1 : chunks;

    if (!tk_element_check (stsc,
            tk_element_big (stsc, 8 + 12 * row, 4) == chunk + 1 && end <= chunks &&
                (chunks == 0 ||
                    (end > chunk && count > 0 &&
                        (end - chunk) * count <= tables->samples - tables->done)),
            "does not fit the track's other tables"))
      return FALSE;
    for (; chunk < end; chunk++)
      if (!read_chunk (tables, tk_element_big (tables->chunks, 8 + width * chunk, width), count,
              description))
        return FALSE;
  }
  return tk_element_check (stsc, chunk == chunks && tables->done == tables->samples,
      "does not fit the track's other tables");
}

/* Any sample of sound is an entry, whatever a table says, but not all players know that. */
static void
check_entries (const Tables *tables, const Numbers *numbers)
{
  const TkMedium medium = tables->track->declared->medium;

  if (numbers->box && (medium == TK_MEDIUM_VIDEO || medium == TK_MEDIUM_SOUND))
    tk_element_check (numbers->box,
        numbers->next == count_of (numbers->box) &&
            (tables->samples == 0 || numbers == &tables->partial_entries ||
                tk_element_big (numbers->box, 8, 4) == 1 ||
                (medium == TK_MEDIUM_VIDEO && numbers->next > 0)),
        "is empty or out of order");
}

void
tk_mp4_read_samples (TkMp4Track *track, const TkElement *stbl)
{
  const TkElement *stco = tk_element_find (stbl, "stco"), *co64 = tk_element_find (stbl, "co64");
  const TkElement *stts = tk_element_find (stbl, "stts"), *ctts = tk_element_find (stbl, "ctts");
  const TkElement *stsc = tk_element_find (stbl, "stsc"), *stsz = tk_element_find (stbl, "stsz");
  const TkElement *cslg = tk_element_find (stbl, "cslg");
  Tables tables = { track, stsz, stco ? stco : co64, tk_element_big (stsz, 4, 4),
    tk_element_big (stsz, 8, 4), 0, { tk_element_find (stbl, "stss") },
    { tk_element_find (stbl, "stps") } };

  if (!stts || !stsc || !stsz ||
      !tk_element_check (stbl, !stco != !co64, "does not have one table of chunks") ||
      !tk_mp4_has_room (stsz, 12, tables.size ? 0 : tables.samples, 4) ||
      !tk_mp4_has_room (tables.chunks, 8, count_of (tables.chunks), stco ? 4 : 8) ||
      !tk_mp4_has_room (stsc, 8, count_of (stsc), 12) ||
      !tk_mp4_has_room (stts, 8, count_of (stts), 8) ||
      !tk_mp4_has_room (ctts, 8, count_of (ctts), 8) ||
      !tk_mp4_has_room (tables.entries.box, 8, count_of (tables.entries.box), 4) ||
      !tk_mp4_has_room (tables.partial_entries.box, 8, count_of (tables.partial_entries.box), 4))
    return;

  /* FFmpeg lists PCM by its chunks. */
  const gboolean is_pcm = track->declared->medium == TK_MEDIUM_SOUND && count_of (stts) == 1 &&
      tk_element_big (stts, 12, 4) == 1;
  if (!is_pcm && !tk_mp4_count_samples (stsz, tables.samples))
    return;

  read_times (track, stts, ctts, tables.samples);
  if (!read_chunks (&tables, stsc, stco ? 4 : 8))
    return;
  check_entries (&tables, &tables.entries);
  check_entries (&tables, &tables.partial_entries);

  /* GStreamer adds this shift to all times, and FFmpeg works it out by itself. */
  if (cslg && tables.samples > 0)
    tk_element_check (cslg, tk_mp4_wide_field (cslg, 4, 4) <= (guint64) track->scale / 2,
        "shifts the times of the track for some players");
}

/* Groups say how far back decoding must start. Others could encrypt samples, or hide layers. */
void
tk_mp4_check_group (TkElement *group)
{
  tk_element_check (group,
      tk_letters_are_among (
          (guint32) tk_element_big (group, 4, 4), "roll prol rap  sync tscl tele"),
      "is a group of samples of an unknown kind");
}
