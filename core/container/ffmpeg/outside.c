#include "container/ffmpeg/stream.h"

#include "container/walk/walk.h"

/* How many of the packets outside the edit lie before @offset. */
static guint
count_before (const GArray *all, gint64 offset)
{
  const TkRange *last = offset > 0 ? tk_sorted_find_before (all, (guint64) offset - 1) : NULL;

  return last ? (guint) (last - (TkRange *) (gpointer) all->data) + 1 : 0;
}

gboolean
tk_outside_read (
    TkOutside *outside, TkInput *input, const AVPacket *coming, AVPacket *packet, GError **error)
{
  const GArray *all = outside->track ? outside->track->outside : NULL;

  if (!all)
    return FALSE;
  if (coming) {
    outside->time = coming->pts;
    outside->length = CLAMP (coming->duration, 0, G_MAXINT32);
  }

  const guint end = coming ? count_before (all, coming->pos) : all->len;
  if (outside->next >= end) {
    if (coming)
      outside->next = MAX (outside->next, count_before (all, coming->pos + 1));
    return FALSE;
  }

  const TkRange bytes = g_array_index (all, TkRange, outside->next);
  const gint64 steps = coming ? (gint64) outside->next - end : 1;

  outside->next++;
  av_packet_unref (packet);
  if (bytes.size > TK_MAX_PACKET_SIZE || av_new_packet (packet, (int) bytes.size) < 0)
    return tk_fail (error, TK_ERROR_MEMORY, "No memory is left for a packet");

  /* They are never shown, so times in step with their neighbour's will do. */
  if (outside->time != AV_NOPTS_VALUE && ABS (outside->time) < TK_MAX_INTEGER)
    packet->pts = outside->time += steps * outside->length;
  packet->duration = outside->length;
  packet->stream_index = outside->index;
  packet->pos = (gint64) bytes.offset;
  packet->flags = AV_PKT_FLAG_DISCARD |
      (tk_declared_track_has_entry (outside->track, bytes.offset) ? AV_PKT_FLAG_KEY : 0);
  return tk_input_read (input, bytes.offset, bytes.size, packet->data, error);
}
