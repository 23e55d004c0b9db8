#include "record/sealer.h"

#include "base/names.h"
#include "frames/anchor.h"
#include "manifest/writer.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>

#define BATCH_SEGMENTS 1024

static gboolean
list_segments (TkManifestWriter *lines, TkBackend *backend, TkInput *input, guint64 segment_size,
    GError **error)
{
  const gsize batch = input->stream ? 1 : BATCH_SEGMENTS;
  g_autofree TkMessage *messages = g_new (TkMessage, batch);

  for (guint64 offset = 0; tk_input_hold (input, (TkRange){ offset, segment_size }, error);) {
    gsize count = 0;

    for (; count < batch && offset < input->size; offset += segment_size)
      messages[count++].source =
          tk_input_source (input, offset, MIN (segment_size, input->size - offset));
    if (count == 0 || !tk_hash_files (backend, messages, count, error))
      return count == 0;

    for (gsize i = 0; i < count; i++) {
      TkSegment segment = { .size = messages[i].source.size,
        .time = TK_NO_PERIOD,
        .digest = messages[i].digest,
        .anchor = tk_anchor_of (&messages[i].source) };

      if (messages[i].failure)
        return tk_input_fail (input->path, messages[i].failure, error);
      if (!tk_manifest_writer_add_segment (lines, &segment, error))
        return FALSE;
    }
  }
  return FALSE;
}

static gboolean
seal_bytes (TkInput *input, TkBackend *backend, TkRecorderOptions options, GError **error)
{
  g_autoptr (TkManifestWriter) lines = tk_manifest_writer_new (options.draft, options.key);
  const TkHeader header = { &backend->shape, TK_COVERS_FILE, .sealed_later = TRUE };

  return tk_manifest_writer_add_header (lines, &header, error) &&
      list_segments (lines, backend, input, options.segment_size, error) &&
      tk_manifest_writer_add_seal (lines, &(TkSeal){ .stopped = FALSE }, error);
}

static gboolean
is_unchanged (const TkInput *input, const struct stat *before, GError **error)
{
  struct stat now;

  return input->stream ||
      (fstat (input->fd, &now) == 0 && now.st_ino == before->st_ino &&
          now.st_size == before->st_size && now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
          now.st_mtim.tv_nsec == before->st_mtim.tv_nsec) ||
      tk_fail_to (error, TK_ERROR_WRITE, "seal", input->path, "It changed while it was being read");
}

static gboolean
keep_recorders_out (const TkInput *input, GError **error)
{
  return input->stream || flock (input->fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
      tk_fail_to (error, TK_ERROR_WRITE, "seal", input->path, "A recorder is writing it");
}

TkInput *
tk_seal_reopen (const char *path, const struct stat *before, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (path, NULL, error);

  return input && keep_recorders_out (input, error) && is_unchanged (input, before, error)
      ? g_steal_pointer (&input)
      : NULL;
}

static gboolean
may_seal (const TkInput *input, const char *manifest, GError **error)
{
  if (!keep_recorders_out (input, error))
    return FALSE;
  if (!g_str_has_suffix (manifest, TK_MANIFEST_SUFFIX)) /* it may be a recording */
    return tk_fail_to (error, TK_ERROR_INVALID, "write to", manifest,
        "The name of a manifest ends in " TK_MANIFEST_SUFFIX);
  return input->stream || !tk_same_file (input->path, manifest) ||
      tk_fail_to (error, TK_ERROR_WRITE, "seal", input->path, "The manifest would take its place");
}

TkDraft *
tk_seal (TkInput *input, TkBackend *backend, const TkRecorderOptions *options, GError **error)
{
  g_autoptr (TkDraft) draft = may_seal (input, options->manifest, error)
      ? tk_draft_new (options->manifest, !options->keeps_old, error)
      : NULL;
  TkRecorderOptions own = *options;
  struct stat before = { 0 };

  if (!draft)
    return NULL;

  own.manifest = NULL;
  own.draft = draft->output;
  own.sealed_later = TRUE;
  (void) fstat (input->fd, &before);
  const gboolean ok = tk_input_refresh (input, error) &&
      (backend ? seal_bytes (input, backend, own, error) : tk_seal_frames (input, own, error)) &&
      is_unchanged (input, &before, error);
  return ok ? g_steal_pointer (&draft) : NULL;
}
