#include "verify/spans.h"

#define MEANING(kind, name, group, verdict, live, ...) \
  { name, TK_SPANS_##group, TK_VERDICT_##verdict, TK_VERDICT_##live, __VA_ARGS__ },
const TkSpanMeaning tk_span_meanings[] = { TK_SPAN_TABLE (MEANING) };

TkSpan
tk_span_of_segments (const TkManifest *manifest, guint64 first, guint64 end)
{
  TkSpan span = { TK_SPAN_CHECKED, first, end - 1, .time = TK_NO_PERIOD };

  for (guint64 i = first; i < end; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);

    if (i == first)
      span.bytes.offset = segment->offset;
    span.bytes.size += segment->size;
    tk_period_include (&span.time, segment->time);
  }
  return span;
}

TkSpan
tk_span_of_all (const TkManifest *manifest)
{
  return tk_span_of_segments (manifest, 0, manifest->segments->len);
}

TkSpan *
tk_spans_add_segment (GArray *spans, TkSpanKind kind, const TkSegment *segment)
{
  TkSpan *last = spans->len > 0 ? &g_array_index (spans, TkSpan, spans->len - 1) : NULL;

  if (last && last->kind == kind && last->last_segment != TK_NO_SEGMENT &&
      (segment->frame_list ? last->track == segment->track
                           : last->last_segment + 1 == segment->index) &&
      last->bytes.offset + last->bytes.size == segment->offset) {
    last->last_segment = segment->index;
    last->bytes.size += segment->size;
    tk_period_include (&last->time, segment->time);
    return last;
  }

  const TkSpan span = { kind, segment->index, segment->index, { segment->offset, segment->size },
    segment->time, .has_track = segment->frame_list != NULL, .track = segment->track };
  g_array_append_val (spans, span);
  return &g_array_index (spans, TkSpan, spans->len - 1);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  return tk_integers_compare (&((const TkSpan *) a)->time.start, &((const TkSpan *) b)->time.start);
}

void
tk_spans_sort_by_time (GArray *spans)
{
  g_array_sort (spans, compare_starts);
}
