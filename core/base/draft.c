#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Whoever takes a name out owns it. The command never has more drafts than this. */
static _Atomic (char *) open_names[4096];
static _Atomic gsize next_name;

static _Atomic gboolean is_ending;
static _Atomic int changes; /* to a folder, that are under way */

static void
stop_if (gboolean is_over)
{
  if (is_over)
    for (;;)
      pause ();
}

/* No draft is created or placed once the process has begun to remove them. */
static void
begin_change (void)
{
  changes++;

  const gboolean is_too_late = is_ending;
  changes -= is_too_late;
  stop_if (is_too_late);
}

static _Atomic (char *) *
enter (const char *name)
{
  char *copy = g_strdup (name);

  for (gsize i = 0; i < G_N_ELEMENTS (open_names); i++) {
    _Atomic (char *) *entry = &open_names[next_name++ % G_N_ELEMENTS (open_names)];

    if (atomic_compare_exchange_strong (entry, &(char *){ NULL }, copy))
      return entry;
  }
  g_free (copy);
  return NULL;
}

void
tk_draft_remove_all (void)
{
  stop_if (atomic_exchange (&is_ending, TRUE));

  /* A change that this signal has interrupted never ends. */
  for (int milliseconds = 0; changes > 0 && milliseconds < 200; milliseconds++)
    poll (NULL, 0, 1);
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

/* What is left of @mode in a file of another group, where anyone may be in either class. */
static mode_t
mode_for_any_group (mode_t mode)
{
  const mode_t common = mode & mode >> 3 & S_IRWXO;

  return (mode & S_IRWXU) | common << 3 | common;
}

void
tk_readers_limit (TkReaders *readers, const struct stat *source)
{
  const mode_t mode = (source ? source->st_mode : 0) | S_IRUSR | S_IWUSR;

  if (source && readers->group == TK_ANY_GROUP)
    readers->group = source->st_gid;
  readers->mode &= source && source->st_gid == readers->group ? mode : mode_for_any_group (mode);
}

TkReaders
tk_readers_of_input (const TkInput *source)
{
  TkReaders readers = TK_ALL_READERS;
  struct stat status;

  tk_readers_limit (&readers, !source->stream && fstat (source->fd, &status) == 0 ? &status : NULL);
  return readers;
}

/* The group of a file is known only once it exists. Changing its mode then would be too late for
 * whoever has opened it, so another file is made. A failure sets errno. */
static TkOutput *
create (const char *name, TkReaders readers)
{
  g_autoptr (TkOutput) output = tk_output_claim (name, TK_OUTPUT_LOCK_LATE, NULL);
  const mode_t narrower = mode_for_any_group (readers.mode);
  struct stat status;

  output->mode = readers.mode;
  if (!tk_output_begin (output, NULL))
    return NULL;
  if (narrower == readers.mode ||
      (fstat (output->fd, &status) == 0 && status.st_gid == readers.group))
    return g_steal_pointer (&output);
  return unlink (name) == 0 ? create (name, (TkReaders){ .mode = narrower }) : NULL;
}

static void
leave (_Atomic (char *) *entry)
{
  if (entry)
    g_free (atomic_exchange (entry, NULL));
}

TkDraft *
tk_draft_new_for (const char *path, gboolean replace, TkReaders readers, GError **error)
{
  g_autofree char *directory = g_path_get_dirname (path), *unique = g_uuid_string_random ();
  g_autofree char *name = g_strdup_printf ("%s/.treekeccak-%s", directory, unique);
  struct stat existing;

  if (!replace && lstat (path, &existing) == 0) {
    fail (error, path, EEXIST);
    return NULL;
  }

  begin_change ();
  _Atomic (char *) *entry = enter (name);
  TkOutput *output = create (name, readers);
  changes--;
  if (output)
    return TK_NEW (TkDraft, g_strdup (path), replace, output, FALSE, entry);

  fail (error, path, errno);
  leave (entry);
  return NULL;
}

TkDraft *
tk_draft_new (const char *path, gboolean replace, GError **error)
{
  return tk_draft_new_for (path, replace, TK_ALL_READERS, error);
}

/* Takes the name with an empty file, which fails if it exists, and then replaces that. */
static int
move_over_placeholder (const char *from, const char *to)
{
  const int fd = open (to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (fd < 0)
    return -1;
  close (fd);
  if (rename (from, to) == 0)
    return 0;

  const int code = errno;
  unlink (to);
  errno = code;
  return -1;
}

/* Network file systems have no flag that forbids replacing, but most have links. exFAT through FUSE
 * and some shares have neither, and each has its own error for that. */
static int
move_into_place (const char *from, const char *to, gboolean replace)
{
  if (replace)
    return rename (from, to);
  if (renameat2 (AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
    return 0;
  if (errno != EEXIST && link (from, to) == 0)
    return unlink (from);
  return errno == EEXIST ? -1 : move_over_placeholder (from, to);
}

gboolean
tk_draft_close (TkDraft *draft, gboolean syncs, GError **error)
{
  if (draft->companion && !tk_draft_close (draft->companion, syncs, error))
    return FALSE;
  return ((!syncs || fsync (draft->output->fd) == 0) && tk_output_finish (draft->output, NULL)) ||
      fail (error, draft->path, errno);
}

gboolean
tk_draft_place (TkDraft *draft, GError **error)
{
  begin_change ();
  draft->committed = move_into_place (draft->output->path, draft->path, draft->replace) == 0;
  changes--;
  if (!draft->committed)
    return fail (error, draft->path, errno);
  if (draft->outdated)
    unlink (draft->outdated);
  return !draft->companion || tk_draft_place (draft->companion, error);
}

gboolean
tk_draft_commit (TkDraft *draft, GError **error)
{
  return tk_draft_close (draft, TRUE, error) && tk_draft_place (draft, error) &&
      tk_sync_directory_of (draft->path, error);
}

/* Elsewhere, as through FUSE, a sync of the whole file system may never reach the storage. */
int
tk_draft_open_file_system (const char *folder)
{
  static const guint32 types[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
    F2FS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC };
  struct statfs system;

  for (gsize i = statfs (folder, &system) == 0 ? G_N_ELEMENTS (types) : 0; i-- > 0;)
    if ((guint32) system.f_type == types[i])
      return open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return -1;
}

void
tk_draft_free (TkDraft *draft)
{
  if (!draft->committed)
    unlink (draft->output->path);
  leave (draft->entry);
  g_clear_pointer (&draft->companion, tk_draft_free);
  g_free (draft->outdated);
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
