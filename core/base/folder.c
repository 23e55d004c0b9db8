#include "base/names.h"

#include "base/input.h"

#include <errno.h>
#include <sys/stat.h>

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

/* macOS keeps the attributes of NAME in ._NAME on disks that are not its own. */
static gboolean
is_apple_double (const char *name, const char *path)
{
  g_autoptr (TkInput) input =
      g_str_has_prefix (name, "._") ? tk_input_open (path, NULL, NULL) : NULL;

  return input && tk_input_has_at (input, 0, "\x00\x05\x16\x07", 4);
}

/* A link to a folder counts as a file, since links may go round in a circle. */
static void
find_files (const char *folder, GPtrArray *files, TkTroubleFunction trouble, gpointer data)
{
  GError *error = NULL;
  g_autoptr (GDir) entries = g_dir_open (folder, 0, &error);
  const char *name;

  if (!entries && trouble)
    trouble (folder, g_steal_pointer (&error), data);
  g_clear_error (&error);

  while (entries && (name = g_dir_read_name (entries))) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    struct stat status;

    if (lstat (path, &status) != 0) {
      if (errno != ENOENT && trouble) {
        tk_input_fail (path, errno, &error);
        trouble (path, g_steal_pointer (&error), data);
      }
    } else if (S_ISDIR (status.st_mode)) {
      find_files (path, files, trouble, data);
    } else if (!is_apple_double (name, path)) {
      g_ptr_array_add (files, g_steal_pointer (&path));
    }
  }
}

void
tk_folder_list_sort (GPtrArray *files)
{
  g_ptr_array_sort (files, compare_paths);
}

GPtrArray *
tk_folder_list (const char *folder, TkTroubleFunction trouble, gpointer data)
{
  GPtrArray *files = g_ptr_array_new_with_free_func (g_free);

  find_files (folder, files, trouble, data);
  tk_folder_list_sort (files);
  return files;
}

guint
tk_folder_list_seek (const GPtrArray *files, const char *path)
{
  guint first = 0;

  for (guint end = files->len; first < end;) {
    const guint middle = first + (end - first) / 2;

    if (strcmp (files->pdata[middle], path) < 0)
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

gboolean
tk_folder_list_has (const GPtrArray *files, const char *path)
{
  const guint place = tk_folder_list_seek (files, path);

  return place < files->len && g_str_equal (files->pdata[place], path);
}

GPtrArray *
tk_folder_list_flat (const char *prefix)
{
  GPtrArray *files = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GDir) entries = g_dir_open (*prefix ? prefix : ".", 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    g_ptr_array_add (files, g_strconcat (prefix, name, NULL));
  tk_folder_list_sort (files);
  return files;
}

guint64
tk_size_of_file (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 && S_ISREG (status.st_mode) ? (guint64) status.st_size : 0;
}

guint64
tk_size_of_files (char *const *paths)
{
  guint64 work = 0;

  for (; *paths; paths++)
    work += tk_size_of_file (*paths);
  return MAX (work, 1);
}
