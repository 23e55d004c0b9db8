/* Brings bytes into a GPU's slots by the shortest way. Pinned and device memory are copied
 * directly. Everything else is first read into pinned staging memory, by several threads. */
#pragma once

#include "gpu.h"
#include "hash/backend.h"

typedef struct _TkCopier TkCopier;

/* Some bytes of a source, and their place. */
typedef struct {
  const TkSource *source;
  guint64 position;
  gsize size;
  TkGpuSlot *slot;
  gsize offset;
  int *failure; /* is set as from tk_source_read(), by the time that they have been read */
} TkCopy;

/* Free the copier after its GPU has been closed. */
TkCopier *tk_copier_new (guint threads);
void tk_copier_free (TkCopier *copier);

/* Whether the GPU reads @source itself, so that it must stay valid until its copy has ended. */
gboolean tk_copier_is_direct (const TkSource *source);

/* Neighbours are merged into one copy. Flush before going on to another slot. */
void tk_copier_add (TkCopier *copier, const TkCopy *copy);
/* Reads the sources that are not direct, and starts all copies. */
void tk_copier_flush (TkCopier *copier);
/* After flushing. Calls @release (@data) when the copies have ended. Without @release it waits for
 * them, and else only while too many sources are on loan. */
void tk_copier_borrow (TkCopier *copier, GDestroyNotify release, gpointer data);
