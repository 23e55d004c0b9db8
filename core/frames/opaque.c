#include "frames/formats.h"

#include "base/digest.h"

static void
append_number (GString *text, const char *name, int number)
{
  if (number != 0)
    g_string_append_printf (text, " %s=%d", name, number);
}

gboolean
tk_opaque_name (const TkOpaque *stream, char format[TK_MAX_FORMAT_LENGTH + 1], GError **error)
{
  g_autoptr (GString) text = g_string_new (TK_OPAQUE);

  g_string_append (text, stream->type);
  if (stream->layout)
    g_string_append_printf (text, " format=%s", stream->layout);
  append_number (text, "width", stream->width);
  append_number (text, "height", stream->height);
  append_number (text, "rate", stream->rate);
  append_number (text, "channels", stream->channels);

  if (stream->codec_data) {
    g_autoptr (TkShake) shake = tk_shake_new ();
    TkDigest digest;

    tk_shake_update (shake, stream->codec_data, stream->codec_data_size);
    if (!tk_shake_finish (shake, &digest, error))
      return FALSE;
    g_string_append_printf (text, " codec_data=%s", tk_digest_hex (&digest).text);
  }

  if (!tk_format_is_legal (text->str))
    return tk_fail (error, TK_ERROR_INVALID,
        "The stream has a type or a format that is too long, or not ASCII");
  g_strlcpy (format, text->str, TK_MAX_FORMAT_LENGTH + 1);
  return TRUE;
}

gboolean
tk_opaque_formats_may_agree (const char *a, const char *b)
{
  return g_str_has_prefix (a, TK_OPAQUE) && g_str_has_prefix (b, TK_OPAQUE) &&
      !strstr (a, "/" TK_DEMUXED_PREFIX) != !strstr (b, "/" TK_DEMUXED_PREFIX);
}
