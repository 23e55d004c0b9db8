#include "times.h"

/* Muxers stamp a stream in bytes with running time already. */
TkPeriod
gst_tree_keccak_buffer_period (GstBuffer *buffer, const GstSegment *segment, gint64 early)
{
  const GstClockTime duration =
      GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0;
  GstClockTime start = GST_BUFFER_PTS (buffer);

  if (segment->format == GST_FORMAT_TIME) {
    /* Not in bytes, where a source gives its first buffer a DTS of 0 that means nothing. */
    if (!GST_CLOCK_TIME_IS_VALID (start))
      start = GST_BUFFER_DTS (buffer);
    if (GST_CLOCK_TIME_IS_VALID (start) &&
        gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, start, &start) < 0)
      start = gst_tree_keccak_clock_time (early);
  }
  if (start > G_MAXINT64 || duration > G_MAXINT64)
    return TK_NO_PERIOD;
  return (TkPeriod){ (gint64) (start / GST_USECOND), (gint64) ((start + duration) / GST_USECOND) };
}

gint64
gst_tree_keccak_buffer_delay (GstBuffer *buffer)
{
  const GstClockTime shown = GST_BUFFER_PTS (buffer), decoded = GST_BUFFER_DTS (buffer);

  return GST_CLOCK_TIME_IS_VALID (shown) && decoded < shown
      ? (gint64) ((shown - decoded) / GST_USECOND)
      : 0;
}

GstClockTime
gst_tree_keccak_clock_time (gint64 microseconds)
{
  return microseconds == TK_NO_TIME ? GST_CLOCK_TIME_NONE
                                    : (GstClockTime) microseconds * GST_USECOND;
}

gint64
gst_tree_keccak_microseconds (guint64 nanoseconds)
{
  return (gint64) (nanoseconds / GST_USECOND + (nanoseconds % GST_USECOND > 0));
}
