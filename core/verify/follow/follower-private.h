/* The state of a follower, which the files follow-*.c share. */
#pragma once

#include "frames/formats.h"
#include "verify/follow/follower.h"
#include "verify/follow/lead.h"

/* In microseconds. A frame may be a listed one if their times are this near. Containers round times
 * by less, and frames of video lie further apart. */
#define TK_NEAR 10000

/* The same for the start of a recording, before its tracks' clocks are tied together. */
#define TK_NEAR_START (250 * G_TIME_SPAN_MILLISECOND)

typedef enum {
  TK_FRAME_MISSING,
  TK_FRAME_SPARED,    /* it is missing or hidden, and no player needs it */
  TK_FRAME_CONCEALED, /* from here on, the frame is there; and from the next on, it is shown */
  TK_FRAME_FOUND,
  TK_FRAME_ALTERED,
} TkFrameState;

struct _TkFollower {
  TkSegmentList *list;
  TkComparer *comparer;
  TkFollowOptions options;

  GQueue waiting; /* of TkArrival */
  guint64 waiting_size;
  gsize used;            /* how many bytes of the first waiting samples have been placed */
  TkUnmatched unmatched; /* the frames since the last one that was found */
  gint64 last_unmatched_time;

  /* The open segment. */
  TkOutcome outcome;
  guint next; /* the listed frame that is due */
  guint8 states[TK_MAX_LISTED_FRAMES];
  GPtrArray *held; /* of TkArrival: the frames that were found, which the digest is yet to prove */
  gboolean tried;  /* the waiting frames are known not to start with the whole segment */

  /* The frames of a call that come before the open segment, and whose records were lost. */
  guint64 unlisted_size;     /* of those that have been counted */
  gboolean lost_unlisted;    /* the segment does not start where it would if all of them had come */
  gboolean has_all_unlisted; /* it does, so that the lost records leave no doubt */
  gboolean has_entered;      /* no more of them are expected */
  TkLead lead;

  gboolean located; /* a frame has told where in the track the stream is */
  /* Records were lost, or a segment was given up, since the last frame that told that. An unknown
   * frame may then be a sound one whose record is missing, and must not be called altered. */
  gboolean lacks_records;
  guint unique_frames;  /* how many frames with a unique mark have been found in a row since then */
  gboolean is_guessing; /* the start of the open segment of samples is known only by its time */
  guint64 timed;        /* how many packets have been found with a time */
  gboolean has_shift;
  gint64 shift;        /* how much later than listed the last found frame was */
  gboolean can_decode; /* no frame has been missing since the last entry */
  gint64 first_shown;  /* the listed time of the first frame that is shown */
  char last_format[TK_MAX_FORMAT_LENGTH + 1]; /* of the last frame that was found */

  /* The first @unknown waiting frames were not in the list when it ended at @unknown_until. This
   * saves looking for them again until it grows. */
  guint unknown;
  guint64 unknown_until;
};

/* Each takes one step with the waiting frames. It returns FALSE to wait for more frames or records,
 * which it does not do if it @must_decide. */
gboolean tk_follow_frames (TkFollower *follower, gboolean must_decide);
gboolean tk_follow_samples (TkFollower *follower, gboolean must_decide);
gboolean tk_follow_unlisted (TkFollower *follower, gboolean must_decide);

/* Whether frames without a record are due, so that the step is tk_follow_unlisted(). */
gboolean tk_follower_has_unlisted (const TkFollower *follower);

/* Stops expecting such frames before the open segment. */
void tk_follower_enter_segment (TkFollower *follower);

/* Leave the first waiting frame, or @size bytes of samples, unmatched. The second reports them. */
void tk_follow_leave_frame (TkFollower *follower);
void tk_follow_leave_samples (TkFollower *follower, guint64 size);

/* At the end of the stream, takes unmatched frames for altered copies of those that were due next.
 */
void tk_follow_last_unmatched (TkFollower *follower);

/* The open segment, or NULL past the end of the list. */
const TkSegment *tk_follower_segment (const TkFollower *follower);

/* Takes the first waiting frame, with its reference. */
TkArrival *tk_follower_pop (TkFollower *follower);

/* Whether records are missing between the last frame that was found and the segment @number. */
gboolean tk_follower_lacks_records (const TkFollower *follower, guint64 number);

/* Whether no frame has been found yet, and all known records may be for frames that were sent
 * before the receiver joined. */
gboolean tk_follower_may_have_joined_late (const TkFollower *follower);

/* Turns a time in the stream into the listed one, or into TK_NO_TIME while their shift is unknown.
 */
gint64 tk_follower_predict (const TkFollower *follower, gint64 time);

/* Notes that the frame which is listed at one time was found at another. */
void tk_follower_note_time (TkFollower *follower, gint64 listed, gint64 found);

/* Tells the owner where @frames belong, if it asks. */
void tk_follower_tell_place (
    const TkFollower *follower, const TkFrames *frames, TkPlace place, gint64 time);

/* Tells the owner of the unmatched frames so far, and forgets them. */
void tk_follower_report_unmatched (TkFollower *follower);

/* Tells the owner the outcome of the open segment, and opens the next. */
void tk_follower_close (TkFollower *follower);
