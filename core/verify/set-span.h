/* What a check of a span of time has covered of a set, whose parts it is shown in their order. */
#pragma once

#include "verify/report.h"

typedef struct {
  TkReport *report;      /* the set's */
  const TkPeriod *asked; /* NULL where the whole set is checked */
  TkPeriod read;
  TkPeriod previous;    /* all of the last part that has times */
  gboolean has_rotated; /* a part since that one */
  gboolean restarts;    /* its time with a part, as mpegtsmux does */
} TkSetSpan;

#define TK_SET_SPAN_INIT(report, asked) { report, asked, TK_NO_PERIOD, TK_NO_PERIOD }

/* @part is a partial report. */
void tk_set_span_add (TkSetSpan *span, const TkReport *part);

/* Gives the set's report the span that was read, or the error that says why there is none. */
void tk_set_span_finish (const TkSetSpan *span);
