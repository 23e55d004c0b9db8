#include "verify/gaps.h"

#include <stdlib.h>

#define MIN_GAP 10000

/* The frame rate may change, so the usual step is the median of this many on either side. */
#define NEIGHBOURS 4

/* Jitter is measured over this many steps on either side. A jump must be this many times as large
 * as their median deviation, which for evenly spread jitter is twice the most that it can be. */
#define JITTER_NEIGHBOURS 16
#define JITTER_FACTOR 6

/* Sound that is this far off its time has not just been stamped late. */
#define MAX_SAMPLE_JITTER 250000

static void
add_gap (TkResult *result, guint track, gint64 start, gint64 end)
{
  if (end - start > MIN_GAP)
    tk_result_add_span (result,
        TK_BARE_SPAN (
            TK_SPAN_GAP, .time = { start, end }, .has_track = TRUE, .track = (guint8) track));
}

static gint64
find_median (gint64 *values, guint count)
{
  qsort (values, count, sizeof *values, tk_integers_compare);
  return values[(count - 1) / 2];
}

/* Fills @steps with the one to the frame @at and up to @reach on either side, and counts them. */
static guint
list_steps (const gint64 *times, guint count, guint at, guint reach, gint64 *steps)
{
  guint known = 0;

  for (guint i = MAX (at, reach + 1) - reach; i < count && i <= at + reach; i++)
    steps[known++] = times[i] - times[i - 1];
  return known;
}

/* A camera may stamp frames as they arrive. A frame that is only late is then made up for by the
 * next ones, or is no later than its neighbours tend to be. */
static gboolean
is_jitter (const gint64 *times, guint count, guint at, gint64 usual)
{
  gint64 steps[2 * JITTER_NEIGHBOURS + 1];
  const guint known = list_steps (times, count, at, JITTER_NEIGHBOURS, steps);
  const gint64 step = find_median (steps, known);
  gint64 lasting = G_MAXINT64;

  for (guint i = at; i < count && i <= at + NEIGHBOURS; i++)
    lasting = MIN (lasting, times[i] - times[at - 1] - (i - at + 1) * step);
  for (guint i = 0; i < known; i++)
    steps[i] = ABS (steps[i] - step);
  return lasting <= MAX (usual * 3 / 4, JITTER_FACTOR * find_median (steps, known));
}

static void
find_between_frames (TkResult *result, guint track, GArray *listed)
{
  gint64 *times = &g_array_index (listed, gint64, 0);
  guint count = 0;

  g_array_sort (listed, tk_integers_compare);
  for (guint i = 0; i < listed->len; i++)
    if (times[i] != TK_NO_TIME && (count == 0 || times[i] != times[count - 1]))
      times[count++] = times[i];

  for (guint i = 1; i < count; i++) {
    gint64 steps[2 * NEIGHBOURS + 1];
    const gint64 step = find_median (steps, list_steps (times, count, i, NEIGHBOURS, steps));

    if (times[i] - times[i - 1] > step + step * 3 / 4 && !is_jitter (times, count, i, step))
      add_gap (result, track, times[i - 1] + step, times[i]);
  }
}

/* How far the segment @at starts after the one before it has ended; 0 where a time is unknown. */
static gint64
jump_to (const TkPeriod *times, guint at)
{
  return times[at - 1].start == TK_NO_TIME || times[at].start == TK_NO_TIME
      ? 0
      : times[at].start - times[at - 1].end;
}

/* A segment of samples ends at each jump, so jitter makes short ones that jump back and forth. */
static void
find_between_samples (TkResult *result, guint track, const GArray *listed)
{
  const TkPeriod *times = &g_array_index (listed, TkPeriod, 0);

  for (guint i = 1; i < listed->len; i++) {
    const gint64 jump = jump_to (times, i);
    gint64 before = 0, after = 0, least_before = 0, least_after = 0;

    for (guint away = 1; away <= JITTER_NEIGHBOURS; away++) {
      before += away < i ? jump_to (times, i - away) : 0;
      after += i + away < listed->len ? jump_to (times, i + away) : 0;
      least_before = MIN (least_before, before);
      least_after = MIN (least_after, after);
    }
    if (jump > MAX_SAMPLE_JITTER || least_before + jump + least_after > MIN_GAP)
      add_gap (result, track, times[i - 1].end, times[i].start);
  }
}

static void
append (GArray **array, gconstpointer value, guint size)
{
  if (!*array)
    *array = g_array_new (FALSE, FALSE, size);
  g_array_append_vals (*array, value, 1);
}

static void
find_in_tracks (TkResult *result)
{
  const GArray *segments = result->manifest->segments;
  GArray *frames[TK_MAX_TRACKS] = { NULL }, *samples[TK_MAX_TRACKS] = { NULL };

  for (guint i = 0; i < segments->len; i++) {
    const TkSegment *segment = tk_segment_at (segments, i);
    const guint track = segment->track;

    if (tk_frame_list_is_of_samples (segment->frame_list))
      append (&samples[track], &segment->time, sizeof (TkPeriod));
    else if (samples[track])
      append (&samples[track], &TK_NO_PERIOD, sizeof (TkPeriod));

    for (guint frame = 0; segment->frame_list->frames && frame < segment->frames; frame++)
      append (&frames[track], &(gint64){ tk_frame_list_get (segment->frame_list, frame)->time },
          sizeof (gint64));
  }

  for (guint track = 0; track < TK_MAX_TRACKS; track++) {
    if (frames[track])
      find_between_frames (result, track, frames[track]);
    if (samples[track])
      find_between_samples (result, track, samples[track]);
    g_clear_pointer (&frames[track], g_array_unref);
    g_clear_pointer (&samples[track], g_array_unref);
  }
}

/* The tracks of a long fragment come one after the other, so segments are not in order of time. */
static void
find_between_segments (TkResult *result)
{
  const GArray *segments = result->manifest->segments;
  g_autoptr (GArray) covered = g_array_new (FALSE, FALSE, sizeof (TkPeriod));

  for (guint i = 0; i < segments->len; i++) {
    const TkPeriod time = tk_segment_at (segments, i)->time;
    TkPeriod *last = covered->len > 0 ? &g_array_index (covered, TkPeriod, covered->len - 1) : NULL;

    if (time.start == TK_NO_TIME)
      continue;
    if (last && time.start >= last->start && time.start - last->end <= TK_MIN_FILE_GAP)
      last->end = MAX (last->end, time.end);
    else
      g_array_append_val (covered, time);
  }
  g_array_sort (covered, tk_integers_compare);

  gint64 reached = TK_NO_TIME;
  for (guint i = 0; i < covered->len; i++) {
    const TkPeriod time = g_array_index (covered, TkPeriod, i);

    if (i > 0 && time.start - reached > TK_MIN_FILE_GAP)
      tk_result_add_span (result, TK_BARE_SPAN (TK_SPAN_GAP, .time = { reached, time.start }));
    reached = MAX (reached, time.end);
  }
}

static void
add_listed_breaks (TkResult *result)
{
  const GArray *breaks = result->manifest->breaks;

  for (guint i = 0; i < breaks->len; i++) {
    const TkBreak *listed = &g_array_index (breaks, TkBreak, i);

    tk_result_add_span (result,
        listed->kind == TK_BREAK_PAUSE
            ? TK_BARE_SPAN (
                  TK_SPAN_PAUSE, .time = { listed->time, listed->time }, .change = listed->length)
            : TK_BARE_SPAN (TK_SPAN_GAP, .time = { listed->time, listed->time + listed->length }));
  }
}

void
tk_find_gaps (TkResult *result)
{
  if (result->manifest->covers == TK_COVERS_FRAMES)
    find_in_tracks (result);
  else
    find_between_segments (result);
  add_listed_breaks (result);
  tk_spans_sort_by_time (result->spans[TK_SPANS_GAPS]);
}

typedef struct {
  gint64 steady, wall, time;
} Reading;

/* The segments of several tracks are listed as they end, and were timed as they began. */
void
tk_find_readings (const TkManifest *manifest, TkClockLog *log)
{
  g_autoptr (GArray) readings = g_array_new (FALSE, FALSE, sizeof (Reading));

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);

    if (segment->clock.wall != 0)
      g_array_append_vals (readings,
          &(Reading){ segment->clock.steady, segment->clock.wall, segment->time.start }, 1);
  }
  g_array_sort (readings, tk_integers_compare);
  for (guint i = 0; i < readings->len; i++) {
    const Reading *reading = &g_array_index (readings, Reading, i);

    tk_clock_log_add (log, (TkReading){ reading->wall, reading->steady }, reading->time);
  }
  if (manifest->sealed)
    tk_clock_log_add (log, manifest->seal.clock, tk_manifest_time (manifest).end);
}
