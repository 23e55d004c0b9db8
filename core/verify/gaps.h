/* Finds where the source of a track delivered nothing. The manifest alone tells that, and it is no
 * fault of the recording. */
#pragma once

#include "verify/report.h"

void tk_report_find_gaps (TkReport *report);
