/* Jansson, with automatic clean-up, and text that is safe to put into it. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

/* A JSON string, with U+FFFD for bytes that are not UTF-8; or null for NULL. */
static inline json_t *
tk_json_text (const char *text)
{
  g_autofree char *valid = text ? g_utf8_make_valid (text, -1) : NULL;

  return valid ? json_string (valid) : json_null ();
}

/* For json_dump_callback(), with a GString. */
static inline int
tk_json_append (const char *text, size_t size, void *string)
{
  g_string_append_len (string, text, (gssize) size);
  return 0;
}
