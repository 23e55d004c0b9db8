#include "check-options.h"
#include "process/progress.h"
#include "process/terminal.h"
#include "report/print.h"

#include <stdio.h>

static void
print_result (TkReport *report)
{
  g_autofree char *name = tk_escape (tk_report_get_path (report)),
                  *summary = tk_report_summarize (report);

  printf ("%s: EXPORT  %s\n", name, summary);
  tk_report_foreach_fact (report, TK_TOPIC_FINDINGS, tk_print_fact, NULL);
  tk_report_foreach_fact (report, TK_TOPIC_CONTEXT, tk_print_fact, NULL);
  tk_report_foreach_fact (report, TK_TOPIC_EVIDENCE, tk_print_fact, NULL);
  tk_report_foreach_fact (report, TK_TOPIC_LEFT_OPEN, tk_print_fact, NULL);
}

static TkReport *export (
    TkVerifier *verifier, char *const *paths, const char *manifest, GError **error)
{
  g_autoptr (GFile) file = tk_file_new_as_typed (paths[0]);
  g_autoptr (GFile) target = tk_file_new_as_typed (paths[1]);
  g_autoptr (GFile) chosen = manifest ? tk_file_new_as_typed (manifest) : NULL;
  G_GNUC_UNUSED g_autoptr (TkProgress) progress =
      tk_progress_start (!tk_command_is_quiet (), verifier, 0);
  gint64 time;

  g_object_get (verifier, "start", &time, NULL);
  return tk_verifier_export (verifier, file, chosen, time, target, NULL, error);
}

static int
run_export (const TkCommand *command, char **argv)
{
  g_autofree char *manifest = NULL;
  g_auto (TkVerifierOptions) options = { NULL };
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this manifest of frames", "FILE" },
    TK_EVIDENCE_ENTRIES (options),
    { "from", 0, 0, G_OPTION_ARG_STRING, &options.from,
        "Write the run that has this time, as [[H:]M:]S, or else the next", "TIME" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the report on the new file as JSON", NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.hashing, NULL);
  g_autoptr (TkVerifier) verifier = paths ? tk_verifier_options_apply (command, &options) : NULL;
  g_autoptr (GError) error = NULL;

  if (!verifier)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 2)
    return tk_complain_of_usage (command, "A recording is needed, and the name of the new file");

  g_autoptr (TkReport) report = export (verifier, paths, manifest, &error);
  if (!report) {
    /* Its advice on a file that exists would be an option that this command lacks. */
    tk_complain ("%s", error->message);
    tk_point_to_other_spelling (paths[0]);
    return TK_EXIT_TROUBLE;
  }
  if (json)
    tk_print_report (report, TK_FORM_JSON);
  else
    print_result (report);
  return 0;
}

const TkCommand tk_command_export = {
  "export",
  "RECORDING OUT",
  "Write the frames that are proved, and nothing else, to a clean file",
  "It takes a manifest of frames. The suffix of OUT chooses its container: .mkv, .webm, .mp4,\n"
  ".mov or .ts. Where there is damage, it writes the longest proved run from a keyframe, and "
  "lists\n"
  "the others. It checks the new file, and replaces none.\n\n"
  "Examples:\n"
  "  treekeccak export --trust clinic.pub consult.mp4 proved.mp4\n"
  "  treekeccak export --manifest consult.frames.tkm --from 12:04 copy.mkv rest.mkv\n",
  run_export,
};
