#include "audit.h"
#include "check-options.h"
#include "print-report.h"

typedef struct {
  gboolean json;
  TkVerdict verdict;
} Run;

static void
show (const TkReport *report, gpointer data)
{
  Run *run = data;

  tk_report_print (report, run->json);
  run->verdict = tk_verdict_worse (run->verdict, report->verdict);
}

static gboolean
parse_indices (const char *text, guint64 indices[2])
{
  g_auto (GStrv) ends = g_strsplit (text, "-", 2);

  if (!ends[0] || !g_ascii_string_to_unsigned (ends[0], 10, 0, TK_MAX_INTEGER, &indices[0], NULL))
    return FALSE;
  indices[1] = ends[1] ? TK_NO_SEGMENT : indices[0];
  return !ends[1] || !*ends[1] ||
      g_ascii_string_to_unsigned (ends[1], 10, indices[0], TK_MAX_INTEGER, &indices[1], NULL);
}

static int
run_verify (const TkCommand *command, char **argv)
{
  g_autofree char *manifest = NULL, *from = NULL, *to = NULL, *segments = NULL;
  g_auto (TkEvidenceOptions) evidence = { NULL };
  TkCheckOptions options = { 0 };
  Run run = { .verdict = TK_VERDICT_INTACT };
  const GOptionEntry entries[] = {
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this instead of PATH.tkm", "FILE" },
    TK_EVIDENCE_ENTRIES (evidence),
    { "excerpt", 0, 0, G_OPTION_ARG_NONE, &options.takes_excerpts,
        "Ask of an excerpt only what it holds", NULL },
    { "from", 0, 0, G_OPTION_ARG_STRING, &from, "Check only from this time, as [[H:]M:]S", "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &to, "Check only up to this time", "TIME" },
    { "segments", 0, 0, G_OPTION_ARG_STRING, &segments, "Check only these: 7, 7-9 or 7-", "RANGE" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &run.json, "Print a line of JSON for each recording", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.backend, NULL);
  TkPeriod period;
  guint64 indices[2];

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (!paths[0])
    return tk_complain_of_usage (command, "A recording is needed");
  if (manifest && paths[1])
    return tk_complain_of_usage (command, "--manifest goes with one recording only");
  if (!tk_period_options_parse (command, from, to, &period) ||
      !tk_evidence_options_load (command, &evidence, &options.evidence))
    return TK_EXIT_TROUBLE;
  if (segments && !parse_indices (segments, indices))
    return tk_complain_of_usage (
        command, "--segments takes 7, 7-9 or 7-, and not \"%s\"", segments);

  options.period = from || to ? &period : NULL;
  options.indices = segments ? indices : NULL;

  g_autoptr (TkChecker) checker = tk_checker_new (&options);
  TkAudit audit = { checker, show, &run };
  for (char **path = paths; *path; path++)
    tk_audit_path (&audit, *path, manifest);
  return (int) run.verdict;
}

const TkCommand tk_command_verify = {
  "verify",
  "PATH...",
  "Check recordings against their manifests",
  "A PATH is a recording, its manifest, the manifest of a split recording (*.tks),\n"
  "or a folder of them.\n\n"
  "Exit status: 0 intact, 1 modified, 2 unreadable, 3 incomplete.\n"
  "Over several recordings it is the first of 1, 2, 3, 0 that occurs.\n\n"
  "Examples:\n"
  "  treekeccak verify consult.mp4\n"
  "  treekeccak verify consult.mp4 --from 12:00 --to 13:00\n"
  "  treekeccak verify consult.mp4 --expect \"$(cat receipt.txt)\"\n"
  "  treekeccak verify consult.mp4 --trust clinic.pub --ca tsa.pem\n"
  "  treekeccak verify --json archive/\n",
  run_verify,
};
