#include "sum.h"
#include "base/names.h"
#include "command.h"
#include "process/progress.h"
#include "process/terminal.h"

#include <stdio.h>
#include <unistd.h>

#define EXIT_MISMATCH 1

typedef struct {
  const TkSumList *list; /* when checking */
  guint done;
  guint failed;
} Score;

static void
print_line (const char *before, const char *path, const char *after, gboolean for_people)
{
  g_autofree char *line = tk_sum_list_line (before, path, after);
  g_autofree char *safe = for_people ? tk_escape (line) : NULL;

  tk_terminal_begin_lines ();
  puts (safe ? safe : line);
  tk_terminal_end_lines ();
}

static void
print_sum (const char *path, const TkDigest *digest, const GError *error, gpointer data)
{
  Score *score = data;

  if (digest) {
    g_autofree char *before = g_strconcat (tk_digest_hex (digest).text, "  ", NULL);

    /* Anywhere but on a terminal this is a list, which must give the name back. */
    print_line (before, path, "", isatty (STDOUT_FILENO));
  } else {
    tk_complain ("%s", error->message);
    tk_point_to_other_spelling (path);
    score->failed++;
  }
}

static void
print_check (const char *path, const TkDigest *digest, const GError *error, gpointer data)
{
  Score *score = data;
  const TkDigest *listed = &g_array_index (score->list->digests, TkDigest, score->done++);
  const gboolean ok = digest && tk_digest_equal (digest, listed);

  /* Editors leave such spaces, but a name may have them too, so we do not guess. */
  if (error) {
    tk_complain ("%s%s", error->message,
        g_str_has_suffix (path, " ") ? " (the name in the list ends in a space)" : "");
    tk_point_to_other_spelling (path);
  }
  if (!ok || !tk_command_is_quiet ())
    print_line ("", path, ok ? ": OK" : error ? ": FAILED open or read" : ": FAILED", TRUE);
  score->failed += !ok;
}

static gboolean
hash_files (char *const *paths, const TkShape *shape, TkHashOptions hashing, Score *score)
{
  g_autoptr (GError) error = NULL;

  const TkBackendOptions options = { hashing.choice, hashing.device, hashing.threads,
    .work = tk_size_of_files (paths) };
  g_autoptr (TkBackend) backend = tk_backend_new (shape, &options, &error);
  if (!backend) {
    tk_complain ("%s", error->message);
    return FALSE;
  }

  /* A status line would erase what is being typed. */
  const gboolean is_typed =
      g_strv_contains ((const char *const *) paths, "-") && isatty (STDIN_FILENO);
  g_autoptr (TkProgress) progress =
      tk_progress_start (!is_typed && !tk_command_is_quiet (), NULL, options.work);
  tk_hash_paths (paths, backend, &progress->meter, score->list ? print_check : print_sum, score);
  return TRUE;
}

static int
check_lists (char *const *lists, const TkShape *shape, TkHashOptions options)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) digests = g_array_new (FALSE, FALSE, sizeof (TkDigest));
  TkSumList list = { paths, digests };
  Score score = { &list };
  int status = 0;

  for (; *lists; lists++) {
    g_autoptr (GError) error = NULL;

    if (!tk_sum_list_read (&list, *lists, &error))
      status = tk_complain ("%s", error->message);
  }
  g_ptr_array_add (paths, NULL);
  if (!hash_files ((char **) paths->pdata, shape, options, &score))
    return TK_EXIT_TROUBLE;

  if (score.failed > 0)
    tk_complain ("%s of %s failed, with the tree %s", tk_words_count (score.failed).text,
        tk_words_amount (score.done, "file").text, shape->name);
  return score.failed > 0 || list.malformed > 0 ? EXIT_MISMATCH : status;
}

static int
run_sum (const TkCommand *command, char **argv)
{
  gboolean check = FALSE;
  const GOptionEntry entries[] = {
    { "check", 'c', 0, G_OPTION_ARG_NONE, &check, "Read lists of digests, and check them", NULL },
    G_OPTION_ENTRY_NULL,
  };
  TkHashOptions options;
  g_autofree char *tree = NULL;
  TkShape shape;
  g_auto (GStrv) arguments = tk_command_parse (command, argv, entries, &options, &tree);
  char *standard_input[] = { "-", NULL };
  Score score = { 0 };

  if (!arguments || !tk_shape_parse (&shape, tree, NULL))
    return TK_EXIT_TROUBLE;

  char *const *paths = arguments[0] ? arguments : standard_input;
  if (check)
    return check_lists (paths, &shape, options);
  return hash_files (paths, &shape, options, &score) && score.failed == 0 ? 0 : TK_EXIT_TROUBLE;
}

const TkCommand tk_command_sum = {
  "sum",
  "[FILE...]",
  "Print or check the tree hash of whole files",
  "Without a FILE, or for -, it reads the standard input.\n\n"
  "Exit status: 0, or 1 where a check failed, or 2 where a FILE could not be read.\n\n"
  "Examples:\n"
  "  treekeccak sum scans/*.dcm >scans.sums\n"
  "  treekeccak sum --check scans.sums\n"
  "  tar -c scans | treekeccak sum --tree turboshake128\n",
  run_sum,
  "Show no progress, and no line for a file that is OK",
};
