/* Puts a manifest into its recording, or takes it out, and verifies what it has written. */
#include "api/private.h"

#include "base/error.h"
#include "container/demuxer.h"
#include "manifest/reader.h"
#include "record/embedding.h"
#include "report/report.h"

#define refuse(error, path, ...) \
  tk_fail_to (error, TK_ERROR_INVALID, "embed a manifest in", path, __VA_ARGS__)

static TkResult *
check_draft (TkCall *call, const TkDraft *file, const TkDraft *manifest)
{
  const TkChecker checker = { { call->processor->backend, .takes_excerpts = TRUE,
                                  .demux = tk_demux },
    &call->backend, &call->meter };
  g_autofree char *own = tk_manifest_of_file (file->output->path);

  return tk_checker_check (&checker, file->output->path, manifest ? manifest->output->path : own);
}

static TkResult *
rename_result (TkCall *call, TkResult *result, const char *path, const char *manifest)
{
  call->meter.cancellable = NULL; /* it is too late */
  g_free (result->path);
  g_free (result->manifest_path);
  result->path = g_strdup (path);
  result->manifest_path = g_strdup (manifest);
  return result;
}

static gboolean
add_values (TkEmbedding *embedding, const char *path, const char *manifest, GError **error)
{
  g_autofree char *usual = tk_find_manifest (path);
  g_autofree char *name = tk_values_of_manifest (manifest ? manifest : usual);
  g_autoptr (TkInput) inside = tk_input_of_bytes (embedding->values, path);
  g_autoptr (TkInput) beside = inside->size > 0 && !g_file_test (name, G_FILE_TEST_EXISTS)
      ? tk_input_of_bytes (embedding->values, path)
      : tk_input_open (name, NULL, error);
  TkManifest *lines = embedding->sequel->manifest;

  if (!beside || !tk_manifest_disclose (lines, inside, error) ||
      !tk_manifest_disclose (lines, beside, error) ||
      !tk_manifest_check_sound (lines, name, "embed", error))
    return FALSE;

  g_bytes_unref (embedding->values);
  embedding->values = tk_manifest_spell_values (lines);
  return TRUE;
}

TkResult *
tk_call_embed (
    TkCall *call, GFile *file, GFile *manifest, const TkEmbedOrder *order, GError **error)
{
  const char *path = tk_local_path (file, error);
  const char *target = path && order->target ? tk_local_path (order->target, error) : path;
  const char *lines = target && manifest ? tk_local_path (manifest, error) : NULL;

  if (!*error && (tk_is_named_like_manifest (target) || tk_is_named_like_values (target)))
    refuse (error, target, "It is named like a manifest");
  g_autoptr (TkEmbedding) embedding =
      *error ? NULL : tk_embedding_open (path, lines, target, &call->meter, error);

  if (!embedding)
    return NULL;

  const TkManifest *claims = embedding->sequel->manifest;
  if (claims->parts || (!claims->sealed && !claims->is_excerpt)) {
    refuse (error, path, "%s",
        claims->parts ? "That is the manifest of a set" : "It has no seal, and may still grow");
    return NULL;
  }
  /* A copy gets values only when asked. The file itself may be the only place that has them. */
  if (!order->has_values && !tk_same_file (path, target)) {
    g_bytes_unref (embedding->values);
    embedding->values = g_bytes_new (NULL, 0);
  }
  if ((order->has_values && claims->fields->len + claims->markers->len > 0 &&
          !add_values (embedding, path, lines, error)) ||
      (order->key && !tk_chain_add_signature (embedding->sequel->chain, order->key, error)))
    return NULL;

  g_autoptr (TkDraft) draft = tk_embedding_draft (embedding, target, order->replace, error);
  g_autoptr (TkResult) result = draft ? check_draft (call, draft, NULL) : NULL;
  if (!result || !tk_pass_on (error, result->error))
    return NULL;

  g_autofree char *summary = tk_word_summary (result);
  if (result->verdict == TK_VERDICT_MODIFIED)
    refuse (error, path, "It is modified: %s", summary);
  return !*error && tk_draft_commit (draft, error)
      ? rename_result (call, g_steal_pointer (&result), target, target)
      : NULL;
}

static TkDraft *
draft_of (TkInput *input, const char *path, TkReaders readers, GError **error)
{
  g_autoptr (TkDraft) draft = tk_draft_new_for (path, FALSE, readers, error);

  return draft && tk_copy_input (input, (TkRange){ 0, input->size }, draft->output, 0, error)
      ? g_steal_pointer (&draft)
      : NULL;
}

/* Records with holes in between would look like a manifest that was tampered with. */
static TkInput *
open_whole (TkInput *input, GError **error)
{
  g_autoptr (TkInput) lines = tk_manifest_open_within (input);
  g_autoptr (TkManifest) manifest = lines ? tk_manifest_read (lines, NULL, 1, NULL) : NULL;

  if (lines && !(manifest && manifest->has_holes))
    return g_steal_pointer (&lines);
  tk_fail_to (error, TK_ERROR_INVALID, "extract a manifest from", input->path, "%s",
      lines ? "Some of its records are missing; verify checks it by the others" : "It has none");
  return NULL;
}

TkResult *
tk_call_extract (TkCall *call, GFile *file, GFile *target, GError **error)
{
  const char *path = tk_local_path (target, error);
  g_autoptr (TkInput) input = path ? tk_call_open (call, file, FALSE, error) : NULL;
  g_autoptr (TkInput) lines = input ? open_whole (input, error) : NULL;

  if (!lines)
    return NULL;

  g_autoptr (TkCarrier) carrier = tk_carrier_find (input);
  g_autofree char *manifest = tk_manifest_of_file (path),
                  *values = tk_values_of_manifest (manifest);
  g_autoptr (TkInput) carried = carrier ? tk_input_of_bytes (carrier->values, path) : NULL;
  const TkReaders readers = tk_readers_of_input (input);

  if (carrier)
    tk_carrier_take_off (carrier, input);
  g_autoptr (TkDraft) proof = draft_of (lines, manifest, TK_ALL_READERS, error);
  if (!proof ||
      (carried && carried->size > 0 &&
          !(proof->companion = draft_of (carried, values, readers, error))))
    return NULL;

  g_autoptr (TkDraft) original = draft_of (input, path, readers, error);
  g_autoptr (TkResult) result = original ? check_draft (call, original, proof) : NULL;
  return result && !g_cancellable_set_error_if_cancelled (call->meter.cancellable, error) &&
          tk_draft_commit (original, error) && tk_draft_commit (proof, error)
      ? rename_result (call, g_steal_pointer (&result), path, manifest)
      : NULL;
}
