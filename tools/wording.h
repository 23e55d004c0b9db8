/* A report in words, for every form in which people read it. */
#pragma once

#include "verify/report.h"

/* What follows the verdict in the first line; empty for an unreadable recording. */
char *tk_word_summary (const TkReport *report);

/* "12:00.0 to 12:02.0 (segment 360), bytes 0 to 99: differs" */
char *tk_word_span (const TkSpan *span);

/* "part 3 (consult03.mp4) is missing", or NULL for one that is intact and in its place. */
char *tk_word_part (const TkPartFinding *part);

/* Sentences on what the verdict does not prove. */
GStrv tk_word_left_open (const TkReport *report);
