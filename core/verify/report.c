#include "verify/report.h"

static void
clear_part (gpointer data)
{
  TkPartFinding *part = data;

  g_free (part->path);
  g_free (part->found);
}

TkReport *
tk_report_new (const char *path, const char *manifest_path)
{
  TkReport *report = g_new0 (TkReport, 1);

  report->path = g_strdup (path);
  report->manifest_path = g_strdup (manifest_path);
  report->verdict = report->content = TK_VERDICT_UNREADABLE;
  report->checked = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  report->damaged = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  report->not_covered = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  report->not_vouched = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  report->gaps = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  report->parts = g_array_new (FALSE, TRUE, sizeof (TkPartFinding));
  g_array_set_clear_func (report->parts, clear_part);
  return report;
}

void
tk_report_free (TkReport *report)
{
  if (!report)
    return;
  g_free (report->path);
  g_free (report->manifest_path);
  g_clear_error (&report->error);
  tk_manifest_free (report->manifest);
  g_array_unref (report->checked);
  g_array_unref (report->damaged);
  g_array_unref (report->not_covered);
  g_array_unref (report->not_vouched);
  g_array_unref (report->gaps);
  g_array_unref (report->parts);
  g_free (report);
}

gboolean
tk_report_is_of_set (const TkReport *report)
{
  return report->manifest && report->manifest->parts;
}

gboolean
tk_part_is_passed_over (const TkPartFinding *part)
{
  return part->state == TK_PART_ROTATED || (part->is_outside && part->verdict == TK_VERDICT_INTACT);
}

const char *
tk_verdict_name (TkVerdict verdict)
{
  static const char *const names[] = { "intact", "modified", "unreadable", "incomplete" };

  return names[verdict];
}

TkVerdict
tk_verdict_worse (TkVerdict a, TkVerdict b)
{
  return a == TK_VERDICT_INTACT || b == TK_VERDICT_INTACT ? MAX (a, b) : MIN (a, b);
}

TkSpan *
tk_spans_add_segment (GArray *spans, TkSpanKind kind, const TkSegment *segment)
{
  TkSpan *last = spans->len > 0 ? &g_array_index (spans, TkSpan, spans->len - 1) : NULL;

  if (last && last->kind == kind && last->last_segment != TK_NO_SEGMENT &&
      (segment->roster ? last->track == segment->track
                       : last->last_segment + 1 == segment->index) &&
      last->bytes.offset + last->bytes.size == segment->offset) {
    last->last_segment = segment->index;
    last->bytes.size += segment->size;
    tk_period_include (&last->time, segment->time);
    return last;
  }

  const TkSpan span = { kind, segment->index, segment->index, { segment->offset, segment->size },
    segment->time, .has_track = segment->roster != NULL, .track = segment->track };
  g_array_append_val (spans, span);
  return &g_array_index (spans, TkSpan, spans->len - 1);
}

void
tk_spans_add_bytes (GArray *spans, TkSpanKind kind, guint64 start, guint64 end)
{
  const TkSpan span = { kind, TK_NO_SEGMENT, TK_NO_SEGMENT, { start, end - start }, TK_NO_PERIOD };

  if (start < end)
    g_array_append_val (spans, span);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  return tk_times_compare (&((const TkSpan *) a)->time.start, &((const TkSpan *) b)->time.start);
}

void
tk_spans_sort_by_time (GArray *spans)
{
  g_array_sort (spans, compare_starts);
}

gboolean
tk_report_can_say (const TkReport *report, TkVerdict verdict)
{
  return !report->inspected || verdict == TK_VERDICT_MODIFIED || verdict == TK_VERDICT_UNREADABLE;
}

TkSpan
tk_span_of_segments (const TkManifest *manifest, guint64 first, guint64 end)
{
  TkSpan span = { TK_SPAN_CHECKED, first, end - 1, .time = TK_NO_PERIOD };

  for (guint64 i = first; i < end; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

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

gboolean
tk_report_has_unvouched_rewrite (const TkReport *report)
{
  for (guint i = 0; i < report->not_vouched->len; i++)
    if (g_array_index (report->not_vouched, TkSpan, i).kind == TK_SPAN_REWRITTEN)
      return TRUE;
  return FALSE;
}
