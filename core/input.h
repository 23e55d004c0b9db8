/* A file being read for hashing. Every error names the path. */
#pragma once

#include "hash/source.h"

typedef struct {
  char *path;
  int fd;
  guint64 size;
  void (*tally) (gsize bytes); /* for a module, which has a copy of core/ of its own */
} TkInput;

/* Takes regular files and block devices only, and never waits for a pipe's writer. */
TkInput *tk_input_open (const char *path, GError **error);

/* Looks at the size again. */
gboolean tk_input_refresh (TkInput *input, GError **error);

TkSource tk_input_source (const TkInput *input, guint64 offset, guint64 size);

/* All of a file that has at most @limit bytes, or else none of it. */
GBytes *tk_input_read_small (const TkInput *input, guint64 limit, GError **error);

/* Sets the error for a result of tk_source_read(), and returns FALSE. */
gboolean tk_input_fail (const char *path, int failure, GError **error);

void tk_input_free (TkInput *input);

/* For sorting a GPtrArray of paths, in the same order under any locale. */
int tk_paths_compare (gconstpointer a, gconstpointer b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkInput, tk_input_free)
