#include "verify/follow/arrival.h"

TkArrival *
tk_arrival_new (const TkFrames *frames, gint64 now, GError **error)
{
  const guint64 size = tk_frames_size (frames);
  guint8 *bytes = g_try_malloc (size), *to = bytes;

  for (guint i = 0; bytes && i < frames->count; to += frames->sources[i++].size)
    tk_source_read (&frames->sources[i], 0, frames->sources[i].size, to);
  tk_frames_release (frames);
  if (!bytes) {
    tk_fail (error, TK_ERROR_MEMORY, "No memory is left for a frame");
    return NULL;
  }

  TkArrival *arrival = g_rc_box_new0 (TkArrival);
  arrival->source = tk_source_memory (bytes, size);
  arrival->since = now;
  arrival->frames = *frames;
  arrival->frames.format = g_strdup (frames->format);
  arrival->frames.orientation = g_strdup (frames->orientation);
  arrival->frames.sources = &arrival->source;
  arrival->frames.count = 1;
  arrival->frames.release = NULL;
  arrival->frames.traits = NULL;
  return arrival;
}

static void
clear (gpointer data)
{
  TkArrival *arrival = data;

  g_free ((gpointer) arrival->source.data);
  g_free ((gpointer) arrival->frames.format);
  g_free ((gpointer) arrival->frames.orientation);
}

void
tk_arrival_unref (TkArrival *arrival)
{
  g_rc_box_release_full (arrival, clear);
}
