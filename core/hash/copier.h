/* Brings bytes into a GPU's slots by the shortest way. Pinned and device memory are copied
 * directly. Everything else is first read into pinned staging pages, by several threads. */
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
  gboolean follows; /* other bytes of its message in that slot */
  int *failure;     /* is set as from tk_source_read(), by the time that they have been read */
} TkCopy;

/* @backend gives the threads and the pages. Free the copier after @gpu has been closed. */
TkCopier *tk_copier_new (TkGpu *gpu, TkBackend *backend);
void tk_copier_free (TkCopier *copier);

/* Whether the GPU reads @source itself, so that it must stay valid until its copy has ended. */
gboolean tk_copier_is_direct (const TkSource *source);

/* About how many bytes are to be added next, which sizes the staging pages. */
void tk_copier_expect (TkCopier *copier, guint64 work);
/* Neighbours are merged into one copy. Flush before going on to another slot. */
void tk_copier_add (TkCopier *copier, const TkCopy *copy);
/* Reads the sources that are not direct. A few bytes may wait in the staging pages for more. */
void tk_copier_read (TkCopier *copier);
/* Starts all copies. */
void tk_copier_flush (TkCopier *copier);
/* Flushes, and calls @release (@data) when the copies have ended. Without @release it waits for
 * them, and else only while too many sources are on loan. */
void tk_copier_borrow (TkCopier *copier, GDestroyNotify release, gpointer data);
