#include "manifest/records.h"

#include <string.h>

#define TOP_PREFIX "treekeccak-top-v1"

const char *
tk_covers_name (TkCovers covers)
{
  static const char *const names[] = { "file", "frames", "set" };

  return names[covers];
}

int
tk_times_compare (gconstpointer a, gconstpointer b)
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

static int
compare_ranges (gconstpointer a, gconstpointer b)
{
  const TkRange *left = a, *right = b;

  return (left->offset > right->offset) - (left->offset < right->offset);
}

void
tk_ranges_merge (GArray *ranges)
{
  guint kept = 0;

  g_array_sort (ranges, compare_ranges);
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

void
tk_ranges_zero (const GArray *ranges, guint8 *data, TkRange where)
{
  for (guint i = 0; i < ranges->len; i++) {
    const TkRange range = g_array_index (ranges, TkRange, i);
    const guint64 start = MAX (range.offset, where.offset);
    const guint64 end = MIN (range.offset + range.size, where.offset + where.size);

    if (start < end)
      memset (data + (start - where.offset), 0, end - start);
  }
}

void
tk_segment_add_to_top (const TkSegment *segment, TkShake *shake)
{
  tk_shake_update_le64 (shake, segment->size);
  tk_shake_update (shake, segment->digest.bytes, TK_DIGEST_SIZE);
}

gboolean
tk_segments_top (const GArray *segments, TkDigest *top, GError **error)
{
  g_autoptr (TkShake) shake = tk_shake_new ();

  tk_shake_update (shake, TOP_PREFIX, strlen (TOP_PREFIX));
  for (guint i = 0; i < segments->len; i++)
    tk_segment_add_to_top (&g_array_index (segments, TkSegment, i), shake);
  return tk_shake_finish (shake, top, error);
}
