/* The runs of a recording that are proved: spans of time that start at a keyframe, and in which no
 * track lacks a frame. */
#pragma once

#include "verify/frames/pairing.h"

typedef struct _TkRuns TkRuns;

/* @result has been judged, and @pairing has its packets. Both must outlive the runs. Unless the new
 * container @can_hide frames, a run cannot start with hidden ones. */
TkRuns *tk_runs_new (const TkResult *result, const TkPairing *pairing, gboolean can_hide);
void tk_runs_free (TkRuns *runs);

/* They are in order of time. */
guint tk_runs_count (const TkRuns *runs);
TkPeriod tk_runs_time (const TkRuns *runs, guint number);

/* Whether the runs leave out all of the track with that number, since nothing of it is proved. */
gboolean tk_runs_lack_track (const TkRuns *runs, guint track);

/* The packets of a run, as an array of TkChosenStream. Unless @redacted is NULL, it is a copy of
 * the manifest, and what is cut there is left out. */
GArray *tk_runs_choose (const TkRuns *runs, guint number, const TkManifest *redacted);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRuns, tk_runs_free)

/* In stretches.c. The same for one track alone. */
typedef struct {
  guint from, to; /* among the track's proved packets */
  /* From its first shown frame to the first that it lacks. These are G_MININT64 and G_MAXINT64
   * where it has all of the track on that side. */
  gint64 start, end;
} TkStretch;

typedef struct {
  const TkTrackFinding *finding;
  gboolean is_sound, is_aside;
  GArray *packets;   /* of TkPacketFinding: those that are proved, each with a time */
  GArray *stretches; /* of TkStretch */
} TkProvedTrack;

#define tk_proved_packet(track, number) (&g_array_index ((track)->packets, TkPacketFinding, number))

void tk_proved_track_init (
    TkProvedTrack *track, const TkTrackFinding *finding, const TkResult *result);
void tk_proved_track_clear (TkProvedTrack *track);

/* When the last packet of @stretch ends. */
gint64 tk_proved_track_end (const TkProvedTrack *track, const TkStretch *stretch);
