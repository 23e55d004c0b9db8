#include "base/words.h"

static gboolean
is_harmless (gunichar character)
{
  switch (g_unichar_type (character)) {
    case G_UNICODE_CONTROL:
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
      return FALSE;
    case G_UNICODE_FORMAT:
      /* Several scripts need the two joiners. The others hide text or turn it round. */
      return character == 0x200C || character == 0x200D;
    default:
      return TRUE;
  }
}

char *
tk_escape (const char *text)
{
  GString *safe = g_string_new (NULL);

  while (*text) {
    const gunichar character = g_utf8_get_char_validated (text, -1);
    const gboolean valid = g_unichar_validate (character);
    const char *next = valid ? g_utf8_next_char (text) : text + 1;

    if (valid && is_harmless (character))
      g_string_append_len (safe, text, next - text);
    else if (character == '\n')
      g_string_append (safe, "\\n");
    else if (valid && character >= 0x80)
      g_string_append_printf (safe, "\\u%04x", character);
    else
      g_string_append_printf (safe, "\\x%02x", (guchar) *text);
    text = next;
  }
  return g_string_free (safe, FALSE);
}

char *
tk_escape_for_shell (const char *text)
{
  g_autofree char *visible = tk_escape (text);

  if (g_regex_match_simple ("\\A[A-Za-z0-9_./:=,+-]+\\z", text, G_REGEX_RAW, 0))
    return g_strdup (text);
  if (g_str_equal (visible, text))
    return g_shell_quote (text);

  GString *word = g_string_new ("$'");
  for (const char *at = text; *at; at++)
    g_string_append_printf (word, g_ascii_isalnum (*at) ? "%c" : "\\x%02x", (guchar) *at);
  return g_string_free (g_string_append_c (word, '\''), FALSE);
}
