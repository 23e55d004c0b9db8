#include "lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef enum {
  ENCODING_UNKNOWN,
  ENCODING_UTF8,
  ENCODING_UTF16_LE,
  ENCODING_UTF16_BE,
} Encoding;

struct _TkLines {
  int fd;
  Encoding encoding;
  guint64 number;
  guint64 consumed;
  gboolean ended;
  gboolean in_long_line;
  GString *text;

  gsize start, end;
  guint8 buffer[64 * 1024];
};

TkLines *
tk_lines_new (int fd)
{
  TkLines *lines = g_new0 (TkLines, 1);

  lines->fd = fd;
  lines->text = g_string_new (NULL);
  return lines;
}

void
tk_lines_free (TkLines *lines)
{
  if (!lines)
    return;
  g_string_free (lines->text, TRUE);
  g_free (lines);
}

guint64
tk_lines_consumed (const TkLines *lines)
{
  return lines->consumed;
}

/* Buffers enough for any one character, unless the file ends first. */
static gboolean
fill (TkLines *lines, GError **error)
{
  while (lines->end - lines->start < 4 && !lines->ended) {
    lines->end -= lines->start;
    memmove (lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;

    const gssize got = TEMP_FAILURE_RETRY (
        read (lines->fd, lines->buffer + lines->end, sizeof lines->buffer - lines->end));
    if (got < 0) {
      g_set_error_literal (error, TK_ERROR, TK_ERROR_READ, g_strerror (errno));
      return FALSE;
    }
    lines->ended = got == 0;
    lines->end += (gsize) got;
    lines->consumed += (gsize) got;
  }
  return TRUE;
}

static gboolean
skip_mark (TkLines *lines, const char *mark)
{
  const gboolean found =
      lines->end >= strlen (mark) && !memcmp (lines->buffer, mark, strlen (mark));

  if (found)
    lines->start = strlen (mark);
  return found;
}

/* Our files start with ASCII, so without a mark it is the zero bytes that give UTF-16 away. */
static Encoding
detect_encoding (TkLines *lines)
{
  const guint8 *head = lines->buffer;

  if (skip_mark (lines, "\xff\xfe") || (lines->end >= 4 && head[0] && !head[1] && !head[3]))
    return ENCODING_UTF16_LE;
  if (skip_mark (lines, "\xfe\xff") || (lines->end >= 4 && !head[0] && head[1] && !head[2]))
    return ENCODING_UTF16_BE;
  skip_mark (lines, "\xef\xbb\xbf");
  return ENCODING_UTF8;
}

/* Each of these two moves some text from the buffer to the line, and tells if that ended it. */
static gboolean
take_utf8 (TkLines *lines)
{
  const guint8 *text = lines->buffer + lines->start;
  const guint8 *newline = memchr (text, '\n', lines->end - lines->start);
  const gsize size = newline ? (gsize) (newline - text) : lines->end - lines->start;

  g_string_append_len (lines->text, (const char *) text, (gssize) size);
  lines->start += size + (newline != NULL);
  return newline != NULL;
}

static gunichar
peek_unit (const TkLines *lines)
{
  const guint8 *at = lines->buffer + lines->start;
  const int high = lines->encoding == ENCODING_UTF16_LE;

  return lines->end - lines->start < 2 ? 0xFFFD : (gunichar) at[high] << 8 | at[!high];
}

static gboolean
take_utf16 (TkLines *lines)
{
  gunichar character = peek_unit (lines);

  lines->start = MIN (lines->start + 2, lines->end);
  if ((character & 0xFC00) == 0xD800 && (peek_unit (lines) & 0xFC00) == 0xDC00) {
    character = 0x10000 + ((character & 0x3FF) << 10 | (peek_unit (lines) & 0x3FF));
    lines->start += 2;
  }
  if (character != '\n')
    g_string_append_unichar (lines->text, character);
  return character == '\n';
}

/* Reads up to the end of the line, or until it is past the limit. */
static gboolean
take_line (TkLines *lines, gboolean *found, GError **error)
{
  GString *text = g_string_truncate (lines->text, 0);
  gboolean complete = FALSE;

  while (!complete && text->len <= TK_MAX_LINE_SIZE + 1) {
    if (!fill (lines, error))
      return FALSE;
    if (lines->encoding == ENCODING_UNKNOWN)
      lines->encoding = detect_encoding (lines);
    if (lines->start == lines->end && lines->ended)
      break;
    complete = lines->encoding == ENCODING_UTF8 ? take_utf8 (lines) : take_utf16 (lines);
  }
  lines->in_long_line = !complete && text->len > TK_MAX_LINE_SIZE + 1;
  *found = complete || text->len > 0;
  return TRUE;
}

gboolean
tk_lines_next (TkLines *lines, TkLine *line, GError **error)
{
  GString *text = lines->text;
  gboolean found;

  while (lines->in_long_line)
    if (!take_line (lines, &found, error))
      return FALSE;
  if (!take_line (lines, &found, error) || !found)
    return FALSE;

  if (text->len > 0 && text->str[text->len - 1] == '\r')
    g_string_truncate (text, text->len - 1);
  *line = (TkLine){ ++lines->number, text->str, text->len, text->len > TK_MAX_LINE_SIZE };
  return TRUE;
}

static gboolean
is_blank (char c)
{
  return c == ' ' || c == '\t' || c == '\r';
}

void
tk_line_trim (TkLine *line)
{
  while (line->size > 0 && is_blank (line->text[line->size - 1]))
    line->size--;
  for (; line->size > 0 && is_blank (line->text[0]); line->size--)
    line->text++;
}
