#include "cli.h"

#include "base/input.h"
#include "host.h"
#include "process/terminal.h"
#include "sevestre.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <sys/random.h>

GStrv
tk_cli_parse (const TkPapersCommand *command, char **argv, const GOptionEntry *entries, guint least,
    guint most, GError **error)
{
  g_autofree char *usage = g_strconcat (command->name, " ", command->arguments, NULL);
  g_autoptr (GOptionContext) context = g_option_context_new (usage);
  g_auto (GStrv) words = g_strdupv (argv);
  g_auto (GStrv) rest = NULL;
  const GOptionEntry others[] = { { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rest },
    G_OPTION_ENTRY_NULL };

  g_option_context_set_summary (context, command->summary);
  g_option_context_set_description (context, TK_RESEARCH_ONLY);
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_main_entries (context, others, NULL);
  if (!g_option_context_parse_strv (context, &words, error))
    return NULL;

  rest = rest ? rest : g_new0 (char *, 1);
  if (g_strv_length (rest) >= least && g_strv_length (rest) <= most)
    return g_steal_pointer (&rest);
  tk_fail (error, TK_ERROR_INVALID, "The usage is: treekeccak-papers %s", usage);
  return NULL;
}

gboolean
tk_cli_choose (
    const char *option, const char *typed, const char *const *names, int *choice, GError **error)
{
  for (int i = 0; typed && names[i]; i++) {
    if (g_str_equal (typed, names[i])) {
      *choice = i;
      return TRUE;
    }
  }

  g_autofree char *all = g_strjoinv (", ", (char **) names);
  if (typed)
    tk_fail (error, TK_ERROR_INVALID, "%s takes one of %s, and not \"%s\"", option, all, typed);
  return !typed;
}

TkPages *
tk_cli_read (const char *path, gboolean for_gpu, guint64 *size, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (path, NULL, error);
  g_autoptr (TkPages) pages = input ? tk_host_new_pages (input->size, for_gpu, error) : NULL;

  if (!pages)
    return NULL;

  *size = input->size;
  return tk_input_read (input, 0, input->size, pages->data, error) ? g_steal_pointer (&pages)
                                                                   : NULL;
}

gboolean
tk_cli_read_key (const char *path, void *key, gsize size, GError **error)
{
  g_autoptr (TkInput) input = path ? tk_input_open (path, NULL, error) : NULL;

  if (!path || (input && input->size != size))
    return tk_fail (error, TK_ERROR_INVALID,
        "--key takes a file of %zu bytes, as \"head -c %zu /dev/urandom\" makes", size, size);
  return input && tk_input_read (input, 0, size, key, error);
}

gboolean
tk_cli_get_random (void *bytes, gsize size, GError **error)
{
  if (getentropy (bytes, size) == 0)
    return TRUE;
  return tk_fail (error, TK_ERROR_READ, "Cannot get random bytes: %s", g_strerror (errno));
}

static const TkPapersCommand *const commands[] = { &tk_papers_lee, &tk_papers_tree800,
  &tk_papers_cipher, &tk_papers_random, &tk_papers_encrypt, &tk_papers_decrypt,
  &tk_papers_reproduce };

static void
print_help (FILE *to)
{
  (void) fprintf (to,
      "Usage: treekeccak-papers COMMAND [OPTION...]\n\n"
      "The systems of Lee et al. (2018) and Sevestre (2010), on today's GPU.\n" TK_RESEARCH_ONLY
      "\n\nCommands:\n");
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    (void) fprintf (to, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
}

static int
run (const TkPapersCommand *command, char **argv)
{
  g_autoptr (GError) error = NULL;

  (void) fputs ("treekeccak-papers: " TK_RESEARCH_ONLY "\n", stderr);
  if (command->run (command, argv, &error) && fflush (stdout) == 0 && !ferror (stdout))
    return 0;

  g_autofree char *reason = tk_escape (error ? error->message : "Cannot write the results");
  (void) fprintf (stderr, "treekeccak-papers: %s\n", reason);
  return error && error->domain == TK_ENVELOPE_FORGED ? 1 : 2;
}

int
main (int argc, char **argv)
{
  (void) setlocale (LC_CTYPE, "");
  g_set_prgname ("treekeccak-papers");
  for (gsize i = 0; argc > 1 && i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[1], commands[i]->name))
      return run (commands[i], argv + 1);

  const gboolean is_asked =
      argc > 1 && (g_str_equal (argv[1], "--help") || g_str_equal (argv[1], "-h"));
  print_help (is_asked ? stdout : stderr);
  return is_asked ? 0 : 2;
}
