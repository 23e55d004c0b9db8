/* A span of a recording and what befell it, in words. */
#pragma once

#include "verify/report.h"

/* "12:00.0 to 12:02.0 (segment 360), bytes 0 to 99: differs" */
char *tk_word_span (const TkSpan *span);

/* For the first line of a report. */
void tk_word_append_time (GString *text, TkPeriod time);
/* "12:00.0 to 12:02.0 differs (segment 360)", or without times, "segment 360 differs". */
void tk_word_append_place (
    GString *text, const TkSpan *span, const char *verb, const char *plural_verb);
void tk_word_append_damage (GString *text, const TkSpan *span);
