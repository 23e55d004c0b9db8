/* Shows on a terminal how far long work has come, with its rate and the time that is left. */
#pragma once

#include "base/input.h"

typedef struct {
  TkMeter meter;
  _Atomic guint64 total; /* or 0 where there is no telling */

  /* Private. */
  GAsyncQueue *stop;
  GThread *thread;
} TkProgress;

/* It follows the signals of @processor, and takes the total from them if @total is 0. Without one,
 * the caller counts in the meter. Nothing is shown unless it @is_wanted. The processor must not be
 * used after the stop. */
TkProgress *tk_progress_start (gboolean is_wanted, gpointer processor, guint64 total);
void tk_progress_stop (TkProgress *progress);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkProgress, tk_progress_stop)
