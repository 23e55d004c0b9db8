/* Takes one recording through the steps of a check: read, weigh, compare, judge. */
#pragma once

#include "verify/selection.h"

/* For one thread at a time. What it points to stays the caller's. */
typedef struct {
  TkCheckOptions options;
  TkBackend **backend; /* kept from one check to the next; it starts as NULL */
  TkMeter *meter;      /* or NULL */
} TkChecker;

/* Always gives a result. What went wrong is in it. */
TkResult *tk_checker_check (const TkChecker *checker, const char *path, const char *manifest_path);

/* The same for inputs that are open. Without @input, it judges the manifest alone, and the verdict
 * is the best that any file could get. */
void tk_checker_run (const TkChecker *checker, TkResult *result, TkInput *input, TkInput *manifest);

/* Only reads and weighs the manifest at @path. */
TkResult *tk_checker_read (const TkChecker *checker, const char *path);

/* Whether the result's manifest is a set's, or a recording's, that can be checked. Else the result
 * gets an error. */
gboolean tk_checker_accepts (TkResult *result, gboolean as_set);
