/* Writes chosen packets to a new container. It takes the codec's configuration from the source, and
 * all else from the plan. */
#include "container/ffmpeg/stream.h"

#define BUFFER_SIZE 65536
#define VIDEO_TICKS 90000

typedef struct {
  const TkChosenStream *chosen; /* NULL for a stream that is left out */
  AVStream *stream;
  guint64 seen; /* of the source's packets */
  guint next;   /* of the chosen ones */

  GBytes *config; /* a new one that the next of those must bring; or NULL */

  GArray *times;  /* of them all, in rising order */
  gint64 delay;   /* by which decoding must be ahead of that order */
  gint64 decoded; /* when the latest is, in ticks */
} Route;

struct _TkRemuxer {
  const TkRemuxPlan *plan;
  AVFormatContext *context;
  guint64 position;
  GError *failure; /* of a write */
  Route routes[TK_MAX_TRACKS];
};

#if LIBAVFORMAT_VERSION_MAJOR >= 61
typedef const uint8_t Written;
#else
typedef uint8_t Written;
#endif

static int
write_output (void *data, Written *buffer, int size)
{
  TkRemuxer *remuxer = data;

  if (remuxer->failure ||
      !tk_output_write (
          remuxer->plan->output, remuxer->position, buffer, (gsize) size, &remuxer->failure))
    return AVERROR (EIO);
  remuxer->position += (guint64) size;
  return size;
}

static int64_t
seek_output (void *data, int64_t offset, int whence)
{
  if (whence != SEEK_SET || offset < 0)
    return AVERROR (EINVAL);
  ((TkRemuxer *) data)->position = (guint64) offset;
  return offset;
}

/* @status is FFmpeg's. */
static gboolean
succeeded (TkRemuxer *remuxer, int status, GError **error)
{
  if (remuxer->failure)
    return tk_pass_on (error, remuxer->failure);
  return status >= 0 ||
      tk_fail (error, TK_ERROR_INVALID,
          "This kind of container does not take these streams (%s), so try another",
          av_err2str (status));
}

static void
order_times (Route *route)
{
  const GArray *packets = route->chosen->packets;

  route->times = g_array_sized_new (FALSE, FALSE, sizeof (gint64), packets->len);
  for (guint i = 0; i < packets->len; i++)
    g_array_append_val (route->times, g_array_index (packets, TkChosenPacket, i).time);
  g_array_sort (route->times, tk_integers_compare);
  for (guint i = 0; i < packets->len; i++)
    route->delay = MAX (route->delay,
        g_array_index (route->times, gint64, i) - g_array_index (packets, TkChosenPacket, i).time);
}

static int
add_stream (TkRemuxer *remuxer, const TkChosenStream *chosen, const AVCodecParameters *source)
{
  AVStream *stream = avformat_new_stream (remuxer->context, NULL);
  Route *route = &remuxer->routes[chosen->stream];

  if (!stream || avcodec_parameters_copy (stream->codecpar, source) < 0)
    return AVERROR (ENOMEM);

  AVCodecParameters *codec = stream->codecpar;
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  av_packet_side_data_free (&codec->coded_side_data, &codec->nb_coded_side_data);
#endif
  /* The tag of raw video is its layout, and that of ProRes its profile. */
  if (codec->codec_id != AV_CODEC_ID_RAWVIDEO && codec->codec_id != AV_CODEC_ID_PRORES)
    codec->codec_tag = 0;
  codec->initial_padding = 0; /* releases of FFmpeg differ on whether that moves the track */
  stream->time_base = (AVRational){ 1, codec->sample_rate > 0 ? codec->sample_rate : VIDEO_TICKS };
  tk_showing_mend_opus (codec);
  tk_traits_write (&chosen->traits, stream);
  if (chosen->orientation)
    tk_showing_write (chosen->orientation, stream);

  *route = (Route){ chosen, stream, .decoded = G_MININT64 };
  order_times (route);
  return 0;
}

static int
open_output (TkRemuxer *remuxer)
{
  const int status =
      avformat_alloc_output_context2 (&remuxer->context, NULL, remuxer->plan->muxer, NULL);
  guint8 *buffer = status >= 0 ? av_malloc (BUFFER_SIZE) : NULL;

  if (!buffer)
    return status < 0 ? status : AVERROR (ENOMEM);
  remuxer->context->flags |= AVFMT_FLAG_BITEXACT;
  remuxer->context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
  remuxer->context->pb =
      avio_alloc_context (buffer, BUFFER_SIZE, TRUE, remuxer, NULL, write_output, seek_output);
  if (!remuxer->context->pb)
    av_free (buffer);
  return remuxer->context->pb ? 0 : AVERROR (ENOMEM);
}

TkRemuxer *
tk_remuxer_new (const AVFormatContext *source, const TkRemuxPlan *plan, GError **error)
{
  TkRemuxer *remuxer = g_new0 (TkRemuxer, 1);

  remuxer->plan = plan;
  int status = open_output (remuxer);
  for (guint i = 0; status >= 0 && i < plan->streams->len; i++) {
    const TkChosenStream *chosen = &g_array_index (plan->streams, TkChosenStream, i);
    const AVCodecParameters *codec =
        chosen->stream < source->nb_streams ? source->streams[chosen->stream]->codecpar : NULL;

    if (!chosen->is_optional)
      status = codec ? add_stream (remuxer, chosen, codec) : AVERROR_STREAM_NOT_FOUND;
    else if (codec && codec->codec_type == AVMEDIA_TYPE_SUBTITLE &&
        avformat_query_codec (remuxer->context->oformat, codec->codec_id, FF_COMPLIANCE_NORMAL) ==
            1)
      status = add_stream (remuxer, chosen, codec);
  }
  if (!succeeded (
          remuxer, status < 0 ? status : avformat_write_header (remuxer->context, NULL), error))
    g_clear_pointer (&remuxer, tk_remuxer_free);
  return remuxer;
}

void
tk_remuxer_free (TkRemuxer *remuxer)
{
  if (!remuxer)
    return;
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    g_clear_pointer (&remuxer->routes[i].times, g_array_unref);
    g_clear_pointer (&remuxer->routes[i].config, g_bytes_unref);
  }

  AVIOContext *io = remuxer->context ? remuxer->context->pb : NULL;
  avformat_free_context (remuxer->context);
  if (io)
    av_freep (&io->buffer);
  avio_context_free (&io);
  g_clear_error (&remuxer->failure);
  g_free (remuxer);
}

static gint64
to_ticks (const Route *route, gint64 time)
{
  return av_rescale_q (time, AV_TIME_BASE_Q, route->stream->time_base);
}

/* Subtitles have pauses between them, so theirs is the source's @own duration. */
static void
set_times (Route *route, const TkChosenPacket *chosen, gint64 own, AVPacket *packet)
{
  const gint64 *times = &g_array_index (route->times, gint64, route->next);
  const gint64 until = route->next + 1 < route->times->len ? times[1] : route->chosen->end;

  packet->dts = route->decoded =
      MAX (to_ticks (route, times[0] - route->delay), route->decoded + 1);
  packet->pts = MAX (to_ticks (route, chosen->time), packet->dts);
  packet->duration = route->chosen->is_optional
      ? own
      : MAX (to_ticks (route, until) - to_ticks (route, times[0]), 1);
}

/* A new container has one configuration, so later parameter sets go into the stream. */
static int
bring_config (Route *route, AVPacket *packet)
{
  const enum AVCodecID id = route->stream->codecpar->codec_id;
  g_autoptr (GBytes) config = g_steal_pointer (&route->config);

  if (!config || (id != AV_CODEC_ID_H264 && id != AV_CODEC_ID_HEVC))
    return 0;

  g_autoptr (GByteArray) units = tk_canon_unpack_config (config, id == AV_CODEC_ID_HEVC);
  const int size = packet->size, status = av_grow_packet (packet, (int) units->len);
  if (status >= 0 && units->len > 0) {
    memmove (packet->data + units->len, packet->data, (gsize) size);
    memcpy (packet->data, units->data, units->len);
  }
  return status;
}

static gboolean
trim (const Route *route, const TkChosenPacket *chosen, AVPacket *packet, GError **error)
{
  const AVCodecParameters *codec = route->stream->codecpar;
  const gint64 step =
      (gint64) av_get_exact_bits_per_sample (codec->codec_id) / 8 * codec->ch_layout.nb_channels;

  if (chosen->kept_from == 0 && chosen->kept_end == 0)
    return TRUE;
  if (step <= 0)
    return tk_fail (error, TK_ERROR_INVALID,
        "Sound in %s cannot be cut within a packet; store it as PCM first, which verifies alike",
        avcodec_get_name (codec->codec_id));

  const gint64 end =
      chosen->kept_end > 0 ? MIN (chosen->kept_end * step, packet->size) : packet->size;
  const gint64 start = CLAMP (chosen->kept_from * step, 0, end);
  packet->data += start;
  packet->size = (int) (end - start);
  return TRUE;
}

gboolean
tk_remuxer_take (TkRemuxer *remuxer, AVPacket *packet, GBytes *config, GError **error)
{
  Route *route = &remuxer->routes[packet->stream_index];
  const guint64 number = route->seen++;
  const TkChosenPacket *chosen = route->chosen && route->next < route->chosen->packets->len
      ? &g_array_index (route->chosen->packets, TkChosenPacket, route->next)
      : NULL;

  if (config) {
    g_clear_pointer (&route->config, g_bytes_unref);
    route->config = g_bytes_ref (config);
  }
  if (!chosen || chosen->number != number)
    return TRUE;

  /* Beside its bytes, a packet keeps only the count of samples that pad the end of its track. */
  for (int i = 0; i < packet->side_data_elems; i++)
    if (packet->side_data[i].type != AV_PKT_DATA_SKIP_SAMPLES ||
        route->next + 1 < route->chosen->packets->len)
      av_packet_free_side_data (packet);

  set_times (route, chosen,
      av_rescale_q (packet->duration, packet->time_base, route->stream->time_base), packet);
  route->next++;
  packet->stream_index = route->stream->index;
  packet->time_base = route->stream->time_base;
  packet->flags = chosen->is_entry ? AV_PKT_FLAG_KEY : 0;
  return trim (route, chosen, packet, error) &&
      succeeded (remuxer, bring_config (route, packet), error) &&
      succeeded (remuxer, av_interleaved_write_frame (remuxer->context, packet), error);
}

gboolean
tk_remuxer_finish (TkRemuxer *remuxer, GError **error)
{
  return succeeded (remuxer, av_write_trailer (remuxer->context), error);
}
