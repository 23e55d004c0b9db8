#include "record/sealer.h"

#include "draft.h"
#include "input.h"
#include "manifest/anchor.h"
#include "manifest/ledger.h"
#include "mapping.h"
#include "record/frame-sealer.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>

#define BATCH_SEGMENTS 1024

static gboolean
fail (GError **error, const char *path, const char *reason)
{
  g_autofree char *name = g_filename_display_name (path);

  g_set_error (error, TK_ERROR, TK_ERROR_WRITE, "Cannot seal \"%s\": %s", name, reason);
  return FALSE;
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

static gboolean
cover_file (const TkSealRequest *request, TkBackend *backend, const TkInput *input, TkOutput *draft,
    TkSeal *seal, TkDigest *receipt, GError **error)
{
  g_autoptr (TkLedger) ledger = tk_ledger_new (draft, request->key);

  *seal = (TkSeal){ .stopped = FALSE };
  if (!tk_ledger_add_header (
          ledger, &(TkHeader){ &backend->shape, TK_COVERS_FILE, .sealed_later = TRUE }, error) ||
      !list_segments (ledger, backend, input, request->segment_size, error) ||
      !tk_ledger_add_seal (ledger, seal, error))
    return FALSE;
  *receipt = *tk_ledger_receipt (ledger);
  return TRUE;
}

static gboolean
cover_frames (const TkSealRequest *request, const TkInput *input, TkOutput *draft, TkSeal *seal,
    TkDigest *receipt, GError **error)
{
  TkRecorderOptions options = *request->frames;

  options.draft = draft;
  options.sealed_later = TRUE;
  options.segment_size = request->segment_size;
  return tk_seal_frames (input, request->demux, &options, seal, receipt, error);
}

static gboolean
write_draft (const TkSealRequest *request, TkBackend *backend, TkInput *input, TkOutput *draft,
    TkSeal *seal, TkDigest *receipt, GError **error)
{
  struct stat before;

  if (fstat (input->fd, &before) != 0)
    return tk_input_fail (input->path, errno, error);
  return tk_input_refresh (input, error) &&
      (request->frames ? cover_frames (request, input, draft, seal, receipt, error)
                       : cover_file (request, backend, input, draft, seal, receipt, error)) &&
      (is_unchanged (input, &before) ||
          fail (error, input->path, "It changed while it was being read"));
}

gboolean
tk_seal_file (const TkSealRequest *request, TkBackend *backend, TkSeal *seal, TkDigest *receipt,
    GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (request->path, error);

  if (!input)
    return FALSE;
  if (flock (input->fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail (error, input->path, "A recorder is writing it");
  if (tk_same_file (request->path, request->manifest))
    return fail (error, input->path, "The manifest would take its place");

  g_autoptr (TkDraft) draft = tk_draft_new (request->manifest, request->replace, error);
  return draft &&
      write_draft (request, backend, input, tk_draft_output (draft), seal, receipt, error) &&
      tk_draft_commit (draft, error);
}
