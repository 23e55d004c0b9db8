/* The running time stands still while a pipeline is paused, so a recording's times do not show what
 * a live source has missed meanwhile. This tells the recorder. */
#pragma once

#include "record/recorder.h"

#include <gst/gst.h>

/* Guarded by the element's state lock. All zeros is an element that is not paused. */
typedef struct {
  gint64 since; /* on the monotonic clock */
  gint64 running_time;
} GstTreeKeccakPause;

/* For each change of state, before the parent class makes it. @recorder may be NULL. */
void gst_tree_keccak_pause_follow (GstTreeKeccakPause *pause, GstElement *element,
    GstStateChange transition, TkRecorder *recorder);

/* Any other source waits while it is paused, and goes on where it was. */
gboolean gst_tree_keccak_has_live_source (GstElement *element);
