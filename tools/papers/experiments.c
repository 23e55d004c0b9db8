#include "experiments.h"

#include "bench/measure.h"

#include <time.h>

/* Short work is repeated for this long, in microseconds. */
#define MIN_TRIAL 20000

static double
read_clock (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec * 1e6 + (double) now.tv_nsec / 1e3;
}

static double
run_trial (gpointer data, GError **error)
{
  const TkLabTrial *trial = data;
  const double start = read_clock (CLOCK_MONOTONIC),
               cpu_start = read_clock (CLOCK_PROCESS_CPUTIME_ID);
  double taken = 0;
  guint times = 0;

  for (; taken < MIN_TRIAL; times++) {
    if (!trial->work (trial->data, error))
      return 0;
    taken = read_clock (CLOCK_MONOTONIC) - start;
  }
  if (trial->measure == TK_LAB_CPU_TIME)
    taken = read_clock (CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
  if (trial->check && !trial->check (trial->data, error))
    return 0;
  return trial->measure == TK_LAB_RATE ? (double) trial->bytes * times / taken / 1e3
                                       : taken / times;
}

void
tk_lab_measure (TkLab *lab, TkLabTrial trial, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *name = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  const TkMeasurement measurement = { name, name, trial.measure == TK_LAB_RATE ? "GB/s" : "us",
    lab->json ? lab->gpu : NULL };
  if (!lab->failure)
    tk_measure (&measurement, run_trial, &trial, lab->runs, lab->json, &lab->failure);
}

gboolean
tk_lab_agree (const void *a, const void *b, gsize size, GError **error)
{
  if (memcmp (a, b, size) == 0)
    return TRUE;
  return tk_fail (error, TK_ERROR_DEVICE, "The GPU and the CPU disagree");
}
