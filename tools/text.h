/* Numbers, times and names, as people read and type them. */
#pragma once

#include "manifest/json.h"

/* Returned by value, so that tk_text_count (n).text can stand in an argument list. */
typedef struct {
  char text[48];
} TkWords;

/* "1,264" */
TkWords tk_text_count (guint64 count);

/* "1 segment", "1,264 segments" */
TkWords tk_text_amount (guint64 count, const char *noun);

/* "12:02.0" or "1:12:02.0", to the nearest tenth. */
TkWords tk_text_time (gint64 microseconds);

/* Reads "722", "12:02" or "1:12:02", each with an optional fraction. */
gboolean tk_text_parse_time (const char *text, gint64 *microseconds);

/* Reads bytes, with an optional K, M or G (or KiB, MiB, GiB) for the powers of 1024. */
gboolean tk_text_parse_size (const char *text, guint64 *size);

/* Spells out control characters and bytes that are not UTF-8, so that no name or manifest can forge
 * a line of output or command the terminal. */
char *tk_text_escape (const char *text);

/* As one word for a shell such as bash, in printable characters. */
char *tk_text_quote (const char *text);

/* A JSON string, with U+FFFD for bytes that are not UTF-8; or null for NULL. */
json_t *tk_text_json (const char *text);

/* Prints @value as one line of ASCII, and takes it. */
void tk_text_print_json (json_t *value);

/* The same without the braces and the line end, for an object that is too large to hold whole. */
void tk_text_print_members (json_t *object);
