/* For LD_PRELOAD: a disk without hard links or flags for renaming.
 *
 *   POOR_RIVAL  another process writes the target just before it would be linked
 *   POOR_CLOSE  closing a file that has been written fails, as on a share that is full
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
int
renameat2 (int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
  errno = EINVAL;
  return flags ? -1 : renameat (from_folder, from, to_folder, to);
}

int
link (const char *from, const char *to)
{
  FILE *rival = getenv ("POOR_RIVAL") ? fopen (to, "we") : NULL;

  if (rival && (fputs ("rival", rival) < 0 || fclose (rival) != 0))
    abort ();
  errno = EPERM;
  return -1;
}

int
close (int fd)
{
  struct stat status;
  const int fails = getenv ("POOR_CLOSE") && fstat (fd, &status) == 0 && status.st_size > 0 &&
      (fcntl (fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const int result = (int) syscall (SYS_close, fd);

  if (fails)
    errno = EDQUOT;
  return fails ? -1 : result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
