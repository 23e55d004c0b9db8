#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION (6))

TkWords
tk_text_count (guint64 count)
{
  char digits[24];
  const int length = g_snprintf (digits, sizeof digits, "%" PRIu64, count);
  TkWords words = { { 0 } };

  for (int from = 0, to = 0; from < length; from++) {
    if (from > 0 && (length - from) % 3 == 0)
      words.text[to++] = ',';
    words.text[to++] = digits[from];
  }
  return words;
}

TkWords
tk_text_amount (guint64 count, const char *noun)
{
  TkWords words;

  g_snprintf (words.text, sizeof words.text, "%s %s%s", tk_text_count (count).text, noun,
      count == 1 ? "" : "s");
  return words;
}

TkWords
tk_text_time (gint64 microseconds)
{
  const gint64 tenths = (microseconds + 50000) / 100000;
  const int minutes = (int) (tenths / 600 % 60), seconds = (int) (tenths / 10 % 60);
  TkWords words;

  if (tenths >= 36000)
    g_snprintf (words.text, sizeof words.text, "%" PRId64 ":%02d:%02d.%d", tenths / 36000, minutes,
        seconds, (int) (tenths % 10));
  else
    g_snprintf (words.text, sizeof words.text, "%d:%02d.%d", minutes, seconds, (int) (tenths % 10));
  return words;
}

gboolean
tk_text_parse_time (const char *text, gint64 *microseconds)
{
  if (!g_regex_match_simple ("^\\d{1,8}(:[0-5]?\\d){0,2}(\\.\\d+)?\\z", text, G_REGEX_RAW, 0))
    return FALSE;

  g_auto (GStrv) parts = g_strsplit (text, ":", -1);
  double seconds = 0;

  for (char **part = parts; *part; part++)
    seconds = 60 * seconds + g_ascii_strtod (*part, NULL);
  *microseconds = (gint64) (seconds * G_USEC_PER_SEC + 0.5);
  return TRUE;
}

gboolean
tk_text_parse_size (const char *text, guint64 *size)
{
  static const char prefixes[] = "KMG";
  char *unit;

  errno = 0;
  const guint64 number = g_ascii_strtoull (text, &unit, 10);
  if (errno != 0)
    return FALSE;

  const char *prefix = *unit ? strchr (prefixes, g_ascii_toupper (*unit)) : NULL;

  if (!g_ascii_isdigit (*text) || (*unit && (!prefix || (unit[1] && strcmp (unit + 1, "iB") != 0))))
    return FALSE;
  return g_uint64_checked_mul (size, number, prefix ? 1024ULL << 10 * (prefix - prefixes) : 1);
}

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
tk_text_escape (const char *text)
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
tk_text_quote (const char *text)
{
  g_autofree char *visible = tk_text_escape (text);

  if (g_regex_match_simple ("\\A[A-Za-z0-9_./:=,+-]+\\z", text, G_REGEX_RAW, 0))
    return g_strdup (text);
  if (g_str_equal (visible, text))
    return g_shell_quote (text);

  GString *word = g_string_new ("$'");
  for (const char *at = text; *at; at++)
    g_string_append_printf (word, g_ascii_isalnum (*at) ? "%c" : "\\x%02x", (guchar) *at);
  return g_string_free (g_string_append_c (word, '\''), FALSE);
}

json_t *
tk_text_json (const char *text)
{
  g_autofree char *valid = text ? g_utf8_make_valid (text, -1) : NULL;

  return valid ? json_string (valid) : json_null ();
}

void
tk_text_print_json (json_t *value)
{
  json_dumpf (value, stdout, JSON_STYLE);
  putchar ('\n');
  json_decref (value);
}

void
tk_text_print_members (json_t *object)
{
  json_dumpf (object, stdout, JSON_STYLE | JSON_EMBED);
  json_decref (object);
}
