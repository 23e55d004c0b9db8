#include "base/names.h"
#include "check-options.h"
#include "report/print.h"

static int
run_inspect (const TkCommand *command, char **argv)
{
  g_auto (TkVerifierOptions) options = { NULL };
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    TK_EVIDENCE_ENTRIES (options),
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each manifest", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, NULL, NULL);
  TkVerdict verdict = TK_VERDICT_INTACT;

  if (paths && !paths[0])
    return tk_complain_of_usage (command, "A manifest is needed");

  g_autoptr (TkVerifier) verifier = paths ? tk_verifier_options_apply (command, &options) : NULL;
  if (!verifier)
    return TK_EXIT_TROUBLE;

  for (char **path = paths; *path; path++) {
    g_autofree char *name = tk_manifest_named_by (*path);
    g_autoptr (GFile) manifest = tk_file_new_as_typed (name);
    TkVerdict best;
    g_autoptr (TkReport) report = tk_verifier_inspect (verifier, manifest, &best, NULL, NULL);

    tk_print_report (report, json ? TK_FORM_JSON : TK_FORM_INSPECTION);
    if (tk_report_get_error (report)) {
      tk_complain_of_error (tk_report_get_error (report));
      tk_point_to_other_spelling (name);
    }
    verdict = tk_verdict_worse (verdict, best);
  }
  return (int) verdict;
}

const TkCommand tk_command_inspect = {
  "inspect",
  "MANIFEST...",
  "Show what a manifest says, without reading its recording",
  "The exit status is the best that verify could give: 0 for a sound manifest with a seal.\n\n"
  "Examples:\n"
  "  treekeccak inspect consult.mp4.tkm\n"
  "  treekeccak inspect --trust clinic.pub --json consult.mp4\n",
  run_inspect,
};
