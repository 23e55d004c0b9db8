#include "base/source.h"

#include "base/input.h"

#include <errno.h>
#include <unistd.h>

static int
read_file (int fd, guint64 offset, gsize size, guint8 *to)
{
  while (size > 0) {
    const gssize got = pread (fd, to, size, (off_t) offset);

    if (got == 0)
      return TK_SOURCE_SHRANK;
    if (got < 0 && errno != EINTR)
      return errno;
    if (got > 0) {
      to += got;
      offset += (gsize) got;
      size -= (gsize) got;
    }
  }
  return 0;
}

static int
read_input (TkInput *input, guint64 offset, gsize size, guint8 *to)
{
  const TkPatch *patch = &input->patch;
  const int failure = input->stream ? tk_input_read_stream (input, offset, size, to)
                                    : read_file (input->fd, offset, size, to);

  for (guint64 at = MAX (offset, patch->offset);
       at < MIN (offset + size, patch->offset + patch->size); at++)
    to[at - offset] = patch->bytes[at - patch->offset];
  return failure;
}

static void
read_rows (const TkSource *source, guint64 position, gsize size, guint8 *to)
{
  gsize row = position / source->row_size;
  gsize column = position % source->row_size;

  for (; size > 0; row++, column = 0) {
    const gsize part = MIN (size, source->row_size - column);

    memcpy (to, source->data + row * source->stride + column, part);
    to += part;
    size -= part;
  }
}

int
tk_source_read (const TkSource *source, guint64 position, gsize size, guint8 *to)
{
  if (tk_input_count (source->input, size))
    return ECANCELED;
  if (source->kind == TK_SOURCE_FILE && source->input)
    return read_input (source->input, source->offset + position, size, to);
  if (source->kind == TK_SOURCE_FILE)
    return read_file (source->fd, source->offset + position, size, to);

  if (source->row_size > 0)
    read_rows (source, position, size, to);
  else if (size > 0)
    memcpy (to, source->data + position, size);
  return 0;
}

const guint8 *
tk_source_peek (const TkSource *source, guint64 position, gsize size)
{
  if (source->kind != TK_SOURCE_MEMORY || source->row_size > 0 ||
      tk_input_count (source->input, size))
    return NULL;
  return source->data + position;
}

const char *
tk_source_strerror (int code)
{
  if (code == ESPIPE)
    return "It is not a regular file";
  return code == TK_SOURCE_SHRANK ? "The file shrank while it was being read" : g_strerror (code);
}
