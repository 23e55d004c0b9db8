#include "input.h"

#include "tally.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean
tk_input_fail (const char *path, int failure, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);

  g_set_error (error, TK_ERROR, TK_ERROR_READ, "Cannot read \"%s\": %s", name,
      failure == ESPIPE ? "It is not a regular file" : tk_source_strerror (failure));
  return FALSE;
}

gboolean
tk_input_refresh (TkInput *input, GError **error)
{
  struct stat status;

  if (fstat (input->fd, &status) != 0)
    return tk_input_fail (input->path, errno, error);
  if (S_ISBLK (status.st_mode))
    status.st_size = lseek (input->fd, 0, SEEK_END);
  else if (!S_ISREG (status.st_mode))
    return tk_input_fail (input->path, S_ISDIR (status.st_mode) ? EISDIR : ESPIPE, error);

  input->size = (guint64) status.st_size;
  return status.st_size >= 0 || tk_input_fail (input->path, errno, error);
}

TkInput *
tk_input_open (const char *path, GError **error)
{
  g_autoptr (TkInput) input = g_new0 (TkInput, 1);

  input->path = g_strdup (path);
  input->tally = tk_tally_add;
  input->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (input->fd < 0) {
    tk_input_fail (path, errno, error);
    return NULL;
  }
  return tk_input_refresh (input, error) ? g_steal_pointer (&input) : NULL;
}

TkSource
tk_input_source (const TkInput *input, guint64 offset, guint64 size)
{
  return tk_source_file (input->fd, offset, size);
}

GBytes *
tk_input_read_small (const TkInput *input, guint64 limit, GError **error)
{
  const TkSource source = tk_input_source (input, 0, input->size <= limit ? input->size : 0);
  g_autofree guint8 *bytes = g_malloc (source.size + 1);
  const int failure = tk_source_read (&source, 0, source.size, bytes);

  if (failure)
    tk_input_fail (input->path, failure, error);
  return failure ? NULL : g_bytes_new_take (g_steal_pointer (&bytes), source.size);
}

void
tk_input_free (TkInput *input)
{
  if (!input)
    return;
  if (input->fd >= 0)
    close (input->fd);
  g_free (input->path);
  g_free (input);
}

int
tk_paths_compare (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}
