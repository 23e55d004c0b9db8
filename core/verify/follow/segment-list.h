/* The segments of one track as far as they are known, in which a frame can be looked up. They are
 * numbered from 0 as they are added. */
#pragma once

#include "manifest/claims.h"

typedef struct {
  TkSegment segment;
  guint64 unlisted_size; /* of the frames just before it, whose records are not known */
  gint64 since;          /* when its record came */
} TkListedSegment;

/* A frame of a segment. Places are in the order of the stream. */
typedef guint64 TkPlace;

#define TK_NO_PLACE G_MAXUINT64
#define TK_PLACE(number, frame) ((TkPlace) (number) * TK_MAX_LISTED_FRAMES + (frame))
#define TK_PLACE_SEGMENT(place) ((place) / TK_MAX_LISTED_FRAMES)

typedef struct {
  guint64 end;    /* the number of the next segment */
  guint64 offset; /* and its place in the stream */
  TkPeriod time;  /* of them all */

  /* No player shows the frames before the one place, or from the other on. */
  TkPlace needed_from, needed_end;
  TkPeriod shown; /* the times of the first and last frame that it does show, where known */

  /* For the owner to set. */
  gboolean complete; /* no more will come */
  gboolean has_last; /* and the last of them is the last of the track */

  /* Private. */
  GArray *listed;
  GArray *index;
  guint64 indexed;
} TkSegmentList;

TkSegmentList *tk_segment_list_new (void);
void tk_segment_list_free (TkSegmentList *list);

void tk_segment_list_add (TkSegmentList *list, const TkSegment *segment, gint64 now);

/* In needed.c. Narrows the needed frames of a list that has the whole track. With
 * @has_unmarked_padding, the first and last packets of coded sound are taken for an encoder's. */
void tk_segment_list_find_needed (TkSegmentList *list, gboolean has_unmarked_padding);

/* Whether a copy may lack the frame at @place, and yet play the same. */
gboolean tk_segment_list_can_spare (const TkSegmentList *list, TkPlace place);

/* The first place from @place on that cannot be spared, or TK_NO_PLACE. */
TkPlace tk_segment_list_find_next_needed (const TkSegmentList *list, TkPlace place);

/* The place after @place, where a segment of samples has just one. */
TkPlace tk_segment_list_step (const TkSegmentList *list, TkPlace place);

/* Whether the frame at @place is of sound, and so near an end that containers may hide it. */
gboolean tk_segment_list_is_padding (const TkSegmentList *list, TkPlace place);

/* Drops the segments before @number. */
void tk_segment_list_forget (TkSegmentList *list, guint64 number);

/* NULL past the end. Valid until the list changes. */
const TkListedSegment *tk_segment_list_get (const TkSegmentList *list, guint64 number);
#define tk_segment_list_at(list, number) (&tk_segment_list_get (list, number)->segment)
gint64 tk_segment_list_time (const TkSegmentList *list, TkPlace place);

/* The first frame from @from on that has @mark, or that is listed without a mark. Of several, it
 * prefers the first that is not before the time @not_before, which may be TK_NO_TIME. */
TkPlace tk_segment_list_find (
    TkSegmentList *list, const TkMark *mark, TkPlace from, gint64 not_before);

/* The same for the start of a segment of samples. */
TkPlace tk_segment_list_find_anchor (
    TkSegmentList *list, guint64 anchor, TkPlace from, gint64 not_before);

/* The only frame with @mark, if there is just one. */
TkPlace tk_segment_list_find_unique (TkSegmentList *list, const TkMark *mark);
