/* A report on stdout, for people or for programs. */
#pragma once

#include "verify/report.h"

void tk_report_print_text (const TkReport *report);
void tk_report_print_json (const TkReport *report);
