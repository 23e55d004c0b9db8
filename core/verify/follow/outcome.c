#include "verify/follow/outcome.h"

void
tk_unmatched_include (TkUnmatched *unmatched, const TkUnmatched *more)
{
  unmatched->units += more->units;
  unmatched->frames += more->frames;
  unmatched->size += more->size;
  tk_period_include (&unmatched->time, more->time);
}

TkSpanKind
tk_outcome_find_damage (const TkOutcome *outcome, gboolean lacks, guint64 *frames)
{
  *frames = outcome->differs ? 0 : outcome->altered;
  if (outcome->differs || outcome->altered > 0 || (lacks && outcome->added > 0))
    return TK_SPAN_DIFFERS;

  *frames = outcome->added;
  if (!lacks && !outcome->reveals)
    return outcome->added > 0 ? TK_SPAN_ADDED : TK_SPAN_CHECKED;

  /* A decoder skips the first packet of any sound, so one that is hidden after a loss says nothing.
   */
  const gboolean is_hidden = outcome->reveals || outcome->hidden > (outcome->missing > 0);
  *frames = is_hidden ? outcome->hidden : outcome->missing;
  return is_hidden ? TK_SPAN_HIDDEN : TK_SPAN_DROPPED;
}

TkSpanKind
tk_outcome_find_doubt (const TkOutcome *outcome, const TkSegment *segment, gboolean believes_marks)
{
  if (segment->lost)
    return TK_SPAN_LOST;
  if (outcome->unproved ||
      ((!outcome->whole || outcome->spared > 0 || outcome->keeps_hidden) && !believes_marks))
    return TK_SPAN_UNPROVED;
  return outcome->unturned  ? TK_SPAN_UNTURNED
      : outcome->hides_last ? TK_SPAN_UNSHOWN
      : outcome->misflagged ? TK_SPAN_MISFLAGGED
      : outcome->untimed    ? TK_SPAN_UNTIMED
                            : TK_SPAN_CHECKED;
}
