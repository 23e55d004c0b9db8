/* GStreamer counts nanoseconds, and a manifest microseconds. */
#pragma once

#include "base/period.h"

#include <gst/gst.h>

/* In running time. A buffer from before @segment starts at @early, which may be TK_NO_TIME. */
TkPeriod gst_tree_keccak_buffer_period (GstBuffer *buffer, const GstSegment *segment, gint64 early);

/* From its decoding to its showing, or 0. */
gint64 gst_tree_keccak_buffer_delay (GstBuffer *buffer);

GstClockTime gst_tree_keccak_clock_time (gint64 microseconds);

/* Rounds up, so that only 0 gives 0. */
gint64 gst_tree_keccak_microseconds (guint64 nanoseconds);
