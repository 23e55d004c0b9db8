#include "verify/set-span.h"

/* Parts overlap by a packet of sound, but none starts in the first half of the one before. Where
 * that one is gone, a start at about 0 gives it away. */
static gboolean
starts_anew (const TkSetSpan *span, TkPeriod time)
{
  const TkPeriod previous = span->previous;

  if (previous.start == TK_NO_TIME)
    return span->has_rotated && time.start < MIN ((time.end - time.start) / 2, G_TIME_SPAN_SECOND);
  return time.start <= previous.start + (previous.end - previous.start) / 2;
}

/* Nothing tells the times of parts that are gone, but that they lay between their neighbours. */
static void
add_rotated (const TkSetSpan *span, gint64 end)
{
  const gint64 start = span->previous.start == TK_NO_TIME ? 0 : span->previous.end;
  const TkPeriod asked = *span->asked, time = { start, MAX (start, end) };
  const TkSpan hole = { TK_SPAN_ROTATED, TK_NO_SEGMENT, TK_NO_SEGMENT,
    .time = { MAX (time.start, asked.start), MIN (time.end, asked.end) } };

  if (span->has_rotated && tk_period_overlaps (time, asked))
    g_array_append_val (span->report->not_covered, hole);
}

void
tk_set_span_add (TkSetSpan *span, const TkReport *part)
{
  const TkManifest *manifest = part->manifest;
  const TkPeriod time = manifest ? tk_span_of_all (manifest).time : TK_NO_PERIOD;

  if (time.start == TK_NO_TIME)
    return;
  span->restarts |= starts_anew (span, time);
  add_rotated (span, time.start);
  span->previous = time;
  span->has_rotated = FALSE;

  for (guint i = 0; i < part->checked->len; i++)
    tk_period_include (&span->read, g_array_index (part->checked, TkSpan, i).time);
}

void
tk_set_span_finish (const TkSetSpan *span)
{
  const TkSpan checked = { TK_SPAN_CHECKED, TK_NO_SEGMENT, TK_NO_SEGMENT, .time = span->read };
  TkReport *report = span->report;

  report->partial = TRUE;
  add_rotated (span, 0);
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
