/* Turns the survey of a container into the spans of a report, by the rules of docs/format.md. */
#pragma once

#include "verify/report.h"
#include "verify/selection.h"
#include "verify/survey.h"

void tk_report_add_survey (TkReport *report, const TkSurvey *survey, const TkCheckOptions *options);
