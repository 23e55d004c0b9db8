/* The names of the formats of frames, as docs/format.md has them. */
#pragma once

#include "base/source.h"

#define TK_MAX_FORMAT_LENGTH 255
#define TK_RAW_VIDEO "video/raw "
#define TK_RAW_SOUND "audio/raw "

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
