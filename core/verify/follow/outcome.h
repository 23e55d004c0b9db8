/* What became of the frames of one segment, and which kind of span that makes it. */
#pragma once

#include "verify/spans.h"

/* The counts are of whole frames, however many units those have; for PCM they are of samples. */
typedef struct {
  guint64 number; /* of the segment in its list */
  guint64 found;
  guint64 missing;
  guint64 altered;
  guint64 added;
  guint64 hidden; /* by the container; or shown by it although they were listed as hidden */
  guint64 spared; /* units that no player needs, and that are missing or repeated */

  gboolean whole;      /* all frames are there, and have the segment's digest */
  gboolean differs;    /* all frames are there, and do not have it */
  gboolean unproved;   /* some were recognised, but not by a hash of all of their bytes */
  gboolean turned;     /* the container gives them another orientation */
  gboolean unturned;   /* the container has lost their orientation, as most containers do */
  gboolean untimed;    /* the container gives them no times */
  gboolean misflagged; /* the container flags others among them as entries */

  /* The container shows what was listed as hidden: an encoder's padding of sound, or more. */
  gboolean reveals_padding, reveals;

  gboolean shows;       /* a player shows some of the segment */
  guint first, last;    /* the first and the last listed unit that it shows */
  gboolean starts_well; /* all from an entry up to the first are there */
  TkPeriod shown;
  /* The units that are missing or hidden before, between and after those. Where none is shown, all
   * count as before. */
  guint64 before, between, after;
  gboolean hides_end;    /* some are there but hidden, and none is shown after them */
  gboolean keeps_hidden; /* some that are no padding are hidden, as they were listed */
  gboolean hides_last;   /* the track's very last picture is there but hidden, and is not counted */

  gboolean has_shift;
  gint64 least_shift, most_shift; /* how much later than listed the frames are */
  TkPeriod altered_time;          /* spans the altered frames, by the container's clock */
} TkOutcome;

/* Frames that match no listed one. */
typedef struct {
  guint64 units;
  guint64 frames;
  guint64 size;
  TkPeriod time;       /* on their own clock */
  gboolean is_excused; /* frames without a record may have been taken for them */
} TkUnmatched;

void tk_unmatched_include (TkUnmatched *unmatched, const TkUnmatched *more);

/* The kind of damage, and the number of @frames that it is about; or TK_SPAN_CHECKED for none.
 * @lacks: frames are missing or hidden, and not just because a clip was cut there. */
TkSpanKind tk_outcome_find_damage (const TkOutcome *outcome, gboolean lacks, guint64 *frames);

/* Why a segment without damage is still not proved; or TK_SPAN_CHECKED where it is. */
TkSpanKind tk_outcome_find_doubt (
    const TkOutcome *outcome, const TkSegment *segment, gboolean believes_marks);
