/* One sink, fed by hand with frames that are filled already. */
#pragma once

#include <gst/video/video.h>

/* After this many frames, the segments of every plan repeat. */
#define STREAM_PERIOD 160

typedef enum {
  FRAMES_ORDINARY,
  FRAMES_WRAPPED, /* which the sink may not pin, and so has to copy */
  FRAMES_POOL,    /* from the pool that the sink offers */
  FRAMES_CUDA,
} FrameMemory;

typedef struct {
  const char *sink; /* as in gst-launch-1.0 */
  int width, height;
  FrameMemory memory;
  guint distinct; /* frames, which then repeat */
} StreamPlan;

typedef struct {
  GstElement *sink;
  GstPad *source;
  GstVideoInfo info;
  GPtrArray *frames;
  guint64 pushed;

  GArray *arrivals;   /* of gint64: when each segment's message came */
  GPtrArray *digests; /* that it had */
  GError *error;
} Stream;

Stream *stream_new (const StreamPlan *plan, GError **error);

/* The next frame at 60 a second. */
void stream_push (Stream *stream);

/* Sends EOS, which returns once all is hashed. */
gboolean stream_finish (Stream *stream, GError **error);

/* Fails unless the segments hold all frames, and have the digests of one period over and over. */
gboolean stream_check (const Stream *stream, const GPtrArray *expected, GError **error);

void stream_free (Stream *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Stream, stream_free)
