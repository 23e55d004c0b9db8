/* What following frames and following samples share. */
#pragma once

#include "follow/follower.h"
#include "manifest/formats.h"
#include "manifest/tracks.h"

/* A frame is taken to be a given listed one by its time if it is this near. Containers round by
 * less, and frames of video are further apart. */
#define TK_NEAR 10000

/* And for the first of a recording if it is this near, since tracks have clocks of their own. */
#define TK_NEAR_START 250000

typedef enum {
  TK_FRAME_MISSING,
  TK_FRAME_CONCEALED,
  TK_FRAME_FOUND,
  TK_FRAME_ALTERED,
} TkFrameState;

struct _TkFollower {
  TkListing *listing;
  TkComparer *comparer;
  TkFollowOptions options;

  GQueue waiting; /* of TkArrival */
  guint64 waiting_size;
  gsize used;      /* of the first, where that is samples */
  TkStrays strays; /* since the last frame that was found */
  gint64 last_stray_time;

  /* The open segment. */
  TkOutcome outcome;
  guint next; /* of its frames */
  guint8 states[TK_MAX_LISTED_FRAMES];
  GPtrArray *held; /* of TkArrival: those that were found */
  gboolean tried;  /* its digest has been, from the first waiting frame on */

  gboolean located;     /* something has been found, and live not just silence */
  gboolean blind;       /* records are missing since, or a segment was given up */
  guint landmarks;      /* found in a row while it is: frames that are like no other */
  gboolean is_guessing; /* where the open segment of samples starts */
  gboolean has_shift;
  gint64 shift; /* of the last frame that was found */
  gint64 first_shown;
  char last_format[TK_MAX_FORMAT_LENGTH + 1]; /* that a frame was found in */

  /* The waiting frames that are known not to be in the listing while it has this end. */
  guint unknown;
  guint64 unknown_until;
};

/* Each takes one step, and returns FALSE where it would rather wait, which it cannot in a @hurry.
 */
gboolean tk_follow_frames (TkFollower *follower, gboolean hurry);
gboolean tk_follow_samples (TkFollower *follower, gboolean hurry);

/* At the end of the stream, takes the strays for the frames that were due next. */
void tk_follow_last_strays (TkFollower *follower);

/* NULL past the end of the listing. */
const TkSegment *tk_follower_segment (const TkFollower *follower);

/* The caller gets the reference. */
TkArrival *tk_follower_pop (TkFollower *follower);

/* Whether records are missing between the last frame that was found and the segment @number. */
gboolean tk_follower_was_blind (const TkFollower *follower, guint64 number);

/* Whether nothing has been found, and the records at hand may all be from before the stream began.
 */
gboolean tk_follower_may_have_joined_late (const TkFollower *follower);

/* The listed time of a frame that has @time, or TK_NO_TIME where there is no telling. */
gint64 tk_follower_predict (const TkFollower *follower, gint64 time);

void tk_follower_note_time (TkFollower *follower, gint64 listed, gint64 found);
void tk_follower_report_strays (TkFollower *follower);

/* Judges the open segment, and opens the next. */
void tk_follower_close (TkFollower *follower);
