/* An LD_PRELOAD library that journals what the sink does to the disk, and injects one fault.
 *
 *   SHIM_FILE, SHIM_MANIFEST, SHIM_FOLDER  the targets; calls on anything else pass through
 *   SHIM_JOURNAL  gets "CALL TARGET OFFSET SIZE\n" and SIZE bytes for each call that succeeds
 *   SHIM_FAULT    kill, EIO or EACCES; or tear or ENOSPC, the same after half of a write
 *   SHIM_AFTER    how many calls succeed before the fault
 *   SHIM_ONLY     counts only the calls of one kind, such as "sync manifest"; a close counts
 *                 only where this names it
 *
 * The sink makes these calls from one thread at a time, so nothing is locked. */

#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool
is_open_on (int fd, const char *variable)
{
  const int code = errno;
  const char *path = getenv (variable);
  struct stat ours, there;
  const bool same = path && fstat (fd, &ours) == 0 && stat (path, &there) == 0 &&
      ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;

  errno = code;
  return same;
}

static const char *
target_of (int fd)
{
  if (is_open_on (fd, "SHIM_FILE"))
    return "file";
  if (is_open_on (fd, "SHIM_MANIFEST"))
    return "manifest";
  return is_open_on (fd, "SHIM_FOLDER") ? "folder" : NULL;
}

static void
journal (const char *call, const char *target, off64_t offset, const void *data, size_t size)
{
  const char *path = getenv ("SHIM_JOURNAL");
  FILE *stream = path ? fopen (path, "ae") : NULL;

  if (!stream || fprintf (stream, "%s %s %lld %zu\n", call, target, (long long) offset, size) < 0 ||
      fwrite (data, 1, size, stream) != size || fclose (stream) != 0)
    abort ();
}

static bool
fault_is (const char *name)
{
  const char *fault = getenv ("SHIM_FAULT");

  return fault && strcmp (fault, name) == 0;
}

/* True once. Later calls succeed, so that a recorder which carries on is found out. */
static bool
is_due (const char *call, const char *target)
{
  static long count;
  const char *after = getenv ("SHIM_AFTER");
  const char *only = getenv ("SHIM_ONLY");

  if (!after || (only && !(strstr (only, call) && strstr (only, target))))
    return false;
  return count++ == strtol (after, NULL, 10);
}

static int
strike (const char *target)
{
  journal ("fault", target, 0, "", 0);
  if (fault_is ("kill") || fault_is ("tear"))
    kill (getpid (), SIGKILL);
  errno = fault_is ("ENOSPC") ? ENOSPC : fault_is ("EACCES") ? EACCES : EIO;
  return -1;
}

/* A negative offset stands for the descriptor's own position. */
static ssize_t
write_at (int fd, const void *data, size_t size, off64_t offset)
{
  const char *target = target_of (fd);
  const bool due = target && is_due ("write", target);

  if (due)
    size = fault_is ("tear") || fault_is ("ENOSPC") ? size / 2 : 0;

  const ssize_t written = offset < 0 ? syscall (SYS_write, fd, data, size)
                                     : syscall (SYS_pwrite64, fd, data, size, offset);
  if (target && written > 0)
    journal ("write", target, offset < 0 ? lseek (fd, 0, SEEK_CUR) - written : offset, data,
        (size_t) written);
  return due ? strike (target) : written;
}

/* The journal stands for the disk, so the real one is not waited for. */
static int
sync_by (long number, int fd)
{
  const char *target = target_of (fd);

  if (!target)
    return (int) syscall (number, fd);
  if (is_due ("sync", target))
    return strike (target);
  journal ("sync", target, 0, "", 0);
  return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */

int
open64 (const char *path, int flags, ...)
{
  va_list arguments;

  va_start (arguments, flags);
  const bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): va_start is just above. */
  const mode_t mode = has_mode ? va_arg (arguments, mode_t) : 0;
  va_end (arguments);

  const bool creates = (flags & O_CREAT) && access (path, F_OK) != 0;
  const int fd = (int) syscall (SYS_openat, AT_FDCWD, path, flags, mode);
  const char *target = fd >= 0 && (creates || (flags & O_TRUNC)) ? target_of (fd) : NULL;

  if (target)
    journal (creates ? "create" : "truncate", target, 0, "", 0);
  return fd;
}

int
ftruncate64 (int fd, off64_t length)
{
  const char *target = target_of (fd);
  const int result = (int) syscall (SYS_ftruncate, fd, length);

  if (target && result == 0)
    journal ("truncate", target, length, "", 0);
  return result;
}

ssize_t
pwrite64 (int fd, const void *data, size_t size, off64_t offset)
{
  return write_at (fd, data, size, offset);
}

ssize_t
write (int fd, const void *data, size_t size)
{
  return write_at (fd, data, size, -1);
}

int
close (int fd)
{
  const char *only = getenv ("SHIM_ONLY");
  const char *target = only && strstr (only, "close") ? target_of (fd) : NULL;
  const int result = (int) syscall (SYS_close, fd);

  return target && is_due ("close", target) ? strike (target) : result;
}

int
fdatasync (int fd)
{
  return sync_by (SYS_fdatasync, fd);
}

int
fsync (int fd)
{
  return sync_by (SYS_fsync, fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
