/* Verifies what an excerpt or a redacted copy is made from, has it written, and verifies that. */
#include "api/private.h"
#include "base/names.h"
#include "manifest/embedded/embedded.h"
#include "manifest/reader.h"
#include "report/report.h"

static gboolean
accepts (TkResult *result, const TkEdit *edit, TkInput *input, GError **error)
{
  g_autofree char *summary = tk_word_summary (result);

  if (result->error)
    g_propagate_error (error, g_steal_pointer (&result->error));
  return !*error &&
      (result->verdict != TK_VERDICT_MODIFIED ||
          tk_edit_refuse (error, edit, input, "%s", summary));
}

/* It may be another recording, and even one that is being made. */
static gboolean
may_replace (const char *path, const char *proof_path, GError **error)
{
  g_autoptr (TkManifest) old = tk_manifest_load (proof_path, NULL);
  const gboolean is_taken =
      g_file_test (path, G_FILE_TEST_EXISTS) || g_file_test (proof_path, G_FILE_TEST_EXISTS);

  return !is_taken || (old && old->is_excerpt) ||
      tk_fail_to (error, TK_ERROR_INVALID, "write to", path, "It exists, and is not an excerpt");
}

/* Only frames can move to another container. */
static gboolean
has_right_suffix (const TkResult *original, const TkInput *input, const char *path, GError **error)
{
  return original->manifest->covers == TK_COVERS_FRAMES || !tk_is_named_like_media (path) ||
      !tk_is_named_like_media (input->path) ||
      g_ascii_strcasecmp (strrchr (path, '.'), strrchr (input->path, '.')) == 0 ||
      tk_fail_to (error, TK_ERROR_INVALID, "write to", path,
          "A copy keeps the container of its recording, so it needs the suffix of that");
}

TkResult *
tk_call_edit (TkCall *call, const TkCheckOptions *options, gpointer source, gpointer manifest,
    const TkEdit *edit, GFile *target, gboolean replace, GError **error)
{
  const char *path = tk_local_path (target, error);
  g_autoptr (TkInput) input = path ? tk_call_open (call, source, FALSE, error) : NULL;
  g_autoptr (TkInput) lines = input ? tk_call_open (call, manifest, TRUE, error) : NULL;

  if (!lines ||
      ((!input->can_seek || !lines->can_seek) &&
          !tk_edit_refuse (error, edit, input, "This takes streams that can seek")))
    return NULL;

  g_autofree char *proof_path = tk_manifest_of_file (path);
  g_autoptr (TkResult) original = tk_call_check (call, options, NULL, manifest);
  if (!accepts (original, edit, input, error) || !has_right_suffix (original, input, path, error) ||
      !may_replace (path, proof_path, error))
    return NULL;

  if (original->manifest->has_holes &&
      !tk_edit_refuse (error, edit, input, "Some of its records are missing"))
    return NULL;

  g_autoptr (TkCarrier) carrier = original->manifest->covers != TK_COVERS_FILE ||
          tk_manifest_is_of_size (original->manifest, input->size)
      ? NULL
      : tk_carrier_find (input);
  if (carrier)
    tk_carrier_take_off (carrier, input);

  g_autoptr (TkDraft) clip = tk_draft_new_for (path, replace, tk_readers_of_input (input), error);
  g_autoptr (TkDraft) proof = clip ? tk_draft_new (proof_path, replace, error) : NULL;
  g_autoptr (TkSequel) copy = proof ? tk_sequel_copy (lines, proof->output, error) : NULL;
  if (!copy || !tk_edit_declare (edit, input, copy, error))
    return NULL;

  g_autoptr (GFile) written = g_file_new_for_path (proof->output->path);
  g_autoptr (TkResult) result = NULL;
  if (copy->manifest->covers == TK_COVERS_FRAMES)
    result = tk_call_redact_frames (call, options, source, manifest, copy, written, clip, error);
  else if (tk_edit_copy_bytes (input, copy->manifest, clip->output, error))
    result = tk_checker_check (&(TkChecker){ *options, &call->backend, &call->meter },
        clip->output->path, proof->output->path);

  proof->outdated = tk_values_of_manifest (proof_path);
  if (!result || !accepts (result, edit, input, error) || !tk_draft_commit (clip, error) ||
      !tk_draft_commit (proof, error))
    return NULL;

  call->meter.cancellable = NULL; /* it is too late */
  result->task = TK_TASK_EXCERPT;
  g_free (result->path);
  g_free (result->manifest_path);
  result->path = g_strdup (path);
  result->manifest_path = g_steal_pointer (&proof_path);
  return g_steal_pointer (&result);
}
