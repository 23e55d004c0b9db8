/* Turns what was found into spans and a verdict, by the rules of docs/format.md. */
#pragma once

#include "verify/compare.h"
#include "verify/report.h"

/* @states is as tk_compare_segments() left it, or NULL where the file was not compared.
 * @expected is the hash that the manifest was read with. */
void tk_report_judge (TkReport *report, const guint8 *states, const TkDigest *expected);
