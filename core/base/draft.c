#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whoever takes a name out owns it. An excerpt has two drafts, and the command never has more. */
static _Atomic (char *) open_names[8];

static _Atomic (char *) *
enter (const char *name)
{
  char *copy = g_strdup (name);

  for (gsize i = 0; i < G_N_ELEMENTS (open_names); i++)
    if (atomic_compare_exchange_strong (&open_names[i], &(char *){ NULL }, copy))
      return &open_names[i];
  g_free (copy);
  return NULL;
}

void
tk_draft_remove_all (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (open_names); i++) {
    const char *name = atomic_exchange (&open_names[i], NULL);

    if (name)
      unlink (name);
  }
}

static gboolean
fail (GError **error, const char *path, int code)
{
  return code == EEXIST
      ? tk_refuse_to_replace (path, error)
      : tk_fail_to (error, TK_ERROR_WRITE, "write to", path, "%s", g_strerror (code));
}

TkDraft *
tk_draft_new (const char *path, gboolean replace, GError **error)
{
  g_autofree char *directory = g_path_get_dirname (path);
  g_autofree char *name = g_strdup_printf ("%s/.treekeccak-%08x", directory, g_random_int ());
  struct stat existing;
  const gboolean is_taken = !replace && lstat (path, &existing) == 0;
  TkOutput *output = is_taken ? NULL : tk_output_claim (name, 0, NULL);

  if (!output) {
    fail (error, path, is_taken ? EEXIST : errno);
    return NULL;
  }

  return TK_NEW (TkDraft, g_strdup (path), replace, output, FALSE, enter (name));
}

static int
move_into_place (const char *from, const char *to, gboolean replace)
{
  if (replace)
    return rename (from, to);

  const int result = renameat2 (AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
  /* Network file systems have no such flag, but they have links. */
  if (result == 0 || (errno != EINVAL && errno != ENOSYS))
    return result;
  return link (from, to) == 0 ? unlink (from) : -1;
}

gboolean
tk_draft_commit (TkDraft *draft, GError **error)
{
  draft->committed = fsync (draft->output->fd) == 0 &&
      move_into_place (draft->output->path, draft->path, draft->replace) == 0;
  return draft->committed ? tk_sync_directory_of (draft->path, error)
                          : fail (error, draft->path, errno);
}

void
tk_draft_free (TkDraft *draft)
{
  if (!draft->committed)
    unlink (draft->output->path);
  if (draft->entry)
    g_free (atomic_exchange (draft->entry, NULL));
  tk_output_free (draft->output);
  g_free (draft->path);
  g_free (draft);
}

gboolean
tk_draft_write (const char *path, gboolean replace, const void *data, gsize size, GError **error)
{
  g_autoptr (TkDraft) draft = tk_draft_new (path, replace, error);

  return draft && tk_output_write (draft->output, 0, data, size, error) &&
      tk_draft_commit (draft, error);
}
