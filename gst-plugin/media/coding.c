#include "frames.h"

/* A stream must come in whole units: @framing names a field that says so, if any is needed. */
static const struct {
  const char *type;
  const char *stream_format; /* or NULL for any */
  const char *framing;
  TkCodec codec;
  gboolean in_band;
} known[] = {
  { "video/x-h264", "byte-stream", "alignment", TK_CODEC_H264, TRUE },
  { "video/x-h264", "avc", NULL, TK_CODEC_H264 },
  { "video/x-h264", "avc3", NULL, TK_CODEC_H264 },
  { "video/x-h265", "byte-stream", "alignment", TK_CODEC_H265, TRUE },
  { "video/x-h265", "hvc1", NULL, TK_CODEC_H265 },
  { "video/x-h265", "hev1", NULL, TK_CODEC_H265 },
  { "video/x-vp8", NULL, NULL, TK_CODEC_VP8 },
  { "video/x-vp9", NULL, NULL, TK_CODEC_VP9 },
  { "video/x-av1", "obu-stream", NULL, TK_CODEC_AV1 },
  { "video/x-av1", "", NULL, TK_CODEC_AV1 },
  { "image/jpeg", NULL, NULL, TK_CODEC_MJPEG },
  { "audio/x-opus", NULL, NULL, TK_CODEC_OPUS },
  { "audio/mpeg", "raw", NULL, TK_CODEC_AAC },
  { "audio/mpeg", "adts", NULL, TK_CODEC_AAC, TRUE },
};

/* The first stream header is that of Opus. */
static GstBuffer *
find_config (const GstStructure *caps, TkCodec codec)
{
  const GValue *value =
      gst_structure_get_value (caps, codec == TK_CODEC_OPUS ? "streamheader" : "codec_data");

  if (value && GST_VALUE_HOLDS_ARRAY (value) && gst_value_array_get_size (value) > 0)
    value = gst_value_array_get_value (value, 0);
  return value && GST_VALUE_HOLDS_BUFFER (value) ? gst_value_get_buffer (value) : NULL;
}

GBytes *
gst_tree_keccak_coding_read (const GstStructure *caps, TkCoding *coding)
{
  const char *stream_format = gst_structure_get_string (caps, "stream-format");

  for (gsize i = 0; i < G_N_ELEMENTS (known); i++) {
    if (!gst_structure_has_name (caps, known[i].type) ||
        (known[i].stream_format &&
            !g_str_equal (known[i].stream_format, stream_format ? stream_format : "")) ||
        (known[i].framing && !gst_structure_has_field (caps, known[i].framing)))
      continue;

    GstBuffer *config = find_config (caps, known[i].codec);
    gpointer bytes = NULL;
    int channels = 0;

    if (config)
      gst_buffer_extract_dup (
          config, 0, gst_buffer_get_size (config), &bytes, &coding->config_size);
    gst_structure_get_int (caps, "channels", &channels);
    coding->codec = known[i].codec;
    coding->in_band = known[i].in_band;
    coding->config = bytes;
    coding->channels = (guint) channels;
    return g_bytes_new_take (bytes, coding->config_size);
  }
  return NULL;
}

gboolean
gst_tree_keccak_coding_is_header (GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER) &&
      (gst_buffer_memcmp (buffer, 0, "OpusHead", 8) == 0 ||
          gst_buffer_memcmp (buffer, 0, "OpusTags", 8) == 0);
}
