/* The papers' experiments. Each figure is printed as soon as it is measured, and the result of
 * every timed run is held to that of the CPU. */
#pragma once

#include "base/pages.h"

typedef struct {
  const TkPages *data; /* random, and pinned */
  const char *gpu;
  guint runs;
  gboolean json;
  GError *failure; /* nothing is measured after it */
} TkLab;

void tk_experiments_of_lee (TkLab *lab);
void tk_experiments_of_sevestre (TkLab *lab);

typedef gboolean (*TkLabWork) (gpointer data, GError **error);

typedef enum {
  TK_LAB_RATE,     /* GB/s */
  TK_LAB_TIME,     /* microseconds */
  TK_LAB_CPU_TIME, /* of the process */
} TkLabMeasure;

typedef struct {
  TkLabMeasure measure;
  guint64 bytes;
  TkLabWork work;
  TkLabWork check; /* optional: after each run, and not timed */
  gpointer data;
} TkLabTrial;

/* The figure's name is made from @format, and is its description too. */
void tk_lab_measure (TkLab *lab, TkLabTrial trial, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Fails with an error that says so unless @a and @b are the same. */
gboolean tk_lab_agree (const void *a, const void *b, gsize size, GError **error);
