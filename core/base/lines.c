#include "base/lines.h"

#include <gio/gunixinputstream.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct _TkLines {
  GBufferedInputStream *stream; /* NULL where the text is fed, and after its end */
  GCancellable *cancellable;
  gsize taken;       /* the bytes in its buffer that have been fed */
  const char *utf16; /* the name of the encoding, or NULL */
  char *converted;
  gboolean skips; /* the rest of a line that was too long */
  guint64 number;
  GString *text;

  const char *unread;
  gsize unread_size;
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
  TkLines *lines = TK_NEW (TkLines, .text = g_string_new (NULL));

  if (!input)
    return lines;

  g_autoptr (GInputStream) bytes =
      input->stream ? g_object_ref (input->stream) : g_unix_input_stream_new (input->fd, FALSE);
  if (!input->stream)
    lseek (input->fd, 0, SEEK_SET);
  else if (input->can_seek)
    g_seekable_seek (G_SEEKABLE (bytes), 0, G_SEEK_SET, NULL, NULL);
  lines->cancellable = input->meter ? input->meter->cancellable : NULL;
  lines->stream = G_BUFFERED_INPUT_STREAM (g_buffered_input_stream_new_sized (bytes, 64 << 10));
  g_filter_input_stream_set_close_base_stream (G_FILTER_INPUT_STREAM (lines->stream), FALSE);
  return lines;
}

void
tk_lines_free (TkLines *lines)
{
  g_clear_object (&lines->stream);
  g_string_free (lines->text, TRUE);
  g_free (lines->converted);
  g_free (lines);
}

void
tk_lines_feed (TkLines *lines, const char *text, gsize size)
{
  lines->unread = text;
  lines->unread_size = size;
}

/* Converts up to the first unit that is no character, which stands for U+FFFD when its turn comes.
 */
static void
feed_utf16 (TkLines *lines, const char *bytes, gsize available)
{
  gsize size = 0;

  g_clear_pointer (&lines->converted, g_free);
  while (!lines->converted && lines->taken > 0)
    lines->converted =
        g_convert (bytes, (gssize) lines->taken, "UTF-8", lines->utf16, &lines->taken, &size, NULL);
  tk_lines_feed (
      lines, lines->taken > 0 ? lines->converted : "\uFFFD", lines->taken > 0 ? size : 3);
  lines->taken = MAX (lines->taken, MIN (available, 2));
}

/* The end of the stream ends its last line. */
static gboolean
read_more (TkLines *lines, GError **error)
{
  g_autoptr (GError) failure = NULL;
  const gboolean is_first = lines->taken == 0;
  gssize got = 1;

  g_input_stream_skip (G_INPUT_STREAM (lines->stream), lines->taken, NULL, NULL);
  while (got > 0 && g_buffered_input_stream_get_available (lines->stream) < 4)
    got = g_buffered_input_stream_fill (lines->stream, -1, lines->cancellable, &failure);

  const void *bytes = g_buffered_input_stream_peek_buffer (lines->stream, &lines->taken);
  if (is_first)
    lines->utf16 = tk_text_find_utf16 (bytes, lines->taken);
  if (failure || lines->taken == 0) {
    g_clear_object (&lines->stream);
    tk_lines_feed (lines, "\n", !failure && lines->text->len > 0);
  } else {
    (lines->utf16 ? feed_utf16 : tk_lines_feed) (lines, bytes, lines->taken);
  }
  return !failure || tk_fail (error, TK_ERROR_READ, "%s", failure->message);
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
