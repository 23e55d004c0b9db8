/* For the files that read the fields of a line. A getter that finds its field missing or ill-typed
 * returns a harmless value and remembers the name, so a line is read straight through. */
#pragma once

#include "manifest/line.h"

static inline json_t *
field (const TkLine *line, const char *name)
{
  return json_object_get (line->json, name);
}

static inline void
require (TkLine *line, const char *name, gboolean is_valid)
{
  if (!is_valid && !line->bad)
    line->bad = name;
}

static inline guint64
integer_in (TkLine *line, const char *name, const json_t *item)
{
  const json_int_t number = json_is_integer (item) ? json_integer_value (item) : -1;
  const gboolean is_valid = number >= 0 && number <= TK_MAX_INTEGER;

  require (line, name, is_valid);
  return is_valid ? (guint64) number : 0;
}

static inline guint64
get_integer (TkLine *line, const char *name)
{
  return integer_in (line, name, field (line, name));
}

/* With a NUL inside, C would see another string than other readers do. */
static inline const char *
get_string (TkLine *line, const char *name)
{
  const char *text = json_string_value (field (line, name));
  const gboolean is_valid = text && strlen (text) == json_string_length (field (line, name));

  require (line, name, is_valid);
  return is_valid ? text : "";
}

static inline TkDigest
get_digest (TkLine *line, const char *name)
{
  const char *text = get_string (line, name);
  TkDigest digest = { { 0 } };

  require (line, name, tk_digest_from_hex (&digest, text, strlen (text)));
  return digest;
}

static inline const char *
get_uuid (TkLine *line, const char *name)
{
  const char *text = get_string (line, name);

  require (line, name, g_uuid_string_is_valid (text));
  return text;
}

static inline const char *
get_date (TkLine *line, const char *name)
{
  const char *text = get_string (line, name);
  g_autofree char *upper = g_ascii_strup (text, -1);
  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (upper, NULL);

  require (line, name, date != NULL);
  return text;
}

/* It has no say in the verdict, so a bad one is none. */
static inline TkReading
get_clock (const TkLine *line)
{
  const json_t *pair = field (line, "clock");
  TkLine apart = { line->json };
  const TkReading reading = { (gint64) integer_in (&apart, "clock", json_array_get (pair, 0)),
    (gint64) integer_in (&apart, "clock", json_array_get (pair, 1)) };

  return apart.bad || json_array_size (pair) != 2 ? (TkReading){ 0 } : reading;
}

/* In line-context.c. */
void tk_line_read_context (TkLine *header);
void tk_line_read_marker (TkLine *line);
void tk_line_read_redaction (TkLine *line);
void tk_line_read_retirement (TkLine *line);
