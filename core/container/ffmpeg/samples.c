/* Sound whose samples are covered, and not its packets: PCM, G.711, and what a lossless codec
 * holds.
 */
#include "container/ffmpeg/stream.h"

typedef enum {
  SIGNED,
  FLOAT,
  ALAW,
  MULAW,
} Kind;

typedef struct {
  const char *name; /* GStreamer's */
  enum AVCodecID id;
  Kind kind;
  guint width;
  gboolean is_big_endian;
  guint8 bias; /* of its top byte */
} Layout;

static const Layout layouts[] = {
  { "U8", AV_CODEC_ID_PCM_U8, SIGNED, 1, .bias = 0x80 },
  { "S8", AV_CODEC_ID_PCM_S8, SIGNED, 1 },
  { "S16LE", AV_CODEC_ID_PCM_S16LE, SIGNED, 2 },
  { "S16BE", AV_CODEC_ID_PCM_S16BE, SIGNED, 2, TRUE },
  { "S24LE", AV_CODEC_ID_PCM_S24LE, SIGNED, 3 },
  { "S24BE", AV_CODEC_ID_PCM_S24BE, SIGNED, 3, TRUE },
  { "S32LE", AV_CODEC_ID_PCM_S32LE, SIGNED, 4 },
  { "S32BE", AV_CODEC_ID_PCM_S32BE, SIGNED, 4, TRUE },
  { "F32LE", AV_CODEC_ID_PCM_F32LE, FLOAT, 4 },
  { "F32BE", AV_CODEC_ID_PCM_F32BE, FLOAT, 4, TRUE },
  { "F64LE", AV_CODEC_ID_PCM_F64LE, FLOAT, 8 },
  { "F64BE", AV_CODEC_ID_PCM_F64BE, FLOAT, 8, TRUE },
  { "ALAW", AV_CODEC_ID_PCM_ALAW, ALAW, 1 },
  { "MULAW", AV_CODEC_ID_PCM_MULAW, MULAW, 1 },
};

#define LAYOUTS_END (layouts + G_N_ELEMENTS (layouts))

struct _TkSamples {
  const AVCodecParameters *codec;
  GPtrArray *listed;
  const Layout *stored; /* NULL where they are decoded */
  AVCodecContext *decoder;
  AVFrame *decoded;

  GByteArray *packed;
  char format[TK_MAX_FORMAT_LENGTH + 1];
};

/* Those in which a decoder reads each bit of a packet, and checks it. */
static gboolean
is_lossless (enum AVCodecID id)
{
  return id == AV_CODEC_ID_FLAC || id == AV_CODEC_ID_ALAC || id == AV_CODEC_ID_TTA;
}

gboolean
tk_samples_open (const AVCodecParameters *codec, GPtrArray *listed, gboolean as_packets,
    TkSamples **samples, GError **error)
{
  const Layout *stored = layouts;

  while (stored < LAYOUTS_END && stored->id != codec->codec_id)
    stored++;
  if (stored < LAYOUTS_END) {
    if (codec->sample_rate >= 1 && codec->ch_layout.nb_channels >= 1 &&
        codec->ch_layout.nb_channels <= G_MAXUINT16 && !(as_packets && stored->kind >= ALAW))
      *samples = TK_NEW (TkSamples, codec, listed, stored, .packed = g_byte_array_new ());
    return TRUE;
  }

  const AVCodec *kind = avcodec_find_decoder (codec->codec_id);
  if (as_packets || !kind || !is_lossless (codec->codec_id))
    return TRUE;

  TkSamples *own = *samples = TK_NEW (TkSamples, codec, listed, NULL, avcodec_alloc_context3 (kind),
      av_frame_alloc (), g_byte_array_new ());
  if (!own->decoder || !own->decoded || avcodec_parameters_to_context (own->decoder, codec) < 0)
    return tk_fail (error, TK_ERROR_MEMORY, "No memory is left for a decoder");

  /* Other decoders play silence for a packet with a wrong checksum. */
  own->decoder->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
  own->decoder->flags2 |= AV_CODEC_FLAG2_SKIP_MANUAL;
  own->decoder->thread_count = 1;
  if (avcodec_open2 (own->decoder, kind, NULL) < 0)
    g_clear_pointer (samples, tk_samples_free);
  return TRUE;
}

void
tk_samples_free (TkSamples *samples)
{
  if (!samples)
    return;
  avcodec_free_context (&samples->decoder);
  av_frame_free (&samples->decoded);
  g_byte_array_unref (samples->packed);
  g_free (samples);
}

/* The layout with the same values that the manifest lists, or else @own. It names the format. */
static const Layout *
choose_layout (TkSamples *samples, const Layout *own, int rate, int channels)
{
  const Layout *chosen = own;

  for (const Layout *layout = layouts; samples->listed && layout < LAYOUTS_END; layout++) {
    if (layout->kind != own->kind || layout->width != own->width)
      continue;
    tk_format_name_samples (samples->format, layout->name, rate, channels);
    if (!g_ptr_array_find_with_equal_func (samples->listed, samples->format, g_str_equal, NULL))
      continue;
    chosen = layout;
    if (layout == own)
      break;
  }
  tk_format_name_samples (samples->format, chosen->name, rate, channels);
  return chosen;
}

/* Copies @count samples, which are @from_step bytes apart, to places that are @to_step apart. */
static void
repack (const guint8 *from, const Layout *source, gsize from_step, guint8 *to, const Layout *target,
    gsize to_step, gsize count)
{
  const guint last = target->width - 1;
  const gboolean swaps = source->is_big_endian != target->is_big_endian;

  for (; count > 0; count--, from += from_step, to += to_step)
    for (guint byte = 0; byte <= last; byte++)
      to[byte] = from[swaps ? last - byte : byte] ^ source->bias ^ target->bias;
}

static void
describe (const TkSamples *samples, const Layout *layout, int rate, int channels, TkFrames *frames)
{
  frames->format = samples->format;
  frames->sample_size = layout->width * (guint) channels;
  frames->sample_rate = (guint) rate;
}

static gboolean
read_stored (TkSamples *samples, const AVPacket *packet, TkFrames *frames, TkSource *source)
{
  const int rate = samples->codec->sample_rate, channels = samples->codec->ch_layout.nb_channels;
  const Layout *stored = samples->stored, *layout = choose_layout (samples, stored, rate, channels);
  const gsize size = (gsize) packet->size;

  if (size % (layout->width * (gsize) channels) != 0)
    return FALSE;
  if (layout != stored)
    repack (packet->data, stored, stored->width,
        g_byte_array_set_size (samples->packed, (guint) size)->data, layout, layout->width,
        size / layout->width);
  *source = tk_source_memory (layout == stored ? packet->data : samples->packed->data, size);
  describe (samples, layout, rate, channels, frames);
  return TRUE;
}

/* A decoder gives 16 or 32 bits in the order of this machine, and fills them from the top. */
static gboolean
read_decoded (TkSamples *samples, TkFrames *frames, TkSource *source)
{
  const AVFrame *sound = samples->decoded;
  const int channels = sound->ch_layout.nb_channels, bits = samples->decoder->bits_per_raw_sample;
  const guint room = (guint) av_get_bytes_per_sample (sound->format);
  const guint width = bits > 0 ? MIN (((guint) bits + 7) / 8, room) : room;
  const gboolean is_planar = av_sample_fmt_is_planar (sound->format);
  const Layout *own = layouts;

  while (own < LAYOUTS_END && own->width != width)
    own++;
  if (own == LAYOUTS_END || own->kind != SIGNED || sound->sample_rate < 1)
    return FALSE;

  const Layout native = { .is_big_endian = G_BYTE_ORDER == G_BIG_ENDIAN,
    .bias = room == 1 ? 0x80 : 0 };
  const Layout *layout = choose_layout (samples, own, sound->sample_rate, channels);
  const gsize step = width * (gsize) channels, count = (gsize) sound->nb_samples;
  guint8 *packed = g_byte_array_set_size (samples->packed, (guint) (step * count))->data;

  for (gsize i = 0; i < (gsize) channels; i++)
    repack ((is_planar ? sound->extended_data[i] : sound->extended_data[0] + i * room) +
            (native.is_big_endian ? 0 : room - width),
        &native, is_planar ? room : room * (gsize) channels, packed + i * width, layout, step,
        count);
  *source = tk_source_memory (packed, step * count);
  describe (samples, layout, sound->sample_rate, channels, frames);
  return TRUE;
}

gboolean
tk_samples_read (TkSamples *samples, const AVPacket *packet, TkFrames *frames, TkSource *source)
{
  if (samples->stored)
    return read_stored (samples, packet, frames, source);

  /* A decoder gives nothing for a packet that is flagged as hidden. */
  AVPacket shown = *packet;
  shown.flags &= ~AV_PKT_FLAG_DISCARD;
  if (avcodec_send_packet (samples->decoder, &shown) < 0 ||
      avcodec_receive_frame (samples->decoder, samples->decoded) < 0 ||
      !read_decoded (samples, frames, source)) {
    avcodec_flush_buffers (samples->decoder);
    return FALSE;
  }

  /* A packet with more in it than that is left opaque, and so matches nothing. */
  const gboolean has_more =
      avcodec_receive_frame (samples->decoder, samples->decoded) != AVERROR (EAGAIN);
  if (has_more)
    avcodec_flush_buffers (samples->decoder);
  return !has_more;
}
