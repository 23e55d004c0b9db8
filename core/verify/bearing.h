/* Which segments of a track, outside a span of time, bear on what a player shows within it. */
#pragma once

#include "follow/follower.h"

typedef struct {
  const TkListing *listing;
  TkPeriod period;
  gint64 shift; /* of the container's times */
  guint64 lead; /* the segment from which the span is decoded */
} TkBearing;

TkBearing tk_bearing_of (const TkListing *listing, TkPeriod period, gint64 shift);

/* Any fault in it may change the span: a player counts time from the first segment, and decodes
 * from the last keyframe. */
gboolean tk_bearing_leads_in (const TkBearing *bearing, const TkOutcome *outcome);

/* It has frames that are not the listed ones, and may lie in the span or before the recording. */
gboolean tk_bearing_intrudes (const TkBearing *bearing, const TkOutcome *outcome);
