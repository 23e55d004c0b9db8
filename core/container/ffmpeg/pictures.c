#include "container/ffmpeg/stream.h"

#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>

typedef struct {
  const char *name; /* GStreamer's */
  enum AVPixelFormat format;
} Layout;

static const Layout layouts[] = {
  { "I420", AV_PIX_FMT_YUV420P },
  { "Y42B", AV_PIX_FMT_YUV422P },
  { "Y444", AV_PIX_FMT_YUV444P },
  { "Y41B", AV_PIX_FMT_YUV411P },
  { "YUV9", AV_PIX_FMT_YUV410P },
  { "A420", AV_PIX_FMT_YUVA420P },
  { "NV12", AV_PIX_FMT_NV12 },
  { "NV21", AV_PIX_FMT_NV21 },
  { "NV16", AV_PIX_FMT_NV16 },
  { "NV24", AV_PIX_FMT_NV24 },
  { "YUY2", AV_PIX_FMT_YUYV422 },
  { "UYVY", AV_PIX_FMT_UYVY422 },
  { "YVYU", AV_PIX_FMT_YVYU422 },
  { "P010_10LE", AV_PIX_FMT_P010LE },
  { "I420_10LE", AV_PIX_FMT_YUV420P10LE },
  { "I422_10LE", AV_PIX_FMT_YUV422P10LE },
  { "Y444_10LE", AV_PIX_FMT_YUV444P10LE },
  { "I420_12LE", AV_PIX_FMT_YUV420P12LE },
  { "I422_12LE", AV_PIX_FMT_YUV422P12LE },
  { "Y444_12LE", AV_PIX_FMT_YUV444P12LE },
  { "Y444_16LE", AV_PIX_FMT_YUV444P16LE },
  { "GRAY8", AV_PIX_FMT_GRAY8 },
  { "GRAY16_LE", AV_PIX_FMT_GRAY16LE },
  { "GRAY16_BE", AV_PIX_FMT_GRAY16BE },
  { "RGB", AV_PIX_FMT_RGB24 },
  { "BGR", AV_PIX_FMT_BGR24 },
  { "RGBx", AV_PIX_FMT_RGB0 },
  { "BGRx", AV_PIX_FMT_BGR0 },
  { "xRGB", AV_PIX_FMT_0RGB },
  { "xBGR", AV_PIX_FMT_0BGR },
  { "RGBA", AV_PIX_FMT_RGBA },
  { "BGRA", AV_PIX_FMT_BGRA },
  { "ARGB", AV_PIX_FMT_ARGB },
  { "ABGR", AV_PIX_FMT_ABGR },
  { "GBR", AV_PIX_FMT_GBRP },
  { "GBRA", AV_PIX_FMT_GBRAP },
  { "GBR_10LE", AV_PIX_FMT_GBRP10LE },
  { "GBR_12LE", AV_PIX_FMT_GBRP12LE },
};

struct _TkPictures {
  AVCodecContext *decoder;
  AVFrame *decoded;
  AVFrame *repacked;
  GPtrArray *formats; /* that no stream has taken yet; or NULL */

  const Layout *layout;
  char format[TK_MAX_FORMAT_LENGTH + 1];
  TkSource planes[4];
};

static gboolean
run_out_of_memory (GError **error)
{
  return tk_fail (error, TK_ERROR_MEMORY, "No memory is left for a picture");
}

gboolean
tk_pictures_open (const AVCodecParameters *codec, GPtrArray *formats, TkRemarks *notes,
    TkPictures **pictures, GError **error)
{
  const AVCodecDescriptor *about = avcodec_descriptor_get (codec->codec_id);
  const AVCodec *decoder = avcodec_find_decoder (codec->codec_id);

  if (codec->codec_type != AVMEDIA_TYPE_VIDEO || !about || (formats && formats->len == 0))
    return TRUE;
  if (!decoder || about->props & AV_CODEC_PROP_LOSSY || !(about->props & AV_CODEC_PROP_LOSSLESS)) {
    if (notes)
      tk_remarks_add (notes,
          "the manifest covers raw frames, which only a lossless codec such as FFV1 keeps, and the "
          "file has %s",
          about->name);
    return TRUE;
  }

  if ((gint64) codec->width * codec->height > TK_MAX_PIXELS)
    return tk_fail (error, TK_ERROR_INVALID,
        "A picture of %dx%d has more pixels than the limit, which is 8192x8192", codec->width,
        codec->height);

  TkPictures *own = *pictures = g_new0 (TkPictures, 1);
  *own = (TkPictures){ avcodec_alloc_context3 (decoder), av_frame_alloc (), av_frame_alloc (),
    formats };
  if (!own->decoder || !own->decoded || !own->repacked ||
      avcodec_parameters_to_context (own->decoder, codec) < 0)
    return run_out_of_memory (error);

  /* Each packet then gives its picture at once. */
  own->decoder->thread_type = FF_THREAD_SLICE;
  own->decoder->thread_count = 0;
  own->decoder->max_pixels = TK_MAX_PIXELS;
  return avcodec_open2 (own->decoder, decoder, NULL) != AVERROR (ENOMEM) ||
      run_out_of_memory (error);
}

void
tk_pictures_free (TkPictures *pictures)
{
  if (!pictures)
    return;
  avcodec_free_context (&pictures->decoder);
  av_frame_free (&pictures->decoded);
  av_frame_free (&pictures->repacked);
  g_free (pictures);
}

static gboolean
has_same_samples (enum AVPixelFormat a, enum AVPixelFormat b)
{
  const AVPixFmtDescriptor *one = av_pix_fmt_desc_get (a), *other = av_pix_fmt_desc_get (b);
  const guint64 meaning = AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BAYER |
      AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_ALPHA;
  gboolean same = one->nb_components == other->nb_components &&
      one->log2_chroma_w == other->log2_chroma_w && one->log2_chroma_h == other->log2_chroma_h &&
      (one->flags & meaning) == (other->flags & meaning);

  for (int i = 0; same && i < one->nb_components; i++)
    same = one->comp[i].depth == other->comp[i].depth;
  return same;
}

/* A listed layout goes to the back of the list, so that a second stream of the kind gets another.
 */
static const Layout *
choose_layout (TkPictures *pictures, const AVFrame *picture)
{
  const Layout *own = NULL;
  char format[TK_MAX_FORMAT_LENGTH + 1];
  guint best = G_MAXUINT, place;

  for (const Layout *layout = layouts; layout < layouts + G_N_ELEMENTS (layouts); layout++) {
    if (!has_same_samples (layout->format, picture->format))
      continue;
    tk_format_name_picture (format, layout->name, picture->width, picture->height);
    if (pictures->formats &&
        g_ptr_array_find_with_equal_func (pictures->formats, format, g_str_equal, &place) &&
        place < best) {
      best = place;
      own = layout;
    } else if (best == G_MAXUINT && (!own || layout->format == picture->format)) {
      own = layout;
    }
  }
  if (best != G_MAXUINT)
    g_ptr_array_add (pictures->formats, g_ptr_array_steal_index (pictures->formats, best));
  return own;
}

static int
subsample (int size, int shift, gboolean is_chroma)
{
  return is_chroma ? AV_CEIL_RSHIFT (size, shift) : size;
}

/* The byte of a pixel that holds no sample, or -1. */
static int
find_unused_byte (const AVPixFmtDescriptor *layout)
{
  const AVComponentDescriptor *parts = layout->comp;

  return layout->flags & AV_PIX_FMT_FLAG_RGB && layout->nb_components == 3 && parts->step == 4
      ? 0 + 1 + 2 + 3 - parts[0].offset - parts[1].offset - parts[2].offset
      : -1;
}

/* No codec stores the unused byte of RGBx, which GStreamer's own elements fill with ones. */
static gboolean
repack (const AVFrame *from, AVFrame *to, enum AVPixelFormat format)
{
  const AVPixFmtDescriptor *source = av_pix_fmt_desc_get (from->format);
  const AVPixFmtDescriptor *target = av_pix_fmt_desc_get (format);
  const int unused = find_unused_byte (target);
  g_autofree guint16 *row = g_try_new (guint16, (gsize) from->width);

  av_frame_unref (to);
  to->format = format;
  to->width = from->width;
  to->height = from->height;
  if (!row || av_frame_get_buffer (to, 0) < 0)
    return FALSE;
  for (int i = 0; to->buf[i]; i++)
    memset (to->buf[i]->data, 0, to->buf[i]->size);

  for (int part = 0; part < target->nb_components; part++) {
    const gboolean is_chroma = part == 1 || part == 2;
    const int width = subsample (from->width, target->log2_chroma_w, is_chroma);

    for (int y = 0; y < subsample (from->height, target->log2_chroma_h, is_chroma); y++) {
      av_read_image_line (
          row, (const guint8 **) from->data, from->linesize, source, 0, y, part, width, FALSE);
      av_write_image_line (row, to->data, to->linesize, target, 0, y, part, width);
    }
  }
  for (gssize y = 0; unused >= 0 && y < to->height; y++)
    for (gssize x = 0; x < to->width; x++)
      to->data[0][y * to->linesize[0] + 4 * x + unused] = 0xFF;
  return TRUE;
}

/* Packed 4:2:2 of an odd width ends in a sample that is not shown, and that repacking zeroes. */
static gboolean
is_canonical (const TkPictures *pictures, const AVFrame *picture)
{
  const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get (picture->format);

  return picture->format == pictures->layout->format && picture->linesize[0] > 0 &&
      (layout->flags & AV_PIX_FMT_FLAG_PLANAR ||
          picture->width % (1 << layout->log2_chroma_w) == 0) &&
      (find_unused_byte (layout) < 0 || pictures->decoder->codec_id == AV_CODEC_ID_RAWVIDEO);
}

static guint
find_planes (const AVFrame *picture, TkSource *planes)
{
  const int shift = av_pix_fmt_desc_get (picture->format)->log2_chroma_h;
  const int count = av_pix_fmt_count_planes (picture->format);

  for (int i = 0; i < count; i++) {
    const gsize row_size = (gsize) av_image_get_linesize (picture->format, picture->width, i);

    planes[i] = tk_source_memory (
        picture->data[i], row_size * (gsize) subsample (picture->height, shift, i == 1 || i == 2));
    planes[i].row_size = row_size;
    planes[i].stride = (gsize) picture->linesize[i];
  }
  return (guint) count;
}

gboolean
tk_pictures_decode (TkPictures *pictures, AVPacket *packet, TkFrames *frame, GError **error)
{
  const AVFrame *picture = pictures->decoded;

  packet->flags &= ~AV_PKT_FLAG_DISCARD;
  int status = avcodec_send_packet (pictures->decoder, packet);
  if (status >= 0)
    status = avcodec_receive_frame (pictures->decoder, pictures->decoded);
  if (status < 0)
    return status == AVERROR (ENOMEM) && run_out_of_memory (error);

  if (!pictures->layout || !has_same_samples (pictures->layout->format, picture->format))
    pictures->layout = choose_layout (pictures, picture);
  if (!pictures->layout)
    return FALSE;
  if (!is_canonical (pictures, picture)) {
    if (!repack (picture, pictures->repacked, pictures->layout->format))
      return run_out_of_memory (error);
    picture = pictures->repacked;
  }

  tk_format_name_picture (
      pictures->format, pictures->layout->name, picture->width, picture->height);
  frame->format = pictures->format;
  frame->sources = pictures->planes;
  frame->count = find_planes (picture, pictures->planes);
  frame->entry = frame->picture = TRUE;
  return TRUE;
}

void
tk_pictures_read_own (const TkPictures *pictures, TkTraits *own)
{
  const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get (pictures->layout->format);
  const gboolean is_rgb = (layout->flags & AV_PIX_FMT_FLAG_RGB) != 0;

  if (!is_rgb && layout->nb_components > 1)
    return;
  own->values[TK_TRAIT_RANGE] = AVCOL_RANGE_JPEG;
  tk_traits_set_colours (own, is_rgb ? AVCOL_SPC_RGB : AVCOL_SPC_SMPTE170M, AVCOL_PRI_UNSPECIFIED,
      AVCOL_TRC_UNSPECIFIED);
}

gboolean
tk_pictures_is_entry (const TkPictures *pictures)
{
#ifdef AV_FRAME_FLAG_KEY
  return (pictures->decoded->flags & AV_FRAME_FLAG_KEY) != 0;
#else
  return pictures->decoded->key_frame;
#endif
}
