/* Names and other text from outside, made safe to show. */
#pragma once

#include <glib.h>

/* Spells out control characters and bytes that are not UTF-8, so that no name or manifest can forge
 * a line of output or command the terminal. */
char *tk_escape (const char *text);

/* As one word for a shell such as bash, in printable characters. */
char *tk_escape_for_shell (const char *text);
