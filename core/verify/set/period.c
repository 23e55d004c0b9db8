#include "verify/set/compare.h"

/* Parts overlap by a packet of sound, but none starts in the first half of the one before. Where
 * that one is gone, a start at about 0 gives it away. */
static gboolean
starts_anew (const TkSetPeriod *span, TkPeriod time)
{
  const TkPeriod previous = span->previous;

  if (previous.start == TK_NO_TIME)
    return span->has_rotated && time.start < MIN ((time.end - time.start) / 2, G_TIME_SPAN_SECOND);
  return time.start <= previous.start + (previous.end - previous.start) / 2;
}

/* Nothing tells the times of parts that are gone, but that they lay between their neighbours. */
static void
add_rotated (const TkSetPeriod *span, gint64 end)
{
  const gint64 start = span->previous.start == TK_NO_TIME ? 0 : span->previous.end;
  const TkPeriod asked = *span->asked, time = { start, MAX (start, end) };

  if (span->has_rotated && tk_period_overlaps (time, asked))
    tk_result_add_span (span->result,
        TK_BARE_SPAN (TK_SPAN_ROTATED,
            .time = { MAX (time.start, asked.start), MIN (time.end, asked.end) },
            .cause = span->has_retired ? "was retired" : NULL));
}

void
tk_set_period_add (TkSetPeriod *span, const TkResult *part)
{
  const TkManifest *manifest = part->manifest;
  const TkPeriod time = manifest ? tk_manifest_time (manifest) : TK_NO_PERIOD;

  if (time.start == TK_NO_TIME)
    return;
  span->restarts |= starts_anew (span, time);
  add_rotated (span, time.start);
  span->previous = time;
  span->has_rotated = span->has_retired = FALSE;

  for (guint i = 0; i < part->spans[TK_SPANS_CHECKED]->len; i++)
    tk_period_include (&span->read, g_array_index (part->spans[TK_SPANS_CHECKED], TkSpan, i).time);
}

void
tk_set_period_finish (const TkSetPeriod *span)
{
  TkResult *result = span->result;

  result->partial = TRUE;
  add_rotated (span, 0);
  if (span->restarts)
    tk_fail (&result->error, TK_ERROR_INVALID,
        "The parts of \"%s\" each count their time anew; ask for a span of one part, or check the "
        "whole set",
        result->path);
  else if (span->read.start == TK_NO_TIME)
    tk_fail (&result->error, TK_ERROR_INVALID,
        "No part of \"%s\" is there and known to lie in the span that was asked for", result->path);
  else
    tk_result_add_span (result, TK_BARE_SPAN (TK_SPAN_CHECKED, .time = span->read));
}
