/* Timing and reporting, for the benchmarks. */
#pragma once

#include "base/pages.h"

/* Does the work once and returns its figure, or sets an error. */
typedef double (*TkTrial) (gpointer data, GError **error);

typedef struct {
  const char *id;
  const char *work;
  const char *unit;
  const char *hardware;
} TkMeasurement;

/* Prints the median and the range of @figures, as a row of a table or as a line of JSON. */
void tk_measure_print (
    const TkMeasurement *measurement, double *figures, guint runs, gboolean json);

/* Runs @trial once to warm up and @runs times more, and prints what those gave. */
gboolean tk_measure (const TkMeasurement *measurement, TkTrial trial, gpointer data, guint runs,
    gboolean json, GError **error);

/* GB/s for @bytes since the monotonic time @start. */
double tk_measure_rate (gint64 start, guint64 bytes);

/* The same bytes on every run, and none that a cache or a compressor could guess. */
void tk_measure_fill (guint8 *data, gsize size, guint64 seed);
