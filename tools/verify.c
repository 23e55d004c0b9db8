#include "command.h"
#include "print-report.h"
#include "text.h"
#include "verify/checker.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  TkChecker *checker;
  gboolean json;
  TkVerdict verdict;
} Run;

static void
show (Run *run, const TkReport *report)
{
  if (run->json)
    tk_report_print_json (report);
  else
    tk_report_print_text (report);
  if (report->error)
    tk_complain ("%s", report->error->message);
  (void) fflush (stdout);
  run->verdict = tk_verdict_worse (run->verdict, report->verdict);
}

/* Takes @error. */
static void
show_trouble (Run *run, const char *path, GError *error)
{
  g_autoptr (TkReport) report = tk_report_new (path, NULL);

  report->error = error;
  show (run, report);
}

static char *
manifest_of (const char *path)
{
  return g_strconcat (path, TK_MANIFEST_SUFFIX, NULL);
}

static void
verify_pair (Run *run, const char *path, const char *manifest)
{
  g_autoptr (TkReport) report = tk_checker_check (run->checker, path, manifest);

  show (run, report);
}

static void
verify_manifest (Run *run, const char *manifest)
{
  g_autofree char *path = g_strndup (manifest, strlen (manifest) - strlen (TK_MANIFEST_SUFFIX));

  verify_pair (run, path, manifest);
}

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* Links to folders are not followed, since they may go round in a circle. */
static void
find_files (Run *run, const char *folder, GPtrArray *files)
{
  GError *error = NULL;
  g_autoptr (GDir) entries = g_dir_open (folder, 0, &error);
  const char *name;

  if (!entries)
    show_trouble (run, folder, error);

  while (entries && (name = g_dir_read_name (entries))) {
    g_autofree char *path = g_build_filename (folder, name, NULL);

    if (!g_file_test (path, G_FILE_TEST_IS_DIR))
      g_ptr_array_add (files, g_steal_pointer (&path));
    else if (!g_file_test (path, G_FILE_TEST_IS_SYMLINK))
      find_files (run, path, files);
  }
}

/* Deleting a manifest must not get a recording past the check, and a note beside the recordings
 * must not fail it. */
static gboolean
is_named_like_media (const char *path)
{
  return g_regex_match_simple (
      "\\.(3gp|aac|asf|avi|flac|flv|h26[45]|m2ts|m4[avs]|mk[av]|mov|mp[34g]|mpeg|mts|mxf|og[agv]|"
      "opus|ts|wav|webm|wmv|y4m|yuv)\\z",
      path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void
verify_folder (Run *run, const char *folder)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);
  gboolean any = FALSE;

  find_files (run, folder, files);
  g_ptr_array_sort (files, compare_paths);

  for (guint i = 0; i < files->len; i++) {
    const char *path = files->pdata[i];
    g_autofree char *manifest = manifest_of (path);

    if (g_str_has_suffix (path, TK_MANIFEST_SUFFIX)) {
      verify_manifest (run, path);
      any = TRUE;
    } else if (g_file_test (manifest, G_FILE_TEST_EXISTS)) {
      continue;
    } else if (is_named_like_media (path)) {
      verify_pair (run, path, manifest);
      any = TRUE;
    } else {
      tk_complain ("\"%s\" has no manifest, and was not checked", path);
    }
  }
  if (!any)
    show_trouble (run, folder,
        g_error_new (TK_ERROR, TK_ERROR_READ, "There is no manifest in \"%s\"", folder));
}

static void
verify_path (Run *run, const char *path)
{
  g_autofree char *manifest = manifest_of (path);

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    verify_folder (run, path);
  else if (g_str_has_suffix (path, TK_MANIFEST_SUFFIX))
    verify_manifest (run, path);
  else
    verify_pair (run, path, manifest);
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
  g_autofree char *manifest = NULL, *expect = NULL, *from = NULL, *to = NULL, *segments = NULL;
  Run run = { .verdict = TK_VERDICT_INTACT };
  const GOptionEntry entries[] = {
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this instead of PATH.tkm", "FILE" },
    { "expect", 0, 0, G_OPTION_ARG_STRING, &expect, "A receipt or top that was kept elsewhere",
        "HASH" },
    { "from", 0, 0, G_OPTION_ARG_STRING, &from, "Check only from this time, as [[H:]M:]S", "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &to, "Check only up to this time", "TIME" },
    { "segments", 0, 0, G_OPTION_ARG_STRING, &segments, "Check only these: 7, 7-9 or 7-", "RANGE" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &run.json, "Print a line of JSON for each recording", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkCheckOptions options = { 0 };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.backend, NULL);
  TkPeriod period = { 0, G_MAXINT64 };
  guint64 indices[2];
  TkDigest expected;

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (!paths[0])
    return tk_complain_of_usage (command, "A recording is needed");
  if (manifest && paths[1])
    return tk_complain_of_usage (command, "--manifest goes with one recording only");
  if (expect && !tk_digest_from_typed (&expected, expect))
    return tk_complain_of_usage (command, "--expect takes 64 hex digits, and not \"%s\"", expect);
  if (from && !tk_text_parse_time (from, &period.start))
    return tk_complain_of_usage (
        command, "--from takes a time such as 12:02.5, and not \"%s\"", from);
  if (to && !tk_text_parse_time (to, &period.end))
    return tk_complain_of_usage (command, "--to takes a time such as 12:02.5, and not \"%s\"", to);
  if (period.start >= period.end)
    return tk_complain_of_usage (command, "--to must be later than --from");
  if (segments && !parse_indices (segments, indices))
    return tk_complain_of_usage (
        command, "--segments takes 7, 7-9 or 7-, and not \"%s\"", segments);

  options.expected = expect ? &expected : NULL;
  options.period = from || to ? &period : NULL;
  options.indices = segments ? indices : NULL;

  g_autoptr (TkChecker) checker = tk_checker_new (&options);
  run.checker = checker;
  if (manifest)
    verify_pair (&run, paths[0], manifest);
  for (char **path = paths; !manifest && *path; path++)
    verify_path (&run, *path);
  return (int) run.verdict;
}

const TkCommand tk_command_verify = {
  "verify",
  "PATH...",
  "Check recordings against their manifests",
  "A PATH is a recording, its manifest, or a folder of them.\n\n"
  "Exit status: 0 intact, 1 modified, 2 unreadable, 3 incomplete.\n"
  "Over several recordings it is the first of 1, 2, 3, 0 that occurs.\n\n"
  "Examples:\n"
  "  treekeccak verify consult.mp4\n"
  "  treekeccak verify consult.mp4 --from 12:00 --to 13:00\n"
  "  treekeccak verify consult.mp4 --expect \"$(cat receipt.txt)\"\n"
  "  treekeccak verify --json archive/\n",
  run_verify,
};
