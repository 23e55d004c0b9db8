#include "cli.h"
#include "envelope.h"
#include "process/escape.h"

#include <locale.h>
#include <stdio.h>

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
