#include "record/backup.h"

#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE ((gsize) 256 * 1024)

static gboolean
copy (const TkOutput *from, const char *path)
{
  g_autoptr (TkDraft) draft = tk_draft_new (path, TRUE, NULL);
  g_autofree guint8 *chunk = g_malloc (CHUNK_SIZE);
  struct stat status;

  if (!draft || fstat (from->fd, &status) != 0)
    return FALSE;
  (void) fchmod (draft->output->fd, status.st_mode & 0777);

  for (off_t at = 0;;) {
    const gssize size = TEMP_FAILURE_RETRY (pread (from->fd, chunk, CHUNK_SIZE, at));

    if (size <= 0)
      return size == 0 && tk_draft_commit (draft, NULL);
    if (!tk_output_write (draft->output, (guint64) at, chunk, (gsize) size, NULL))
      return FALSE;
    at += size;
  }
}

/* A copy that cannot be made is no reason not to record. */
char *
tk_backup_make (const TkOutput *manifest)
{
  g_autofree char *path = g_strconcat (manifest->path, TK_BACKUP_SUFFIX, NULL);

  return g_file_test (path, G_FILE_TEST_IS_REGULAR) ||
          (tk_output_has_content (manifest) && copy (manifest, path))
      ? g_steal_pointer (&path)
      : NULL;
}
