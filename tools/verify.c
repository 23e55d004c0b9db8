#include "audit.h"
#include "check-options.h"
#include "demuxing.h"
#include "draft.h"
#include "escape.h"
#include "html/page.h"
#include "html/thumbnail.h"
#include "print-report.h"
#include "progress.h"
#include "wording.h"

typedef struct {
  gboolean json;
  TkPage *page; /* or NULL */
  TkVerdict verdict;
} Run;

/* The clock matters to whoever names a time, or is told one to look at. */
static void
note_clock (const TkReport *report)
{
  g_autofree char *clock = report->manifest && (report->partial || report->damaged->len > 0)
      ? tk_word_clock (report->manifest)
      : NULL;

  if (clock)
    tk_remarks_add (&report->manifest->notes, "%s", clock);
}

static void
show (const TkReport *report, gpointer data)
{
  Run *run = data;

  note_clock (report);
  tk_report_print (report, run->json);
  if (run->page)
    tk_page_add (run->page, report);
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

/* The same check, without the page. */
static char *
repeat_command (char **argv)
{
  GString *line = g_string_new ("treekeccak");

  for (gboolean takes_options = TRUE; *argv; argv++) {
    g_autofree char *word = tk_escape_for_shell (*argv);

    takes_options = takes_options && !g_str_equal (*argv, "--");
    if (takes_options && g_str_equal (*argv, "--html") && argv[1])
      argv++;
    else if (!takes_options ||
        (!g_str_has_prefix (*argv, "--html=") && !g_str_equal (*argv, "--thumbnails")))
      g_string_append_printf (line, " %s", word);
  }
  return g_string_free (line, FALSE);
}

/* A page that is lost must not look like success, nor hide a worse verdict. */
static int
write_page (const Run *run, const char *path, char **argv)
{
  g_autofree char *command = repeat_command (argv);
  g_autoptr (GString) html = tk_page_finish (run->page, run->verdict, command);
  g_autoptr (GError) error = NULL;

  if (tk_draft_write (path, TRUE, html->str, html->len, &error))
    return (int) run->verdict;
  tk_complain ("%s", error->message);
  return (int) tk_verdict_worse (run->verdict, TK_VERDICT_UNREADABLE);
}

/* "--html consult.mp4 other.mp4" is an easy slip, and must not cost a recording. */
static gboolean
is_named_like_page (const char *path)
{
  return g_regex_match_simple ("\\.html?\\z", path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static int
run_verify (const TkCommand *command, char **argv)
{
  g_autofree char *manifest = NULL, *from = NULL, *to = NULL, *segments = NULL;
  g_autofree char *html = NULL;
  gboolean thumbnails = FALSE;
  g_auto (TkEvidenceOptions) evidence = { NULL };
  TkCheckOptions options = { .demux = tk_demux_by_module };
  Run run = { .verdict = TK_VERDICT_INTACT };
  const GOptionEntry entries[] = {
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this instead of PATH.tkm", "FILE" },
    TK_EVIDENCE_ENTRIES (evidence),
    { "excerpt", 0, 0, G_OPTION_ARG_NONE, &options.takes_excerpts,
        "Ask of an excerpt or a clip only what it holds", NULL },
    { "from", 0, 0, G_OPTION_ARG_STRING, &from, "Check only from this time, as [[H:]M:]S", "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &to, "Check only up to this time", "TIME" },
    { "segments", 0, 0, G_OPTION_ARG_STRING, &segments, "Check only these: 7, 7-9 or 7-", "RANGE" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &run.json, "Print a line of JSON for each recording", NULL },
    { "html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Also write a page to read or print",
        "FILE.html" },
    { "thumbnails", 0, 0, G_OPTION_ARG_NONE, &thumbnails,
        "Put pictures of damaged places on it, which may show patients", NULL },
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

  if (html && !is_named_like_page (html))
    return tk_complain_of_usage (
        command, "--html takes a name that ends in .html, and not \"%s\"", html);
  if (thumbnails && (!html || !tk_thumbnail_is_available ()))
    return tk_complain_of_usage (
        command, "--thumbnails needs %s", html ? "the ffmpeg program" : "--html");

  g_autoptr (TkPage) page = run.page = html ? tk_page_new (thumbnails) : NULL;

  options.period = from || to ? &period : NULL;
  options.indices = segments ? indices : NULL;

  g_autoptr (TkChecker) checker = tk_checker_new (&options);
  G_GNUC_UNUSED g_autoptr (TkProgress) progress =
      tk_progress_start (options.period || options.indices ? NULL : tk_audit_measure, paths);
  TkAudit audit = { checker, show, &run };
  for (char **path = paths; *path; path++)
    tk_audit_path (&audit, *path, manifest);
  return page ? write_page (&run, html, argv) : (int) run.verdict;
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
  "  treekeccak verify consult.mp4 --html report.html\n"
  "  treekeccak verify remuxed.mkv --manifest consult.frames.tkm\n"
  "  treekeccak verify --json archive/\n",
  run_verify,
  "Show no progress, and in text no report that is intact",
};
