#include "base/lines.h"

#include <gio/gunixinputstream.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct _TkLines {
  GInputStream *stream; /* NULL where the text is fed, and after its end */
  GCancellable *cancellable;
  gboolean has_begun;
  gboolean skips; /* the rest of a line that was too long */
  guint64 number;
  GString *text;

  const char *unread;
  gsize unread_size;
  char buffer[64 * 1024];
};

/* Our files start with ASCII, so without a mark it is the zero bytes that give UTF-16 away. */
const char *
tk_text_find_utf16 (const guint8 *start, gsize size)
{
  if (size >= 4 && (!memcmp (start, "\xff\xfe", 2) || (start[0] && !start[1] && !start[3])))
    return "UTF-16LE";
  if (size >= 4 && (!memcmp (start, "\xfe\xff", 2) || (!start[0] && start[1] && !start[2])))
    return "UTF-16BE";
  return NULL;
}

TkLines *
tk_lines_new (TkInput *input)
{
  TkLines *lines = g_new (TkLines, 1);

  memset (lines, 0, G_STRUCT_OFFSET (TkLines, buffer));
  lines->text = g_string_new (NULL);
  if (!input)
    return lines;

  g_autoptr (GInputStream) bytes =
      input->stream ? g_object_ref (input->stream) : g_unix_input_stream_new (input->fd, FALSE);
  if (!input->stream)
    lseek (input->fd, 0, SEEK_SET);
  else if (input->can_seek)
    g_seekable_seek (G_SEEKABLE (bytes), 0, G_SEEK_SET, NULL, NULL);
  lines->cancellable = input->meter ? input->meter->cancellable : NULL;
  lines->stream = g_buffered_input_stream_new (bytes);
  g_filter_input_stream_set_close_base_stream (G_FILTER_INPUT_STREAM (lines->stream), FALSE);
  return lines;
}

void
tk_lines_free (TkLines *lines)
{
  g_clear_object (&lines->stream);
  g_string_free (lines->text, TRUE);
  g_free (lines);
}

void
tk_lines_feed (TkLines *lines, const char *text, gsize size)
{
  lines->unread = text;
  lines->unread_size = size;
}

static gboolean
choose_encoding (TkLines *lines, GError **error)
{
  g_autoptr (GBufferedInputStream) bytes = G_BUFFERED_INPUT_STREAM (g_object_ref (lines->stream));
  gssize got = 1;
  gsize size;

  while (got > 0 && g_buffered_input_stream_get_available (bytes) < 4)
    got = g_buffered_input_stream_fill (bytes, -1, lines->cancellable, error);

  const guint8 *start = g_buffered_input_stream_peek_buffer (bytes, &size);
  const char *utf16 = got < 0 ? NULL : tk_text_find_utf16 (start, size);
  g_autoptr (GCharsetConverter) converter =
      utf16 ? g_charset_converter_new ("UTF-8", utf16, error) : NULL;

  if (converter) {
    g_object_unref (lines->stream);
    lines->stream = g_converter_input_stream_new (G_INPUT_STREAM (bytes), G_CONVERTER (converter));
  }
  return lines->has_begun = got >= 0 && (converter || !utf16);
}

/* The end of the stream ends its last line, even in the middle of a character. */
static gboolean
read_more (TkLines *lines, GError **error)
{
  g_autoptr (GError) failure = NULL;
  const gssize got = lines->has_begun || choose_encoding (lines, &failure)
      ? g_input_stream_read (
            lines->stream, lines->buffer, sizeof lines->buffer, lines->cancellable, &failure)
      : -1;

  if (got > 0) {
    tk_lines_feed (lines, lines->buffer, (gsize) got);
    return TRUE;
  }
  g_clear_object (&lines->stream);
  if (failure && !g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
    return tk_fail (error, TK_ERROR_READ, "%s%s",
        failure->code == G_IO_ERROR_INVALID_DATA ? "It is damaged UTF-16: " : "", failure->message);
  tk_lines_feed (lines, "\n", lines->text->len > 0);
  return TRUE;
}

gboolean
tk_lines_next (TkLines *lines, TkTextLine *line, GError **error)
{
  GString *text = lines->text;

  while (lines->unread_size > 0 || (lines->stream && read_more (lines, error))) {
    const char *end = memchr (lines->unread, '\n', lines->unread_size);
    const gsize size = end ? (gsize) (end - lines->unread) : lines->unread_size;
    const gboolean skips = lines->skips;

    g_string_append_len (
        text, lines->unread, skips ? 0 : (gssize) MIN (size, 2 * TK_MAX_LINE_SIZE));
    tk_lines_feed (lines, lines->unread + size + !!end, lines->unread_size - size - !!end);
    lines->skips = !end && (skips || text->len > TK_MAX_LINE_SIZE + 1);
    if (skips || (!end && !lines->skips))
      continue;

    const gsize mark =
        ++lines->number == 1 && g_str_has_prefix (text->str, BYTE_ORDER_MARK) ? 3 : 0;
    const gsize length = text->len - (text->len > 0 && text->str[text->len - 1] == '\r');

    text->str[length] = 0;
    text->len = 0; /* which leaves the bytes in place until the next call */
    *line =
        (TkTextLine){ lines->number, text->str + mark, length - mark, length > TK_MAX_LINE_SIZE };
    return TRUE;
  }
  return FALSE;
}

static gboolean
is_blank (char c)
{
  return c == ' ' || c == '\t' || c == '\r';
}

void
tk_text_line_trim (TkTextLine *line)
{
  while (line->size > 0 && is_blank (line->text[line->size - 1]))
    line->size--;
  for (; line->size > 0 && is_blank (line->text[0]); line->size--)
    line->text++;
}
