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

  TkPages *pages = g_new0 (TkPages, 1);
  pages->data = data;
  pages->size = size;
  return pages;
}

void
tk_pages_free (TkPages *pages)
{
  if (!pages)
    return;
  if (pages->unpin)
    pages->unpin (pages);
  munmap (pages->data, pages->size);
  g_free (pages);
}
