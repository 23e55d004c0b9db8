/* How the command lives with little memory. A library must leave all of this to its host. */
#pragma once

#include <glib.h>

/* Call it before the first thread. From then on, running out of memory ends the process with a
 * sentence and TK_EXIT_TROUBLE. */
void tk_memory_prepare (void);

/* Lowers a number of threads, as in TkBackendOptions, to what the limits on memory allow. */
guint tk_memory_limit_threads (guint threads);
