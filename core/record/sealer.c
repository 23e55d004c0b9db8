#include "record/sealer.h"

#include "input.h"
#include "manifest/anchor.h"
#include "manifest/ledger.h"
#include "mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BATCH_SEGMENTS 1024

static gboolean
fail (GError **error, const char *action, const char *path, const char *reason)
{
  g_autofree char *name = g_filename_display_name (path);

  g_set_error (error, TK_ERROR, TK_ERROR_WRITE, "Cannot %s \"%s\": %s", action, name, reason);
  return FALSE;
}

static gboolean
fail_to_write (GError **error, const char *manifest, int code)
{
  return fail (error, "write to", manifest,
      code == EEXIST ? "It exists, and only --force replaces a manifest" : g_strerror (code));
}

static gboolean
list_segments (TkLedger *ledger, TkBackend *backend, const TkInput *input, guint64 segment_size,
    GError **error)
{
  g_autofree TkMessage *messages = g_new (TkMessage, BATCH_SEGMENTS);

  for (guint64 offset = 0; offset < input->size;) {
    gsize count = 0;

    for (; count < BATCH_SEGMENTS && offset < input->size; offset += segment_size)
      messages[count++].source =
          tk_input_source (input, offset, MIN (segment_size, input->size - offset));
    if (!tk_hash_files (backend, messages, count, error))
      return FALSE;

    for (gsize i = 0; i < count; i++) {
      TkSegment segment = { .size = messages[i].source.size,
        .time = TK_NO_PERIOD,
        .digest = messages[i].digest,
        .anchor = tk_anchor_of (&messages[i].source) };

      if (messages[i].failure)
        return tk_input_fail (input->path, messages[i].failure, error);
      if (!tk_ledger_add_segment (ledger, &segment, error))
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean
is_unchanged (const TkInput *input, const struct stat *before)
{
  struct stat now;

  return fstat (input->fd, &now) == 0 && now.st_size == before->st_size &&
      now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
      now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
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

static gboolean
write_draft (const TkSealRequest *request, TkBackend *backend, TkInput *input, TkOutput *draft,
    TkSeal *seal, TkDigest *receipt, GError **error)
{
  g_autoptr (TkLedger) ledger = tk_ledger_new (draft, request->key);
  struct stat before;

  if (fstat (input->fd, &before) != 0)
    return tk_input_fail (input->path, errno, error);

  *seal = (TkSeal){ .stopped = FALSE };
  if (!tk_input_refresh (input, error) ||
      !tk_ledger_add_header (ledger, &backend->shape, TK_COVERS_FILE, NULL, error) ||
      !list_segments (ledger, backend, input, request->segment_size, error) ||
      !tk_ledger_add_seal (ledger, seal, error))
    return FALSE;
  if (!is_unchanged (input, &before))
    return fail (error, "seal", input->path, "It changed while it was being read");

  *receipt = *tk_ledger_receipt (ledger);
  return fsync (tk_output_fd (draft)) == 0 || fail_to_write (error, request->manifest, errno);
}

gboolean
tk_seal_file (const TkSealRequest *request, TkBackend *backend, TkSeal *seal, TkDigest *receipt,
    GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (request->path, error);
  struct stat existing;

  if (!input)
    return FALSE;
  if (flock (input->fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail (error, "seal", input->path, "A recorder is writing it");
  if (!request->replace && lstat (request->manifest, &existing) == 0)
    return fail_to_write (error, request->manifest, EEXIST);

  g_autofree char *directory = g_path_get_dirname (request->manifest);
  g_autofree char *path = g_strdup_printf ("%s/.treekeccak-%08x", directory, g_random_int ());
  g_autoptr (TkOutput) draft = tk_output_claim (path, 0, NULL);
  if (!draft)
    return fail_to_write (error, request->manifest, errno);

  if (write_draft (request, backend, input, draft, seal, receipt, error)) {
    if (move_into_place (path, request->manifest, request->replace) == 0)
      return tk_sync_directory_of (request->manifest, error);
    fail_to_write (error, request->manifest, errno);
  }
  unlink (path);
  return FALSE;
}
