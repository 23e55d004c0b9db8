/* A live stream is put into canonical form before its records say which form its sender took. */
#include "frames/formats.h"

#define PLAIN_TEXT TK_OPAQUE "text/x-raw format=utf8"
#define MARKED_UP_TEXT TK_OPAQUE "text/x-raw format=pango-markup"
#define PREFIX_SIZE 4

/* A manifest that lists no traits has G.711 buffer by buffer. */
static gboolean
is_opaque_twin (const char *format, const char *listed)
{
  g_auto (GStrv) words =
      g_str_has_prefix (format, TK_RAW_SOUND) ? g_strsplit (format, " ", 4) : NULL;
  g_autofree char *twin = words && g_strv_length (words) == 4 && g_str_has_suffix (words[1], "LAW")
      ? g_strdup_printf (TK_OPAQUE "audio/x-%s rate=%s channels=%s",
            words[1][0] == 'A' ? "alaw" : "mulaw", words[2], words[3])
      : NULL;

  return g_strcmp0 (twin, listed) == 0;
}

static void
keep_text (
    GMarkupParseContext *context, const char *text, gsize size, gpointer unit, GError **error)
{
  g_byte_array_append (unit, (const guint8 *) text, (guint) size);
}

/* matroskademux escapes subtitles, unless they have markup already. */
static gboolean
unescape (const guint8 *text, gsize size, GByteArray *unit)
{
  static const GMarkupParser parser = { .text = keep_text };
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, unit, NULL);

  return !memchr (text, '<', size) && g_markup_parse_context_parse (context, "<t>", -1, NULL) &&
      g_markup_parse_context_parse (context, (const char *) text, (gssize) size, NULL) &&
      g_markup_parse_context_parse (context, "</t>", -1, NULL);
}

GBytes *
tk_recast (const char *format, GBytes *frame, const char *listed)
{
  const gboolean is_text = g_str_equal (format, MARKED_UP_TEXT) && g_str_equal (listed, PLAIN_TEXT);

  if (!is_text && !(g_str_has_prefix (listed, TK_OPAQUE) && is_opaque_twin (format, listed)))
    return NULL;

  gsize size;
  const guint8 *bytes = g_bytes_get_data (frame, &size);
  GByteArray *unit = g_byte_array_set_size (g_byte_array_new (), PREFIX_SIZE);

  if (!is_text) {
    g_byte_array_append (unit, bytes, (guint) size);
  } else if (!unescape (bytes + PREFIX_SIZE, size - PREFIX_SIZE, unit)) {
    g_byte_array_unref (unit);
    return g_bytes_ref (frame);
  }
  memcpy (unit->data, &(guint32){ GUINT32_TO_LE (unit->len - PREFIX_SIZE) }, PREFIX_SIZE);
  return g_byte_array_free_to_bytes (unit);
}
