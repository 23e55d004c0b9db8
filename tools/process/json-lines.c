#include "terminal.h"

#include <stdio.h>

#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION (6))

void
tk_json_print_line (json_t *value)
{
  json_dumpf (value, stdout, JSON_STYLE);
  putchar ('\n');
  json_decref (value);
}
