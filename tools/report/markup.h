/* Text in HTML. */
#pragma once

#include "process/escape.h"

/* Appends @text between two pieces of our own markup. It stays text, whatever its bytes. */
static inline void
tk_markup_append (GString *html, const char *before, const char *text, const char *after)
{
  g_autofree char *visible = tk_escape (text);
  g_autofree char *safe = g_markup_escape_text (visible, -1);

  g_string_append_printf (html, "%s%s%s", before, safe, after);
}
