/* What the commands print with. Only a person at a terminal gets colour, and a status line below
 * the results. */
#pragma once

#include "base/json.h"
#include "base/words.h"

typedef enum {
  TK_COLOR_RED = 31,
  TK_COLOR_GREEN = 32,
  TK_COLOR_YELLOW = 33,
  TK_COLOR_CYAN = 36,
} TkColor;

/* For stdout. It is @word as it is, unless that is a terminal and NO_COLOR is unset or empty. */
char *tk_terminal_paint (const char *word, TkColor color);

/* Whether stderr is a terminal, and no program behind a pipe is going to write to it as well. */
gboolean tk_terminal_has_status (void);

/* Replaces the status line with @text, which is ASCII. Any thread may call it. */
void tk_terminal_set_status (const char *text);

/* Safe in a signal handler. */
void tk_terminal_erase_status (void);

/* Around whole lines on stdout or stderr. They keep the status line out of the way, and flush. */
void tk_terminal_begin_lines (void);
void tk_terminal_end_lines (void);

/* In json-lines.c. JSON on stdout, a line for each result. */

/* Prints @value as one line of ASCII, and takes it. */
void tk_json_print_line (json_t *value);
