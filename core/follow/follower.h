/* Follows the frames of one stream through the listing of one track, and says of each segment what
 * became of it. It goes only forwards. `verify` and the verifying element both work through this.
 *
 * A segment whose frames come one after another is proved by its digest. Marks, anchors and times
 * are only needed where that fails.
 */
#pragma once

#include "follow/comparer.h"
#include "follow/listing.h"

/* The counts are of whole frames, however many units those have; for PCM, of samples. */
typedef struct {
  guint64 number; /* in the listing */
  guint64 found;
  guint64 missing;
  guint64 altered;
  guint64 added;
  guint64 hidden; /* or shown, where they were listed as hidden */

  gboolean differs;  /* it is all there, and does not have its digest */
  gboolean whole;    /* it has */
  gboolean unproved; /* what was found is known by no hash of all of it */
  gboolean turned;
  gboolean unturned; /* it has lost its orientation, as it does in most containers */
  gboolean untimed;

  /* The first and the last listed unit that is shown, and those that are missing or hidden before,
   * between and after them. Where none is shown, all are before. */
  gboolean shows;
  guint first, last;
  guint64 before, between, after;
  gboolean hides_end; /* some are there and hidden, with none shown after them */
  TkPeriod shown;

  /* How much later than listed the frames are. */
  gboolean has_shift;
  gint64 least_shift, most_shift;
  TkPeriod altered_time; /* takes in those that are altered, by the container's clock */
} TkOutcome;

/* Frames that no known record is for. */
typedef struct {
  guint64 units;
  guint64 frames;
  guint64 size;
  TkPeriod time; /* on their own clock */
} TkStrays;

/* How much later than listed a file has its frames, as first seen on any of its tracks. */
typedef struct {
  gboolean known;
  gint64 shift;
} TkFileClock;

typedef struct {
  /* NULL for a live stream. Its receiver gives it new times, so they and all else about its showing
   * are left unjudged. */
  TkFileClock *clock;
  gboolean may_be_torn; /* the recorder did not reach the end, so the last frame may be cut short */

  void (*judged) (const TkOutcome *outcome, gpointer data);
  /* @past_end: after the last segment of the track. */
  void (*strayed) (const TkStrays *strays, gboolean past_end, gpointer data);
  gpointer data;
} TkFollowOptions;

typedef struct _TkFollower TkFollower;

/* @listing and @comparer stay the caller's. */
TkFollower *tk_follower_new (
    TkListing *listing, TkComparer *comparer, const TkFollowOptions *options);
void tk_follower_free (TkFollower *follower);

void tk_follower_add (TkFollower *follower, TkArrival *arrival);

/* Does what can be done without waiting, and stops waiting with what has arrived by @due. */
void tk_follower_advance (TkFollower *follower, gint64 due);

/* Since when the oldest frame has waited, or G_MAXINT64. */
gint64 tk_follower_waits_since (const TkFollower *follower);

/* The number of the first segment that has not been judged. */
guint64 tk_follower_position (const TkFollower *follower);

/* Judges that segment as it is. Frames for it that still come are strays. */
void tk_follower_give_up (TkFollower *follower);

/* The stream has ended: judges all that is left. */
void tk_follower_finish (TkFollower *follower);

void tk_strays_include (TkStrays *strays, const TkStrays *more);
