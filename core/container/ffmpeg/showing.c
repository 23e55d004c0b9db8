#include "container/ffmpeg/stream.h"

#include <libavcodec/version.h>
#include <libavutil/intreadwrite.h>

/* Times in a container may be negative, and ours cannot. */
#define TIME_BIAS ((gint64) 1 << 40)

#define FIXED_ONE (1 << 16)

/* A lace shares its length out evenly, although its packets may differ. */
#define LACE_SLACK 150000

/* A time that goes back by less is taken as it is. */
#define LEAST_RESTART 100000

#define USUAL_OPUS_SKIP 312
#define OPUS_RATE 48000
#define OPUS_SKIP_AT 10

static const guint8 *
find_side_data (const AVStream *stream, enum AVPacketSideDataType type, gsize size)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData *found = av_packet_side_data_get (
      stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);

  return found && found->size >= size ? found->data : NULL;
#else
  gsize found_size;
  const guint8 *found = av_stream_get_side_data (stream, type, &found_size);

  return found && found_size >= size ? found : NULL;
#endif
}

/* The values of GStreamer's image-orientation tag. */
static const struct {
  gint32 a, b, c, d;
  const char *name;
} known[] = {
  { 1, 0, 0, 1, "" },
  { 0, 1, -1, 0, "rotate-90" },
  { -1, 0, 0, -1, "rotate-180" },
  { 0, -1, 1, 0, "rotate-270" },
  { -1, 0, 0, 1, "flip-rotate-0" },
  { 0, -1, -1, 0, "flip-rotate-90" },
  { 1, 0, 0, -1, "flip-rotate-180" },
  { 0, 1, 1, 0, "flip-rotate-270" },
};

static void
name_matrix (TkShowing *showing, const gint32 matrix[9])
{
  g_snprintf (showing->orientation, sizeof showing->orientation, "matrix %d %d %d %d", matrix[0],
      matrix[1], matrix[3], matrix[4]);
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (matrix[0] == known[i].a * FIXED_ONE && matrix[1] == known[i].b * FIXED_ONE &&
        matrix[3] == known[i].c * FIXED_ONE && matrix[4] == known[i].d * FIXED_ONE)
      g_strlcpy (showing->orientation, known[i].name, sizeof showing->orientation);
}

static void
name_orientation (TkShowing *showing)
{
  gint32 matrix[9];
  const guint8 *data = find_side_data (showing->stream, AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix);

  if (data)
    name_matrix (showing, memcpy (matrix, data, sizeof matrix));

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)
  data = find_side_data (showing->stream, AV_PKT_DATA_FRAME_CROPPING, 16);
  if (data && (AV_RL64 (data) || AV_RL64 (data + 8))) {
    g_autofree char *both = g_strdup_printf ("crop %u %u %u %u %s", AV_RL32 (data),
        AV_RL32 (data + 4), AV_RL32 (data + 8), AV_RL32 (data + 12), showing->orientation);

    g_strlcpy (showing->orientation, g_strchomp (both), sizeof showing->orientation);
  }
#endif
}

static void
add_side_data (AVStream *stream, enum AVPacketSideDataType type, const void *data, gsize size)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData *added = av_packet_side_data_new (
      &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0);
  guint8 *room = added ? added->data : NULL;
#else
  guint8 *room = av_stream_new_side_data (stream, type, size);
#endif

  if (room)
    memcpy (room, data, size);
}

void
tk_showing_write (const char *orientation, AVStream *stream)
{
  g_auto (GStrv) words = g_strsplit (orientation, " ", 6);
  gint32 matrix[9] = { [8] = 1 << 30 };

  for (guint i = 0; g_strv_length (words) == 5 && g_str_equal (words[0], "matrix") && i < 4; i++)
    matrix[i + i / 2] = (gint32) g_ascii_strtoll (words[i + 1], NULL, 10);
  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (orientation, known[i].name))
      memcpy (matrix,
          (gint32[]){ known[i].a * FIXED_ONE, known[i].b * FIXED_ONE, 0, known[i].c * FIXED_ONE,
              known[i].d * FIXED_ONE },
          5 * sizeof *matrix);
  if (matrix[0] || matrix[1])
    add_side_data (stream, AV_PKT_DATA_DISPLAYMATRIX, matrix, sizeof matrix);
}

/* mp4mux swaps the bytes of the number of samples that a decoder skips, which libopus makes 312 or
 * 120. */
static gboolean
has_swapped_skip (const AVCodecParameters *codec)
{
  const int swapped = AV_RB16 (codec->extradata + OPUS_SKIP_AT);

  return swapped == USUAL_OPUS_SKIP || swapped == 120;
}

void
tk_showing_mend_opus (AVCodecParameters *codec)
{
  if (codec->codec_id == AV_CODEC_ID_OPUS && codec->extradata_size >= OPUS_SKIP_AT + 2 &&
      has_swapped_skip (codec))
    AV_WL16 (codec->extradata + OPUS_SKIP_AT, AV_RB16 (codec->extradata + OPUS_SKIP_AT));
}

/* In Matroska, FFmpeg takes the wrong number for a delay, and moves the sound by it. */
static void
read_opus_skip (TkShowing *showing, const AVFormatContext *container, TkRemarks *notes)
{
  const AVCodecParameters *codec = showing->stream->codecpar;
  const int said = AV_RL16 (codec->extradata + OPUS_SKIP_AT);
  const int swapped = AV_RB16 (codec->extradata + OPUS_SKIP_AT);

  showing->has_swapped_skip = has_swapped_skip (codec);
  showing->to_skip = showing->has_swapped_skip ? swapped : said;
  if (!showing->has_swapped_skip)
    return;

  const gint64 excess = av_rescale (said - swapped, G_USEC_PER_SEC, OPUS_RATE);
  if (g_str_has_prefix (container->iformat->name, "matroska") &&
      ABS (codec->initial_padding - said) <= 1)
    showing->correction = excess;
  if (notes)
    tk_remarks_add (notes,
        "stream %d has the faulty Opus header that mp4mux writes, so players may skip its start "
        "or play it %d ms early; it was checked without that",
        showing->stream->index, (int) (excess / 1000));
}

void
tk_showing_init (TkShowing *showing, gint32 speed, const AVFormatContext *container,
    const AVStream *stream, const TkDemuxJob *job)
{
  const AVCodecParameters *codec = stream->codecpar;

  *showing = (TkShowing){ stream, .speed = MAX (speed, 1),
    .mends_times = job->forms != TK_FORMS_OF_FIRST_SEAL, .decoded = AV_NOPTS_VALUE,
    .ticks = AV_NOPTS_VALUE, .position = -1 };
  showing->has_laces =
      showing->mends_times && g_str_has_prefix (container->iformat->name, "matroska");
  if (codec->codec_type == AVMEDIA_TYPE_VIDEO)
    name_orientation (showing);
  if (codec->codec_id == AV_CODEC_ID_OPUS && codec->extradata_size >= OPUS_SKIP_AT + 2)
    read_opus_skip (showing, container, job->notes);
}

static gint64
to_microseconds (const TkShowing *showing, gint64 ticks)
{
  const gint64 limit = TK_MAX_INTEGER / 4;
  const gint64 time = av_rescale_q (ticks, showing->stream->time_base, AV_TIME_BASE_Q);
  const gint64 played = av_rescale (CLAMP (time, -limit, limit), TK_NORMAL_SPEED, showing->speed);

  return CLAMP (played, -limit, limit);
}

/* Whether any of its sound is to be left out. */
static gboolean
is_trimmed (TkShowing *showing, const AVPacket *packet)
{
  const int rate = showing->stream->codecpar->sample_rate;
  gsize size;
  const guint8 *trim = av_packet_get_side_data (packet, AV_PKT_DATA_SKIP_SAMPLES, &size);

  if (trim && size < 8)
    trim = NULL;
  if (trim &&
      !(showing->has_swapped_skip &&
          AV_RL32 (trim) == AV_RL16 (showing->stream->codecpar->extradata + OPUS_SKIP_AT)))
    showing->to_skip = MAX (showing->to_skip, (gint64) AV_RL32 (trim));

  showing->skipped = showing->to_skip;
  showing->is_cut_short = trim && AV_RL32 (trim + 4) > 0;

  const gint64 samples =
      av_rescale (to_microseconds (showing, packet->duration), MAX (rate, 0), G_USEC_PER_SEC);

  showing->to_skip -= samples > 0 ? MIN (samples + 1, showing->to_skip) : showing->to_skip;
  return showing->skipped > 0 || showing->is_cut_short;
}

/* The times of a transport stream start again every 26.5 hours, and FFmpeg mends that only once. */
static gint64
unwrap (TkShowing *showing, gint64 ticks)
{
  const int bits = showing->stream->pts_wrap_bits;

  if (ticks == AV_NOPTS_VALUE || bits > 40 || !showing->mends_times)
    return ticks;
  if (showing->ticks != AV_NOPTS_VALUE && showing->ticks - ticks > ((gint64) 3 << bits) / 4)
    showing->wraps += (gint64) 1 << bits;
  else if (showing->ticks != AV_NOPTS_VALUE && ticks - showing->ticks > ((gint64) 3 << bits) / 4)
    showing->wraps -= (gint64) 1 << bits;
  showing->ticks = ticks;
  return ticks + showing->wraps;
}

/* Where transport streams were joined, players and muxers go on with the time that they had. The
 * first stream to get there sets it for all, so that they stay together. */
static gint64
go_on (TkShowing *showing, const AVPacket *packet, gint64 ticks)
{
  TkRestarts *common = showing->common_restarts;

  if (!common || ticks == AV_NOPTS_VALUE)
    return ticks;

  const gint64 decoded = ticks - (packet->dts == AV_NOPTS_VALUE ? 0 : packet->pts - packet->dts);
  if (showing->decoded == AV_NOPTS_VALUE) {
    showing->restarts = *common;
  } else if (to_microseconds (showing, showing->decoded - decoded) > LEAST_RESTART) {
    if (showing->restarts.count == common->count)
      *common = (TkRestarts){ common->count + 1,
        common->offset + showing->decoded + showing->duration - decoded };
    showing->restarts = *common;
  }
  showing->decoded = decoded;
  showing->duration = MIN (packet->duration, G_MAXINT32);
  return ticks + showing->restarts.offset;
}

/* The packets of a lace share one place and one time, and each is played when the last has ended.
 */
static gint64
find_time (TkShowing *showing, const AVPacket *packet)
{
  const gboolean is_laced = showing->has_laces && packet->pos >= 0 &&
      packet->pos == showing->position && showing->length > 0 && showing->time != TK_NO_TIME;
  const gint64 ticks = go_on (showing, packet, unwrap (showing, packet->pts));
  const gint64 stated = ticks == AV_NOPTS_VALUE
      ? TK_NO_TIME
      : MAX (to_microseconds (showing, ticks) + showing->correction + TIME_BIAS, 0);

  showing->time = is_laced ? showing->time + showing->length : stated;
  showing->is_mistimed = stated != TK_NO_TIME && ABS (stated - showing->time) > LACE_SLACK;
  showing->position = packet->pos;
  showing->length = 0;
  return showing->time;
}

void
tk_showing_describe (TkShowing *showing, const AVPacket *packet, TkFrames *frames)
{
  const gboolean is_sound = showing->stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
  const gboolean is_first = showing->position < 0;
  const gint64 time = find_time (showing, packet);

  frames->time = TK_NO_PERIOD;
  if (time != TK_NO_TIME)
    frames->time = (TkPeriod){ time, time + MAX (to_microseconds (showing, packet->duration), 0) };
  if (packet->pts != AV_NOPTS_VALUE && packet->dts != AV_NOPTS_VALUE)
    frames->delay =
        MAX (to_microseconds (showing, packet->pts) - to_microseconds (showing, packet->dts), 0);
  /* Chromium's MP4 has no edit for Opus's pre-skip. Other muxers then take it off the times. */
  if (is_first && packet->pts >= 0 && showing->stream->codecpar->codec_id == AV_CODEC_ID_OPUS &&
      showing->to_skip > USUAL_OPUS_SKIP)
    frames->delay = -av_rescale (showing->to_skip, G_USEC_PER_SEC, OPUS_RATE);
  frames->entry = is_sound || packet->flags & AV_PKT_FLAG_KEY;
  frames->hidden =
      (is_sound && is_trimmed (showing, packet)) || packet->flags & AV_PKT_FLAG_DISCARD;
  frames->orientation = *showing->orientation ? showing->orientation : NULL;
}
