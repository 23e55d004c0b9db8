/* For LD_PRELOAD: a disk without hard links or flags for renaming.
 *
 *   POOR_RIVAL  another process writes the target just before it would be linked
 *   POOR_CLOSE  closing a file that has been written fails, as on a share that is full
 *   POOR_SYNC   each sync fails
 *   POOR_JOURNAL  names a file that gets a word for each sync and each rename
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void
journal (const char *word)
{
  const char *path = getenv ("POOR_JOURNAL");
  FILE *file = path ? fopen (path, "ae") : NULL;

  if (file && (fprintf (file, "%s\n", word) < 0 || fclose (file) != 0))
    abort ();
}

static int
sync_as (const char *word)
{
  journal (word);
  errno = EIO;
  return getenv ("POOR_SYNC") ? -1 : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
int
renameat2 (int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
  journal ("rename");
  errno = EINVAL;
  return flags ? -1 : renameat (from_folder, from, to_folder, to);
}

int
fsync (int fd)
{
  struct stat status;

  return sync_as (
      fstat (fd, &status) == 0 && S_ISDIR (status.st_mode) ? "sync-folder" : "sync-file");
}

int
syncfs (int fd)
{
  return sync_as ("sync-all");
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
