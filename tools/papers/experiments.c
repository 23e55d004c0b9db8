#include "experiments.h"

#include "base/words.h"
#include "bench/measure.h"
#include "cli.h"
#include "host.h"
#include "sevestre.h"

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

static gboolean
run_reproduce (const TkPapersCommand *command, char **argv, GError **error)
{
  static const char *const papers[] = { "lee", "sevestre", NULL };
  g_autofree char *typed_size = NULL;
  TkLab lab = { NULL };
  guint64 size = (guint64) 1 << 30;
  int runs = 3, paper = -1;
  const GOptionEntry entries[] = {
    { "runs", 0, 0, G_OPTION_ARG_INT, &runs, "Timed runs for each figure (default: 3)", "N" },
    { "size", 0, 0, G_OPTION_ARG_STRING, &typed_size, "The largest message (default: 1G)", "SIZE" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &lab.json, "Print a line of JSON for each figure", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) names = tk_cli_parse (command, argv, entries, 0, 1, error);

  if (!names || !tk_cli_choose ("reproduce", names[0], papers, &paper, error))
    return FALSE;
  if (runs < 1 || (typed_size && !tk_words_parse_size (typed_size, &size)) || size == 0 ||
      size % TK_SEVESTRE_BIG_BLOCK_SIZE != 0)
    return tk_fail (error, TK_ERROR_INVALID, "--runs is 1 or more, and --size a multiple of 8M");

  g_autofree char *gpu = tk_host_open_gpu (error);
  g_autoptr (TkPages) data = gpu ? tk_host_new_pages (size, TRUE, error) : NULL;
  if (!data)
    return FALSE;

  tk_measure_fill (data->data, data->size, 0);
  lab = (TkLab){ data, gpu, (guint) runs, lab.json };
  if (paper != 1)
    tk_experiments_of_lee (&lab);
  if (paper != 0)
    tk_experiments_of_sevestre (&lab);
  g_autoptr (GError) failure = lab.failure;
  return tk_pass_on (error, failure);
}

const TkPapersCommand tk_papers_reproduce = { "reproduce", "[lee|sevestre]",
  "Measure the papers' tables and figures again", run_reproduce };
