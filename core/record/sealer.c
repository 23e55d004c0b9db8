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
  g_autoptr (GArray) times = tk_seal_find_times (input, segment_size);
  guint listed = 0;

  for (guint64 offset = 0; tk_input_hold (input, (TkRange){ offset, segment_size }, error);) {
    gsize count = 0;

    tk_input_hold_next (input, (TkRange){ offset + segment_size, segment_size });
    for (; count < batch && offset < input->size; offset += segment_size)
      messages[count++].source =
          tk_input_source (input, offset, MIN (segment_size, input->size - offset));
    if (count == 0 || !tk_hash_files (backend, messages, count, error))
      return count == 0;

    for (gsize i = 0; i < count; i++, listed++) {
      TkSegment segment = { .size = messages[i].source.size,
        .time =
            times && listed < times->len ? g_array_index (times, TkPeriod, listed) : TK_NO_PERIOD,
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
  g_autoptr (TkManifestWriter) lines =
      tk_manifest_writer_new (options.draft, options.key, options.keeper);
  const TkHeader header = { &backend->shape, TK_COVERS_FILE, options.part, .sealed_later = TRUE,
    .context = options.context };

  return tk_manifest_writer_add_header (lines, &header, error) &&
      list_segments (lines, backend, input, options.segment_size, error) &&
      tk_manifest_writer_add_seal (lines, &(TkSeal){ .stopped = FALSE }, error);
}

static gboolean
is_unchanged (const TkInput *input, const struct stat *before, const char *action, GError **error)
{
  struct stat now;

  return input->stream ||
      (fstat (input->fd, &now) == 0 && now.st_ino == before->st_ino &&
          now.st_size == before->st_size && now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
          now.st_mtim.tv_nsec == before->st_mtim.tv_nsec) ||
      tk_fail_to (error, TK_ERROR_WRITE, action, input->path, "It changed while it was being read");
}

static gboolean
keep_recorders_out (const TkInput *input, const char *action, GError **error)
{
  return input->stream || flock (input->fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
      tk_fail_to (error, TK_ERROR_WRITE, action, input->path, "A recorder is writing it");
}

TkInput *
tk_reopen_unchanged (
    const char *path, const struct stat *before, const char *action, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (path, NULL, error);

  return input && keep_recorders_out (input, action, error) &&
          is_unchanged (input, before, action, error)
      ? g_steal_pointer (&input)
      : NULL;
}

static gboolean
may_seal (const TkInput *input, const char *manifest, GError **error)
{
  if (!keep_recorders_out (input, "seal", error))
    return FALSE;
  if (!g_str_has_suffix (manifest, TK_MANIFEST_SUFFIX)) /* it may be a recording */
    return tk_fail_to (error, TK_ERROR_INVALID, "write to", manifest,
        "The name of a manifest ends in " TK_MANIFEST_SUFFIX);
  return input->stream || !tk_same_file (input->path, manifest) ||
      tk_fail_to (error, TK_ERROR_WRITE, "seal", input->path, "The manifest would take its place");
}

gboolean
tk_seal_gather_values (const GString *lines, gpointer all, GError **error)
{
  g_string_append_len (all, lines->str, (gssize) lines->len);
  return TRUE;
}

/* The values are as private as their recording. */
gboolean
tk_seal_add_values (TkDraft *draft, const TkInput *input, const GString *values, GError **error)
{
  g_autofree char *path = tk_values_of_manifest (draft->path);

  if (values->len == 0) {
    draft->outdated = draft->replace ? g_steal_pointer (&path) : NULL;
    return TRUE;
  }
  draft->companion = tk_draft_new_for (path, TRUE, tk_readers_of_input (input), error);
  return draft->companion &&
      tk_output_write (draft->companion->output, 0, values->str, values->len, error);
}

TkDraft *
tk_seal (TkInput *input, TkBackend *backend, const TkRecorderOptions *options, GError **error)
{
  g_autoptr (TkDraft) draft = may_seal (input, options->manifest, error)
      ? tk_draft_new (options->manifest, !options->keeps_old, error)
      : NULL;
  g_autoptr (GString) values = g_string_new (NULL);
  TkRecorderOptions own = *options;
  struct stat before = { 0 };

  if (!draft)
    return NULL;

  own.manifest = NULL;
  own.draft = draft->output;
  own.keeper = (TkValueKeeper){ tk_seal_gather_values, values };
  own.sealed_later = TRUE;
  (void) fstat (input->fd, &before);
  const gboolean ok = tk_input_refresh (input, error) &&
      (backend ? seal_bytes (input, backend, own, error) : tk_seal_frames (input, own, error)) &&
      tk_input_check_network (input, error) && is_unchanged (input, &before, "seal", error) &&
      tk_seal_add_values (draft, input, values, error);
  return ok ? g_steal_pointer (&draft) : NULL;
}
