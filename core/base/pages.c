#include "base/pages.h"

#include <errno.h>
#include <sys/mman.h>

#define MIN_HUGE_SIZE ((gsize) 3 << 20)

TkPages *
tk_pages_new (gsize size, GError **error)
{
  size = MAX (size, 1);

  void *data = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {
    tk_fail (error, TK_ERROR_MEMORY, "Cannot allocate %zu bytes of memory: %s", size,
        g_strerror (errno));
    return NULL;
  }

  /* Pinning, DMA and the CPU's own reads all go faster with fewer pages. */
  if (size >= MIN_HUGE_SIZE)
    (void) madvise (data, size, MADV_HUGEPAGE);

  TkPages *pages = g_atomic_rc_box_new0 (TkPages);
  pages->data = data;
  pages->size = size;
  return pages;
}

TkPages *
tk_pages_ref (TkPages *pages)
{
  return g_atomic_rc_box_acquire (pages);
}

static void
clear (gpointer data)
{
  TkPages *pages = data;

  if (pages->unpin)
    pages->unpin (pages);
  munmap (pages->data, pages->size);
}

void
tk_pages_free (TkPages *pages)
{
  if (pages)
    g_atomic_rc_box_release_full (pages, clear);
}
