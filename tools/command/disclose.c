#include "base/names.h"
#include "base/output.h"
#include "base/words.h"
#include "command.h"
#include "manifest/reader.h"

#include <stdio.h>

#define refuse(error, path, ...) \
  tk_fail_to (error, TK_ERROR_INVALID, "disclose from", path, __VA_ARGS__)

static gboolean
list_values (const TkManifest *manifest, const char *path, char *const *names, gboolean markers,
    GString *lines, GError **error)
{
  for (; names && *names; names++) {
    const TkValue *field = tk_manifest_find_field (manifest, *names);

    if (!field || !field->text)
      return refuse (
          error, path, "The field \"%s\" is %s", *names, field ? "withheld" : "not there");
    tk_value_append_line (field, manifest->recording, lines);
  }
  for (guint i = 0; markers && i < manifest->markers->len; i++) {
    const TkValue *value = &g_array_index (manifest->markers, TkMarker, i).value;

    if (!value->text)
      return refuse (error, path, "The text of a marker is withheld");
    tk_value_append_line (value, manifest->recording, lines);
  }
  return TRUE;
}

/* Returns the path of what it has written. No file is replaced, since it might be the only one. */
static char *
disclose (char *const *paths, char *const *names, gboolean markers, GError **error)
{
  g_autofree char *from = tk_manifest_given_by (paths[0]), *to = tk_manifest_given_by (paths[1]);
  g_autofree char *values = tk_values_of_manifest (from), *target = tk_values_of_manifest (to);
  g_autoptr (TkManifest) original = tk_manifest_load (from, error);
  g_autoptr (TkManifest) copy = original ? tk_manifest_load (to, error) : NULL;
  g_autoptr (TkInput) source = copy ? tk_input_open (values, NULL, error) : NULL;
  g_autoptr (GString) lines = g_string_new (NULL);

  if (!source || !tk_manifest_disclose (original, source, error))
    return NULL;
  if (!original->recording || g_strcmp0 (original->recording, copy->recording) != 0) {
    refuse (error, from, "\"%s\" is of another recording", to);
    return NULL;
  }

  g_autoptr (TkDraft) draft = list_values (original, from, names, markers, lines, error)
      ? tk_draft_new_for (target, FALSE, tk_readers_of_input (source), error)
      : NULL;
  return draft && tk_output_write (draft->output, 0, lines->str, lines->len, error) &&
          tk_draft_commit (draft, error)
      ? g_steal_pointer (&target)
      : NULL;
}

static int
run_disclose (const TkCommand *command, char **argv)
{
  g_auto (GStrv) names = NULL;
  gboolean markers = FALSE;
  const GOptionEntry entries[] = {
    { "field", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names,
        "The value of this field; may be repeated", "NAME" },
    { "markers", 0, 0, G_OPTION_ARG_NONE, &markers, "The text of all markers", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, NULL, NULL);
  g_autoptr (GError) error = NULL;

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (g_strv_length (paths) != 2 || (!names && !markers))
    return tk_complain_of_usage (
        command, "A recording and its copy are needed, and --field or --markers");

  g_autofree char *written = disclose (paths, names, markers, &error);
  if (!written)
    return tk_complain ("%s", error->message);

  g_autofree char *name = tk_escape (written);
  printf ("%s: DISCLOSED  it must go with the manifest of the copy\n", name);
  return 0;
}

const TkCommand tk_command_disclose = {
  "disclose",
  "RECORDING COPY",
  "Give a copy the values of some fields, or of the markers",
  "The manifest of a copy or an excerpt shows only the names of fields and the times of markers.\n"
  "This writes the values that you name to a file beside it. All others stay withheld.\n\n"
  "Examples:\n"
  "  treekeccak disclose consult.mkv minute.mkv --field consult --markers\n",
  run_disclose,
};
