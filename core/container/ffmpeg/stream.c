#include "container/ffmpeg/stream.h"

#include "frames/canon.h"
#include "frames/formats.h"

struct _TkStream {
  const AVCodecParameters *codec;
  const TkDeclaredTrack *track; /* or NULL */
  const TkDemuxJob *job;
  const TkFrameTaker *taker;
  gboolean is_transport_stream;
  TkShowing showing;
  TkTraits traits;
  gboolean has_own_traits;

  /* One of these, or none for an opaque stream. */
  TkCanon *canon;
  TkPictures *pictures;
  guint sample_size;
  gboolean has_shown; /* any of those samples */

  char samples[TK_MAX_FORMAT_LENGTH + 1];
  char opaque[TK_MAX_FORMAT_LENGTH + 1]; /* also for what does not decode, or fit */
};

static const struct {
  enum AVCodecID id;
  TkCodec codec;
} codecs[] = {
  { AV_CODEC_ID_H264, TK_CODEC_H264 },
  { AV_CODEC_ID_HEVC, TK_CODEC_H265 },
  { AV_CODEC_ID_VP8, TK_CODEC_VP8 },
  { AV_CODEC_ID_VP9, TK_CODEC_VP9 },
  { AV_CODEC_ID_AV1, TK_CODEC_AV1 },
  { AV_CODEC_ID_MJPEG, TK_CODEC_MJPEG },
  { AV_CODEC_ID_OPUS, TK_CODEC_OPUS },
  { AV_CODEC_ID_AAC, TK_CODEC_AAC },
};

static const struct {
  enum AVCodecID id;
  const char *layout;
} sample_layouts[] = {
  { AV_CODEC_ID_PCM_U8, "U8" },
  { AV_CODEC_ID_PCM_S8, "S8" },
  { AV_CODEC_ID_PCM_S16LE, "S16LE" },
  { AV_CODEC_ID_PCM_S16BE, "S16BE" },
  { AV_CODEC_ID_PCM_S24LE, "S24LE" },
  { AV_CODEC_ID_PCM_S24BE, "S24BE" },
  { AV_CODEC_ID_PCM_S32LE, "S32LE" },
  { AV_CODEC_ID_PCM_S32BE, "S32BE" },
  { AV_CODEC_ID_PCM_F32LE, "F32LE" },
  { AV_CODEC_ID_PCM_F32BE, "F32BE" },
  { AV_CODEC_ID_PCM_F64LE, "F64LE" },
  { AV_CODEC_ID_PCM_F64BE, "F64BE" },
};

/* As FFmpeg's decoders tell, since they are what will show it. */
static gboolean
is_in_band (TkCodec codec, const guint8 *config, gsize size)
{
  if (codec == TK_CODEC_H264)
    return size == 0 || config[0] != 1;
  if (codec == TK_CODEC_H265)
    return size <= 3 || (config[0] == 0 && config[1] == 0 && config[2] <= 1);
  return size == 0;
}

/* All that a transport stream says of video or AAC is in its packets. */
static void
configure_canon (TkStream *stream, TkCodec codec, const guint8 *config, gsize size)
{
  if (stream->is_transport_stream && codec != TK_CODEC_OPUS)
    size = 0;
  if (!stream->canon)
    stream->canon = tk_canon_new ();
  tk_canon_configure (stream->canon,
      &(TkCoding){ codec, config, size, is_in_band (codec, config, size),
          (guint) stream->codec->ch_layout.nb_channels });
}

static gboolean
configure (TkStream *stream, const guint8 *config, gsize size, GError **error)
{
  const AVCodecParameters *codec = stream->codec;
  const char *kind = av_get_media_type_string (codec->codec_type);
  g_autofree char *type = g_strconcat (
      kind ? kind : "data", "/" TK_DEMUXED_PREFIX, avcodec_get_name (codec->codec_id), NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (codecs); i++)
    if (codecs[i].id == codec->codec_id)
      configure_canon (stream, codecs[i].codec, config, size);

  return tk_opaque_name (&(TkOpaque){ type, NULL, codec->width, codec->height, codec->sample_rate,
                             codec->ch_layout.nb_channels, size > 0 ? config : NULL, size },
      stream->opaque, error);
}

static void
name_samples (TkStream *stream)
{
  const AVCodecParameters *codec = stream->codec;
  const int channels = codec->ch_layout.nb_channels;

  for (gsize i = 0; i < G_N_ELEMENTS (sample_layouts); i++) {
    if (sample_layouts[i].id != codec->codec_id || codec->sample_rate < 1 || channels < 1 ||
        channels > G_MAXUINT16)
      continue;
    stream->sample_size = (guint) (av_get_bits_per_sample (codec->codec_id) / 8 * channels);
    tk_format_name_samples (
        stream->samples, sample_layouts[i].layout, codec->sample_rate, channels);
  }
}

TkStream *
tk_stream_new (const AVFormatContext *container, int index, const TkDeclaredTrack *track,
    const TkDemuxJob *job, GError **error)
{
  TkStream *stream = g_new0 (TkStream, 1);
  const AVCodecParameters *codec = container->streams[index]->codecpar;

  stream->codec = codec;
  stream->track = track;
  stream->job = job;
  stream->taker = &job->taker;
  stream->is_transport_stream = g_str_equal (container->iformat->name, "mpegts");
  tk_showing_init (&stream->showing, track ? track->speed : TK_NORMAL_SPEED, container,
      container->streams[index], job->notes);
  tk_traits_read_stated (container->streams[index], &stream->traits);
  name_samples (stream);

  if (!configure (stream, codec->extradata, (gsize) codec->extradata_size, error) ||
      !tk_pictures_open (codec, job->formats, job->notes, &stream->pictures, error))
    g_clear_pointer (&stream, tk_stream_free);
  return stream;
}

void
tk_stream_free (TkStream *stream)
{
  if (!stream)
    return;
  tk_canon_free (stream->canon);
  tk_pictures_free (stream->pictures);
  g_free (stream);
}

/* Samples have no list in which they could be called hidden. Those that are hidden before all
 * others are as good as absent. Any other packet that hides some is left opaque, and so matches
 * nothing. */
static gboolean
give_samples (TkStream *stream, const AVPacket *packet, TkFrames samples)
{
  const gint64 count = packet->size / stream->sample_size;
  const gint64 skipped =
      packet->flags & AV_PKT_FLAG_DISCARD ? count : MIN (stream->showing.skipped, count);
  const TkSource source = tk_source_memory (packet->data + skipped * stream->sample_size,
      (gsize) (count - skipped) * stream->sample_size);

  if (samples.hidden && (stream->has_shown || stream->showing.is_cut_short))
    return tk_canon_give_whole (packet->data, (gsize) packet->size, &samples, stream->taker);
  if (source.size == 0)
    return TRUE;

  samples.format = stream->samples;
  samples.sources = &source;
  samples.count = 1;
  samples.sample_size = stream->sample_size;
  samples.sample_rate = (guint) stream->codec->sample_rate;
  if (samples.time.start != TK_NO_TIME)
    samples.time.start += skipped * G_USEC_PER_SEC / samples.sample_rate;
  samples.time.end = MAX (samples.time.start, samples.time.end);
  stream->has_shown = TRUE;
  return stream->taker->take (&samples, stream->taker->data);
}

/* FFmpeg's flag may come from a look into the packet, but a player that seeks goes by the
 * container's.
 */
static void
account_for (TkStream *stream, const AVPacket *packet, TkFrames *common, TkTally *tally)
{
  TkAccount *account = stream->job->account;

  tally->packets++;
  tally->size += (guint64) packet->size;
  tally->hidden += common->hidden;
  if (account && common->entry && !stream->has_own_traits) {
    tk_traits_read_own (stream->showing.stream, packet, &account->own[packet->stream_index]);
    stream->has_own_traits = TRUE;
  }
  if (account && stream->track && stream->track->entries && packet->pos >= 0) {
    common->entry = tk_declared_track_has_entry (stream->track, (guint64) packet->pos);
    common->entry_is_claimed = TRUE;
  }
}

gboolean
tk_stream_give (TkStream *stream, AVPacket *packet, TkTally *tally, GError **error)
{
  gsize config_size;
  const guint8 *config = av_packet_get_side_data (packet, AV_PKT_DATA_NEW_EXTRADATA, &config_size);
  TkFrames common = { stream->opaque, .track = (guint) packet->stream_index,
    .traits = &stream->traits };
  const gsize size = (gsize) packet->size;

  if (config && !configure (stream, config, config_size, error))
    return FALSE;
  tk_showing_describe (&stream->showing, packet, &common);
  account_for (stream, packet, &common, tally);

  const gboolean is_flagged = common.entry;
  if (stream->canon)
    return tk_canon_split (stream->canon, packet->data, size, &common, stream->taker, error);
  if (stream->sample_size > 0 && size % stream->sample_size == 0)
    return give_samples (stream, packet, common);
  if (stream->pictures && tk_pictures_decode (stream->pictures, packet, &common, error)) {
    tally->hides_entry |= !is_flagged && tk_pictures_is_entry (stream->pictures);
    return stream->taker->take (&common, stream->taker->data);
  }
  return !*error && tk_canon_give_whole (packet->data, size, &common, stream->taker);
}
