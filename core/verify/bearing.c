#include "verify/bearing.h"

#include "record/cuts.h"
#include "verify/timing.h"

static const TkSegment *
segment_at (const TkBearing *bearing, guint64 number)
{
  return &tk_listing_get (bearing->listing, number)->segment;
}

TkBearing
tk_bearing_of (const TkListing *listing, TkPeriod period, gint64 shift)
{
  TkBearing bearing = { listing, period, shift };

  for (guint64 number = 0; number < listing->end; number++) {
    const TkSegment *segment = segment_at (&bearing, number);

    if (segment->time.start != TK_NO_TIME && segment->time.start <= period.start &&
        tk_roster_is_entry (segment->roster, 0))
      bearing.lead = number;
  }
  return bearing;
}

static gboolean
is_before (const TkBearing *bearing, const TkOutcome *outcome)
{
  return segment_at (bearing, outcome->number)->time.start < bearing->period.start;
}

gboolean
tk_bearing_leads_in (const TkBearing *bearing, const TkOutcome *outcome)
{
  return is_before (bearing, outcome) && (outcome->number == 0 || outcome->number >= bearing->lead);
}

gboolean
tk_bearing_intrudes (const TkBearing *bearing, const TkOutcome *outcome)
{
  const TkRoster *roster = segment_at (bearing, outcome->number)->roster;
  const TkPeriod altered = outcome->altered_time;

  /* Samples that differ are not followed in time. */
  if (outcome->added > 0 || (outcome->differs && tk_roster_is_of_samples (roster)))
    return TRUE;
  if (altered.start == TK_NO_TIME)
    return FALSE;
  if (!is_before (bearing, outcome))
    return altered.start - bearing->shift + TK_TIME_SLACK < bearing->period.end;
  return altered.end - bearing->shift - TK_TIME_SLACK > bearing->period.start ||
      altered.start - bearing->shift + TK_TIME_TOLERANCE < bearing->listing->time.start;
}
