/* A copy of frames that have come to be checked. The check may have to wait for their records, and
 * their own memory may be a pool's. */
#pragma once

#include "frames/frame-list.h"

typedef struct {
  TkFrames frames; /* with @source as their only one */
  TkSource source;
  gint64 since; /* on the clock of whoever bounds the wait */

  gboolean has_mark; /* worked out when it is first needed */
  TkMark mark;
} TkArrival;

/* Releases @frames, which must be in host memory. */
TkArrival *tk_arrival_new (const TkFrames *frames, gint64 now, GError **error);
TkArrival *tk_arrival_ref (TkArrival *arrival);
void tk_arrival_unref (TkArrival *arrival);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkArrival, tk_arrival_unref)
