/* A report's spans, or a set's parts, as a bar in SVG. */
#pragma once

#include "verify/report.h"

/* The patterns that the bars use, for once in a page. */
void tk_timeline_append_patterns (GString *html);

/* Appends nothing where nothing was checked. */
void tk_timeline_append (GString *html, const TkReport *report);
