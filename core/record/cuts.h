/* The rule of segment-duration, for files and for frames. */
#pragma once

#include "base/period.h"

/* Whether a segment that spans @so_far ends before media at @time. At an @entry a player can start.
 */
static inline gboolean
tk_cut_is_due (gint64 duration, TkPeriod so_far, gint64 time, gboolean entry)
{
  return duration > 0 && so_far.start != TK_NO_TIME && time > so_far.start &&
      time - so_far.start + TK_TIME_SLACK >= (entry ? 1 : 2) * duration;
}
