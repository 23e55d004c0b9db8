#include "check-options.h"
#include "manifest/names.h"
#include "print-report.h"

static int
run_inspect (const TkCommand *command, char **argv)
{
  g_auto (TkEvidenceOptions) evidence = { NULL };
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    TK_EVIDENCE_ENTRIES (evidence),
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a line of JSON for each manifest", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, NULL, NULL);
  TkVerdict verdict = TK_VERDICT_INTACT;
  TkCheckOptions options = { 0 };

  if (!paths || !tk_evidence_options_load (command, &evidence, &options.evidence))
    return TK_EXIT_TROUBLE;
  if (!paths[0])
    return tk_complain_of_usage (command, "A manifest is needed");

  g_autoptr (TkChecker) checker = tk_checker_new (&options);
  for (char **path = paths; *path; path++) {
    g_autofree char *manifest = tk_manifest_named_by (*path);
    g_autoptr (TkReport) report = tk_checker_inspect (checker, manifest);

    tk_report_print (report, json);
    verdict = tk_verdict_worse (verdict, report->verdict);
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
