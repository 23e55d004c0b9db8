#include "base/period.h"

int
tk_integers_compare (gconstpointer a, gconstpointer b)
{
  const gint64 *left = a, *right = b;

  return (*left > *right) - (*left < *right);
}

void
tk_period_include (TkPeriod *period, TkPeriod other)
{
  if (period->start == TK_NO_TIME)
    *period = other;
  else if (other.start != TK_NO_TIME)
    *period = (TkPeriod){ MIN (period->start, other.start), MAX (period->end, other.end) };
}

gboolean
tk_period_overlaps (TkPeriod time, TkPeriod period)
{
  return time.start != TK_NO_TIME && time.start < period.end &&
      MAX (time.end, time.start + 1) > period.start;
}

void
tk_ranges_merge (GArray *ranges)
{
  guint kept = 0;

  g_array_sort (ranges, tk_integers_compare);
  for (guint i = 0; i < ranges->len; i++) {
    const TkRange range = g_array_index (ranges, TkRange, i);
    TkRange *last = kept > 0 ? &g_array_index (ranges, TkRange, kept - 1) : NULL;

    if (last && range.offset <= last->offset + last->size)
      last->size = MAX (last->size, range.offset + range.size - last->offset);
    else
      g_array_index (ranges, TkRange, kept++) = range;
  }
  g_array_set_size (ranges, kept);
}
