#include "base/words.h"

#include "base/period.h"

#include <errno.h>
#include <inttypes.h>

TkWords
tk_words_count (guint64 count)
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
tk_words_amount (guint64 count, const char *noun)
{
  TkWords words;

  g_snprintf (words.text, sizeof words.text, "%s %s%s", tk_words_count (count).text, noun,
      count == 1 ? "" : "s");
  return words;
}

TkWords
tk_words_time (gint64 microseconds)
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

TkWords
tk_words_date (gint64 seconds)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (seconds);
  g_autofree char *text = date ? g_date_time_format_iso8601 (date) : NULL;
  TkWords words;

  g_strlcpy (words.text, text ? text : "a date outside the calendar", sizeof words.text);
  return words;
}

gboolean
tk_words_parse_time (const char *text, gint64 *microseconds)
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
tk_words_parse_range (const char *text, guint64 ends[2])
{
  g_auto (GStrv) typed = g_strsplit (text, "-", 2);

  if (!typed[0] || !g_ascii_string_to_unsigned (typed[0], 10, 0, TK_MAX_INTEGER, &ends[0], NULL))
    return FALSE;
  ends[1] = typed[1] ? G_MAXUINT64 : ends[0];
  return !typed[1] || !*typed[1] ||
      g_ascii_string_to_unsigned (typed[1], 10, ends[0], TK_MAX_INTEGER, &ends[1], NULL);
}

gboolean
tk_words_parse_size (const char *text, guint64 *size)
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
