#include "target.h"

#include <sys/mman.h>
#include <unistd.h>

int
target_open (const void *data, gsize size)
{
  const int fd = memfd_create ("case", 0);

  g_assert_cmpint (pwrite (fd, data, size, 0), ==, size);
  return fd;
}
