#include "frames/formats.h"

gboolean
tk_format_is_legal (const char *format)
{
  gsize length = 0;

  while (g_ascii_isprint (format[length]))
    length++;
  return !format[length] && length >= 1 && length <= TK_MAX_FORMAT_LENGTH;
}

gboolean
tk_format_is_of_sound (const char *format)
{
  return g_str_has_prefix (format, "audio/") || g_str_has_prefix (format, "opaque audio/");
}

void
tk_format_name_picture (
    char format[TK_MAX_FORMAT_LENGTH + 1], const char *layout, int width, int height)
{
  g_snprintf (format, TK_MAX_FORMAT_LENGTH + 1, TK_RAW_VIDEO "%s %dx%d", layout, width, height);
}

void
tk_format_name_samples (
    char format[TK_MAX_FORMAT_LENGTH + 1], const char *layout, int rate, int channels)
{
  g_snprintf (format, TK_MAX_FORMAT_LENGTH + 1, TK_RAW_SOUND "%s %d %d", layout, rate, channels);
}

TkSource
tk_trailer_fill (TkTrailer *trailer, const char *format)
{
  const gsize length = strnlen (format, TK_MAX_FORMAT_LENGTH);
  const guint32 little = GUINT32_TO_LE ((guint32) length);

  memcpy (trailer->bytes, format, length);
  memcpy (trailer->bytes + length, &little, sizeof little);
  return tk_source_memory (trailer->bytes, length + sizeof little);
}
