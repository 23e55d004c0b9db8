#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_MS 3000

static gboolean
fail (GError **error, const char *action, const char *path)
{
  const int code = errno;

  tk_fail_to (error, code == ENOSPC || code == EDQUOT ? TK_ERROR_NO_SPACE : TK_ERROR_WRITE, action,
      path, "%s", code == EWOULDBLOCK ? "Another recorder is writing it" : g_strerror (code));
  errno = code;
  return FALSE;
}

static int
open_or_create (const char *path, mode_t mode, gboolean *created)
{
  struct stat status;
  const int fd = open (path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

  *created = fd >= 0;
  if (fd >= 0 || errno != EEXIST)
    return fd;

  /* A pipe that we read too would never tell us that its reader has gone. */
  const gboolean special = stat (path, &status) == 0 && !S_ISREG (status.st_mode);
  return open (path, (special ? O_WRONLY : O_RDWR | O_CREAT) | O_CLOEXEC | O_NOCTTY, mode);
}

/* Some network file systems have no locks, and that is no reason not to record. A file without a
 * name was given up by another recorder just now. */
static gboolean
take_lock (int fd)
{
  struct stat status;

  if (flock (fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return FALSE;
  errno = EWOULDBLOCK;
  return fstat (fd, &status) != 0 || status.st_nlink > 0;
}

static gboolean
open_output (TkOutput *output, GError **error)
{
  gboolean created;
  struct stat status;

  output->fd = open_or_create (output->path, output->mode, &created);
  if (output->fd < 0 || fstat (output->fd, &status) != 0 ||
      (S_ISREG (status.st_mode) && status.st_nlink > 0 && !take_lock (output->fd)))
    return fail (error, "write to", output->path);

  output->regular = S_ISREG (status.st_mode);
  output->durable = output->durable && output->regular;
  output->seekable = lseek (output->fd, 0, SEEK_CUR) >= 0;
  output->unused = created;
  if (S_ISFIFO (status.st_mode) && fcntl (output->fd, F_SETFL, O_NONBLOCK) != 0)
    return fail (error, "write to", output->path);
  return TRUE;
}

static gboolean
could_create (const char *path)
{
  g_autofree char *directory = g_path_get_dirname (path);
  struct stat status;

  return lstat (path, &status) != 0 && errno == ENOENT && access (directory, W_OK | X_OK) == 0;
}

TkOutput *
tk_output_claim (const char *path, TkOutputFlags flags, GError **error)
{
  g_autoptr (TkOutput) output = TK_NEW (TkOutput, g_strdup (path), -1, .mode = 0666,
      .durable = (flags & TK_OUTPUT_DURABLE) != 0, .regular = TRUE, .seekable = TRUE);
  const gboolean later =
      (flags & TK_OUTPUT_LOCK_LATE) || ((flags & TK_OUTPUT_CREATE_LATE) && could_create (path));
  return later || open_output (output, error) ? g_steal_pointer (&output) : NULL;
}

gboolean
tk_output_lock (TkOutput *output, GError **error)
{
  const gint64 deadline = g_get_monotonic_time () + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;

  while (output->fd < 0 && !could_create (output->path) && !open_output (output, error)) {
    if (errno != EWOULDBLOCK || g_get_monotonic_time () > deadline)
      return FALSE;
    tk_output_close (output);
    g_clear_error (error);
    g_usleep (10 * G_TIME_SPAN_MILLISECOND);
  }
  return TRUE;
}

gboolean
tk_output_has_content (const TkOutput *output)
{
  struct stat status;

  return (output->fd < 0 ? stat (output->path, &status) : fstat (output->fd, &status)) == 0 &&
      S_ISREG (status.st_mode) && status.st_size > 0;
}

gboolean
tk_refuse_to_replace (const char *path, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "Cannot write to \"%s\": It exists", name);
  return FALSE;
}

gboolean
tk_output_check_empty (const TkOutput *output, GError **error)
{
  return !output || !tk_output_has_content (output) || tk_refuse_to_replace (output->path, error);
}

gboolean
tk_sync_directory_of (const char *path, GError **error)
{
  char real[PATH_MAX];
  g_autofree char *directory = g_path_get_dirname (realpath (path, real) ? real : path);
  const int fd = open (directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  /* A drop box cannot be opened for reading, and some file systems cannot sync a directory. */
  if (fd < 0)
    return errno == EACCES || fail (error, "sync", directory);

  const gboolean ok = fsync (fd) == 0 || errno == EINVAL || fail (error, "sync", directory);
  close (fd);
  return ok;
}

gboolean
tk_output_begin (TkOutput *output, GError **error)
{
  if (output->fd < 0 && !open_output (output, error))
    return FALSE;
  if (tk_output_has_content (output)) {
    if (ftruncate (output->fd, 0) != 0)
      return fail (error, "truncate", output->path);
    output->dirty = TRUE;
  }
  output->unused = FALSE;
  return tk_output_sync (output, error) &&
      (!output->durable || tk_sync_directory_of (output->path, error));
}

gboolean
tk_output_check_seekable (const TkOutput *output, GError **error)
{
  errno = ESPIPE;
  return output->seekable || fail (error, "follow the muxer back or forth in", output->path);
}

static gboolean
await_reader (TkOutput *output)
{
  struct pollfd pipe = { .fd = output->fd, .events = POLLOUT };

  while (TEMP_FAILURE_RETRY (poll (&pipe, 1, PATIENCE_MS)) == 0) {
    errno = ETIMEDOUT;
    if (output->impatient)
      return FALSE;
  }
  return TRUE;
}

static gboolean
write_all (TkOutput *output, guint64 offset, const void *data, gsize size, GError **error)
{
  output->dirty = TRUE;
  for (gsize done = 0; done < size;) {
    const guint8 *rest = (const guint8 *) data + done;
    const gssize written = output->seekable
        ? pwrite (output->fd, rest, size - done, (off_t) (offset + done))
        : write (output->fd, rest, size - done);

    if (written >= 0)
      done += (gsize) written;
    else if (errno == EAGAIN ? !await_reader (output) : errno != EINTR)
      return fail (error, "write to", output->path);
  }
  output->position = offset + size;
  return TRUE;
}

/* A closed pipe or a file size limit must be an error, and not the end of the host program. */
gboolean
tk_output_write (TkOutput *output, guint64 offset, const void *data, gsize size, GError **error)
{
  sigset_t signals, usual;

  if (offset != output->position && !tk_output_check_seekable (output, error))
    return FALSE;

  sigemptyset (&signals);
  sigaddset (&signals, SIGPIPE);
  sigaddset (&signals, SIGXFSZ);
  pthread_sigmask (SIG_BLOCK, &signals, &usual);

  const gboolean ok = write_all (output, offset, data, size, error);
  if (!ok && (errno == EPIPE || errno == EFBIG))
    sigtimedwait (&signals, NULL, &(struct timespec){ 0 });
  pthread_sigmask (SIG_SETMASK, &usual, NULL);
  return ok;
}

gboolean
tk_output_sync (TkOutput *output, GError **error)
{
  if (output->durable && output->dirty && TEMP_FAILURE_RETRY (fdatasync (output->fd)) != 0)
    return fail (error, "sync", output->path);
  output->dirty = FALSE;
  return TRUE;
}

/* Someone may have moved another file there, or filled this one. */
static gboolean
is_still_ours (const TkOutput *output)
{
  struct stat ours, there;

  return fstat (output->fd, &ours) == 0 && lstat (output->path, &there) == 0 &&
      ours.st_dev == there.st_dev && ours.st_ino == there.st_ino && ours.st_size == 0;
}

gboolean
tk_output_finish (TkOutput *output, GError **error)
{
  if (!output || output->fd < 0)
    return TRUE;
  if (output->unused && is_still_ours (output))
    unlink (output->path);

  /* Linux frees the descriptor whatever the result, and an interruption loses nothing. */
  const gboolean ok = close (output->fd) == 0 || errno == EINTR;
  output->fd = -1;
  return ok || fail (error, "write to", output->path);
}

void
tk_output_close (TkOutput *output)
{
  tk_output_finish (output, NULL);
}

void
tk_output_free (TkOutput *output)
{
  if (!output)
    return;
  tk_output_close (output);
  g_free (output->path);
  g_free (output);
}

gboolean
tk_same_file (const char *a, const char *b)
{
  struct stat first, second;

  return a && b && stat (a, &first) == 0 && stat (b, &second) == 0 && S_ISREG (first.st_mode) &&
      first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
