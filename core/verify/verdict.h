/* Turns what was found into spans and a verdict, by the rules of docs/format.md. */
#pragma once

#include "verify/compare.h"
#include "verify/report.h"

/* @expected is the hash that the manifest was read with. */
void tk_report_judge (TkReport *report, const TkFindings *findings, const TkDigest *expected);
void tk_report_judge_set (TkReport *report, gboolean surveyed, const TkDigest *expected);
