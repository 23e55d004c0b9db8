#include "base/names.h"
#include "base/words.h"
#include "command.h"
#include "process/progress.h"
#include "process/terminal.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
  gboolean is_dry_run;
  guint64 deleted;
  int status;
} Run;

static void
show (guint64 number, GFile *file, const GError *error, gpointer data)
{
  Run *run = data;
  g_autofree char *name = file ? tk_escape (g_file_peek_path (file)) : NULL;

  if (error) {
    run->status = tk_complain ("Part %" PRIu64 " stays. %s", number, error->message);
    return;
  }
  run->deleted++;
  tk_terminal_begin_lines ();
  printf ("%s: %s  part %" PRIu64 "\n", name, run->is_dry_run ? "DUE" : "RETIRED", number);
  tk_terminal_end_lines ();
}

/* A date alone is its midnight, and a time without a zone is local. */
static gboolean
parse_date (const char *text, gint64 *microseconds)
{
  g_autofree char *upper = g_ascii_strup (text, -1);
  g_autofree char *whole = g_strconcat (upper, strpbrk (upper, "T ") ? "" : "T00:00:00", NULL);
  g_autoptr (GTimeZone) zone = g_time_zone_new_local ();
  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (whole, zone);

  *microseconds = date ? g_date_time_to_unix (date) * G_USEC_PER_SEC : -1;
  return *microseconds >= 0;
}

static int
run_retire (const TkCommand *command, char **argv)
{
  g_autofree char *parts = NULL, *date = NULL, *reason = NULL;
  g_auto (TkSigningOptions) signing = { NULL };
  Run run = { FALSE };
  const GOptionEntry entries[] = {
    { "parts", 0, 0, G_OPTION_ARG_STRING, &parts, "Delete these: 7, 7-9 or 7-", "RANGE" },
    { "before", 0, 0, G_OPTION_ARG_STRING, &date, "Delete those that had ended by then", "DATE" },
    { "reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Why, such as the policy", "TEXT" },
    TK_SIGNING_ENTRIES (signing),
    { "dry-run", 0, 0, G_OPTION_ARG_NONE, &run.is_dry_run, "Only say which are due", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkHashOptions hashing;
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &hashing, NULL);
  guint64 range[2] = { 0, G_MAXUINT64 };
  gint64 before = -1;

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || !g_str_has_suffix (paths[0], TK_SET_SUFFIX))
    return tk_complain_of_usage (command, "The manifest of one set is needed, which ends in .tks");
  if ((!parts && !date) || !reason || !signing.key)
    return tk_complain_of_usage (command, "This needs --parts or --before, a --reason and a --key");
  if (parts && !tk_words_parse_range (parts, range))
    return tk_complain_of_usage (command, "--parts takes 7, 7-9 or 7-, and not \"%s\"", parts);
  if (date && !parse_date (date, &before))
    return tk_complain_of_usage (
        command, "--before takes a date such as 2026-01-31, and not \"%s\"", date);

  g_autoptr (GError) error = NULL;
  g_autoptr (GFile) set = tk_file_new_as_typed (paths[0]);
  g_autoptr (TkCustodian) custodian = g_initable_new (TK_TYPE_CUSTODIAN, NULL, &error, "dry-run",
      run.is_dry_run, TK_SIGNING_PROPERTIES (signing), TK_HASH_PROPERTIES (hashing));
  if (!custodian)
    return tk_complain_of_error (error);

  G_GNUC_UNUSED g_autoptr (TkProgress) progress = tk_progress_start (TRUE, custodian, 0);
  if (!tk_custodian_retire (
          custodian, set, range[0], range[1], before, reason, NULL, show, &run, &error))
    return tk_complain_of_error (error);
  if (run.deleted == 0 && run.status == 0)
    tk_complain ("No part that is still there is due");
  return run.status;
}

const TkCommand tk_command_retire = {
  "retire",
  "SET.tks",
  "Delete parts of a split recording, under a signed notice",
  "A part is deleted only if it is as it was sealed, and once the notice is on the disk.\n"
  "The exit status is 2 where a part was due and had to stay.\n\n"
  "Examples:\n"
  "  treekeccak retire ward000.mkv.tks --before 2026-01-01 --reason \"Policy 7\" --key ada.pem\n"
  "  treekeccak verify --trust clinic.pub --retirer ada.pub ward000.mkv.tks\n",
  run_retire,
};
