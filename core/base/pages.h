/* Large blocks of host memory. Running out of them is an error, where g_malloc() would abort. */
#pragma once

#include "base/error.h"

typedef struct _TkPages TkPages;

/* The pages belong to this object alone, which is counted. A back end may pin them, but they
 * outlive it. */
struct _TkPages {
  guint8 *data; /* zeroed; it takes no RAM until it is touched or pinned */
  gsize size;

  /* Set while the pages are pinned. */
  void (*unpin) (TkPages *pages);
  int device;
};

TkPages *tk_pages_new (gsize size, GError **error);
TkPages *tk_pages_ref (TkPages *pages);

/* Drops a reference. */
void tk_pages_free (TkPages *pages);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkPages, tk_pages_free)
