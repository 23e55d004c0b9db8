/* Compares the frames in a container with a manifest of frames. */
#pragma once

#include "verify/frames/pairing.h"

/* Such a manifest may also go with a bare stream of just those frames. This returns FALSE, and adds
 * no span, if the file may be one. @unable then gets the reason, if that is only because no
 * container could be read here. */
gboolean tk_frames_compare (
    TkResult *result, TkInput *input, const TkCheckOptions *options, GError **unable);

/* In findings.c and container.c. They add the spans that follow from @pairing. Where the file
 * @is_source, the very one that was sealed, what is odd in its container is not held against it. */
void tk_frames_add_findings (
    TkResult *result, const TkPairing *pairing, const TkCheckOptions *options, gboolean is_source);
void tk_frames_add_container_findings (
    TkResult *result, const TkPairing *pairing, gboolean is_source);

/* Whether what the lines say beside the digests counts, which it does not under a top alone. */
gboolean tk_frames_believes_lines (const TkResult *result);

/* In clip.c. Tells a clip of a recording from one that has lost frames at its ends. */

/* Less than this is not cut off the start on purpose. */
#define TK_START_SLACK 100000

/* Less than this is not cut off the end on purpose. And the tracks of a clip are cut within this of
 * one another, but that video waits for a keyframe. */
#define TK_CUT_SLACK 500000

typedef struct {
  TkPeriod recording;
  TkPeriod shown; /* on any track */
  gboolean cuts_start;
  gboolean cuts_end;
} TkClip;

/* Where a track lies in a clip. */
typedef struct {
  gboolean shows;
  guint first, last;     /* of its segments that do */
  gboolean start_is_cut; /* what is not shown before them is no loss */
  gboolean end_is_cut;
} TkClipEdges;

TkClip tk_clip_find (const TkPairing *pairing);
TkClipEdges tk_clip_edges (const TkClip *clip, const TkTrackFinding *track);

/* In timing.c. Whether the tracks of a container keep the times that they were recorded with. */
/* Less than a frame at 30 a second. Containers round by up to 7 ms, and each remux of Opus into
 * Matroska by FFmpeg 5 adds as much again. */
#define TK_TIME_TOLERANCE 30000

/* Whether any frame was found with a time on both sides. Else the shifts mean nothing. */
gboolean tk_timing_is_known (const TkPairing *pairing);
/* A container may shift all tracks alike. Returns how much later than listed each should be. */
gint64 *tk_timing_expect_shifts (const TkPairing *pairing);

/* How much later than @expected the worst frame of a segment is, or 0 if that is tolerable. */
gint64 tk_timing_error (const TkOutcome *outcome, gint64 expected);
