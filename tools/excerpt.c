#include "check-options.h"
#include "draft.h"
#include "escape.h"
#include "excerpt-plan.h"
#include "lines.h"
#include "manifest/ledger.h"
#include "manifest/names.h"
#include "text.h"
#include "wording.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define CHUNK_SIZE ((gsize) 1 << 20)

typedef struct {
  const char *path;
  const char *manifest;
  const char *target;
  TkPeriod period;
  gboolean replace;
  TkChecker *checker;
} Order;

static gboolean
copy_bytes (
    const TkInput *input, TkRange range, TkOutput *output, guint64 *position, GError **error)
{
  const TkSource source = tk_input_source (input, range.offset, range.size);
  g_autofree guint8 *chunk = g_malloc (CHUNK_SIZE);

  for (guint64 done = 0; done < range.size; done += CHUNK_SIZE) {
    const gsize size = MIN (CHUNK_SIZE, range.size - done);
    const int failure = tk_source_read (&source, done, size, chunk);

    if (failure)
      return tk_input_fail (input->path, failure, error);
    if (!tk_output_write (output, *position, chunk, size, error))
      return FALSE;
    *position += size;
  }
  return TRUE;
}

static gboolean
copy_segments (const TkInput *input, const TkManifest *manifest, const TkExcerpt *excerpt,
    TkOutput *output, GError **error)
{
  guint64 position = 0;

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);
    const TkRange range = { segment->offset, segment->size };

    if (tk_excerpt_holds (excerpt, i) && !copy_bytes (input, range, output, &position, error))
      return FALSE;
  }
  return TRUE;
}

/* The proof is the whole manifest, since a receipt pins all of its lines. Read back from the copy,
 * it is what a recorder that is still running had written by then. */
static TkManifest *
copy_manifest (const Order *order, TkOutput *output, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (order->manifest, error);
  g_autoptr (TkLines) lines = input ? tk_lines_new (input->fd) : NULL;
  g_autoptr (GString) text = g_string_new (NULL);
  TkLine line;

  while (lines && tk_lines_next (lines, &line, error))
    g_string_append_c (g_string_append_len (text, line.text, (gssize) line.size), '\n');
  if (*error || !tk_output_write (output, 0, text->str, text->len, error))
    return NULL;
  return tk_checker_load (order->checker, tk_output_path (output), error);
}

static gboolean
accepts (TkReport *report, const char *path, GError **error)
{
  if (report->error) {
    g_propagate_error (error, g_steal_pointer (&report->error));
  } else if (report->verdict == TK_VERDICT_MODIFIED) {
    g_autofree char *summary = tk_word_summary (report);

    g_set_error (
        error, TK_ERROR, TK_ERROR_INVALID, "Cannot make an excerpt of \"%s\": %s", path, summary);
  }
  return !*error;
}

static void
print_result (const Order *order, const TkReport *report)
{
  g_autofree char *name = tk_escape (order->target), *span = tk_word_excerpt (report->manifest);
  g_autofree char *quoted = tk_escape_for_shell (order->target);
  g_autofree char *clock = tk_word_clock (report->manifest);

  printf ("%s: EXCERPT  %s, in %s\n", name, span, tk_text_amount (report->file_size, "byte").text);
  if (clock)
    printf ("  %-12s %s\n", "note", clock);
  printf ("  %-12s %s" TK_MANIFEST_SUFFIX ", which must go with it\n", "proof", name);
  printf ("  %-12s treekeccak verify --excerpt --expect %s %s\n", "check it by",
      tk_digest_hex (&report->manifest->receipt).text, quoted);
}

/* It may be another recording, and even one that is being made. */
static gboolean
may_replace (const Order *order, const char *proof_path, GError **error)
{
  g_autoptr (TkManifest) old = tk_checker_load (order->checker, proof_path, NULL);
  const gboolean is_taken = g_file_test (order->target, G_FILE_TEST_EXISTS) ||
      g_file_test (proof_path, G_FILE_TEST_EXISTS);

  if (is_taken && !(old && old->is_excerpt))
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "Cannot write to \"%s\": It exists, and is not an excerpt", order->target);
  return !*error;
}

/* A recording that is kept from other users must not reach them in pieces. */
static void
keep_private (TkDraft *draft, const TkInput *source)
{
  const int fd = tk_output_fd (tk_draft_output (draft));
  struct stat ours, theirs;

  if (fstat (fd, &ours) == 0 && fstat (source->fd, &theirs) == 0)
    (void) fchmod (fd, ours.st_mode & (theirs.st_mode | S_IRUSR | S_IWUSR) & 0666);
}

static gboolean
make_excerpt (const Order *order, GError **error)
{
  g_autofree char *proof_path = tk_manifest_of_file (order->target);
  g_autoptr (TkInput) input = tk_input_open (order->path, error);
  g_autoptr (TkReport) original =
      input ? tk_checker_inspect (order->checker, order->manifest) : NULL;

  if (!original || !accepts (original, order->path, error) ||
      !may_replace (order, proof_path, error))
    return FALSE;

  g_autoptr (TkDraft) clip = tk_draft_new (order->target, order->replace, error);
  g_autoptr (TkDraft) proof = clip ? tk_draft_new (proof_path, order->replace, error) : NULL;
  g_autoptr (TkManifest) manifest =
      proof ? copy_manifest (order, tk_draft_output (proof), error) : NULL;
  TkExcerpt excerpt;

  if (clip)
    keep_private (clip, input);
  if (!manifest || !tk_excerpt_plan (manifest, input, order->period, &excerpt, error) ||
      !copy_segments (input, manifest, &excerpt, tk_draft_output (clip), error))
    return FALSE;

  g_autoptr (TkLedger) ledger =
      tk_ledger_resume (tk_draft_output (proof), manifest->file_size, &manifest->last_line);
  if (!tk_ledger_add_excerpt (ledger, &excerpt, error))
    return FALSE;

  /* What is handed on has been checked itself, and not only where it came from. */
  g_autoptr (TkReport) report = tk_checker_check (order->checker,
      tk_output_path (tk_draft_output (clip)), tk_output_path (tk_draft_output (proof)));
  if (!accepts (report, order->path, error) || !tk_draft_commit (clip, error) ||
      !tk_draft_commit (proof, error))
    return FALSE;
  print_result (order, report);
  return TRUE;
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
  g_autofree char *from = NULL, *to = NULL, *target = NULL, *manifest = NULL;
  Order order = { NULL };
  const GOptionEntry entries[] = {
    { "from", 0, 0, G_OPTION_ARG_STRING, &from, "From this time, as [[H:]M:]S", "TIME" },
    { "to", 0, 0, G_OPTION_ARG_STRING, &to, "Up to this time", "TIME" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &target, "Write it here (default: NAME-excerpt.EXT)",
        "FILE" },
    { "manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest, "Use this instead of RECORDING.tkm",
        "FILE" },
    { "force", 0, 0, G_OPTION_ARG_NONE, &order.replace, "Replace an excerpt that exists", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkCheckOptions options = { .takes_excerpts = TRUE };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, &options.backend, NULL);
  g_autoptr (GError) error = NULL;

  if (!paths || !tk_period_options_parse (command, from, to, &order.period))
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 1 || (!from && !to))
    return tk_complain_of_usage (command, "One recording is needed, and --from or --to");

  if (tk_is_named_like_manifest (paths[0]))
    return tk_complain_of_usage (
        command, "\"%s\" is a manifest; name the recording, or one part of a set", paths[0]);
  if (target && has_other_container (target, paths[0]))
    return tk_complain_of_usage (command,
        "An excerpt keeps the container of its recording, so \"%s\" needs the suffix of \"%s\"",
        target, paths[0]);

  g_autoptr (TkChecker) checker = tk_checker_new (&options);

  order.path = paths[0];
  order.manifest = manifest = manifest ? manifest : tk_find_manifest (paths[0]);
  order.target = target = target ? target : name_excerpt (paths[0]);
  order.checker = checker;

  return make_excerpt (&order, &error) ? 0 : tk_complain ("%s", error->message);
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
