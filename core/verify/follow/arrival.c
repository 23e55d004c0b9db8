#include "verify/follow/arrival.h"

#include "frames/formats.h"

/* Takes @bytes. */
static void
set_bytes (TkArrival *arrival, GBytes *bytes)
{
  g_clear_pointer (&arrival->bytes, g_bytes_unref);
  arrival->bytes = bytes;
  arrival->source = tk_source_memory (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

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
  set_bytes (arrival, g_bytes_new_take (bytes, size));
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

void
tk_arrival_share (TkArrival *arrival, const TkArrival *earlier)
{
  if (arrival->frames.picture && arrival->bytes != earlier->bytes &&
      g_bytes_equal (arrival->bytes, earlier->bytes))
    set_bytes (arrival, g_bytes_ref (earlier->bytes));
}

void
tk_arrival_recast (TkArrival *arrival, const char *listed)
{
  GBytes *unit = tk_recast (arrival->frames.format, arrival->bytes, listed);

  if (!unit)
    return;
  set_bytes (arrival, unit);
  g_free ((gpointer) arrival->frames.format);
  arrival->frames.format = g_strdup (listed);
  arrival->frames.sample_size = arrival->frames.sample_rate = 0;
  arrival->frames.entry = TRUE;
  arrival->has_mark = FALSE;
}

static void
clear (gpointer data)
{
  TkArrival *arrival = data;

  g_bytes_unref (arrival->bytes);
  g_free ((gpointer) arrival->frames.format);
  g_free ((gpointer) arrival->frames.orientation);
}

void
tk_arrival_unref (TkArrival *arrival)
{
  g_rc_box_release_full (arrival, clear);
}
