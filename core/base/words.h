/* Numbers and times, as people read and type them. */
#pragma once

#include <glib.h>

/* Returned by value, so that tk_words_count (n).text can stand in an argument list. */
typedef struct {
  char text[48];
} TkWords;

/* "1,264" */
TkWords tk_words_count (guint64 count);

/* "1 segment", "1,264 segments" */
TkWords tk_words_amount (guint64 count, const char *noun);

/* "12:02.0" or "1:12:02.0", to the nearest tenth. */
TkWords tk_words_time (gint64 microseconds);

/* "2026-12-30T09:00:00Z", for seconds since 1970. */
TkWords tk_words_date (gint64 seconds);

/* Reads "722", "12:02" or "1:12:02", each with an optional fraction. */
gboolean tk_words_parse_time (const char *text, gint64 *microseconds);

/* Reads "7", "7-9" or "7-", whose last is G_MAXUINT64. */
gboolean tk_words_parse_range (const char *text, guint64 ends[2]);

/* Reads bytes, with an optional K, M or G (or KiB, MiB, GiB) for the powers of 1024. */
gboolean tk_words_parse_size (const char *text, guint64 *size);

/* In escape.c. Names and other text from outside, made safe to show. */

/* Spells out control characters and bytes that are not UTF-8, so that no name or manifest can forge
 * a line of output or command the terminal. */
char *tk_escape (const char *text);

/* As one word for a shell such as bash, in printable characters. */
char *tk_escape_for_shell (const char *text);
