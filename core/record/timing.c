/* Finds the times that the bytes of a media file play at, for a manifest that is sealed later. */
#include "base/names.h"
#include "container/demuxer.h"
#include "record/sealer.h"

typedef struct {
  guint64 segment_size;
  GArray *times;
  gint64 origin; /* when a player starts */
} Timing;

static void
take_packet (TkRange bytes, TkPeriod time, gboolean is_hidden, gpointer data)
{
  Timing *timing = data;
  const guint64 last = (bytes.offset + bytes.size - 1) / timing->segment_size;

  if (!is_hidden)
    timing->origin = MIN (timing->origin, time.start);
  for (guint64 i = bytes.offset / timing->segment_size; i <= last && i < timing->times->len; i++)
    tk_period_include (&g_array_index (timing->times, TkPeriod, i), time);
}

/* Loading FFmpeg takes longer than sealing a small file, so it is not shown just any. */
GArray *
tk_seal_find_times (TkInput *input, guint64 segment_size)
{
  const guint64 count = (input->size + segment_size - 1) / segment_size;

  if (!input->can_seek || count > G_MAXINT32 / sizeof (TkPeriod) ||
      (!tk_is_named_like_media (input->path) && !tk_container_recognise (input)))
    return NULL;

  g_autoptr (GArray) times = g_array_sized_new (FALSE, FALSE, sizeof (TkPeriod), (guint) count);
  g_autoptr (GError) ignored = NULL;
  Timing timing = { segment_size, times, G_MAXINT64 };

  while (times->len < count)
    g_array_append_vals (times, &TK_NO_PERIOD, 1);
  if (tk_demux (&(TkDemuxJob){ input, .locator = { take_packet, &timing } }, &ignored) !=
          TK_DEMUXED_ALL ||
      timing.origin == G_MAXINT64)
    return NULL;

  for (guint i = 0; i < times->len; i++) {
    TkPeriod *time = &g_array_index (times, TkPeriod, i);

    if (time->start != TK_NO_TIME)
      *time =
          (TkPeriod){ MAX (time->start - timing.origin, 0), MAX (time->end - timing.origin, 0) };
  }
  return g_steal_pointer (&times);
}
