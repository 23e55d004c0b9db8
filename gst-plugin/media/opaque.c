/* Streams whose packets are covered as they are, under a format that says how they are decoded. */
#include "frames.h"

/* The headers of these move between the caps and the stream, and muxers rewrite parts of them. */
static const struct {
  const char *caps;
  const char *type;
  TkHeaderKind headers;
} families[] = {
  { "audio/x-vorbis", "audio/x-vorbis", TK_HEADERS_XIPH },
  { "video/x-theora", "video/x-theora", TK_HEADERS_XIPH },
  { "video/mpeg,mpegversion=(int)[1,2]", "video/mpeg2", TK_HEADERS_MPEG2 },
  { "video/mpeg,mpegversion=4", "video/mpeg4", TK_HEADERS_MPEG4 },
};

static const char *const with_header_packets[] = { "audio/x-flac", "audio/x-speex",
  "audio/x-vorbis", "video/x-theora", NULL };

static void
append_buffer (GByteArray *bytes, const GValue *value, gboolean with_size)
{
  GstBuffer *buffer = GST_VALUE_HOLDS_BUFFER (value) ? gst_value_get_buffer (value) : NULL;
  const gsize size = buffer ? gst_buffer_get_size (buffer) : 0;

  if (with_size)
    g_byte_array_append (bytes, (guint8[]){ (guint8) (size >> 8), (guint8) size }, 2);
  g_byte_array_set_size (bytes, bytes->len + (guint) size);
  if (size > 0)
    gst_buffer_extract (buffer, 0, bytes->data + bytes->len - size, size);
}

gboolean
gst_tree_keccak_opaque_configure (
    GstTreeKeccakFrames *frames, const GstStructure *caps, GError **error)
{
  TkOpaque stream = { gst_structure_get_name (caps), gst_structure_get_string (caps, "format") };
  const GValue *codec_data = gst_structure_get_value (caps, "codec_data");
  const GValue *headers = gst_structure_get_value (caps, "streamheader");
  const guint count =
      headers && GST_VALUE_HOLDS_ARRAY (headers) ? gst_value_array_get_size (headers) : 0;
  g_autoptr (GByteArray) config = g_byte_array_new ();

  frames->kind = GST_TREE_KECCAK_OPAQUE;
  frames->family = NULL;
  frames->repeats_headers =
      !frames->has_first_forms && count > 0 && g_strv_contains (with_header_packets, stream.type);
  if (codec_data)
    append_buffer (config, codec_data, FALSE);

  for (gsize i = 0; i < G_N_ELEMENTS (families) && !frames->has_first_forms; i++) {
    g_autoptr (GstStructure) family = gst_structure_from_string (families[i].caps, NULL);

    if (!gst_structure_is_subset (caps, family) ||
        (families[i].headers == TK_HEADERS_XIPH && count == 0))
      continue;
    for (guint header = 0; header < count; header++)
      append_buffer (config, gst_value_array_get_value (headers, header), TRUE);
    frames->family = families[i].type;
    return tk_headers_configure (
        &frames->headers, families[i].headers, config->data, config->len, error);
  }

  gst_structure_get_int (caps, "width", &stream.width);
  gst_structure_get_int (caps, "height", &stream.height);
  gst_structure_get_int (caps, "rate", &stream.rate);
  gst_structure_get_int (caps, "channels", &stream.channels);
  stream.codec_data = config->data;
  stream.codec_data_size = config->len;
  return tk_opaque_name (&stream, frames->format, error);
}

gboolean
gst_tree_keccak_opaque_give (GstTreeKeccakFrames *frames, const guint8 *data, gsize size,
    const TkFrames *common, const TkFrameTaker *taker, GError **error)
{
  TkFrames unit = *common;

  if (frames->family) {
    if (!tk_headers_take (&frames->headers, &data, &size, error))
      return FALSE;
    tk_headers_name (&frames->headers, frames->family, frames->format);
    unit.format = frames->format;
  }
  return tk_canon_give_whole (data, size, &unit, taker);
}
