/* A file or a stream that is being read. Every error names it. */
#pragma once

#include "base/period.h"
#include "base/remote/remote.h"
#include "base/source.h"

#include <gio/gio.h>

/* Counts the bytes that a job reads from its inputs, and stops it when it is cancelled. */
typedef struct _TkMeter TkMeter;

struct _TkMeter {
  _Atomic guint64 done;
  GCancellable *cancellable;     /* or NULL */
  void (*tick) (TkMeter *meter); /* or NULL; each thread calls it before it reads */
};

static inline void
tk_meter_tick (TkMeter *meter)
{
  if (meter && meter->tick)
    meter->tick (meter);
}

/* A few bytes in the place of others. All zeros is none. */
typedef struct {
  guint64 offset;
  gsize size;
  guint8 bytes[8];
} TkPatch;

typedef enum {
  TK_ORIGIN_OWN,     /* it is a file or a stream of its own */
  TK_ORIGIN_CARRIER, /* a manifest from the end of the file at its path */
  TK_ORIGIN_STREAM,  /* or from the video in that */
} TkOrigin;

struct _TkInput {
  char *path;   /* for a stream, just a name */
  int fd;       /* -1 for a stream */
  guint64 size; /* where it cannot seek, as far as it has been read */
  gboolean can_seek;
  TkMeter *meter; /* or NULL */

  GInputStream *stream; /* NULL for a file */
  TkPages *pages;       /* start with the bytes that are held */

  TkOrigin origin;

  /* It reads as if it lacked so many bytes at its end, and had this patch. */
  guint64 taken_off;
  TkPatch patch;

  /* Private. */
  TkRange held;
  GMutex lock;
  guint64 position;
  struct TkReadAhead *ahead;
};

/* Takes regular files, block devices and URLs only, and never waits for a pipe's writer. */
TkInput *tk_input_open (const char *path, TkMeter *meter, GError **error);
/* Takes anything that can be read, and "-" for the standard input, as a stream. */
TkInput *tk_input_open_stream (const char *path, TkMeter *meter, GError **error);
TkInput *tk_input_new (GInputStream *stream, const char *name, TkMeter *meter);
TkInput *tk_input_of_bytes (GBytes *bytes, const char *name);
void tk_input_free (TkInput *input);

/* Looks at the size of a file again. */
gboolean tk_input_refresh (TkInput *input, GError **error);

/* Reads @range of a stream into memory, in place of the last one, so that many threads can hash it.
 * Afterwards the size tells whether all of it was there. For a file it does nothing. */
gboolean tk_input_hold (TkInput *input, TkRange range, GError **error);

/* Says which range will be held next. A remote file fetches it meanwhile. */
void tk_input_hold_next (TkInput *input, TkRange range);

gboolean tk_input_holds (const TkInput *input, TkRange range);

TkSource tk_input_source (TkInput *input, guint64 offset, guint64 size);
gboolean tk_input_read (TkInput *input, guint64 offset, gsize size, void *to, GError **error);

/* Fails if a read of a remote file has failed. Whatever was made of its bytes is then of no use. */
gboolean tk_input_check_network (TkInput *input, GError **error);

/* Whether the input has the @size bytes of @expected, which are at most 16, at @offset. */
gboolean tk_input_has_at (TkInput *input, guint64 offset, const char *expected, gsize size);

/* All of a file that has at most @limit bytes, or else none of it. */
GBytes *tk_read_small_file (const char *path, guint64 limit, GError **error);

/* Sets the error for a result of tk_source_read(), and returns FALSE. */
gboolean tk_input_fail (const char *path, int failure, GError **error);

/* For tk_source_read(), and with its results. */
int tk_input_count (TkInput *input, gsize bytes);
int tk_input_read_stream (TkInput *input, guint64 offset, gsize size, guint8 *to);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkInput, tk_input_free)
