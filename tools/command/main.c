#include "command.h"
#include "hash/backend.h"
#include "process/process.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static const TkCommand *const commands[] = { &tk_command_verify, &tk_command_seal,
  &tk_command_inspect, &tk_command_keygen, &tk_command_stamp, &tk_command_embed,
  &tk_command_extract, &tk_command_excerpt, &tk_command_redact, &tk_command_retire,
  &tk_command_disclose, &tk_command_export, &tk_command_sum, &tk_command_info, &tk_command_bench };

/* Stands for the program itself in a complaint. */
static const TkCommand whole = { "" };

static void
print_help (void)
{
  printf ("Usage: treekeccak COMMAND [OPTION...]\n\n"
          "Checks tamper-evident recordings, and says which seconds differ.\n\nCommands:\n");
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    printf ("  %-10s%s\n", commands[i]->name, commands[i]->summary);
  printf ("\nExamples:\n"
          "  treekeccak verify consult.mp4\n"
          "  treekeccak seal archive/*.mkv\n"
          "  treekeccak sum scans/*.dcm >scans.sums\n\n"
          "\"treekeccak COMMAND --help\" has the options of each.\n");
}

/* Whether @typed becomes @name by at most @slips letters added, dropped, changed or swapped. */
static gboolean
is_near (const char *typed, const char *name, int slips)
{
  while (*typed && g_ascii_tolower (*typed) == *name)
    typed++, name++;
  if (!*typed || !*name)
    return strlen (typed) + strlen (name) <= (gsize) slips;
  return slips > 0 &&
      (is_near (typed + 1, name, slips - 1) || is_near (typed, name + 1, slips - 1) ||
          is_near (typed + 1, name + 1, slips - 1) ||
          (typed[0] == name[1] && typed[1] == name[0] && is_near (typed + 2, name + 2, slips - 1)));
}

static int
refuse_command (const char *typed)
{
  if (g_file_test (typed, G_FILE_TEST_EXISTS))
    return tk_complain_of_usage (
        &whole, "There is no command \"%s\". Did you mean \"verify %s\"?", typed, typed);

  for (int slips = 1; slips <= (strlen (typed) > 4 ? 2 : 1); slips++)
    for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
      if (is_near (typed, commands[i]->name, slips))
        return tk_complain_of_usage (
            &whole, "There is no command \"%s\". Did you mean \"%s\"?", typed, commands[i]->name);
  return tk_complain_of_usage (&whole, "There is no command \"%s\"", typed);
}

static int
dispatch (char **argv)
{
  if (!argv[0])
    return tk_complain_of_usage (&whole, "A command is needed");
  if (g_str_equal (argv[0], "help") && argv[1] && !g_str_equal (argv[1], "--help"))
    return dispatch ((char *[]){ argv[1], "--help", NULL });

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[0], commands[i]->name))
      return commands[i]->run (commands[i], argv);

  if (g_str_equal (argv[0], "--help") || g_str_equal (argv[0], "-h") ||
      g_str_equal (argv[0], "help"))
    print_help ();
  else if (g_str_equal (argv[0], "--version"))
    printf ("treekeccak %s\n", TK_VERSION);
  else
    return refuse_command (argv[0]);
  return 0;
}

int
main (int argc, char **argv)
{
  /* The character set only: scripts read our numbers and words. */
  (void) setlocale (LC_CTYPE, "");
  tk_memory_prepare ();
  tk_mapping_allow ();
  tk_interrupt_prepare ();

  const int status = dispatch (argv + MIN (argc, 1));

  /* A result that was lost on its way must not look like success. */
  if (fflush (stdout) != 0 || ferror (stdout)) {
    tk_complain ("Cannot write the results: %s", g_strerror (errno));
    return status == 1 ? status : TK_EXIT_TROUBLE;
  }
  return status;
}
