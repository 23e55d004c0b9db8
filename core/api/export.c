/* Verifies a recording, has a run of its proved frames written to a new file, and verifies that. */
#include "api/private.h"
#include "base/names.h"
#include "manifest/reader.h"
#include "report/report.h"
#include "verify/frames/runs.h"

/* Times are shown to a tenth of a second. */
#define ROUNDING 50000

typedef struct {
  const char *suffix;
  const char *muxer;
  gboolean can_hide;
} Container;

typedef struct {
  TkCall *call;
  const TkCheckOptions *options;
  GFile *manifest;            /* that the new file is checked against */
  const TkManifest *redacted; /* whose cuts are left out; or NULL */
  TkInput *input;
  const TkResult *source;
  TkForms forms;
  const TkRuns *runs;
  const Container *container;
  TkOutput *output;
} Export;

static const Container containers[] = {
  { ".mkv", "matroska" },
  { ".mka", "matroska" },
  { ".webm", "webm" },
  { ".mp4", "mp4", TRUE },
  { ".m4a", "mp4", TRUE },
  { ".mov", "mov", TRUE },
  { ".ts", "mpegts" },
};

static const Container *
find_container (const char *path, GError **error)
{
  const char *suffix = strrchr (path, '.');

  for (gsize i = 0; suffix && i < G_N_ELEMENTS (containers); i++)
    if (g_ascii_strcasecmp (suffix, containers[i].suffix) == 0)
      return &containers[i];
  tk_fail_to (error, TK_ERROR_INVALID, "write to", path,
      "Its name must end in .mkv, .mka, .webm, .mp4, .m4a, .mov or .ts");
  return NULL;
}

#define refuse(error, result, ...)                                                           \
  tk_fail_to (error, TK_ERROR_INVALID, (result)->task == TK_TASK_EXCERPT ? "cut" : "export", \
      (result)->path, __VA_ARGS__)

static gboolean
has_proof (TkResult *source, GError **error)
{
  if (source->error)
    return tk_pass_on (error, source->error);
  if (source->manifest->covers != TK_COVERS_FRAMES)
    return refuse (
        error, source, "Its manifest covers its bytes, and this takes one of its frames");
  if (!source->is_container)
    return refuse (error, source, "It is no container that can be read");

  const char *fault = tk_word_manifest_fault (source);
  if (fault)
    return refuse (error, source, "The manifest %s", fault);

  g_autofree char *unmet = tk_word_requirement (tk_weighing_find_unmet (source->weighing));
  return !unmet || refuse (error, source, "In its manifest, %s", unmet);
}

/* The last run that has begun by @time, unless that one is over; G_MAXUINT for none. */
static guint
choose_run (const TkRuns *runs, gint64 time)
{
  guint chosen = G_MAXUINT;
  gint64 longest = -1;

  for (guint i = 0; i < tk_runs_count (runs); i++) {
    const TkPeriod run = tk_runs_time (runs, i);

    if (time < 0 ? run.end - run.start > longest
                 : run.end > time && (chosen == G_MAXUINT || run.start - ROUNDING <= time))
      chosen = i;
    longest = MAX (longest, run.end - run.start);
  }
  return chosen;
}

/* A segment of samples or of raw pictures is proved only as a whole, which the source had. */
static gboolean
is_expected (const TkSpan *span, const TkRuns *runs)
{
  return span->kind == TK_SPAN_UNPROVED || span->kind == TK_SPAN_ABSENT_TRACK ||
      span->kind == TK_SPAN_UNSTORED || span->kind == TK_SPAN_OMITTED ||
      span->kind == TK_SPAN_REDACTED ||
      (span->kind == TK_SPAN_MISSING_TRACK && tk_runs_lack_track (runs, span->track));
}

static gboolean
is_sound (const TkResult *copy, const TkResult *source, const TkRuns *runs, GError **error)
{
  if (copy->error)
    return tk_pass_on (error, copy->error);
  for (TkSpanGroup group = TK_SPANS_DAMAGED; group <= TK_SPANS_NOT_COVERED; group++) {
    for (guint i = 0; i < copy->spans[group]->len; i++) {
      const TkSpan *span = tk_span_at (copy->spans[group], i);
      g_autofree char *words = is_expected (span, runs) ? NULL : tk_word_span (span);

      if (words)
        return refuse (error, source,
            "This kind of container does not keep it as it is, so try another (%s)", words);
    }
  }
  return copy->is_container || refuse (error, source, "The new file cannot be read");
}

static void
describe (
    TkResult *copy, const TkResult *source, const TkRuns *runs, guint chosen, const char *path)
{
  g_autofree char *summary = tk_word_summary (source);

  copy->task = TK_TASK_EXPORT;
  copy->clip = tk_runs_time (runs, chosen);
  g_free (copy->path);
  copy->path = g_strdup (path);
  if (source->verdict != TK_VERDICT_INTACT)
    tk_remarks_add (&copy->notes, "the file that it came from is %s: %s",
        tk_verdict_get_name (source->verdict), summary);
  for (guint i = 0; i < tk_runs_count (runs); i++)
    if (i != chosen)
      tk_result_add_span (copy, TK_BARE_SPAN (TK_SPAN_RUN, .time = tk_runs_time (runs, i)));
}

/* Returns the check of what was written. */
static TkResult *
write_run (const Export *export, GArray *streams, GError **error)
{
  g_autoptr (GPtrArray) no_formats = g_ptr_array_new ();
  const TkDemuxJob job = { export->input, .formats = no_formats, .forms = export->forms,
    .remux = &(TkRemuxPlan){ export->container->muxer, streams, export->output } };

  if (!tk_output_begin (export->output, error))
    return NULL;
  if (tk_demux (&job, error) > TK_DEMUXED_PART) {
    if (!*error)
      refuse (error, export->source, "It has changed");
    return NULL;
  }

  g_autoptr (GFile) written = g_file_new_for_path (export->output->path);
  g_autoptr (TkResult) copy =
      tk_call_check (export->call, export->options, written, export->manifest);
  return is_sound (copy, export->source, export->runs, error) ? g_steal_pointer (&copy) : NULL;
}

/* Muxers rewrite many kinds of subtitles, and those are then left out. */
static TkResult *
write_what_fits (const Export *export, guint run, GError **error)
{
  g_autoptr (GArray) streams = tk_runs_choose (export->runs, run, export->redacted);
  const guint count = streams->len;
  TkResult *copy = write_run (export, streams, error);

  for (guint i = count; i-- > 0;)
    if (g_array_index (streams, TkChosenStream, i).is_optional)
      g_array_remove_index (streams, i);
  if (copy || streams->len == count)
    return copy;
  g_clear_error (error);
  return write_run (export, streams, error);
}

GFile *
tk_frames_manifest_beside (GFile *file)
{
  g_autoptr (GFile) usual = tk_manifest_beside (file, TRUE);
  const char *path = tk_local_path (file, NULL);
  g_autofree char *of_frames = path ? tk_frames_manifest_of_file (path) : NULL;

  if (!of_frames || !g_file_test (of_frames, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&usual);

  g_autoptr (TkManifest) own = tk_manifest_load (tk_local_path (usual, NULL), NULL);
  return own && own->covers != TK_COVERS_FRAMES ? tk_file_new_as_typed (of_frames)
                                                : g_steal_pointer (&usual);
}

/* Also gives the pairing of its packets. */
static TkResult *
check_source (
    TkCall *call, const TkCheckOptions *options, GFile *file, GFile *manifest, TkPairing **pairing)
{
  TkCheckOptions keeping = *options;

  keeping.pairing = pairing;
  keeping.takes_excerpts = FALSE;
  return tk_call_check (call, &keeping, file, manifest);
}

/* A copy that lacked anything else would be called modified, or its redactor blamed for it. */
TkResult *
tk_call_redact_frames (TkCall *call, const TkCheckOptions *options, GFile *file, GFile *manifest,
    const TkSequel *proof, GFile *proof_file, const TkDraft *draft, GError **error)
{
  const Container *container = find_container (draft->path, error);
  g_autoptr (TkInput) input = container ? tk_call_open (call, file, FALSE, error) : NULL;
  g_autoptr (TkPairing) pairing = NULL;
  g_autoptr (TkResult) source =
      input ? check_source (call, options, file, manifest, &pairing) : NULL;

  if (!source)
    return NULL;
  source->task = TK_TASK_EXCERPT;
  if (!has_proof (source, error))
    return NULL;

  g_autoptr (TkRuns) runs = tk_runs_new (source, pairing, container->can_hide);
  if (source->verdict == TK_VERDICT_MODIFIED || source->is_clip || tk_runs_count (runs) != 1) {
    refuse (error, source, "Not all of its frames are there and proved; verify says which");
    return NULL;
  }
  return write_what_fits (&(Export){ call, options, proof_file, proof->manifest, input, source,
                              pairing->forms, runs, container, draft->output },
      0, error);
}

TkResult *
tk_call_export (TkCall *call, const TkCheckOptions *options, GFile *file, GFile *manifest,
    gint64 time, GFile *target, GError **error)
{
  const char *path = tk_local_path (target, error);
  const Container *container = path ? find_container (path, error) : NULL;
  g_autoptr (TkInput) input = container ? tk_call_open (call, file, FALSE, error) : NULL;
  g_autoptr (TkDraft) draft =
      input ? tk_draft_new_for (path, FALSE, tk_readers_of_input (input), error) : NULL;

  if (!draft)
    return NULL;

  g_autoptr (TkPairing) pairing = NULL;
  g_autoptr (TkResult) source = check_source (call, options, file, manifest, &pairing);
  if (!has_proof (source, error))
    return NULL;

  g_autoptr (TkRuns) runs = tk_runs_new (source, pairing, container->can_hide);
  const guint chosen = choose_run (runs, time);
  if (chosen == G_MAXUINT) {
    refuse (error, source, "%s",
        tk_runs_count (runs) > 0 ? "No proved run has that time, or comes after it"
                                 : "No run of its frames is proved from a keyframe on");
    return NULL;
  }

  const Export export = { call, options, manifest, NULL, input, source, pairing->forms, runs,
    container, draft->output };
  g_autoptr (TkResult) copy = write_what_fits (&export, chosen, error);
  if (!copy || !tk_draft_commit (draft, error))
    return NULL;

  call->meter.cancellable = NULL; /* it is too late */
  describe (copy, source, runs, chosen, path);
  return g_steal_pointer (&copy);
}
