/* The commands embed and extract. */
#include "base/names.h"
#include "check-options.h"
#include "process/progress.h"
#include "process/terminal.h"
#include "report/print.h"

#include <stdio.h>

static int
print_result (TkReport *report, const char *word, const char *path, const GError *error)
{
  if (!report) {
    tk_complain_of_error (error);
    tk_point_to_other_spelling (path);
    return TK_EXIT_TROUBLE;
  }

  g_autofree char *name = tk_escape (tk_report_get_path (report)),
                  *summary = tk_report_summarize (report);
  printf ("%s: %s  %s\n", name, word, summary);
  tk_report_foreach_fact (report, TK_TOPIC_CONTEXT, tk_print_fact, "field");
  return 0;
}

static int
run_embed (const TkCommand *command, char **argv)
{
  g_autofree char *output = NULL, *lines = NULL;
  g_auto (TkSigningOptions) signing = { NULL };
  gboolean has_values = FALSE, replace = FALSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
        "Write it here (default: replace the recording)", "FILE" },
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &lines, "Use this instead of RECORDING.tkm",
        "FILE" },
    { "with-values", 0, 0, G_OPTION_ARG_NONE, &has_values,
        "Also embed the values of its fields and markers", NULL },
    TK_SIGNING_ENTRIES (signing),
    { "force", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace an output that exists", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkHashOptions hashing;
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &hashing, NULL);

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || tk_is_named_like_manifest (paths[0]))
    return tk_complain_of_usage (command, "One recording is needed");

  g_autoptr (GError) error = NULL;
  g_autoptr (GFile) file = tk_file_new_as_typed (paths[0]);
  g_autoptr (GFile) manifest = lines ? tk_file_new_as_typed (lines) : NULL;
  g_autoptr (GFile) target = output ? tk_file_new_as_typed (output) : NULL;
  g_autoptr (TkSealer) sealer = g_initable_new (TK_TYPE_SEALER, NULL, &error, "replace", replace,
      TK_SIGNING_PROPERTIES (signing), TK_HASH_PROPERTIES (hashing));
  g_autoptr (TkProgress) progress = sealer ? tk_progress_start (TRUE, sealer, 0) : NULL;
  g_autoptr (TkReport) report =
      sealer ? tk_sealer_embed (sealer, file, manifest, target, has_values, NULL, &error) : NULL;

  g_clear_pointer (&progress, tk_progress_stop);
  return print_result (report, "EMBEDDED", paths[0], error);
}

static int
run_extract (const TkCommand *command, char **argv)
{
  g_autofree char *output = NULL;
  g_auto (TkVerifierOptions) options = { NULL };
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the original here", "FILE" },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.hashing, NULL);
  g_autoptr (TkVerifier) verifier = paths ? tk_verifier_options_apply (command, &options) : NULL;

  if (!verifier)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || !output)
    return tk_complain_of_usage (command, "One recording is needed, and --output");

  g_autoptr (GError) error = NULL;
  g_autoptr (GFile) file = tk_file_new_as_typed (paths[0]), target = tk_file_new_as_typed (output);
  g_autoptr (TkProgress) progress = tk_progress_start (TRUE, verifier, 0);
  g_autoptr (TkReport) report = tk_verifier_extract (verifier, file, target, NULL, &error);

  g_clear_pointer (&progress, tk_progress_stop);
  /* The advice on a file that exists would be an option that this command lacks. */
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS))
    return tk_complain ("%s", error->message);
  return print_result (report, "EXTRACTED", paths[0], error);
}

const TkCommand tk_command_embed = {
  "embed",
  "RECORDING",
  "Put the manifest into its recording, so that one file proves itself",
  "It takes MP4, MOV, Matroska, WebM and MPEG-TS, which play as before. It checks the new file\n"
  "before that gets its name. With --key it adds a signature over all that the manifest says.\n\n"
  "Examples:\n"
  "  treekeccak embed consult.mp4 -o to-send.mp4\n"
  "  treekeccak verify --trust clinic.pub to-send.mp4\n",
  run_embed,
};

const TkCommand tk_command_extract = {
  "extract",
  "RECORDING",
  "Get the original file and its manifest back from one that has it inside",
  "The manifest is written beside the original. No file is replaced.\n\n"
  "Examples:\n"
  "  treekeccak extract to-send.mp4 -o consult.mp4\n",
  run_extract,
};
