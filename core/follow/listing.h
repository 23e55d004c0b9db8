/* The segments of one track as far as they are known, in which a frame can be looked up. They are
 * numbered from 0 as they are added. */
#pragma once

#include "manifest/roster.h"

typedef struct {
  TkSegment segment;
  gboolean after_gap; /* the record before it is not known */
  gint64 since;
} TkListed;

/* A frame of a segment. Places are in the order of the stream. */
typedef guint64 TkPlace;

#define TK_NO_PLACE G_MAXUINT64
#define TK_PLACE(number, frame) ((TkPlace) (number) * TK_MAX_LISTED_FRAMES + (frame))
#define TK_PLACE_SEGMENT(place) ((place) / TK_MAX_LISTED_FRAMES)

typedef struct {
  guint64 end;    /* the number of the next segment */
  guint64 offset; /* and its place in the stream */
  TkPeriod time;  /* of them all */

  /* For the owner to set. */
  gboolean complete; /* no more will come */
  gboolean has_last; /* and the track had no more */

  /* Private. */
  GArray *listed;
  GArray *index;
  guint64 indexed;
} TkListing;

TkListing *tk_listing_new (void);
void tk_listing_free (TkListing *listing);

void tk_listing_add (TkListing *listing, const TkSegment *segment, gint64 now);

/* Drops the segments before @number. */
void tk_listing_forget (TkListing *listing, guint64 number);

/* NULL past the end. Valid until the listing changes. */
const TkListed *tk_listing_get (const TkListing *listing, guint64 number);
gint64 tk_listing_time (const TkListing *listing, TkPlace place);

/* The first frame from @from on that has @mark, or that has none. Of several, those before the time
 * @not_before are passed over if a later one is left; that may be TK_NO_TIME. */
TkPlace tk_listing_find (TkListing *listing, const TkMark *mark, TkPlace from, gint64 not_before);

/* The same for the start of a segment of samples. */
TkPlace tk_listing_find_anchor (
    TkListing *listing, guint64 anchor, TkPlace from, gint64 not_before);

/* The only frame with @mark, if there is just one. */
TkPlace tk_listing_find_unique (TkListing *listing, const TkMark *mark);
