/* Unicode has two ways to write a letter with an accent. macOS takes either for one name, and Linux
 * does not, so a name that came from there may miss a file that looks the same. */
#include "command.h"

static gboolean
exists (const char *path)
{
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

/* The path of what is in @folder under @name, or under another form of it; or NULL. */
static char *
find_in (const char *folder, const char *name)
{
  g_autofree char *composed = g_utf8_normalize (name, -1, G_NORMALIZE_NFC);
  g_autofree char *decomposed = g_utf8_normalize (name, -1, G_NORMALIZE_NFD);
  const char *const forms[] = { name, composed, decomposed };

  for (gsize i = 0; i < G_N_ELEMENTS (forms) && forms[i]; i++) {
    g_autofree char *path = g_build_filename (folder, forms[i], NULL);

    if (exists (path))
      return g_steal_pointer (&path);
  }
  return NULL;
}

void
tk_point_to_other_spelling (const char *path)
{
  if (g_str_is_ascii (path) || !g_utf8_validate (path, -1, NULL) || exists (path))
    return;

  g_auto (GStrv) names = g_strsplit (path, "/", -1);
  g_autofree char *found = g_strdup (g_path_is_absolute (path) ? "/" : "");

  /* A folder and a file in it may each have a form of their own. */
  for (char **name = names; found && *name; name++) {
    g_autofree char *folder = found;

    found = **name ? find_in (folder, *name) : g_steal_pointer (&folder);
  }
  if (found)
    tk_complain ("There is \"%s\", which differs only in how Unicode spells its accents (composed "
                 "or decomposed)",
        found);
}
