#include "verify/frames/compare.h"

#include <stdlib.h>

/* The frame rate may change, so the usual step is the median of this many on either side. */
#define NEIGHBOURS 4
#define MIN_GAP 10000

static void
add_gap (TkResult *result, guint track, gint64 start, gint64 end)
{
  if (end - start > MIN_GAP)
    tk_result_add_span (result,
        TK_BARE_SPAN (
            TK_SPAN_GAP, .time = { start, end }, .has_track = TRUE, .track = (guint8) track));
}

static gint64
usual_step (const gint64 *times, guint count, guint at)
{
  gint64 steps[2 * NEIGHBOURS + 1];
  guint known = 0;

  for (guint i = MAX (at, NEIGHBOURS + 1) - NEIGHBOURS; i < count && i <= at + NEIGHBOURS; i++)
    steps[known++] = times[i] - times[i - 1];
  qsort (steps, known, sizeof *steps, tk_integers_compare);
  return steps[(known - 1) / 2];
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
    const gint64 step = usual_step (times, count, i);

    if (times[i] - times[i - 1] > step + step * 3 / 4)
      add_gap (result, track, times[i - 1] + step, times[i]);
  }
}

void
tk_frames_find_gaps (TkResult *result)
{
  const GArray *segments = result->manifest->segments;
  GArray *times[TK_MAX_TRACKS] = { NULL };
  gint64 samples_end[TK_MAX_TRACKS] = { 0 };

  for (guint i = 0; i < segments->len; i++) {
    const TkSegment *segment = tk_segment_at (segments, i);
    const guint track = segment->track;
    const gboolean is_pcm = tk_frame_list_is_of_samples (segment->frame_list);

    if (is_pcm && samples_end[track] > 0)
      add_gap (result, track, samples_end[track], segment->time.start);
    samples_end[track] = is_pcm ? segment->time.end : 0;

    for (guint frame = 0; segment->frame_list->frames && frame < segment->frames; frame++) {
      const gint64 time = tk_frame_list_get (segment->frame_list, frame)->time;

      if (!times[track])
        times[track] = g_array_new (FALSE, FALSE, sizeof time);
      g_array_append_val (times[track], time);
    }
  }

  for (guint track = 0; track < TK_MAX_TRACKS; track++) {
    if (times[track])
      find_between_frames (result, track, times[track]);
    g_clear_pointer (&times[track], g_array_unref);
  }
  tk_spans_sort_by_time (result->spans[TK_SPANS_GAPS]);
}
