/* Reads a text file line by line, however an editor has saved it: LF or CRLF, UTF-8 or UTF-16,
 * with a byte-order mark or without. Memory does not grow with the file. */
#pragma once

#include "treekeccak.h"

#define TK_MAX_LINE_SIZE ((gsize) 1 << 20)

typedef struct {
  guint64 number;   /* from 1 */
  const char *text; /* without its line end; valid until the next line is read */
  gsize size;
  gboolean too_long; /* past TK_MAX_LINE_SIZE; @text is only its start */
} TkLine;

typedef struct _TkLines TkLines;

/* @fd stays the caller's. */
TkLines *tk_lines_new (int fd);

/* Returns FALSE at the end, or with an error. */
gboolean tk_lines_next (TkLines *lines, TkLine *line, GError **error);

/* The bytes read from the file so far. */
guint64 tk_lines_consumed (const TkLines *lines);

void tk_lines_free (TkLines *lines);

/* Drops the spaces, tabs and CRs round a line. */
void tk_line_trim (TkLine *line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkLines, tk_lines_free)
