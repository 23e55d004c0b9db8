/* The one place that gives verdicts, by the rules of docs/format.md. It reads nothing. */
#pragma once

#include "verify/result.h"

/* For a result that has a manifest. It also adds the spans that the evidence does not vouch for. */
void tk_judge (TkResult *result);

/* For the judged results of files that share the tracks of one manifest. Each answers for a track
 * that none of them holds. */
void tk_judge_together (const GPtrArray *results);

/* For a call in which each bit of @kinds, counted by TkSpanKind, says that such a span was found.
 * @is_whole: every record up to the seal has come, and every segment has been compared. */
TkVerdict tk_judge_live (guint64 kinds, guint64 faults, gboolean is_whole);
