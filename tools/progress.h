/* Shows on a terminal how far long work has come, with its rate and the time that is left. */
#pragma once

#include <glib.h>

typedef struct _TkProgress TkProgress;

/* The bytes that will be read, or 0 where there is no telling. It is called on another thread, and
 * only once the work has turned out to be long. */
typedef guint64 (*TkSizeFunction) (char *const *paths);

/* NULL where nothing is to be shown. @size may be NULL, and @paths must outlive the result. */
TkProgress *tk_progress_start (TkSizeFunction size, char *const *paths);

void tk_progress_stop (TkProgress *progress);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkProgress, tk_progress_stop)
