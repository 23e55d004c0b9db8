/* Checks a split recording: that each part which its set lists is there, in its place, and intact.
 */
#pragma once

#include "verify/candidates.h"
#include "verify/checker.h"

typedef void (*TkReportFunction) (const TkReport *report, gpointer data);

/* Always gives a report, and shows that of each part to @show first. Parts that are not where the
 * set lists them are looked for among the unclaimed @candidates. */
TkReport *tk_checker_check_set (TkChecker *checker, const char *path,
    const TkCandidates *candidates, TkReportFunction show, gpointer data);
