/* The module's one function: reads a container through libavformat, which is shown the one file and
 * can open no other. */
#include "container/ffmpeg/stream.h"

#include <errno.h>
#include <libavutil/avstring.h>

#define CONTAINERS "mov,matroska,mpegts,avi,flv,ivf,nut,ogg,wav"
#define BUFFER_SIZE 65536

typedef struct {
  TkInput *input;
  gint64 position;
  int failure; /* of a read, as from tk_source_read() */
  AVIOContext *io;
  AVFormatContext *context;
  TkStructure *structure; /* NULL where it is not needed */
  TkStream *streams[TK_MAX_TRACKS];
  TkTally tallies[TK_MAX_TRACKS];
  TkOutside outside[TK_MAX_TRACKS];
  TkRestarts restarts;
  AVPacket *packet, *left_out;
  TkRemuxer *remuxer; /* or NULL */
} Container;

static int
read_input (void *data, uint8_t *buffer, int size)
{
  Container *container = data;
  const gint64 count = CLAMP ((gint64) container->input->size - container->position, 0, size);
  const TkSource source =
      tk_input_source (container->input, (guint64) container->position, (guint64) count);
  const int failure = tk_source_read (&source, 0, source.size, buffer);

  if (failure) {
    container->failure = failure;
    return AVERROR (EIO);
  }
  container->position += count;
  return count > 0 ? (int) count : AVERROR_EOF;
}

/* libavformat works out the other kinds of seek itself. */
static int64_t
seek_input (void *data, int64_t offset, int whence)
{
  Container *container = data;

  if (whence == AVSEEK_SIZE)
    return (int64_t) container->input->size;
  if (whence != SEEK_SET || offset < 0 || offset > TK_MAX_INTEGER)
    return AVERROR (EINVAL);
  return container->position = offset;
}

static int
refuse_to_open (
    AVFormatContext *context, AVIOContext **io, const char *url, int flags, AVDictionary **options)
{
  return AVERROR (EPERM);
}

/* Without a header, the times of sound are only known once some of it has been looked at. And MP4
 * calls all MPEG sound stereo. */
static gboolean
needs_look (const AVFormatContext *context)
{
  for (guint i = 0; i < context->nb_streams; i++)
    if (context->streams[i]->codecpar->codec_id == AV_CODEC_ID_MP3 ||
        context->streams[i]->codecpar->codec_id == AV_CODEC_ID_MP2)
      return TRUE;
  return context->ctx_flags & AVFMTCTX_NOHEADER;
}

static void
look (AVFormatContext *context)
{
  const guint count = context->nb_streams;
  g_autofree AVDictionary **options = g_new0 (AVDictionary *, count + 1);

  for (guint i = 0; i < count; i++)
    av_dict_set_int (&options[i], "max_pixels", TK_MAX_PIXELS, 0);
  avformat_find_stream_info (context, options);
  for (guint i = 0; i < count; i++)
    av_dict_free (&options[i]);
}

/* The content alone says what the file is. */
static const AVInputFormat *
probe (Container *container)
{
  const AVInputFormat *format = NULL;
  guint8 *buffer = av_malloc (BUFFER_SIZE);

  container->packet = av_packet_alloc ();
  container->left_out = av_packet_alloc ();
  if (buffer && container->packet && container->left_out)
    container->io =
        avio_alloc_context (buffer, BUFFER_SIZE, FALSE, container, read_input, NULL, seek_input);
  if (!container->io) {
    av_free (buffer);
    container->failure = ENOMEM;
    return NULL;
  }
  return av_probe_input_buffer2 (container->io, &format, "", NULL, 0, 0) >= 0 &&
          av_match_list (format->name, CONTAINERS, ',') > 0
      ? format
      : NULL;
}

/* Without a check, the structure is needed only for what FFmpeg gets wrong. */
static gboolean
read_structure (Container *container, const char *name, const TkDemuxJob *job, GError **error)
{
  if (!job->account && !g_str_has_prefix (name, "mov") && !g_str_has_prefix (name, "matroska"))
    return TRUE;
  container->structure = tk_structure_read (job->input, name, error);
  return container->structure &&
      (!container->structure->excess ||
          tk_fail (error, TK_ERROR_INVALID, "\"%s\" has %s", job->input->path,
              container->structure->excess));
}

/* A muxer needs to know more of a stream than a check does. */
static gboolean
open_container (Container *container, const AVInputFormat *format, gboolean to_remux)
{
  AVFormatContext *context = avformat_alloc_context ();

  if (!context) {
    container->failure = ENOMEM;
    return FALSE;
  }
  context->pb = container->io;
  context->io_open = refuse_to_open;
  if (avformat_open_input (&context, "", format, NULL) < 0)
    return FALSE;
  container->context = context;

  if (to_remux || needs_look (context))
    look (context);
  return TRUE;
}

static void
close_container (Container *container)
{
  for (gsize i = 0; i < TK_MAX_TRACKS; i++)
    tk_stream_free (container->streams[i]);
  tk_remuxer_free (container->remuxer);
  tk_structure_free (container->structure);
  av_packet_free (&container->packet);
  av_packet_free (&container->left_out);
  avformat_close_input (&container->context);
  if (container->io)
    av_freep (&container->io->buffer);
  avio_context_free (&container->io);
}

static gboolean
open_stream (Container *container, int index, const TkDemuxJob *job, GError **error)
{
  const TkStructure *structure = container->structure;
  const TkDeclaredTrack *track =
      structure ? tk_agreement_find_track (structure, container->context, index) : NULL;

  /* A seal that lists no traits has listed only the packets that FFmpeg gave. */
  if (track && structure->doubts->len == 0 && job->forms != TK_FORMS_OF_FIRST_SEAL)
    container->outside[index] = (TkOutside){ track, index };
  container->streams[index] =
      tk_stream_new (container->context, index, track, &container->restarts, job, error);
  return container->streams[index] != NULL;
}

static gboolean
hand_on (Container *container, AVPacket *packet, GError **error)
{
  const int index = packet->stream_index;

  if (!container->remuxer)
    return tk_stream_give (container->streams[index], packet, &container->tallies[index], error);

  g_autoptr (GBytes) config = tk_stream_read_new_config (container->streams[index], packet, error);
  packet->time_base = container->context->streams[index]->time_base;
  return !*error && tk_remuxer_take (container->remuxer, packet, config, error);
}

/* Gives @packet, after those that FFmpeg has left out before it. NULL is the end of the stream. */
static gboolean
give_packet (
    Container *container, int index, AVPacket *packet, const TkDemuxJob *job, GError **error)
{
  if (index >= TK_MAX_TRACKS)
    return tk_fail (error, TK_ERROR_INVALID, "\"%s\" has more than %d streams",
        container->input->path, TK_MAX_TRACKS);
  if (!container->streams[index] && !open_stream (container, index, job, error))
    return FALSE;

  while (
      tk_outside_read (&container->outside[index], job->input, packet, container->left_out, error))
    if (!hand_on (container, container->left_out, error))
      return FALSE;
  return !*error && (!packet || hand_on (container, packet, error));
}

/* FFmpeg makes a stream of the notes that a live FLV repeats. The walk allows no other script. */
static gboolean
is_note (const Container *container, const AVPacket *packet, const TkDemuxJob *job)
{
  const AVFormatContext *context = container->context;

  return context->streams[packet->stream_index]->codecpar->codec_type > AVMEDIA_TYPE_AUDIO &&
      g_str_equal (context->iformat->name, "flv") && job->forms != TK_FORMS_OF_FIRST_SEAL;
}

/* After a long stretch that makes no sense to it, FFmpeg asks to be called again. */
static int
read_packet (Container *container, AVPacket *packet)
{
  gint64 before;
  int status;

  do {
    before = avio_tell (container->io);
    status = av_read_frame (container->context, packet);
  } while (status == AVERROR (EAGAIN) && avio_tell (container->io) > before);
  return status;
}

static TkDemuxed
read_packets (Container *container, const TkDemuxJob *job, GError **error)
{
  AVPacket *packet = container->packet;
  gboolean ok = TRUE;
  int status = 0;

  while (ok && (status = read_packet (container, packet)) >= 0) {
    ok = packet->size == 0 || is_note (container, packet, job) ||
        give_packet (container, packet->stream_index, packet, job, error);
    av_packet_unref (packet);
  }
  for (int i = 0; ok && status == AVERROR_EOF && i < TK_MAX_TRACKS; i++)
    ok = !container->streams[i] || give_packet (container, i, NULL, job, error);

  if (status == AVERROR (ENOMEM))
    container->failure = ENOMEM;
  return !ok ? TK_DEMUXED_FAILED : status == AVERROR_EOF ? TK_DEMUXED_ALL : TK_DEMUXED_PART;
}

static TkDemuxed
locate_packets (Container *container, const TkDemuxJob *job)
{
  TkPlacer *placer = tk_placer_new (container->context, job);
  int status;

  for (; (status = read_packet (container, container->packet)) >= 0;
       av_packet_unref (container->packet))
    tk_placer_take (placer, container->packet);
  tk_placer_finish (placer);
  return status == AVERROR_EOF ? TK_DEMUXED_ALL : TK_DEMUXED_PART;
}

static TkDemuxed
read_container (Container *container, const TkDemuxJob *job, GError **error)
{
  const AVInputFormat *format = probe (container);

  if (format && !read_structure (container, format->name, job, error))
    return TK_DEMUXED_FAILED;
  if (!format || !open_container (container, format, job->remux != NULL))
    return TK_DEMUXED_NOTHING;
  if (job->locator.take)
    return locate_packets (container, job);
  if (job->remux && !(container->remuxer = tk_remuxer_new (container->context, job->remux, error)))
    return TK_DEMUXED_FAILED;

  const TkDemuxed demuxed = read_packets (container, job, error);
  if (job->remux && demuxed != TK_DEMUXED_FAILED && !tk_remuxer_finish (container->remuxer, error))
    return TK_DEMUXED_FAILED;
  if (job->account && container->structure->doubts->len == 0)
    tk_agreement_check (container->structure, container->context, container->tallies);
  if (job->account)
    job->account->structure = g_steal_pointer (&container->structure);
  return demuxed;
}

TK_API TkDemuxed tk_ffmpeg_demux (const TkDemuxJob *job, GError **error);

TkDemuxed
tk_ffmpeg_demux (const TkDemuxJob *job, GError **error)
{
  Container container = { job->input };

  av_log_set_level (AV_LOG_QUIET);
  TkDemuxed demuxed = read_container (&container, job, error);

  if (container.failure && demuxed != TK_DEMUXED_FAILED) {
    tk_input_fail (job->input->path, container.failure, error);
    demuxed = TK_DEMUXED_FAILED;
  }
  close_container (&container);
  return demuxed;
}
