#include "command.h"

#include "hash/shape.h"
#include "hash/workers.h"
#include "process/process.h"
#include "process/terminal.h"

#include <stdio.h>

static gboolean is_quiet;

gboolean
tk_command_is_quiet (void)
{
  return is_quiet;
}

/* A URL with a password, a token or a PIN can reach a message, as through a mistyped option. */
static char *
hide_logins (const char *message)
{
  g_autoptr (GRegex) login = g_regex_new (
      "https?:/+\\K\\S*@|(?:https?:|\\G(?<=@))[^\\s?\"]*\\K\\?[^\\s\"]*|pin-value=\\K[^\\s\"]*",
      G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);

  return g_regex_replace_literal (login, message, -1, 0, "", 0, NULL);
}

int
tk_complain_of_usage (const TkCommand *command, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments), *hidden = hide_logins (message);
  g_autofree char *safe = tk_escape (hidden);
  va_end (arguments);

  tk_terminal_begin_lines ();
  (void) fflush (stdout);
  (void) fprintf (stderr, "treekeccak: %s\n", safe);
  if (command)
    (void) fprintf (
        stderr, "Try \"treekeccak %s%s--help\".\n", command->name, *command->name ? " " : "");
  tk_terminal_end_lines ();
  return TK_EXIT_TROUBLE;
}

int
tk_complain_of_error (const GError *error)
{
  return tk_complain ("%s%s", error->message,
      g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS) ? ", and only --force replaces it"
                                                             : "");
}

static gboolean
fill_backend (TkHashOptions *backend, const char *name, int threads, int device, GError **error)
{
  *backend = (TkHashOptions){
    .threads = tk_memory_limit_threads ((guint) threads),
    .device = (guint) device,
  };

  if (threads < 0 || threads > TK_MAX_THREADS)
    tk_fail (error, TK_ERROR_INVALID, "--threads goes from 0 to %d", TK_MAX_THREADS);
  else if (device < 0)
    tk_fail (error, TK_ERROR_INVALID, "--device counts from 0");
  else if (!name || g_str_equal (name, "auto"))
    backend->choice = TK_BACKEND_AUTO;
  else if (g_str_equal (name, "cuda"))
    backend->choice = TK_BACKEND_CUDA;
  else if (g_str_equal (name, "cpu"))
    backend->choice = TK_BACKEND_CPU;
  else
    tk_fail (error, TK_ERROR_INVALID, "--backend is auto, cuda or cpu, and not \"%s\"", name);
  return *error == NULL;
}

/* GLib converts a string from the locale's character set, and under LC_ALL=C refuses all but ASCII
 * without naming the option. It leaves a file name's bytes alone. */
static void
add_entries (GArray *all, const GOptionEntry *entries)
{
  for (; entries->long_name; entries++) {
    GOptionEntry entry = *entries;

    if (entry.arg == G_OPTION_ARG_STRING)
      entry.arg = G_OPTION_ARG_FILENAME;
    g_array_append_val (all, entry);
  }
}

static gboolean
are_all_equal (char *const *values)
{
  for (char *const *value = values; value && *value; value++)
    if (!g_str_equal (*value, values[0]))
      return FALSE;
  return TRUE;
}

/* Of an option that takes one value, GLib keeps the last, and the others would seem to have been
 * heeded. So @argv is parsed once more, with every value collected. The error repeats none of them,
 * as one may hold a password. */
static gboolean
refuse_second_values (const GArray *entries, char **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autofree GStrv *values = g_new0 (GStrv, entries->len);
  gboolean flag;

  for (guint i = 0; i < entries->len; i++) {
    GOptionEntry one[] = { g_array_index (entries, GOptionEntry, i), G_OPTION_ENTRY_NULL };
    const gboolean is_flag = one->arg == G_OPTION_ARG_NONE;

    one->arg = is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY;
    one->arg_data = is_flag ? (gpointer) &flag : (gpointer) &values[i];
    g_option_context_add_main_entries (context, one, NULL);
  }

  gboolean ok = g_option_context_parse_strv (context, &arguments, error);
  for (guint i = 0; i < entries->len; i++) {
    const GOptionEntry *entry = &g_array_index (entries, GOptionEntry, i);

    if (ok && entry->arg != G_OPTION_ARG_FILENAME_ARRAY && !are_all_equal (values[i]))
      ok = tk_fail (error, TK_ERROR_INVALID, "--%s takes one value, and was given different ones",
          entry->long_name);
    g_strfreev (values[i]);
  }
  return ok;
}

GStrv
tk_command_parse (const TkCommand *command, char **argv, const GOptionEntry *entries,
    TkHashOptions *hashing, char **tree)
{
  g_autofree char *backend_name = NULL;
  g_auto (GStrv) rest = NULL;
  int threads = 0, device = 0;

  const GOptionEntry tree_entries[] = {
    { "tree", 0, 0, G_OPTION_ARG_STRING, tree,
        "shake256 (default), keccak576, turboshake128 or SPONGE-hH-dD-bB", "TREE" },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry backend_entries[] = {
    { "backend", 0, 0, G_OPTION_ARG_STRING, &backend_name, "auto (default), cuda or cpu", "NAME" },
    { "threads", 0, 0, G_OPTION_ARG_INT, &threads, "CPU threads (default: one for each core)",
        "N" },
    { "device", 0, 0, G_OPTION_ARG_INT, &device, "The GPU, as \"treekeccak info\" counts", "N" },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry quiet_entries[] = {
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &is_quiet, command->quiet, NULL },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry rest_entries[] = {
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rest, NULL, command->arguments },
    G_OPTION_ENTRY_NULL,
  };

  g_autofree char *program = g_strconcat ("treekeccak ", command->name, NULL);
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autoptr (GArray) all = g_array_new (TRUE, FALSE, sizeof (GOptionEntry));
  g_auto (GStrv) arguments = g_strdupv (argv);
  g_autoptr (GError) error = NULL;

  g_set_prgname (program);
  g_option_context_set_summary (context, command->summary);
  g_option_context_set_description (context, command->details);
  add_entries (all, entries);
  if (tree)
    add_entries (all, tree_entries);
  if (hashing)
    add_entries (all, backend_entries);
  if (command->quiet)
    add_entries (all, quiet_entries);
  add_entries (all, rest_entries);
  g_option_context_add_main_entries (context, &g_array_index (all, GOptionEntry, 0), NULL);

  if (!g_option_context_parse_strv (context, &arguments, &error) ||
      !refuse_second_values (all, argv, &error) ||
      (tree && !tk_shape_parse (&(TkShape){ NULL }, *tree, &error)) ||
      (hashing && !fill_backend (hashing, backend_name, threads, device, &error))) {
    tk_complain_of_usage (command, "%s", error->message);
    return NULL;
  }
  if (rest && !command->arguments) {
    tk_complain_of_usage (command, "\"%s\" is one argument too many", rest[0]);
    return NULL;
  }
  return rest ? g_steal_pointer (&rest) : g_new0 (char *, 1);
}
