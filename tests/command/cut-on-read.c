/* For LD_PRELOAD: cuts the file CUT_PATH to CUT_SIZE bytes just as it is mapped or read, which is
 * after the command has looked at its size. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void *(*Map) (void *, size_t, int, int, int, off_t);
typedef ssize_t (*Read) (int, void *, size_t, off_t);

static void
cut (int fd)
{
  const char *path = getenv ("CUT_PATH"), *size = getenv ("CUT_SIZE");
  struct stat wanted, found;

  if (path && size && fstat (fd, &found) == 0 && stat (path, &wanted) == 0 &&
      found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino &&
      truncate (path, strtoll (size, NULL, 10)) != 0)
    abort ();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
void *
mmap64 (void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
  if (fd >= 0)
    cut (fd);
  return ((Map) dlsym (RTLD_NEXT, "mmap64")) (address, size, protection, flags, fd, offset);
}

ssize_t
pread64 (int fd, void *data, size_t size, off_t offset)
{
  cut (fd);
  return ((Read) dlsym (RTLD_NEXT, "pread64")) (fd, data, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
