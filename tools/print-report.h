/* A report on stdout, for people or for programs. */
#pragma once

#include "verify/report.h"

/* In either form, with its error on stderr. */
void tk_report_print (const TkReport *report, gboolean json);

void tk_report_print_json (const TkReport *report);
