#include "record/storing.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define RETRY_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)

/* A recorder that is being stopped waits no longer for a file than for a pipe. */
#define HURRIED_PATIENCE (3 * G_TIME_SPAN_SECOND)

gboolean
tk_store_patiently (
    TkOutput *output, guint64 offset, const void *data, gsize size, gint64 patience, GError **error)
{
  const gint64 start = g_get_monotonic_time ();

  for (;; g_usleep (RETRY_INTERVAL)) {
    g_autoptr (GError) failure = NULL;

    if (tk_output_write (output, offset, data, size, &failure))
      return TRUE;
    /* A pipe may have taken a part, which must not come twice. */
    if (errno != EACCES || !output->seekable ||
        g_get_monotonic_time () - start >=
            (output->impatient ? MIN (patience, HURRIED_PATIENCE) : patience))
      return tk_pass_on (error, failure);
  }
}

/* The kernel flushes at the close of any descriptor, and the lock lasts until that of the last. */
gboolean
tk_store_confirm (const TkOutput *output, GError **error)
{
  if (!output || !output->regular || output->fd < 0)
    return TRUE;

  const int twin = fcntl (output->fd, F_DUPFD_CLOEXEC, 0);
  if ((twin >= 0 ? close (twin) : fdatasync (output->fd)) == 0 || errno == EINTR)
    return TRUE;
  return tk_fail_to (error, errno == ENOSPC || errno == EDQUOT ? TK_ERROR_NO_SPACE : TK_ERROR_WRITE,
      "close", output->path, "%s", g_strerror (errno));
}
