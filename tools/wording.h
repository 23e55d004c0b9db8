/* A report in words, for every form in which people read it. */
#pragma once

#include "verify/report.h"

/* What follows the verdict in the first line; empty for an unreadable recording. */
char *tk_word_summary (const TkReport *report);

/* "part 3 (consult03.mp4) is missing", or NULL for one that is intact and in its place. */
char *tk_word_part (const TkPartFinding *part);

/* That a player may count the recording's times from another start; NULL where they begin at 0. */
char *tk_word_clock (const TkManifest *manifest);

/* "11:58.0 to 13:00.0 (segments 360 to 390) of 42:10.0" */
char *tk_word_excerpt (const TkManifest *manifest);
