#include "base/names.h"
#include "base/output.h"
#include "check-options.h"
#include "process/progress.h"
#include "process/terminal.h"
#include "report/page.h"
#include "report/print.h"

typedef struct {
  char *const *paths; /* as typed, unless a manifest was given too */
  gboolean json;
  TkPage *page; /* or NULL */
  TkVerdict verdict;
} Run;

static void
show (const char *name, TkReport *report, gpointer data)
{
  Run *run = data;

  if (!report) {
    tk_complain ("\"%s\" has no manifest, and was not checked", name);
    return;
  }

  const char *path = tk_report_get_path (report);
  tk_print_report (report,
      run->json                    ? TK_FORM_JSON
          : tk_command_is_quiet () ? TK_FORM_QUIET
                                   : TK_FORM_TEXT);
  if (tk_report_get_error (report)) {
    tk_complain_of_error (tk_report_get_error (report));
    tk_point_to_other_spelling (path);
  }
  if (run->paths &&
      g_error_matches (tk_report_get_error (report), G_IO_ERROR, G_IO_ERROR_NOT_FOUND) &&
      (g_strv_contains ((const char *const *) run->paths, path) ||
          !g_file_test (path, G_FILE_TEST_EXISTS)))
    tk_complain ("A manifest in another place or under another name is given with --manifest");
  if (run->page)
    tk_page_add (run->page, report);
  run->verdict = tk_verdict_worse (run->verdict, tk_report_get_verdict (report));
}

static void
check (TkVerifier *verifier, char *const *paths, const char *manifest, Run *run)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GFile) chosen = manifest ? tk_file_new_as_typed (manifest) : NULL;
  G_GNUC_UNUSED g_autoptr (TkProgress) progress =
      tk_progress_start (!tk_command_is_quiet (), verifier, 0);

  for (char *const *path = paths; *path; path++)
    g_ptr_array_add (files, tk_file_new_as_typed (*path));
  run->paths = chosen ? NULL : paths;

  /* With a sound verifier, only cancelling would make these fail. */
  GFile **all = (GFile **) files->pdata;
  g_autoptr (TkReport) report = chosen && files->len == 1
      ? tk_verifier_verify_against (verifier, all[0], chosen, NULL, NULL)
      : NULL;
  if (report)
    show (paths[0], report, run);
  else if (chosen
          ? !tk_verifier_verify_tracks (verifier, all, files->len, chosen, NULL, show, run, NULL)
          : !tk_verifier_audit (verifier, all, files->len, NULL, show, run, NULL))
    run->verdict = TK_VERDICT_UNREADABLE;
}

/* The same check, without the page. */
static char *
repeat_command (char **argv)
{
  GString *line = g_string_new ("treekeccak");

  for (gboolean takes_options = TRUE; *argv; argv++) {
    g_autofree char *public = tk_without_secrets (*argv);
    g_autofree char *word = tk_escape_for_shell (public);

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
  g_autoptr (GString) html = tk_page_finish (run->page, command);
  g_autoptr (GError) error = NULL;
  g_autoptr (TkDraft) draft =
      tk_draft_new_for (path, TRUE, tk_page_get_readers (run->page), &error);

  if (draft && tk_output_write (draft->output, 0, html->str, html->len, &error) &&
      tk_draft_commit (draft, &error))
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
  g_autofree char *manifest = NULL, *html = NULL;
  gboolean thumbnails = FALSE;
  g_auto (TkVerifierOptions) options = { NULL };
  Run run = { .verdict = TK_VERDICT_INTACT };
  const GOptionEntry entries[] = {
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this instead of PATH.tkm", "FILE" },
    TK_EVIDENCE_ENTRIES (options),
    { "excerpt", 0, 0, G_OPTION_ARG_NONE, &options.takes_excerpts,
        "Ask of an excerpt or a clip only what it holds", NULL },
    { "from", 0, 0, G_OPTION_ARG_STRING, &options.from, "Check only from this time, as [[H:]M:]S",
        "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &options.to, "Check only up to this time", "TIME" },
    { "segments", 0, 0, G_OPTION_ARG_STRING, &options.segments, "Check only these: 7, 7-9 or 7-",
        "RANGE" },
    { "sha256", 0, 0, G_OPTION_ARG_NONE, &options.wants_sha256,
        "Also give the SHA-256 of each file, for a custody form", NULL },
    { "json", 0, 0, G_OPTION_ARG_NONE, &run.json, "Print a line of JSON for each recording", NULL },
    { "html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Also write a page to read or print",
        "FILE.html" },
    { "thumbnails", 0, 0, G_OPTION_ARG_NONE, &thumbnails,
        "Put pictures of damaged places on it, which may show patients", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.hashing, NULL);

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (!paths[0])
    return tk_complain_of_usage (command, "A recording is needed");
  if (!manifest && g_strv_contains ((const char *const *) paths, "-") && tk_path_is_pipe ("-"))
    return tk_complain_of_usage (command, "The standard input needs --manifest");
  if (html && !is_named_like_page (html))
    return tk_complain_of_usage (
        command, "--html takes a name that ends in .html, and not \"%s\"", html);
  if (thumbnails && (!html || !tk_thumbnail_is_available ()))
    return tk_complain_of_usage (
        command, "--thumbnails needs %s", html ? "the ffmpeg program" : "--html");

  g_autoptr (TkVerifier) verifier = tk_verifier_options_apply (command, &options);
  if (!verifier)
    return TK_EXIT_TROUBLE;

  g_autoptr (TkPage) page = run.page = html ? tk_page_new (thumbnails) : NULL;
  check (verifier, paths, manifest, &run);
  return page ? write_page (&run, html, argv) : (int) run.verdict;
}

const TkCommand tk_command_verify = {
  "verify",
  "PATH...",
  "Check recordings against their manifests",
  "A PATH is a recording, its manifest, the manifest of a split recording (*.tks),\n"
  "an HLS playlist, or a folder of them. It may be an http://, https:// or s3:// URL,\n"
  "a pipe, or - for the standard input.\n\n"
  "Exit status: 0 intact, 1 modified, 2 unreadable, 3 incomplete.\n"
  "Over several recordings it is the first of 1, 2, 3, 0 that occurs.\n\n"
  "Examples:\n"
  "  treekeccak verify consult.mp4\n"
  "  treekeccak verify consult.mp4 --from 12:00 --to 13:00\n"
  "  treekeccak verify consult.mp4 --expect \"$(cat receipt.txt)\"\n"
  "  treekeccak verify consult.mp4 --trust clinic.pub --ca tsa.pem\n"
  "  treekeccak verify consult.mp4 --issuer root.pem --require consult=C-1042\n"
  "  treekeccak verify consult.mp4 --html report.html\n"
  "  treekeccak verify remuxed.mkv --manifest consult.frames.tkm\n"
  "  treekeccak verify s3://archive/2026/ --trust clinic.pub\n"
  "  treekeccak verify --json archive/\n",
  run_verify,
  "Show no progress, and in text no report that is intact",
};
