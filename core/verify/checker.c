#include "verify/checker.h"

#include "manifest/tracks.h"
#include "verify/resync.h"
#include "verify/survey-spans.h"
#include "verify/verdict.h"

#include <inttypes.h>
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

gboolean
tk_check_options_want (const TkCheckOptions *options, const TkSegment *segment)
{
  if (options->indices &&
      (segment->index < options->indices[0] || segment->index > options->indices[1]))
    return FALSE;
  return !options->period || tk_period_overlaps (segment->time, *options->period);
}

static guint8 *
select_segments (const TkCheckOptions *options, const TkManifest *manifest, GError **error)
{
  const GArray *segments = manifest->segments;
  g_autofree guint8 *states = g_malloc0 (segments->len + 1);
  gboolean any_time = FALSE;
  guint first = segments->len, end = 0;
  guint64 listed = 0;

  for (guint i = 0; i < segments->len; i++) {
    const TkSegment *segment = &g_array_index (segments, TkSegment, i);

    if (tk_check_options_want (options, segment)) {
      first = MIN (first, i);
      end = i + 1;
    }
    any_time |= segment->time.start != TK_NO_TIME;
    listed = MAX (listed, segment->index + 1);
  }

  /* Those in between are taken too, with a time or without, so that the part is one stretch. */
  for (guint i = first; i < end; i++)
    if (!options->takes_excerpts || options->period || options->indices ||
        tk_manifest_holds (manifest, i))
      states[i] = TK_SEGMENT_WANTED;

  const guint64 *indices = options->indices;
  const guint64 highest = !indices ? 0 : indices[indices[1] != TK_NO_SEGMENT];
  if (indices && highest >= listed)
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "There is no segment %" PRIu64 "; the manifest lists %" PRIu64 ", counted from 0", highest,
        listed);
  else if (options->period && !any_time)
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "The manifest gives no times, so a part of it can be chosen by segments only");
  else if ((indices || options->period) && end == 0)
    g_set_error (
        error, TK_ERROR, TK_ERROR_INVALID, "No segment lies in the part that was asked for");
  else
    return g_steal_pointer (&states);
  return NULL;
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
  g_autofree guint8 *states = select_segments (&checker->options, report->manifest, &report->error);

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
    states = select_segments (&checker->options, newer, &report->error);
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

/* Pixels and samples may look like anything, so a file of their very size is taken for them. */
static gboolean
may_be_container (const TkManifest *manifest, const TkInput *input)
{
  const GArray *segments = manifest->segments;

  if (manifest->tracks != 1 ||
      input->size != tk_span_of_segments (manifest, 0, segments->len).bytes.size)
    return manifest->covers == TK_COVERS_FRAMES && (manifest->tracks > 0 || input->size > 0);

  const TkRoster *first = g_array_index (segments, TkSegment, 0).roster;
  return !g_str_has_prefix (first->format, TK_RAW_VIDEO) && !tk_roster_is_of_samples (first);
}

static gboolean
lists_each_frame (const TkManifest *manifest)
{
  for (guint i = 0; i < manifest->segments->len; i++)
    if (!tk_roster_can_be_followed (g_array_index (manifest->segments, TkSegment, i).roster))
      return FALSE;
  return TRUE;
}

/* Returns FALSE, and leaves the report alone, if the file may yet be a bare stream. @unable then
 * gets the reason, if that is only because no container could be read here. */
static gboolean
check_container (const TkChecker *checker, TkReport *report, const TkInput *input, GError **unable)
{
  TkManifest *manifest = report->manifest;
  const TkCheckOptions *options = &checker->options;
  g_autofree guint8 *chosen = select_segments (options, manifest, &report->error);
  g_autoptr (TkSurvey) survey = NULL;
  TkBackendOptions backend = options->backend;

  backend.work = input->size + 1;
  if (!options->demux)
    g_set_error (unable, TK_ERROR, TK_ERROR_READ, "This build has no FFmpeg to find frames with");
  else if (chosen && lists_each_frame (manifest))
    survey = tk_survey_new (input, manifest, options->demux, &backend, &report->error);

  if (survey && survey->unable) {
    *unable = g_steal_pointer (&survey->unable);
  } else if (survey && survey->demuxed != TK_DEMUXED_NOTHING) {
    report->has_file = TRUE;
    report->file_size = input->size;
    tk_report_add_survey (report, survey, options);
  }

  if (report->is_container || report->error || manifest->tracks <= 1)
    return report->is_container || report->error;
  if (*unable)
    report->error = g_steal_pointer (unable);
  else
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "The manifest covers the frames of %u tracks, and %s", manifest->tracks,
        survey ? "the file is no container that can be read" : "does not list them one by one");
  return TRUE;
}

/* As a container looks when it is taken for a bare stream. */
static gboolean
is_unlike (const TkManifest *manifest, const TkInput *input, const guint8 *states)
{
  return input->size != tk_span_of_segments (manifest, 0, manifest->segments->len).bytes.size &&
      any_mismatch (manifest, states) &&
      !memchr (states, TK_SEGMENT_INTACT, manifest->segments->len);
}

TkReport *
tk_checker_check (TkChecker *checker, const char *path, const char *manifest_path)
{
  TkReport *report = tk_report_new (path, manifest_path);
  g_autoptr (TkInput) input = tk_input_open (path, &report->error);
  g_autoptr (GError) unable = NULL;
  TkFindings findings = { NULL, NULL };

  report->partial = checker->options.period || checker->options.indices;
  report->manifest = input ? tk_checker_load (checker, manifest_path, &report->error) : NULL;
  if (!report->manifest)
    return report;

  if (tk_checker_accepts (report, FALSE) &&
      !(may_be_container (report->manifest, input) &&
          check_container (checker, report, input, &unable)))
    findings.states = compare_until_settled (checker, report, input);
  if (unable && findings.states && !report->error &&
      is_unlike (report->manifest, input, findings.states)) {
    report->error = g_steal_pointer (&unable);
    g_clear_pointer (&findings.states, g_free);
  }
  if (may_be_shifted (report, findings.states))
    tk_resync (report->manifest, input, checker->backend, &findings);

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
    .demux = usual.demux };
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
