/* The formats of streams that have no canonical form. */
#pragma once

#include "frames/formats.h"

/* What decides what the same packets show. Numbers that are not known are 0. */
typedef struct {
  const char *type;
  const char *layout; /* or NULL */
  int width, height, rate, channels;
  const guint8 *codec_data; /* or NULL */
  gsize codec_data_size;
} TkOpaque;

/* Follows the media type's slash where a demuxer has named the codec, and not GStreamer. */
#define TK_DEMUXED_PREFIX "ffmpeg-"

gboolean tk_opaque_name (
    const TkOpaque *stream, char format[TK_MAX_FORMAT_LENGTH + 1], GError **error);

/* Whether the two might be of one stream, although neither can be worked out from the other. */
gboolean tk_opaque_formats_may_agree (const char *a, const char *b);
