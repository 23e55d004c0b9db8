/* The formats of streams whose packets are covered as they are.
 *
 * A format holds what decides how the packets are decoded. For most codecs that is all that the
 * container says. But the codecs below describe themselves, so muxers say what they like of them.
 */
#include "container/ffmpeg/stream.h"

typedef struct {
  enum AVCodecID id;
  TkHeaderKind headers;
  /* The types by which a manifest may know its packets, with spaces between them. The first is the
   * one that a seal gives it, and the filter too if it has headers. */
  const char *types;
} Family;

#define MPEG_SOUND "audio/ffmpeg-mp3 audio/ffmpeg-mp2 audio/ffmpeg-mp1 audio/mpeg"
#define PLAIN_TEXT "subtitle/ffmpeg-subrip subtitle/ffmpeg-text text/x-raw"

static const Family families[] = {
  { AV_CODEC_ID_MP1, TK_HEADERS_NONE, MPEG_SOUND },
  { AV_CODEC_ID_MP2, TK_HEADERS_NONE, MPEG_SOUND },
  { AV_CODEC_ID_MP3, TK_HEADERS_NONE, MPEG_SOUND },
  { AV_CODEC_ID_AC3, TK_HEADERS_NONE, "audio/ffmpeg-ac3 audio/x-ac3" },
  { AV_CODEC_ID_EAC3, TK_HEADERS_NONE, "audio/ffmpeg-eac3 audio/x-eac3" },
  { AV_CODEC_ID_DTS, TK_HEADERS_NONE, "audio/ffmpeg-dts audio/x-dts" },
  { AV_CODEC_ID_TRUEHD, TK_HEADERS_NONE, "audio/ffmpeg-truehd audio/x-true-hd" },
  { AV_CODEC_ID_H263, TK_HEADERS_NONE, "video/ffmpeg-h263 video/x-h263" },
  { AV_CODEC_ID_FLV1, TK_HEADERS_NONE, "video/ffmpeg-flv1 video/x-flash-video" },
  { AV_CODEC_ID_PRORES, TK_HEADERS_NONE, "video/ffmpeg-prores video/x-prores" },
  { AV_CODEC_ID_SUBRIP, TK_HEADERS_NONE, PLAIN_TEXT },
  { AV_CODEC_ID_VORBIS, TK_HEADERS_XIPH, "audio/x-vorbis" },
  { AV_CODEC_ID_THEORA, TK_HEADERS_XIPH, "video/x-theora" },
  { AV_CODEC_ID_MPEG1VIDEO, TK_HEADERS_MPEG2, "video/mpeg2" },
  { AV_CODEC_ID_MPEG2VIDEO, TK_HEADERS_MPEG2, "video/mpeg2" },
  { AV_CODEC_ID_MPEG4, TK_HEADERS_MPEG4, "video/mpeg4" },
};

static const Family *
find_family (enum AVCodecID id)
{
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    if (families[i].id == id)
      return &families[i];
  return NULL;
}

static gboolean
is_listed (GPtrArray *listed, const char *format)
{
  return listed && g_ptr_array_find_with_equal_func (listed, format, g_str_equal, NULL);
}

/* The numbers that an older manifest or the filter has in such a format change nothing, so its own
 * name is taken. Of several, that with the same numbers as @full is the likeliest. */
static const char *
find_listed (const Family *family, GPtrArray *listed, const char *full)
{
  g_auto (GStrv) types = g_strsplit (family->types, " ", -1);
  const char *numbers = strchr (full + strlen (TK_OPAQUE), ' '), *found = NULL;

  for (guint i = 0; listed && i < listed->len; i++) {
    g_auto (GStrv) words = g_strsplit (listed->pdata[i], " ", 3);

    if (g_str_has_prefix (listed->pdata[i], TK_OPAQUE) &&
        g_strv_contains ((const char *const *) types, words[1]) &&
        (!found || (numbers && words[2] && g_str_has_prefix (numbers + 1, words[2]))))
      found = listed->pdata[i];
  }
  return found;
}

gboolean
tk_opaque_stream_configure (TkOpaqueStream *stream, const AVCodecParameters *codec,
    const guint8 *config, gsize size, const TkDemuxJob *job, GError **error)
{
  const Family *family = find_family (codec->codec_id);
  const char *kind = av_get_media_type_string (codec->codec_type);
  g_autofree char *type = g_strconcat (
      kind ? kind : "data", "/" TK_DEMUXED_PREFIX, avcodec_get_name (codec->codec_id), NULL);

  stream->types = NULL;
  if (!tk_opaque_name (&(TkOpaque){ type, NULL, codec->width, codec->height, codec->sample_rate,
                           codec->ch_layout.nb_channels, size > 0 ? config : NULL, size },
          stream->format, error))
    return FALSE;

  if (family &&
      (job->forms == TK_FORMS_OF_SEAL ||
          (job->forms == TK_FORMS_OF_FILTER && family->headers != TK_HEADERS_NONE))) {
    stream->types = family->types;
    if (!tk_headers_configure (&stream->headers, family->headers, config, size, error))
      return FALSE;
    tk_headers_name (&stream->headers, stream->types, stream->format);
  } else if (family && family->headers == TK_HEADERS_NONE &&
      !is_listed (job->listed, stream->format)) {
    const char *own = find_listed (family, job->listed, stream->format);

    if (own)
      g_strlcpy (stream->format, own, sizeof stream->format);
  }
  return TRUE;
}

gboolean
tk_opaque_stream_is_listed (
    const TkOpaqueStream *stream, const AVCodecParameters *codec, const TkDemuxJob *job)
{
  /* GStreamer's name for each codec that may also be covered by its samples. */
  const char *name = avcodec_get_name (codec->codec_id);
  g_autofree char *type = g_strconcat (
      "audio/x-", name + (g_str_has_prefix (name, "pcm_") ? strlen ("pcm_") : 0), NULL);
  const Family family = { .types = type };

  return find_listed (&family, job->listed, stream->format) ||
      (job->forms != TK_FORMS_OF_SEAL && is_listed (job->listed, stream->format));
}

gboolean
tk_opaque_stream_give (TkOpaqueStream *stream, const AVPacket *packet, TkFrames common,
    const TkFrameTaker *taker, GError **error)
{
  const guint8 *data = packet->data;
  gsize size = (gsize) packet->size;

  if (stream->types && !tk_headers_take (&stream->headers, &data, &size, error))
    return FALSE;
  if (stream->types && data != packet->data)
    tk_headers_name (&stream->headers, stream->types, stream->format);
  common.format = stream->format;
  return tk_canon_give_whole (data, size, &common, taker);
}
