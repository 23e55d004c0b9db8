/* Whether the tracks of a container keep the times that they were recorded with. */
#pragma once

#include "verify/survey.h"

/* Less than a frame at 30 a second. Containers round by up to 7 ms, and each remux of Opus into
 * Matroska by FFmpeg 5 adds as much again. */
#define TK_TIME_TOLERANCE 30000

/* Whether any frame was found with a time on both sides. Else the shifts mean nothing. */
gboolean tk_timing_is_known (const TkSurvey *survey);
/* A container may shift all tracks alike. Returns how much later than listed each should be. */
gint64 *tk_timing_expect_shifts (const TkSurvey *survey);

/* How much later than @expected the worst frame of a segment is, or 0 if that is tolerable. */
gint64 tk_timing_error (const TkOutcome *outcome, gint64 expected);
