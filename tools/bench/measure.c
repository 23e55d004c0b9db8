#include "measure.h"

#include "process/terminal.h"

#include <stdio.h>
#include <stdlib.h>

static int
compare_figures (const void *a, const void *b)
{
  const double left = *(const double *) a, right = *(const double *) b;

  return (left > right) - (left < right);
}

void
tk_measure_print (const TkMeasurement *measurement, double *figures, guint runs, gboolean json)
{
  qsort (figures, runs, sizeof *figures, compare_figures);

  const double median = (figures[(runs - 1) / 2] + figures[runs / 2]) / 2;
  if (json)
    tk_json_print_line (json_pack ("{ss ss ss sf sf sf si so}", "id", measurement->id, "work",
        measurement->work, "unit", measurement->unit, "median", median, "least", figures[0], "most",
        figures[runs - 1], "runs", (int) runs, "hardware", tk_json_text (measurement->hardware)));
  else
    printf ("%8.2f %-5s (%.2f to %.2f)\t%s%s%s\n", median, measurement->unit, figures[0],
        figures[runs - 1], measurement->work, measurement->hardware ? "; " : "",
        measurement->hardware ? measurement->hardware : "");
  (void) fflush (stdout);
}

gboolean
tk_measure (const TkMeasurement *measurement, TkTrial trial, gpointer data, guint runs,
    gboolean json, GError **error)
{
  g_autofree double *all = g_new (double, runs + 1);
  GError *failure = NULL;

  for (guint run = 0; run <= runs && !failure; run++)
    all[run] = trial (data, &failure);
  if (failure) {
    g_propagate_prefixed_error (error, failure, "%s: ", measurement->work);
    return FALSE;
  }

  tk_measure_print (measurement, all + 1, runs, json);
  return TRUE;
}

double
tk_measure_rate (gint64 start, guint64 bytes)
{
  const gint64 elapsed = g_get_monotonic_time () - start;

  return (double) bytes / 1e3 / (double) MAX (elapsed, 1);
}

/* SplitMix64. GRand would take seconds over these sizes. */
void
tk_measure_fill (guint8 *data, gsize size, guint64 seed)
{
  for (gsize at = 0; at < size; at += 8) {
    guint64 word = (at / 8 + 1 + (seed << 40)) * 0x9e3779b97f4a7c15;

    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    word ^= word >> 31;
    memcpy (data + at, &word, MIN (size - at, 8));
  }
}
