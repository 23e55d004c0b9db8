/* Checks a split recording: that each part which its set lists is there, in its place, and intact.
 */
#pragma once

#include "verify/checker.h"

/* A manifest that lies near a set's, and what its header says. */
typedef struct {
  char *path;
  gboolean has_header;
  TkMembership membership;
  gboolean claimed; /* a set has accounted for it */
} TkCandidate;

TkCandidate *tk_candidate_new (const char *manifest_path);
void tk_candidate_free (TkCandidate *candidate);

typedef void (*TkReportFunction) (const TkReport *report, gpointer data);

/* Always gives a report, and shows that of each part to @show first. Parts that are not where the
 * set lists them are looked for among the unclaimed @candidates below its folder. */
TkReport *tk_checker_check_set (TkChecker *checker, const char *path, const GPtrArray *candidates,
    TkReportFunction show, gpointer data);
