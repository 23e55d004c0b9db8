#include "verify/checker.h"

#include "manifest/names.h"
#include "verify/container-check.h"
#include "verify/resync.h"
#include "verify/verdict.h"

#include <string.h>

/* Each attempt after the first needs a rewrite to fall between two reads of the manifest. */
#define MAX_ATTEMPTS 20

struct _TkChecker {
  TkCheckOptions options;
  TkBackend *backend;
};

TkChecker *
tk_checker_new (const TkCheckOptions *options)
{
  TkChecker *checker = g_new0 (TkChecker, 1);

  checker->options = *options;
  return checker;
}

void
tk_checker_free (TkChecker *checker)
{
  if (!checker)
    return;
  tk_backend_free (checker->backend);
  g_free (checker);
}

const TkCheckOptions *
tk_checker_options (const TkChecker *checker)
{
  return &checker->options;
}

TkManifest *
tk_checker_load (const TkChecker *checker, const char *path, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);

  if (!g_file_test (path, G_FILE_TEST_EXISTS)) {
    g_set_error (error, TK_ERROR, TK_ERROR_READ, "There is no manifest at \"%s\"", name);
    return NULL;
  }

  g_autoptr (TkInput) input = tk_input_open (path, error);
  TkManifest *manifest = input ? tk_manifest_read (input->fd, &checker->options.evidence,
                                     tk_backend_count_threads (&checker->options.backend), error)
                               : NULL;

  if (input && !manifest)
    g_prefix_error (error, "Cannot use the manifest \"%s\": ", name);
  return manifest;
}

static gboolean
compare (TkChecker *checker, TkReport *report, TkInput *input, guint8 *states)
{
  const TkManifest *manifest = report->manifest;
  TkBackendOptions options = checker->options.backend;

  if (!tk_input_refresh (input, &report->error))
    return FALSE;
  report->has_file = TRUE;
  report->file_size = input->size;

  options.work = 1;
  for (guint i = 0; i < manifest->segments->len && options.work < input->size; i++)
    if (states[i] == TK_SEGMENT_WANTED)
      options.work += g_array_index (manifest->segments, TkSegment, i).size;
  if (!tk_backend_renew (&checker->backend, &manifest->shape, &options, &report->error))
    return FALSE;

  tk_compare_segments (manifest, input, checker->backend, states, &report->error);
  if (!report->error)
    tk_compare_with_signed (manifest, input, checker->backend, states, &report->error);
  return TRUE;
}

static gboolean
any_mismatch (const TkManifest *manifest, const guint8 *states)
{
  for (guint i = 0; i < manifest->segments->len; i++)
    if (tk_state_is_mismatch (states[i]) || states[i] == TK_SEGMENT_NOT_AS_SIGNED)
      return TRUE;
  return FALSE;
}

static gboolean
is_same_recording (const TkManifest *older, const TkManifest *newer)
{
  return g_strcmp0 (older->recording, newer->recording) == 0 && !newer->refusal &&
      newer->segments->len >= older->segments->len;
}

/* Keeps what was found for the segments that @newer has not rewritten. Returns whether that
 * includes a mismatch, which no later line can then explain. */
static gboolean
carry_over (const TkManifest *older, const guint8 *found, const TkManifest *newer, guint8 *states)
{
  gboolean confirmed = FALSE;

  for (guint i = 0; is_same_recording (older, newer) && i < older->segments->len; i++) {
    const TkSegment *before = &g_array_index (older->segments, TkSegment, i);
    const TkSegment *now = &g_array_index (newer->segments, TkSegment, i);

    if (states[i] != TK_SEGMENT_WANTED || now->rewrites != before->rewrites ||
        now->offset != before->offset || now->size != before->size ||
        !tk_digest_equal (&now->digest, &before->digest))
      continue;
    if (found[i] == TK_SEGMENT_INTACT)
      states[i] = TK_SEGMENT_INTACT;
    /* A mismatch is read once more all the same: its rewrite may have been in flight. */
    confirmed |= tk_state_is_mismatch (found[i]);
  }
  return confirmed;
}

/* A recorder may have patched a segment since the manifest was read, or have begun a new recording
 * in the place of this one. It then has said so in the manifest first. */
static guint8 *
compare_until_settled (TkChecker *checker, TkReport *report, TkInput *input)
{
  g_autofree guint8 *states =
      tk_select_segments (&checker->options, report->manifest, &report->error);

  for (int attempt = 1; states && compare (checker, report, input, states); attempt++) {
    const TkManifest *older = report->manifest;

    if (!any_mismatch (older, states) && !report->error)
      return g_steal_pointer (&states);

    g_autoptr (TkManifest) newer = tk_checker_load (checker, report->manifest_path, NULL);
    if (!newer || newer->refusal || newer->parts || newer->tracks > 1 ||
        (newer->file_size == older->file_size && is_same_recording (older, newer)))
      return g_steal_pointer (&states);

    g_autofree guint8 *found = g_steal_pointer (&states);
    g_clear_error (&report->error);
    states = tk_select_segments (&checker->options, newer, &report->error);
    const gboolean confirmed = states && carry_over (older, found, newer, states);

    tk_manifest_free (report->manifest);
    report->manifest = g_steal_pointer (&newer);
    if (confirmed)
      return compare (checker, report, input, states) ? g_steal_pointer (&states) : NULL;
    if (states && attempt == MAX_ATTEMPTS) {
      g_set_error (&report->error, TK_ERROR, TK_ERROR_READ,
          "The recording is being rewritten faster than it can be checked; try again later");
      break;
    }
  }
  return NULL;
}

gboolean
tk_checker_accepts (TkReport *report, gboolean as_set)
{
  const TkManifest *manifest = report->manifest;

  if (manifest->refusal)
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "Cannot use the manifest \"%s\": This version of TreeKeccak does not know %s",
        report->manifest_path, manifest->refusal);
  else if (as_set != (manifest->parts != NULL))
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "Cannot use the manifest \"%s\": It is %s", report->manifest_path,
        as_set ? "not that of a set" : "that of a set, whose name must end in " TK_SET_SUFFIX);
  return !report->error;
}

static gboolean
may_be_shifted (const TkReport *report, const guint8 *states)
{
  const TkManifest *manifest = report->manifest;

  return states && !report->error && !report->partial && manifest->covers == TK_COVERS_FILE &&
      !manifest->is_excerpt && manifest->faults.total == 0 && any_mismatch (manifest, states);
}

/* As a container looks when it is taken for a bare stream. */
static gboolean
is_unlike (const TkManifest *manifest, const TkInput *input, const guint8 *states)
{
  return input->size != tk_span_of_all (manifest).bytes.size && any_mismatch (manifest, states) &&
      !memchr (states, TK_SEGMENT_INTACT, manifest->segments->len);
}

TkReport *
tk_checker_check (TkChecker *checker, const char *path, const char *manifest_path)
{
  TkReport *report = tk_report_new (path, manifest_path);
  g_autoptr (TkInput) input = tk_input_open (path, &report->error);
  g_autoptr (GError) unable = NULL;
  TkFindings findings = { NULL };

  report->partial = checker->options.period || checker->options.indices;
  report->manifest = input ? tk_checker_load (checker, manifest_path, &report->error) : NULL;
  if (!report->manifest)
    return report;

  if (tk_checker_accepts (report, FALSE) &&
      !tk_check_container (report, input, &checker->options, &unable))
    findings.states = compare_until_settled (checker, report, input);
  if (unable && findings.states && !report->error &&
      is_unlike (report->manifest, input, findings.states)) {
    report->error = g_steal_pointer (&unable);
    g_clear_pointer (&findings.states, g_free);
  }
  if (may_be_shifted (report, findings.states))
    tk_resync (report->manifest, input, checker->backend, &findings);

  findings.with_end = tk_check_options_pass_end (&checker->options, report->manifest);
  tk_report_judge (report, &findings, &checker->options.evidence);
  g_free (findings.states);
  g_free (findings.shifts);
  return report;
}

/* A set's timestamp speaks for its parts, through their receipts. */
TkReport *
tk_checker_check_part (
    TkChecker *checker, const char *path, const char *manifest_path, const TkDigest *expected)
{
  const TkCheckOptions usual = checker->options;

  checker->options = (TkCheckOptions){ usual.backend, { expected, usual.evidence.trust, NULL },
    .demux = usual.demux, .period = usual.period, .may_miss = TRUE };
  TkReport *report = tk_checker_check (checker, path, manifest_path);
  checker->options = usual;
  return report;
}

TkReport *
tk_checker_inspect (TkChecker *checker, const char *manifest_path)
{
  TkReport *report = tk_report_new (manifest_path, manifest_path);

  report->inspected = TRUE;
  report->manifest = tk_checker_load (checker, manifest_path, &report->error);
  if (!report->manifest)
    return report;
  if (report->manifest->refusal)
    tk_checker_accepts (report, FALSE);
  tk_report_judge_lines (report, &checker->options.evidence);
  return report;
}
