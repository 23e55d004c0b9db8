#include "verify/checker.h"

#include "base/names.h"
#include "evidence/crypto.h"
#include "manifest/reader.h"
#include "verify/carrier.h"
#include "verify/file/compare.h"
#include "verify/frames/compare.h"
#include "verify/gaps.h"
#include "verify/judge.h"

/* Each attempt after the first needs a rewrite to fall between two reads of the manifest. */
#define MAX_ATTEMPTS 20

static gboolean
disclose (TkResult *result, const TkInput *lines, const TkCarrier *carrier, const char *given,
    GError **error)
{
  TkManifest *manifest = result->manifest;

  if (manifest->fields->len + manifest->markers->len == 0)
    return TRUE;

  g_autoptr (TkInput) inside = carrier ? tk_input_of_bytes (carrier->values, lines->path) : NULL;
  g_autoptr (TkAddress) address = given ? tk_address_new (given) : NULL;
  g_autofree char *path =
      given ? g_strdup (address->path) : tk_values_of_manifest (result->manifest_path);
  const gboolean has_place =
      !lines->stream || lines->origin != TK_ORIGIN_OWN || tk_is_remote (lines->path);
  if (inside && !tk_manifest_disclose (manifest, inside, error))
    return FALSE;
  if (!given && !(has_place && tk_path_exists (path)))
    return TRUE;

  g_autoptr (TkInput) beside = tk_input_open (path, NULL, error);
  return beside && tk_manifest_disclose (manifest, beside, error);
}

/* The earlier recorder may have gone on for a moment, so any line of its manifest will do. */
static gboolean
links_to (const TkManifest *manifest, const char *given, GError **error)
{
  TkDigest receipt;

  if (tk_digest_from_typed (&receipt, given))
    return tk_digest_equal (&receipt, &manifest->link.receipt);

  g_autoptr (TkAddress) address = tk_address_new (given);
  g_autofree char *path = tk_manifest_given_by (address->path);
  g_autoptr (TkInput) input = tk_manifest_open (path, NULL, error);
  g_autoptr (TkManifest) earlier =
      input ? tk_manifest_read (input, &manifest->link.receipt, 1, error) : NULL;
  return earlier && earlier->sought.line > 0;
}

static gboolean
read_lines (const TkChecker *checker, TkResult *result, TkInput *lines)
{
  g_clear_pointer (&result->manifest, tk_manifest_free);
  result->manifest = tk_manifest_read (lines, checker->options.evidence.expected,
      tk_backend_count_threads (&checker->options.backend), &result->error);
  return result->manifest != NULL;
}

/* The values in a carrier are of use also where only its manifest is read. */
static TkCarrier *
find_carrier (const TkResult *result, TkInput *input, const TkInput *lines)
{
  g_autoptr (TkInput) file =
      !input && lines->origin == TK_ORIGIN_CARRIER ? tk_input_open (lines->path, NULL, NULL) : NULL;

  return input ? tk_check_take_off_carrier (result, input) : file ? tk_carrier_find (file) : NULL;
}

/* Whether a requirement rests on a file that lies on a server. */
static gboolean
requires_network (const TkEvidence *evidence, const TkResult *result)
{
  return (evidence->follows && tk_is_remote (evidence->follows)) ||
      (evidence->required && evidence->required->names && *evidence->required->names &&
          tk_is_remote (evidence->values ? evidence->values : result->manifest_path));
}

/* Takes any carrier off @input, which may be NULL, and gives it in @found. */
static gboolean
read_and_weigh (const TkChecker *checker, TkResult *result, TkInput *input, TkInput *manifest,
    TkCarrier **found)
{
  const TkCheckOptions *options = &checker->options;

  if (!read_lines (checker, result, manifest))
    return FALSE;

  const TkCarrier *carrier = *found = find_carrier (result, input, manifest);
  g_autoptr (TkInput) longer = carrier && input && tk_check_prefers_carrier (result, carrier, input)
      ? tk_carrier_open_lines (carrier, input)
      : NULL;
  if (longer && !read_lines (checker, result, longer))
    return FALSE;

  /* On a disk, neither failure stops the check of the content. */
  g_autoptr (GError) unread = NULL;
  const char *follows = options->evidence.follows;
  const gboolean links_well =
      follows && result->manifest->has_link && links_to (result->manifest, follows, &unread);
  if (!unread)
    disclose (result, manifest, carrier, options->evidence.values, &unread);
  if (unread && requires_network (&options->evidence, result)) {
    g_clear_pointer (&result->manifest, tk_manifest_free);
    return tk_pass_on (&result->error, unread);
  }
  if (unread)
    tk_remarks_add (&result->notes, "%s", unread->message);
  if (result->manifest->origin != TK_ORIGIN_OWN) {
    g_free (result->manifest_path);
    result->manifest_path = g_strdup (longer ? longer->path : manifest->path);
  }
  result->weighing = tk_weigh (result->manifest, &options->evidence, links_well);
  return TRUE;
}

TkResult *
tk_checker_read (const TkChecker *checker, const char *path)
{
  TkResult *result = tk_result_new (path, path);
  g_autoptr (TkInput) manifest = tk_manifest_open (path, checker->meter, &result->error);

  g_autoptr (TkCarrier) carrier = NULL;

  if (manifest)
    read_and_weigh (checker, result, NULL, manifest, &carrier);
  return result;
}

gboolean
tk_checker_accepts (TkResult *result, gboolean as_set)
{
  const TkManifest *manifest = result->manifest;

  if (manifest->refusal)
    return tk_fail_to (&result->error, TK_ERROR_INVALID, "use the manifest", result->manifest_path,
        "This version of TreeKeccak does not know %s", manifest->refusal);
  return as_set == (manifest->parts != NULL) ||
      tk_fail_to (&result->error, TK_ERROR_INVALID, "use the manifest", result->manifest_path,
          "It is %s",
          as_set ? "not that of a set" : "that of a set, whose name must end in " TK_SET_SUFFIX);
}

static gboolean
compare_once (const TkChecker *checker, TkResult *result, TkFileComparison *file)
{
  const GArray *segments = result->manifest->segments;
  TkBackendOptions options = checker->options.backend;

  if (!tk_input_refresh (file->input, &result->error))
    return FALSE;

  options.work = 1;
  for (guint i = 0;
       i < segments->len && (options.work < file->input->size || !file->input->can_seek); i++)
    if (file->states[i] == TK_SEGMENT_WANTED)
      options.work += tk_segment_at (segments, i)->size;

  const gboolean has_backend =
      tk_backend_renew (checker->backend, &result->manifest->shape, &options, &result->error);
  file->manifest = result->manifest;
  file->backend = *checker->backend;
  if (has_backend)
    tk_file_compare (file,
        result->weighing->may_lapse ? &(TkPoint){ 0 } : &result->weighing->reach[TK_BY_KEY],
        &result->error);
  result->has_file = TRUE;
  result->file_size = file->input->size;
  return has_backend;
}

static gboolean
any_mismatch (const TkFileComparison *file)
{
  for (guint i = 0; i < file->manifest->segments->len; i++)
    if (tk_state_is_mismatch (file->states[i]) || file->states[i] == TK_SPAN_NOT_AS_SIGNED)
      return TRUE;
  return FALSE;
}

static gboolean
is_same_recording (const TkManifest *older, const TkManifest *newer)
{
  return g_strcmp0 (older->recording, newer->recording) == 0 &&
      newer->segments->len >= older->segments->len;
}

/* Keeps what was found for the segments that @newer has not rewritten. Returns whether that
 * includes a mismatch, which no later line can then explain. */
static gboolean
carry_over (const TkManifest *older, const guint8 *found, const TkManifest *newer, guint8 *states)
{
  gboolean confirmed = FALSE;

  for (guint i = 0; is_same_recording (older, newer) && i < older->segments->len; i++) {
    const TkSegment *before = tk_segment_at (older->segments, i),
                    *now = tk_segment_at (newer->segments, i);

    if (states[i] != TK_SEGMENT_WANTED || now->rewrites != before->rewrites ||
        now->offset != before->offset || now->size != before->size ||
        !tk_digest_equal (&now->digest, &before->digest))
      continue;
    if (found[i] == TK_SPAN_CHECKED)
      states[i] = TK_SPAN_CHECKED;
    /* A mismatch is read once more all the same: its rewrite may have been in flight. */
    confirmed |= tk_state_is_mismatch (found[i]);
  }
  return confirmed;
}

/* A recorder may have patched a segment since the manifest was read, or have begun a new recording
 * in the place of this one. It then has said so in the manifest first, so after a mismatch that is
 * read again. Or it has just embedded the manifest. Returns whether the states are final. */
static gboolean
compare_until_settled (
    const TkChecker *checker, TkResult *result, TkFileComparison *file, gboolean may_change)
{
  file->states = tk_select_segments (&checker->options, result->manifest, &result->error);

  for (int attempt = 1; file->states && compare_once (checker, result, file); attempt++) {
    if (!may_change || (!any_mismatch (file) && !result->error))
      return TRUE;

    g_autoptr (TkCarrier) late =
        result->manifest->sealed || file->input->taken_off ? NULL : tk_carrier_find (file->input);
    if (late) {
      tk_carrier_take_off (late, file->input);
      g_free (file->states);
      file->states = tk_select_segments (&checker->options, result->manifest, &result->error);
      may_change = FALSE;
      continue;
    }

    g_autoptr (TkResult) again = tk_checker_read (checker, result->manifest_path);
    const TkManifest *newer = again->manifest;
    if (!newer || newer->refusal || newer->parts || newer->tracks > 1 ||
        (newer->file_size == result->manifest->file_size &&
            is_same_recording (result->manifest, newer)))
      return TRUE;

    g_autoptr (TkManifest) older = result->manifest;
    g_autofree guint8 *found = file->states;
    tk_weighing_free (result->weighing);
    result->manifest = g_steal_pointer (&again->manifest);
    result->weighing = g_steal_pointer (&again->weighing);
    g_clear_error (&result->error);
    file->states = tk_select_segments (&checker->options, newer, &result->error);

    if (file->states && carry_over (older, found, newer, file->states))
      may_change = FALSE;
    else if (file->states && attempt == MAX_ATTEMPTS)
      return tk_fail (&result->error, TK_ERROR_READ,
          "The recording is being rewritten faster than it can be checked; try again later");
  }
  return FALSE;
}

/* @unable is why the file could not be tried as a container, or NULL. That is the error to give
 * where it looks like one, with the wrong size and nothing intact. */
static void
compare_bytes (const TkChecker *checker, TkResult *result, TkInput *input, gboolean may_change,
    const GError *unable)
{
  TkFileComparison file = { .input = input };
  const gboolean settled = compare_until_settled (checker, result, &file, may_change);
  const gboolean has_mismatch = settled && !result->error && any_mismatch (&file);
  const TkManifest *manifest = result->manifest;

  if (unable && has_mismatch && input->size != tk_span_of_all (manifest).bytes.size &&
      !memchr (file.states, TK_SPAN_CHECKED, manifest->segments->len)) {
    result->error = g_error_copy (unable);
  } else if (settled && !g_error_matches (result->error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED)) {
    if (has_mismatch && input->can_seek && !result->partial && manifest->covers == TK_COVERS_FILE &&
        !manifest->is_excerpt && manifest->faults.total == 0)
      tk_file_resync (&file);
    tk_file_add_findings (&file, tk_check_options_pass_end (&checker->options, manifest), result);
  }
  g_free (file.states);
  g_free (file.shifts);
}

static void
run_steps (const TkChecker *checker, TkResult *result, TkInput *input, TkInput *manifest)
{
  g_autoptr (TkCarrier) carrier = NULL;
  g_autoptr (GError) unable = NULL;

  result->partial = input && (checker->options.period || checker->options.indices);
  if (!read_and_weigh (checker, result, input, manifest, &carrier))
    return;
  if (tk_checker_accepts (result, !input && result->manifest->parts) && input &&
      !tk_frames_compare (result, input, &checker->options, &unable)) {
    if (checker->options.is_one_of_several)
      tk_fail (&result->error, TK_ERROR_INVALID,
          "A manifest goes with one recording only, unless it covers the frames in containers");
    else
      compare_bytes (checker, result, input, !manifest->stream && input->can_seek, unable);
  }

  /* A wrong guess at the tree would put damage everywhere. */
  if (result->manifest->shape_guessed && result->intact_segments == 0) {
    g_array_set_size (result->spans[TK_SPANS_CHECKED], 0);
    g_array_set_size (result->spans[TK_SPANS_DAMAGED], 0);
  }
  if (carrier && input && !result->manifest->refusal)
    tk_check_carrier (result, carrier, input);
  if (input && checker->options.wants_sha256 && !result->error) {
    tk_carrier_put_back (input);
    tk_input_sha256 (input, &result->sha256, &result->error);
  }
  if (!result->manifest->has_holes)
    tk_find_gaps (result);
  tk_find_readings (result->manifest, &result->clock);
  tk_judge (result);
}

/* What was made of bytes that did not come must not look like damage. */
void
tk_checker_run (const TkChecker *checker, TkResult *result, TkInput *input, TkInput *manifest)
{
  g_autoptr (TkResult) blank = tk_result_new (result->path, result->manifest_path);

  blank->task = result->task;
  run_steps (checker, result, input, manifest);
  if (input && !tk_input_check_network (input, &blank->error)) {
    const TkResult spoilt = *result;

    *result = *blank;
    *blank = spoilt;
  }
}

TkResult *
tk_checker_check (const TkChecker *checker, const char *path, const char *manifest_path)
{
  TkResult *result = tk_result_new (path, manifest_path);
  g_autoptr (TkInput) input =
      (checker->takes_pipes && tk_path_is_pipe (path) ? tk_input_open_stream : tk_input_open) (
          path, checker->meter, &result->error);
  g_autoptr (TkInput) manifest =
      input ? tk_manifest_open (manifest_path, checker->meter, &result->error) : NULL;

  if (manifest)
    tk_checker_run (checker, result, input, manifest);
  return result;
}
