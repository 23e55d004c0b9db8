/* JSON on stdout, a line for each result. */
#pragma once

#include "manifest/json.h"

/* A JSON string, with U+FFFD for bytes that are not UTF-8; or null for NULL. */
json_t *tk_json_text (const char *text);

/* Prints @value as one line of ASCII, and takes it. */
void tk_json_print_line (json_t *value);

/* The same without the braces and the line end, for an object that is too large to hold whole. */
void tk_json_print_members (json_t *object);
