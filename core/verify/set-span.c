#include "verify/set-span.h"

/* Parts overlap by a packet of sound, but none starts in the first half of the one before. */
static void
watch_for_restart (TkSetSpan *span, const TkManifest *manifest)
{
  const TkPeriod previous = span->previous;
  const TkPeriod time = tk_span_of_segments (manifest, 0, manifest->segments->len).time;

  if (time.start == TK_NO_TIME)
    return;
  if (previous.start != TK_NO_TIME)
    span->restarts |= time.start <= previous.start + (previous.end - previous.start) / 2;
  span->previous = time;
}

void
tk_set_span_add (TkSetSpan *span, const TkReport *part)
{
  TkPeriod time = TK_NO_PERIOD;

  if (part->manifest)
    watch_for_restart (span, part->manifest);
  for (guint i = 0; i < part->checked->len; i++)
    tk_period_include (&time, g_array_index (part->checked, TkSpan, i).time);
  if (time.start == TK_NO_TIME)
    return;

  const TkSpan hole = { TK_SPAN_ROTATED, TK_NO_SEGMENT, TK_NO_SEGMENT,
    .time = { span->read.end, MAX (time.start, span->read.end) } };
  if (span->has_rotated && span->read.start != TK_NO_TIME)
    g_array_append_val (span->report->not_covered, hole);
  span->has_rotated = FALSE;
  tk_period_include (&span->read, time);
}

void
tk_set_span_finish (const TkSetSpan *span)
{
  const TkSpan checked = { TK_SPAN_CHECKED, TK_NO_SEGMENT, TK_NO_SEGMENT, .time = span->read };
  TkReport *report = span->report;

  report->partial = TRUE;
  if (span->restarts)
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "The parts of \"%s\" each count their time anew; ask for a span of one part, or check the "
        "whole set",
        report->path);
  else if (span->read.start == TK_NO_TIME)
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "No part of \"%s\" is there and known to lie in the span that was asked for", report->path);
  else
    g_array_append_val (report->checked, checked);
}
