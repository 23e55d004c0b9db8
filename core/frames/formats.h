/* The names of the formats of frames, as docs/format.md has them. */
#pragma once

#include "base/source.h"

#define TK_MAX_FORMAT_LENGTH 255
#define TK_RAW_VIDEO "video/raw "
#define TK_RAW_SOUND "audio/raw "
#define TK_OPAQUE "opaque "

gboolean tk_format_is_legal (const char *format);
gboolean tk_format_is_of_sound (const char *format);

void tk_format_name_picture (
    char format[TK_MAX_FORMAT_LENGTH + 1], const char *layout, int width, int height);
void tk_format_name_samples (
    char format[TK_MAX_FORMAT_LENGTH + 1], const char *layout, int rate, int channels);

/* What is hashed after a segment's frames. */
typedef struct {
  guint8 bytes[TK_MAX_FORMAT_LENGTH + 4];
} TkTrailer;

/* The source points into @trailer. */
TkSource tk_trailer_fill (TkTrailer *trailer, const char *format);

/* In recast.c. The same @frame as one unit of the format @listed; or NULL where that is not just
 * another form of @format. */
GBytes *tk_recast (const char *format, GBytes *frame, const char *listed);

/* In opaque.c. The formats of streams that have no canonical form. */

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
