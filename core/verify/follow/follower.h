/* A follower matches the frames of one stream, in their order, with the segments of one track, and
 * says of each segment what became of it. Files and live calls are both checked in this way.
 *
 * A segment whose frames all come one after another is proved by its digest. Only where that fails
 * does the follower use marks, anchors and times to find out which frames are missing, altered or
 * added.
 */
#pragma once

#include "verify/follow/arrival.h"
#include "verify/follow/outcome.h"
#include "verify/follow/segment-list.h"

/* How much later than listed a file has its frames, as first seen on any of its tracks. */
typedef struct {
  gboolean known;
  gint64 shift;
} TkFileClock;

typedef struct {
  /* NULL for a live stream. A receiver gives frames new times, so their times, their orientation
   * and whether they are hidden are not compared. */
  TkFileClock *clock;
  gboolean may_be_torn; /* the recorder did not reach the end, so the last frame may be cut short */

  void (*closed) (const TkOutcome *outcome, gpointer data);
  /* @past_end: the frames come after the last segment of the track. */
  void (*unmatched) (const TkUnmatched *frames, gboolean past_end, gpointer data);
  gpointer data;

  /* Optional. Gets each unit or run of samples in turn, with the listed place and time that it was
   * matched with; or with TK_NO_PLACE. Only the segment's outcome says whether that proves it. */
  void (*placed) (const TkFrames *frames, TkPlace place, gint64 time, gpointer data);

  gboolean has_holes; /* the file's own records are the list, and some were lost as in a call */
} TkFollowOptions;

typedef struct _TkFollower TkFollower;

/* @list and @comparer stay the caller's. */
TkFollower *tk_follower_new (
    TkSegmentList *list, TkComparer *comparer, const TkFollowOptions *options);
void tk_follower_free (TkFollower *follower);

/* Queues a frame. It waits there until enough frames and records have come to place it. */
void tk_follower_add (TkFollower *follower, TkArrival *arrival);

/* Does tk_arrival_recast() for the waiting frames, which no other follower may have. */
void tk_follower_recast (TkFollower *follower, const char *listed);

/* Places the frames that can be placed. For those that arrived by the time @due it waits no longer,
 * and decides by what it has. */
void tk_follower_advance (TkFollower *follower, gint64 due);

/* When the oldest waiting frame arrived, or G_MAXINT64 if none waits. */
gint64 tk_follower_waits_since (const TkFollower *follower);

/* The number of the open segment, which is the first without an outcome. */
guint64 tk_follower_position (const TkFollower *follower);

/* Closes the open segment with the frames that it has. Any that come later are unmatched. */
void tk_follower_give_up (TkFollower *follower);

/* Says that the stream has ended, and closes all segments that are left. */
void tk_follower_finish (TkFollower *follower);
