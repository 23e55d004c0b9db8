/* Checks a split recording: that each part which its set lists is there, in its place, and intact.
 */
#pragma once

#include "verify/checker.h"
#include "verify/result.h"
#include "verify/set/candidates.h"

/* Always gives a result, and gives that of each part to @show first. Parts that are not where the
 * set lists them are looked for among the unclaimed @candidates. */
TkResult *tk_set_check (const TkChecker *checker, const char *path, const TkCandidates *candidates,
    TkResultFunction show, gpointer data);

/* In period.c. What a check of a span of time has covered of a set, whose parts it is shown in
 * their order. */
typedef struct {
  TkResult *result;      /* the set's */
  const TkPeriod *asked; /* NULL where the whole set is checked */
  TkPeriod read;
  TkPeriod previous;    /* all of the last part that has times */
  gboolean has_rotated; /* a part since that one */
  gboolean restarts;    /* its time with a part, as mpegtsmux does */
} TkSetPeriod;

/* @part is a partial result. */
void tk_set_period_add (TkSetPeriod *span, const TkResult *part);

/* Gives the set's result the span that was read, or the error that says why there is none. */
void tk_set_period_finish (const TkSetPeriod *span);
