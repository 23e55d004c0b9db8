/* The process's one pool of CPU threads, as a parallel loop. */
#pragma once

#include <glib.h>

#define TK_MAX_THREADS 1024

/* @worker is below the loop's number of threads, and no two running tasks of a loop share one. */
typedef void (*TkTask) (gpointer data, gsize index, guint worker);

/* The cores that this process may run on. */
guint tk_workers_cores (void);

/* Runs @task for each index below @count on at most @threads threads, and waits for them all. The
 * caller is one of those threads, so a busy pool slows a loop but never blocks it. */
void tk_workers_run (guint threads, gsize count, TkTask task, gpointer data);
