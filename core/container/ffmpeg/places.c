/* Tells where the packets of a container lie and when they play, without looking into them. */
#include "container/ffmpeg/stream.h"

/* The position of a packet may be that of its own header. */
#define HEADER_ROOM 32

typedef struct {
  TkShowing showing;

  /* The packets that start at one position, and have not been told yet. */
  TkRange bytes;
  TkPeriod time;
  gboolean is_hidden;
} Stream;

struct _TkPlacer {
  const AVFormatContext *container;
  const TkDemuxJob *job;
  TkRestarts restarts;
  gboolean is_scattered; /* a packet comes in pieces, up to where the stream's next one starts */
  Stream streams[TK_MAX_TRACKS];
};

TkPlacer *
tk_placer_new (const AVFormatContext *container, const TkDemuxJob *job)
{
  TkPlacer *placer = g_new0 (TkPlacer, 1);

  placer->container = container;
  placer->job = job;
  placer->is_scattered = g_str_equal (container->iformat->name, "mpegts") ||
      g_str_equal (container->iformat->name, "ogg");
  return placer;
}

static void
tell (const TkPlacer *placer, Stream *stream, guint64 next)
{
  if (stream->bytes.size == 0 || stream->time.start == TK_NO_TIME)
    return;
  if (placer->is_scattered && next > stream->bytes.offset)
    stream->bytes.size = MAX (stream->bytes.size, next - stream->bytes.offset);
  placer->job->locator.take (
      stream->bytes, stream->time, stream->is_hidden, placer->job->locator.data);
}

void
tk_placer_take (TkPlacer *placer, AVPacket *packet)
{
  const AVStream *source = placer->container->streams[packet->stream_index];
  Stream *stream = &placer->streams[MIN (packet->stream_index, TK_MAX_TRACKS - 1)];
  TkFrames frames = { NULL };

  if (!stream->showing.stream) {
    tk_showing_init (&stream->showing, TK_NORMAL_SPEED, placer->container, source, placer->job);
    if (g_str_equal (placer->container->iformat->name, "mpegts"))
      stream->showing.common_restarts = &placer->restarts;
    stream->time = TK_NO_PERIOD;
  }
  if (stream->showing.stream != source || source->disposition & AV_DISPOSITION_ATTACHED_PIC)
    return;

  /* AVI has only the times of decoding. */
  if (packet->pts == AV_NOPTS_VALUE)
    packet->pts = packet->dts;
  tk_showing_describe (&stream->showing, packet, &frames);
  if (packet->pos >= 0 && (guint64) packet->pos != stream->bytes.offset) {
    tell (placer, stream, (guint64) packet->pos);
    stream->bytes = (TkRange){ (guint64) packet->pos, HEADER_ROOM };
    stream->time = TK_NO_PERIOD;
    stream->is_hidden = TRUE;
  }
  stream->bytes.size += (guint64) packet->size;
  stream->is_hidden &= frames.hidden;
  tk_period_include (&stream->time, frames.time);
}

void
tk_placer_finish (TkPlacer *placer)
{
  for (gsize i = 0; i < TK_MAX_TRACKS; i++)
    tell (placer, &placer->streams[i], placer->job->input->size);
  g_free (placer);
}
