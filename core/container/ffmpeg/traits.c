/* The traits of a stream: those that its container states, and those that its packets have. */
#include "container/ffmpeg/stream.h"

/* For channels in an order that no mask can give. */
#define ODD_SPEAKERS 0x80000000U

/* No usual shape of a pixel has a larger number in its fraction. */
#define MAX_ASPECT_TERM 255

static guint32
mask_of (const AVChannelLayout *layout)
{
  if (layout->order == AV_CHANNEL_ORDER_UNSPEC)
    return 0;
  return layout->order == AV_CHANNEL_ORDER_NATIVE && layout->u.mask < ODD_SPEAKERS
      ? (guint32) layout->u.mask
      : ODD_SPEAKERS;
}

/* The other codecs of sound say where each channel goes in their own packets or headers. */
static gboolean
takes_speakers_from_container (enum AVCodecID id)
{
  return av_get_bits_per_sample (id) > 0;
}

void
tk_traits_read_stated (const AVStream *stream, TkTraits *traits)
{
  const AVCodecParameters *codec = stream->codecpar;
  const AVRational aspect = stream->sample_aspect_ratio.num > 0 ? stream->sample_aspect_ratio
                                                                : codec->sample_aspect_ratio;

  *traits = (TkTraits){ { 0 } };
  if (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) {
    traits->values[TK_TRAIT_COVER] = 1;
  } else if (codec->codec_type == AVMEDIA_TYPE_VIDEO) {
    traits->values[TK_TRAIT_WIDTH] = (guint32) MAX (codec->width, 0);
    traits->values[TK_TRAIT_HEIGHT] = (guint32) MAX (codec->height, 0);
    traits->values[TK_TRAIT_RANGE] = codec->color_range;
    traits->values[TK_TRAIT_FIELDS] = codec->field_order > AV_FIELD_PROGRESSIVE;
    tk_traits_set_aspect (traits, aspect.num, aspect.den);
    tk_traits_set_colours (
        traits, (int) codec->color_space, (int) codec->color_primaries, (int) codec->color_trc);
  } else if (codec->codec_id == AV_CODEC_ID_AAC) {
    tk_traits_set_sbr (traits, codec->extradata, (gsize) codec->extradata_size);
  } else if (takes_speakers_from_container (codec->codec_id)) {
    traits->values[TK_TRAIT_SPEAKERS] = mask_of (&codec->ch_layout);
  }
}

/* A decoder asks for memory once it has read the headers, and that is as far as it needs to go. */
static int
refuse_memory (AVCodecContext *decoder, AVFrame *picture, int flags)
{
  return AVERROR (EINVAL);
}

static gboolean
has_fields (AVCodecContext *decoder, const AVPacket *packet)
{
  AVCodecParserContext *parser = av_parser_init ((int) decoder->codec_id);
  guint8 *frame;
  int size;

  if (!parser)
    return FALSE;
  parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  av_parser_parse2 (parser, decoder, &frame, &size, packet->data, packet->size, 0, 0, 0);

  const gboolean has = parser->field_order > AV_FIELD_PROGRESSIVE;
  av_parser_close (parser);
  return has;
}

static void
ask_decoder (const AVCodecParameters *codec, const AVPacket *packet, TkTraits *own)
{
  const AVCodec *kind = avcodec_find_decoder (codec->codec_id);
  AVCodecContext *decoder = kind ? avcodec_alloc_context3 (kind) : NULL;

  if (!decoder)
    return;

  /* It gets the codec's own configuration, and nothing else that the container says. */
  decoder->extradata = av_mallocz ((gsize) codec->extradata_size + AV_INPUT_BUFFER_PADDING_SIZE);
  if (decoder->extradata && codec->extradata_size > 0)
    memcpy (decoder->extradata, codec->extradata,
        (gsize) (decoder->extradata_size = codec->extradata_size));
  decoder->get_buffer2 = refuse_memory;
  decoder->thread_count = 1;
  decoder->max_pixels = TK_MAX_PIXELS;

  if (avcodec_open2 (decoder, kind, NULL) >= 0) {
    avcodec_send_packet (decoder, packet);
    own->values[TK_TRAIT_WIDTH] = (guint32) MAX (decoder->width, 0);
    own->values[TK_TRAIT_HEIGHT] = (guint32) MAX (decoder->height, 0);
    tk_traits_set_aspect (own, decoder->sample_aspect_ratio.num, decoder->sample_aspect_ratio.den);
    /* The decoder of VP8 fills these in although its packets do not say. */
    if (codec->codec_id != AV_CODEC_ID_VP8) {
      own->values[TK_TRAIT_RANGE] = decoder->color_range;
      tk_traits_set_colours (
          own, (int) decoder->colorspace, (int) decoder->color_primaries, (int) decoder->color_trc);
    }
    own->values[TK_TRAIT_FIELDS] = (guint32) has_fields (decoder, packet);
  }
  avcodec_free_context (&decoder);
}

void
tk_traits_read_own (const AVStream *stream, const AVPacket *packet, TkTraits *own)
{
  const AVCodecParameters *codec = stream->codecpar;
  AVChannelLayout usual = { 0 };

  if (codec->codec_type == AVMEDIA_TYPE_VIDEO) {
    ask_decoder (codec, packet, own);
  } else if (codec->codec_type == AVMEDIA_TYPE_AUDIO) {
    av_channel_layout_default (&usual, codec->ch_layout.nb_channels);
    own->values[TK_TRAIT_SPEAKERS] = mask_of (&usual);
  }
}

void
tk_traits_write (const TkTraits *traits, AVStream *stream)
{
  AVCodecParameters *codec = stream->codecpar;
  const guint32 *values = traits->values, speakers = values[TK_TRAIT_SPEAKERS];
  const int channels = codec->ch_layout.nb_channels;
  TkTraits stated;

  tk_traits_read_stated (stream, &stated);
  if (stated.values[TK_TRAIT_SPEAKERS] != speakers && speakers != ODD_SPEAKERS) {
    av_channel_layout_uninit (&codec->ch_layout);
    codec->ch_layout.nb_channels = channels;
    if (__builtin_popcount (speakers) == channels)
      av_channel_layout_from_mask (&codec->ch_layout, speakers);
  }
  if (codec->codec_type != AVMEDIA_TYPE_VIDEO)
    return;

  if (values[TK_TRAIT_WIDTH] > 0 && values[TK_TRAIT_HEIGHT] > 0) {
    codec->width = (int) MIN (values[TK_TRAIT_WIDTH], G_MAXINT32);
    codec->height = (int) MIN (values[TK_TRAIT_HEIGHT], G_MAXINT32);
  }
  stream->sample_aspect_ratio = codec->sample_aspect_ratio =
      av_d2q ((double) values[TK_TRAIT_ASPECT] / TK_SQUARE, MAX_ASPECT_TERM);
  if (values[TK_TRAIT_FIELDS] != stated.values[TK_TRAIT_FIELDS])
    codec->field_order = values[TK_TRAIT_FIELDS] ? AV_FIELD_TT : AV_FIELD_UNKNOWN;
  codec->color_range = values[TK_TRAIT_RANGE];
  codec->color_space =
      values[TK_TRAIT_MATRIX] ? values[TK_TRAIT_MATRIX] % TK_RGB_MATRIX : AVCOL_SPC_UNSPECIFIED;
  codec->color_primaries =
      values[TK_TRAIT_PRIMARIES] ? values[TK_TRAIT_PRIMARIES] : AVCOL_PRI_UNSPECIFIED;
  codec->color_trc = values[TK_TRAIT_TRANSFER] ? values[TK_TRAIT_TRANSFER] : AVCOL_TRC_UNSPECIFIED;
}
