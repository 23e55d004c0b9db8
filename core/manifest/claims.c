#include "manifest/claims.h"

#define MAX_OVERHANG (100 * G_TIME_SPAN_MILLISECOND)

const char *
tk_covers_name (TkCovers covers)
{
  static const char *const names[] = { "file", "frames", "set" };

  return names[covers];
}

const char *
tk_break_field (TkBreakKind kind)
{
  return kind == TK_BREAK_GAP ? "gaps" : "pauses";
}

void
tk_segment_add_to_top (const TkSegment *segment, TkShake *shake)
{
  tk_shake_update_le64 (shake, segment->size);
  tk_shake_update (shake, segment->digest.bytes, TK_DIGEST_SIZE);
}

TkPeriod
tk_segments_time (const GArray *segments, guint first, guint end)
{
  TkPeriod time = TK_NO_PERIOD;

  for (guint i = first; i < end; i++)
    tk_period_include (&time, tk_segment_at (segments, i)->time);
  return time;
}

guint
tk_segments_count_header (const GArray *segments)
{
  guint count = 0;

  while (count < segments->len && !tk_segment_at (segments, count)->frame_list &&
      tk_segment_at (segments, count)->time.start == TK_NO_TIME)
    count++;
  return count;
}

gboolean
tk_start_only_overhangs (const TkSegment *segments, guint first, guint last, TkPeriod period)
{
  return first < last && segments[first].time.end - period.start <= MAX_OVERHANG &&
      tk_period_overlaps (
          segments[first + 1].time, (TkPeriod){ period.start, period.start + TK_TIME_SLACK });
}

gboolean
tk_end_only_overhangs (const TkSegment *segments, guint first, guint last, TkPeriod period)
{
  return first < last && period.end - segments[last].time.start <= MAX_OVERHANG &&
      segments[last - 1].time.end >= period.end - TK_TIME_SLACK;
}
