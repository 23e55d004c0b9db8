/* How the command ends when memory runs out or a signal comes, which no library may decide. */
#pragma once

#include <glib.h>

/* In memory-limit.c. Call it before the first thread. From then on, running out of memory ends the
 * process with a sentence and the status of an unreadable recording. */
void tk_memory_prepare (void);

/* Lowers a number of threads, as in TkBackendOptions, to what the limits on memory allow. */
guint tk_memory_limit_threads (guint threads);

/* In interrupt.c. Ends the command on Ctrl-C and its like with no half-written file left behind. */
void tk_interrupt_prepare (void);
