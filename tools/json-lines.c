#include "json-lines.h"

#include <stdio.h>

#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION (6))

json_t *
tk_json_text (const char *text)
{
  g_autofree char *valid = text ? g_utf8_make_valid (text, -1) : NULL;

  return valid ? json_string (valid) : json_null ();
}

void
tk_json_print_line (json_t *value)
{
  json_dumpf (value, stdout, JSON_STYLE);
  putchar ('\n');
  json_decref (value);
}

void
tk_json_print_members (json_t *object)
{
  json_dumpf (object, stdout, JSON_STYLE | JSON_EMBED);
  json_decref (object);
}
