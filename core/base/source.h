/* Where bytes to be hashed lie. A back end pulls them in the way that suits it best. */
#pragma once

#include "base/pages.h"

typedef struct _TkInput TkInput;

typedef enum {
  TK_SOURCE_MEMORY,
  TK_SOURCE_DEVICE, /* CUDA memory; for the CUDA back end only */
  TK_SOURCE_FILE,
} TkSourceKind;

typedef struct {
  TkSourceKind kind;
  guint64 size; /* without the padding between rows */

  const guint8 *data;
  const TkPages *pages; /* the block that holds @data, where it is one of ours */
  gsize row_size;       /* 0 where the bytes are contiguous */
  gsize stride;

  TkInput *input;     /* that it is read from or mapped from, or NULL */
  gboolean is_mapped; /* from a file */
  int fd;
  guint64 offset;
} TkSource;

/* A read ends in 0, an errno value, or this: the file ended early. */
#define TK_SOURCE_SHRANK (-1)

static inline TkSource
tk_source_memory (const void *data, gsize size)
{
  return (TkSource){ .kind = TK_SOURCE_MEMORY, .size = size, .data = data };
}

static inline TkSource
tk_source_pages (const TkPages *pages, gsize offset, gsize size)
{
  TkSource source = tk_source_memory (pages->data + offset, size);

  source.pages = pages;
  return source;
}

static inline TkSource
tk_source_file (int fd, guint64 offset, guint64 size)
{
  return (TkSource){ .kind = TK_SOURCE_FILE, .size = size, .fd = fd, .offset = offset };
}

/* Copies @size bytes from @position of a source that is not on a device. Any thread may call it. */
int tk_source_read (const TkSource *source, guint64 position, gsize size, guint8 *to);

/* The same without a copy, or NULL where those bytes do not lie in memory in one piece. */
const guint8 *tk_source_peek (const TkSource *source, guint64 position, gsize size);

/* Words for a result of tk_source_read(). */
const char *tk_source_strerror (int code);
