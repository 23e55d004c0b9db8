/* Where a recording has nothing, since its source delivered nothing or it was paused. The manifest
 * alone tells that, and it is no fault of the recording. */
#pragma once

#include "verify/result.h"

void tk_find_gaps (TkResult *result);

/* Adds the readings of the recorder's clock that @manifest has to @log, in their order. */
void tk_find_readings (const TkManifest *manifest, TkClockLog *log);
