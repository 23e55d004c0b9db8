/* Splits text into lines, however an editor has saved it: LF or CRLF, UTF-8 or UTF-16, with a
 * byte-order mark or without. Memory does not grow with the text. */
#pragma once

#include "base/input.h"

#define TK_MAX_LINE_SIZE ((gsize) 1 << 20)

typedef struct {
  guint64 number;   /* from 1 */
  const char *text; /* without its line end; valid until the next line is read */
  gsize size;
  gboolean too_long; /* past TK_MAX_LINE_SIZE; @text is only its start */
} TkTextLine;

typedef struct _TkLines TkLines;

/* Reads @input from its start. Without one, the text is UTF-8 and comes from tk_lines_feed(). */
TkLines *tk_lines_new (TkInput *input);
void tk_lines_free (TkLines *lines);

/* @text must stay valid until tk_lines_next() has returned FALSE. */
void tk_lines_feed (TkLines *lines, const char *text, gsize size);

/* Returns FALSE when no whole line is left, or with an error. */
gboolean tk_lines_next (TkLines *lines, TkTextLine *line, GError **error);

/* Drops the spaces, tabs and CRs round a line. */
void tk_text_line_trim (TkTextLine *line);

/* The name of the UTF-16 that a text with this start is in, or NULL where it is UTF-8. */
const char *tk_text_find_utf16 (const guint8 *start, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkLines, tk_lines_free)
