#include "verify/frames/compare.h"

/* A shift must be that delay more closely, or it would excuse too many others. */
#define DELAY_TOLERANCE (TK_TIME_TOLERANCE / 2)

typedef struct {
  gboolean known;
  gboolean is_sound;
  gint64 shift; /* the usual one */

  /* How much later than the others it may be through no fault of the copy. Fragmented MP4 has no
   * edit list, and so shows reordered video late by its decoding delay. And FFmpeg may give a
   * clip's video a head start, or count out the pre-skip of Opus. */
  gint64 delay;
} Track;

static Track
measure (const TkTrackFinding *finding)
{
  g_autoptr (GArray) shifts = g_array_new (FALSE, FALSE, sizeof (gint64));
  Track track = { FALSE };

  for (guint i = 0; i < finding->outcomes->len; i++) {
    const TkOutcome *outcome = &g_array_index (finding->outcomes, TkOutcome, i);
    const TkFrameList *frame_list = tk_segment_list_at (finding->list, i)->frame_list;
    const gint64 shift = outcome->least_shift + (outcome->most_shift - outcome->least_shift) / 2;

    if (outcome->has_shift)
      g_array_append_val (shifts, shift);
    track.is_sound = tk_frame_list_is_of_sound (frame_list);
    track.delay = track.delay != 0 ? track.delay : frame_list->delay;
  }

  if (finding->head_start > 0)
    track.delay = -finding->head_start;
  g_array_sort (shifts, tk_integers_compare);
  track.known = shifts->len > 0;
  track.shift = track.known ? g_array_index (shifts, gint64, (shifts->len - 1) / 2) : 0;
  return track;
}

gboolean
tk_timing_is_known (const TkPairing *pairing)
{
  for (guint i = 0; i < pairing->tracks->len; i++)
    if (measure (&g_array_index (pairing->tracks, TkTrackFinding, i)).known)
      return TRUE;
  return FALSE;
}

static gint64
expect (const Track *track, gint64 common)
{
  return ABS (track->shift - common - track->delay) <= DELAY_TOLERANCE ? common + track->delay
                                                                       : common;
}

static guint
count_out_of_time (const Track *tracks, guint count, gint64 common, gint64 tolerance)
{
  guint out = 0;

  for (const Track *track = tracks; track < tracks + count; track++)
    out += track->known && ABS (track->shift - expect (track, common)) > tolerance;
  return out;
}

/* The first picture sets the time, since it is sound that people hear as early or late. */
gint64 *
tk_timing_expect_shifts (const TkPairing *pairing)
{
  const guint count = pairing->tracks->len;
  g_autofree Track *tracks = g_new0 (Track, count + 1);
  gint64 *expected = g_new0 (gint64, count + 1);
  const Track *leader = &tracks[count];

  for (guint i = 0; i < count; i++) {
    tracks[i] = measure (&g_array_index (pairing->tracks, TkTrackFinding, i));
    if (tracks[i].known && (!leader->known || (leader->is_sound && !tracks[i].is_sound)))
      leader = &tracks[i];
  }

  const gint64 undelayed = leader->shift - leader->delay;
  const gint64 common = count_out_of_time (tracks, count, undelayed, DELAY_TOLERANCE) <
          count_out_of_time (tracks, count, leader->shift, TK_TIME_TOLERANCE)
      ? undelayed
      : leader->shift;
  for (guint i = 0; i < count; i++)
    expected[i] = expect (&tracks[i], common);
  return expected;
}

gint64
tk_timing_error (const TkOutcome *outcome, gint64 expected)
{
  const gint64 early = outcome->least_shift - expected, late = outcome->most_shift - expected;
  const gint64 worst = ABS (early) > ABS (late) ? early : late;

  return outcome->has_shift && ABS (worst) > TK_TIME_TOLERANCE ? worst : 0;
}
