#include "base/names.h"
#include "check-options.h"
#include "process/terminal.h"
#include "report/print.h"

#include <stdio.h>

static void
print_result (TkReport *report)
{
  g_autofree char *name = tk_escape (tk_report_get_path (report)),
                  *summary = tk_report_summarize (report);
  g_autofree char *quoted = tk_escape_for_shell (tk_report_get_path (report));

  printf ("%s: EXCERPT  %s\n", name, summary);
  tk_report_foreach_fact (report, TK_TOPIC_FINDINGS, tk_print_fact, "note");
  printf ("  %-12s %s" TK_MANIFEST_SUFFIX ", which must go with it\n", "proof", name);
  printf ("  %-12s treekeccak verify --excerpt --expect %s %s\n", "check it by",
      tk_report_get_receipt (report), quoted);
}

static char *
name_excerpt (const char *path)
{
  const char *dot = strrchr (path, '.');
  const char *suffix = dot && !strchr (dot, '/') ? dot : path + strlen (path);

  return g_strdup_printf ("%.*s-excerpt%s", (int) (suffix - path), path, suffix);
}

static gboolean
has_other_container (const char *target, const char *path)
{
  return tk_is_named_like_media (target) && tk_is_named_like_media (path) &&
      g_ascii_strcasecmp (strrchr (target, '.'), strrchr (path, '.')) != 0;
}

static int
run_excerpt (const TkCommand *command, char **argv)
{
  g_autofree char *target = NULL, *manifest = NULL;
  g_auto (TkVerifierOptions) options = { NULL };
  gboolean replace = FALSE;
  const GOptionEntry entries[] = {
    { "from", 0, 0, G_OPTION_ARG_STRING, &options.from, "From this time, as [[H:]M:]S", "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &options.to, "Up to this time", "TIME" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &target, "Write it here (default: NAME-excerpt.EXT)",
        "FILE" },
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this instead of RECORDING.tkm",
        "FILE" },
    { "force", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace an excerpt that exists", NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.hashing, NULL);
  g_autoptr (TkVerifier) verifier = paths ? tk_verifier_options_apply (command, &options) : NULL;
  g_autoptr (GError) error = NULL;
  gint64 start, end;

  if (!verifier)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || (!options.from && !options.to))
    return tk_complain_of_usage (command, "One recording is needed, and --from or --to");

  if (tk_is_named_like_manifest (paths[0]))
    return tk_complain_of_usage (
        command, "\"%s\" is a manifest; name the recording, or one part of a set", paths[0]);
  if (target && has_other_container (target, paths[0]))
    return tk_complain_of_usage (command,
        "An excerpt keeps the container of its recording, so \"%s\" needs the suffix of \"%s\"",
        target, paths[0]);

  target = target ? target : name_excerpt (paths[0]);
  g_object_get (verifier, "start", &start, "end", &end, NULL);

  g_autoptr (GFile) file = tk_file_new_as_typed (paths[0]);
  g_autoptr (GFile) chosen = manifest ? tk_file_new_as_typed (manifest) : NULL;
  g_autoptr (GFile) output = tk_file_new_as_typed (target);
  g_autoptr (TkReport) report =
      tk_verifier_excerpt (verifier, file, chosen, start, end, output, replace, NULL, &error);
  if (!report) {
    tk_complain_of_error (error);
    tk_point_to_other_spelling (paths[0]);
    return TK_EXIT_TROUBLE;
  }
  print_result (report);
  return 0;
}

const TkCommand tk_command_excerpt = {
  "excerpt",
  "RECORDING",
  "Copy a span of a recording, with the proof that it belongs there",
  "It takes TS, Matroska and fragmented MP4. Whole segments are copied, from a keyframe on, so\n"
  "the excerpt holds a little more than was asked for, and says how much.\n\n"
  "Examples:\n"
  "  treekeccak excerpt consult.mkv --from 12:00 --to 13:00 -o minute.mkv\n"
  "  treekeccak verify --excerpt --trust clinic.pub minute.mkv\n",
  run_excerpt,
};
