#include "verify/container-check.h"

#include "manifest/formats.h"
#include "verify/survey-spans.h"

/* Pixels and samples may look like anything, so a file of their very size is taken for them. */
static gboolean
may_be_container (const TkManifest *manifest, const TkInput *input)
{
  if (manifest->tracks != 1 || input->size != tk_span_of_all (manifest).bytes.size)
    return manifest->covers == TK_COVERS_FRAMES && (manifest->tracks > 0 || input->size > 0);

  const TkRoster *first = g_array_index (manifest->segments, TkSegment, 0).roster;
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

static gboolean
survey_file (TkReport *report, const TkInput *input, const TkCheckOptions *options, GError **unable)
{
  TkManifest *manifest = report->manifest;
  g_autofree guint8 *chosen = tk_select_segments (options, manifest, &report->error);
  g_autoptr (TkSurvey) survey = NULL;
  TkBackendOptions backend = options->backend;

  backend.work = input->size + 1;
  if (chosen && lists_each_frame (manifest))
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

gboolean
tk_check_container (
    TkReport *report, const TkInput *input, const TkCheckOptions *options, GError **unable)
{
  return options->demux && may_be_container (report->manifest, input) &&
      survey_file (report, input, options, unable);
}
