/* Turns what was found into spans and a verdict, by the rules of docs/format.md. */
#pragma once

#include "verify/compare.h"
#include "verify/report.h"

/* @evidence is what the manifest was read with. */
void tk_report_judge (TkReport *report, const TkFindings *findings, const TkEvidence *evidence);
void tk_report_judge_set (TkReport *report, gboolean surveyed, const TkEvidence *evidence);
void tk_report_judge_lines (TkReport *report, const TkEvidence *evidence);
