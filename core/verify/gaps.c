#include "verify/gaps.h"

#include "manifest/tracks.h"

#include <stdlib.h>

/* The usual step between frames is the median of this many on either side, so that the frame rate
 * may change. */
#define NEIGHBOURS 4
#define MIN_GAP 10000

static void
add_gap (TkReport *report, guint track, gint64 start, gint64 end)
{
  const TkSpan gap = { TK_SPAN_GAP, TK_NO_SEGMENT, TK_NO_SEGMENT, .time = { start, end },
    .has_track = TRUE, .track = (guint8) track };

  if (end - start > MIN_GAP)
    g_array_append_val (report->gaps, gap);
}

static gint64
usual_step (const gint64 *times, guint count, guint at)
{
  gint64 steps[2 * NEIGHBOURS + 1];
  guint known = 0;

  for (guint i = MAX (at, NEIGHBOURS + 1) - NEIGHBOURS; i < count && i <= at + NEIGHBOURS; i++)
    steps[known++] = times[i] - times[i - 1];
  qsort (steps, known, sizeof *steps, tk_times_compare);
  return steps[(known - 1) / 2];
}

static void
find_between_frames (TkReport *report, guint track, GArray *listed)
{
  gint64 *times = &g_array_index (listed, gint64, 0);
  guint count = 0;

  g_array_sort (listed, tk_times_compare);
  for (guint i = 0; i < listed->len; i++)
    if (times[i] != TK_NO_TIME && (count == 0 || times[i] != times[count - 1]))
      times[count++] = times[i];

  for (guint i = 1; i < count; i++) {
    const gint64 step = usual_step (times, count, i);

    if (times[i] - times[i - 1] > step + step * 3 / 4)
      add_gap (report, track, times[i - 1] + step, times[i]);
  }
}

void
tk_report_find_gaps (TkReport *report)
{
  const GArray *segments = report->manifest->segments;
  GArray *times[TK_MAX_TRACKS] = { NULL };
  gint64 samples_end[TK_MAX_TRACKS] = { 0 };

  for (guint i = 0; i < segments->len; i++) {
    const TkSegment *segment = &g_array_index (segments, TkSegment, i);
    const guint track = segment->track;
    const gboolean is_pcm = tk_roster_is_of_samples (segment->roster);

    if (is_pcm && samples_end[track] > 0)
      add_gap (report, track, samples_end[track], segment->time.start);
    samples_end[track] = is_pcm ? segment->time.end : 0;

    for (guint frame = 0; segment->roster->frames && frame < segment->frames; frame++) {
      const gint64 time = tk_roster_frame (segment->roster, frame)->time;

      if (!times[track])
        times[track] = g_array_new (FALSE, FALSE, sizeof time);
      g_array_append_val (times[track], time);
    }
  }

  for (guint track = 0; track < TK_MAX_TRACKS; track++) {
    if (times[track])
      find_between_frames (report, track, times[track]);
    g_clear_pointer (&times[track], g_array_unref);
  }
  tk_spans_sort_by_time (report->gaps);
}
