#include "container/ffmpeg/stream.h"

/* No codec's configuration is longer. */
#define MAX_CONFIG_SIZE (1 << 20)

struct _TkStream {
  const AVCodecParameters *codec;
  const TkDeclaredTrack *track; /* or NULL */
  const TkDemuxJob *job;
  gboolean is_transport_stream;
  TkShowing showing;
  TkTraits traits;
  gboolean has_own_traits;
  guint configs; /* how many of the track's have been taken */

  /* One of these, or none. What does not decode or fit is opaque too. */
  TkCanon *canon;
  TkPictures *pictures;
  TkSamples *samples;
  TkOpaqueStream opaque;
  gboolean has_shown; /* any of those samples */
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
          (guint) stream->codec->ch_layout.nb_channels, stream->job->forms < TK_FORMS_OF_FIRST_SEAL,
          stream->job->sieve });
}

static gboolean
configure (TkStream *stream, const guint8 *config, gsize size, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (codecs); i++)
    if (codecs[i].id == stream->codec->codec_id)
      configure_canon (stream, codecs[i].codec, config, size);
  return tk_opaque_stream_configure (
      &stream->opaque, stream->codec, config, size, stream->job, error);
}

TkStream *
tk_stream_new (const AVFormatContext *container, int index, const TkDeclaredTrack *track,
    TkRestarts *restarts, const TkDemuxJob *job, GError **error)
{
  const AVStream *own = container->streams[index];
  const AVCodecParameters *codec = own->codecpar;
  TkStream *stream =
      TK_NEW (TkStream, codec, track, job, g_str_equal (container->iformat->name, "mpegts"));

  tk_showing_init (&stream->showing, track ? track->speed : TK_NORMAL_SPEED, container, own, job);
  if (stream->is_transport_stream && job->forms == TK_FORMS_OF_SEAL)
    stream->showing.common_restarts = restarts;
  tk_traits_read_stated (own, &stream->traits);
  stream->traits.values[TK_TRAIT_FIELDS] |= track && track->has_fields;
  if (track && job->account)
    job->account->head_starts[index] = track->head_start;
  if (!configure (stream, codec->extradata, (gsize) codec->extradata_size, error) ||
      !tk_pictures_open (codec, job->formats, job->notes, &stream->pictures, error) ||
      !tk_samples_open (codec, job->listed,
          tk_opaque_stream_is_listed (&stream->opaque, codec, job), &stream->samples, error))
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
  tk_samples_free (stream->samples);
  tk_headers_clear (&stream->opaque.headers);
  g_free (stream);
}

/* Samples have no list in which they could be called hidden. Those that are hidden before all
 * others are as good as absent. Any other packet that hides some is left opaque, and so matches
 * nothing. */
static gboolean
give_samples (
    TkStream *stream, const AVPacket *packet, TkFrames common, TkTally *tally, GError **error)
{
  const TkFrameTaker *taker = &stream->job->taker;
  TkFrames samples = common;
  TkSource source;

  if ((common.hidden && (stream->has_shown || stream->showing.is_cut_short)) ||
      !tk_samples_read (stream->samples, packet, &samples, &source))
    return tk_opaque_stream_give (&stream->opaque, packet, common, taker, error);

  const gint64 count = (gint64) (source.size / samples.sample_size);
  const gint64 skipped =
      packet->flags & AV_PKT_FLAG_DISCARD ? count : MIN (stream->showing.skipped, count);
  stream->showing.length = count * G_USEC_PER_SEC / samples.sample_rate;
  tally->hides_samples |= skipped == count;
  if (skipped == count)
    return TRUE;

  source = tk_source_memory (
      source.data + skipped * samples.sample_size, (gsize) (count - skipped) * samples.sample_size);
  samples.sources = &source;
  samples.count = 1;
  if (samples.time.start != TK_NO_TIME)
    samples.time.start += skipped * G_USEC_PER_SEC / samples.sample_rate;
  samples.time.end = MAX (samples.time.start, samples.time.end);
  stream->has_shown = TRUE;
  return taker->take (&samples, taker->data);
}

/* FFmpeg's flag may come from a look into the packet, but a player that seeks goes by the
 * container's. */
static void
account_for (TkStream *stream, const AVPacket *packet, TkFrames *common, TkTally *tally)
{
  TkAccount *account = stream->job->account;

  tk_tally_add (tally, packet);
  tally->hidden += common->hidden;
  tally->restarts |= stream->showing.restarts.count > 0;
  tally->mistimes_lace |= stream->showing.is_mistimed;
  if (account && common->entry && !stream->has_own_traits) {
    tk_traits_read_own (stream->showing.stream, packet, &account->own[packet->stream_index]);
    stream->has_own_traits = TRUE;
  }
  if (account && stream->track && stream->track->entries && packet->pos >= 0) {
    common->entry = tk_declared_track_has_entry (stream->track, (guint64) packet->pos);
    common->entry_is_claimed = TRUE;
  }
}

/* The first change of an MP4's configuration that is not yet taken, if it is due at @packet. */
static const TkConfigChange *
due_change (const TkStream *stream, const AVPacket *packet)
{
  const GArray *changes = stream->track ? stream->track->configs : NULL;
  const TkConfigChange *change = changes && stream->configs < changes->len
      ? &g_array_index (changes, TkConfigChange, stream->configs)
      : NULL;

  return change && change->offset <= (guint64) packet->pos ? change : NULL;
}

/* Where an MP4 changes its configuration, some releases of FFmpeg say so a packet late, and mp4mux
 * writes it a packet early. So it is taken from the file, and from the next keyframe on. */
GBytes *
tk_stream_read_new_config (TkStream *stream, const AVPacket *packet, GError **error)
{
  gsize size;
  const guint8 *config = av_packet_get_side_data (packet, AV_PKT_DATA_NEW_EXTRADATA, &size);

  if (!stream->track || !stream->track->configs || stream->job->forms == TK_FORMS_OF_FIRST_SEAL)
    return config ? g_bytes_new (config, size) : NULL;
  if (stream->configs > 0 && !(packet->flags & AV_PKT_FLAG_KEY))
    return NULL;

  const TkConfigChange *change = NULL;
  for (; due_change (stream, packet); stream->configs++)
    change = due_change (stream, packet);
  if (!change)
    return NULL;

  size = MIN (change->bytes.size, MAX_CONFIG_SIZE);
  g_autofree guint8 *bytes = g_malloc (size + 1);
  return tk_input_read (stream->job->input, change->bytes.offset, size, bytes, error)
      ? g_bytes_new (bytes, size)
      : NULL;
}

gboolean
tk_stream_give (TkStream *stream, AVPacket *packet, TkTally *tally, GError **error)
{
  const TkFrameTaker *taker = &stream->job->taker;
  TkFrames common = {
    .track = (guint) packet->stream_index, .packet = tally->packets, .traits = &stream->traits
  };

  g_autoptr (GBytes) config = tk_stream_read_new_config (stream, packet, error);
  if (*error ||
      (config &&
          !configure (stream, g_bytes_get_data (config, NULL), g_bytes_get_size (config), error)))
    return FALSE;
  tally->changes_early |=
      stream->job->forms != TK_FORMS_OF_FIRST_SEAL && due_change (stream, packet);
  tk_showing_describe (&stream->showing, packet, &common);
  account_for (stream, packet, &common, tally);

  if (stream->canon) {
    const gboolean ok =
        tk_canon_split (stream->canon, packet->data, (gsize) packet->size, &common, taker, error);

    stream->showing.length = tk_canon_length (stream->canon);
    return ok;
  }
  if (stream->samples)
    return give_samples (stream, packet, common, tally, error);

  const gboolean is_flagged = common.entry;
  if (stream->pictures && tk_pictures_decode (stream->pictures, packet, &common, error)) {
    common.leans = !tk_pictures_is_entry (stream->pictures);
    tally->hides_entry |= !is_flagged && !common.leans;
    if (stream->job->account)
      tk_pictures_read_own (stream->pictures, &stream->job->account->own[common.track]);
    return taker->take (&common, taker->data);
  }
  return !*error && tk_opaque_stream_give (&stream->opaque, packet, common, taker, error);
}
