/* The commands excerpt and redact, of which the one keeps spans and the other cuts them out. */
#include "base/names.h"
#include "base/words.h"
#include "check-options.h"
#include "process/terminal.h"
#include "report/print.h"

#include <stdio.h>

#define MAX_TRACK 255

typedef struct {
  char *target, *manifest;
  GStrv spans, tracks, reasons;
  gboolean replace;
  TkSigningOptions signing;
  TkVerifierOptions check;
} Options;

static void
options_clear (Options *options)
{
  g_free (options->target);
  g_free (options->manifest);
  g_strfreev (options->spans);
  g_strfreev (options->tracks);
  g_strfreev (options->reasons);
  tk_signing_options_clear (&options->signing);
  tk_verifier_options_clear (&options->check);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, options_clear)

/* clang-format off */
#define SHARED_ENTRIES(options, kind) \
  TK_SIGNING_ENTRIES ((options).signing), \
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &(options).target, \
      "Write it here (default: NAME-" kind ".EXT)", "FILE" }, \
  { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &(options).manifest, \
      "Use this instead of RECORDING.tkm", "FILE" }, \
  { "force", 0, 0, G_OPTION_ARG_NONE, &(options).replace, \
      "Replace an excerpt or a redacted copy that exists", NULL }
/* clang-format on */

static void
print_result (TkReport *report, const char *word, gboolean is_signed)
{
  g_autofree char *name = tk_escape (tk_report_get_path (report)),
                  *summary = tk_report_summarize (report);
  g_autofree char *quoted = tk_escape_for_shell (tk_report_get_path (report));

  printf ("%s: %s  %s\n", name, word, summary);
  tk_report_foreach_fact (report, TK_TOPIC_FINDINGS, tk_print_fact, "cut out");
  if (is_signed)
    tk_report_foreach_fact (report, TK_TOPIC_FINDINGS, tk_print_fact, "not covered");
  tk_report_foreach_fact (report, TK_TOPIC_FINDINGS, tk_print_fact, "note");
  printf ("  %-12s %s" TK_MANIFEST_SUFFIX ", which must go with it\n", "proof", name);
  printf ("  %-12s treekeccak verify %s --expect %s %s\n", "check it by",
      is_signed ? "--redactor PUBLIC_KEY" : "--excerpt", tk_report_get_receipt (report), quoted);
}

static char *
name_copy (const char *path, const char *kind)
{
  const char *dot = strrchr (path, '.');
  const char *suffix = dot && !strchr (dot, '/') ? dot : path + strlen (path);

  return g_strdup_printf ("%.*s-%s%s", (int) (suffix - path), path, kind, suffix);
}

/* Adds the start and the end of "1:00-2:00" to @times. Either may be left out. */
static gboolean
parse_span (const char *text, GArray *times)
{
  g_auto (GStrv) ends = g_strsplit (text, "-", 2);
  gint64 both[] = { 0, -1 };

  if (g_strv_length (ends) != 2 || (!*ends[0] && !*ends[1]))
    return FALSE;
  for (int i = 0; i < 2; i++)
    if (*g_strstrip (ends[i]) && !tk_words_parse_time (ends[i], &both[i]))
      return FALSE;
  g_array_append_vals (times, both, 2);
  return both[1] < 0 || both[0] < both[1];
}

/* Both return FALSE after saying what is wrong. */
static gboolean
parse_spans (const TkCommand *command, char *const *spans, GArray *times)
{
  for (; spans && *spans; spans++)
    if (!parse_span (*spans, times))
      return !tk_complain_of_usage (
          command, "--span takes two times such as 12:00-13:30, and not \"%s\"", *spans);
  return TRUE;
}

static gboolean
parse_tracks (const TkCommand *command, char *const *typed, GArray *tracks)
{
  for (guint64 track; typed && *typed; typed++) {
    if (!g_ascii_string_to_unsigned (*typed, 10, 0, MAX_TRACK, &track, NULL))
      return !tk_complain_of_usage (
          command, "--track goes from 0 to %d, and not \"%s\"", MAX_TRACK, *typed);
    g_array_append_vals (tracks, &(guint){ (guint) track }, 1);
  }
  return TRUE;
}

/* @tracks is NULL for an excerpt. */
static TkReport *
make_signed (const Options *options, GFile *file, GFile *manifest, const GArray *times,
    const GArray *tracks, GFile *target, GError **error)
{
  g_autoptr (TkCustodian) custodian =
      g_initable_new (TK_TYPE_CUSTODIAN, NULL, error, "replace", options->replace,
          TK_SIGNING_PROPERTIES (options->signing), TK_HASH_PROPERTIES (options->check.hashing));
  const gint64 *all = (const gint64 *) (gpointer) times->data;

  if (custodian && tracks)
    return tk_custodian_redact (custodian, file, manifest, all, times->len,
        (const guint *) (gpointer) tracks->data, tracks->len,
        (const char *const *) options->reasons, target, NULL, error);
  return custodian ? tk_custodian_excerpt (custodian, file, manifest, all, times->len,
                         options->reasons[0], target, NULL, error)
                   : NULL;
}

/* With a @verifier it is a plain excerpt. */
static int
make (const TkCommand *command, const Options *options, const char *path, TkVerifier *verifier,
    const GArray *times, const GArray *tracks)
{
  if (tk_is_named_like_manifest (path))
    return tk_complain_of_usage (
        command, "\"%s\" is a manifest; name the recording, or one part of a set", path);

  g_autofree char *usual = name_copy (path, tracks ? "redacted" : "excerpt");
  g_autoptr (GFile) file = tk_file_new_as_typed (path);
  g_autoptr (GFile) manifest = options->manifest ? tk_file_new_as_typed (options->manifest) : NULL;
  g_autoptr (GFile) target = tk_file_new_as_typed (options->target ? options->target : usual);
  g_autoptr (GError) error = NULL;
  g_autoptr (TkReport) report = verifier
      ? tk_verifier_excerpt (verifier, file, manifest, g_array_index (times, gint64, 0),
            g_array_index (times, gint64, 1), target, options->replace, NULL, &error)
      : make_signed (options, file, manifest, times, tracks, target, &error);

  if (!report) {
    tk_complain_of_error (error);
    tk_point_to_other_spelling (path);
    return TK_EXIT_TROUBLE;
  }
  print_result (report, tracks ? "REDACTED" : "EXCERPT", !verifier);
  return 0;
}

static int
run_excerpt (const TkCommand *command, char **argv)
{
  g_auto (Options) options = { NULL };
  const GOptionEntry entries[] = {
    { "from", 0, 0, G_OPTION_ARG_STRING, &options.check.from, "From this time, as [[H:]M:]S",
        "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &options.check.to, "Up to this time", "TIME" },
    { "span", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.spans,
        "Or keep this span; may be repeated", "FROM-TO" },
    { "reason", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.reasons, "Why the rest is left out",
        "TEXT" },
    SHARED_ENTRIES (options, "excerpt"),
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.check.hashing, NULL);
  g_autoptr (TkVerifier) verifier =
      paths ? tk_verifier_options_apply (command, &options.check) : NULL;
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (gint64));
  const gboolean has_ends = options.check.from || options.check.to;
  gint64 ends[2];

  if (!verifier || !parse_spans (command, options.spans, times))
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || has_ends == (times->len > 0))
    return tk_complain_of_usage (
        command, "One recording is needed, and --from or --to, or else --span");

  const gboolean is_signed =
      times->len > 2 || options.reasons || options.signing.key || options.signing.passphrase_file;
  if (is_signed && (!options.signing.key || !options.reasons || options.reasons[1]))
    return tk_complain_of_usage (
        command, "An excerpt of several spans, or a signed one, needs --key and one --reason");

  g_object_get (verifier, "start", &ends[0], "end", &ends[1], NULL);
  g_array_append_vals (times, ends, has_ends ? 2 : 0);
  return make (command, &options, paths[0], is_signed ? NULL : verifier, times, NULL);
}

static int
run_redact (const TkCommand *command, char **argv)
{
  g_auto (Options) options = { NULL };
  const GOptionEntry entries[] = {
    { "span", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.spans,
        "Cut out this span, as [[H:]M:]S twice; may be repeated", "FROM-TO" },
    { "track", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.tracks,
        "Cut out this track, by a manifest of frames; may be repeated", "N" },
    { "reason", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.reasons,
        "Why: once for all, or for each span and then each track", "TEXT" },
    SHARED_ENTRIES (options, "redacted"),
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.check.hashing, NULL);
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GArray) tracks = g_array_new (FALSE, FALSE, sizeof (guint));

  if (!paths || !parse_spans (command, options.spans, times) ||
      !parse_tracks (command, options.tracks, tracks))
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || times->len + tracks->len == 0)
    return tk_complain_of_usage (command, "One recording is needed, and --span or --track");
  if (!options.signing.key || !options.reasons)
    return tk_complain_of_usage (command, "Each cut needs a --reason, and a --key to sign that");
  return make (command, &options, paths[0], NULL, times, tracks);
}

const TkCommand tk_command_excerpt = {
  "excerpt",
  "RECORDING",
  "Copy spans of a recording, with the proof that they belong there",
  "It takes TS, Matroska and fragmented MP4. Whole segments are copied, from a keyframe on, so\n"
  "the excerpt holds a little more than was asked for, and says how much.\n\n"
  "Examples:\n"
  "  treekeccak excerpt consult.mkv --from 12:00 --to 13:00 -o minute.mkv\n"
  "  treekeccak verify --excerpt --trust clinic.pub minute.mkv\n"
  "  treekeccak excerpt consult.mkv --span 1:00-2:00 --span 9:00- --reason Referral --key "
  "ada.pem\n",
  run_excerpt,
};

const TkCommand tk_command_redact = {
  "redact",
  "RECORDING",
  "Copy all but some spans or tracks, with a signed reason for each cut",
  "A cut is widened to whole segments between keyframes, and the command says how far it goes.\n"
  "The recording itself stays as it is. Whoever reads the copy can read the reasons.\n\n"
  "Examples:\n"
  "  treekeccak redact consult.mkv --span 4:10-4:40 --reason \"A third person\" --key ada.pem\n"
  "  treekeccak verify --trust clinic.pub --redactor ada.pub consult-redacted.mkv\n",
  run_redact,
};
