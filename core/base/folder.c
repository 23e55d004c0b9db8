#include "base/names.h"

#include "base/input.h"

#include <errno.h>
#include <sys/stat.h>

TkPresence
tk_path_look (const char *path)
{
  g_autoptr (GError) error = NULL;

  if (!tk_is_remote (path))
    return g_file_test (path, G_FILE_TEST_EXISTS) ? TK_PATH_PRESENT : TK_PATH_ABSENT;

  G_GNUC_UNUSED g_autoptr (GInputStream) stream = tk_remote_open (path, NULL, &error);
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)        ? TK_PATH_ABSENT
      : g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED) ? TK_PATH_REFUSED
                                                                          : TK_PATH_PRESENT;
}

/* A prefix may be typed without its last slash. */
gboolean
tk_path_is_folder (const char *path)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);

  if (!tk_is_remote (path))
    return g_file_test (path, G_FILE_TEST_IS_DIR);
  return g_str_has_suffix (path, "/") || !strchr (strstr (path, "//") + 2, '/') ||
      (!tk_is_named_like_media (path) && !tk_is_named_like_manifest (path) &&
          tk_remote_list (path, 1, files, NULL) && files->len > 0 && !tk_path_exists (path));
}

gboolean
tk_path_is_pipe (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 ? S_ISFIFO (status.st_mode) : g_str_equal (path, "-");
}

char *
tk_path_join (const char *folder, const char *name)
{
  return tk_is_remote (folder) ? tk_remote_join (folder, name)
                               : g_build_filename (folder, name, NULL);
}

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

/* A listing that breaks off gives no files, since a set would miss its parts in it. */
static void
find_objects (const char *folder, GPtrArray *files, TkTroubleFunction trouble, gpointer data)
{
  g_autoptr (GError) failure = NULL;
  GError *error = NULL;

  if (!tk_remote_list (folder, G_MAXUINT, files, &failure))
    g_ptr_array_set_size (files, 0);
  if (failure && trouble) {
    tk_fail_to (&error, TK_ERROR_READ, "list", folder, "%s", failure->message);
    trouble (folder, error, data);
  }
  for (guint i = files->len; i-- > 0;)
    if (is_apple_double (strrchr (files->pdata[i], '/') + 1, files->pdata[i]))
      g_ptr_array_remove_index_fast (files, i);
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

  (tk_is_remote (folder) ? find_objects : find_files) (folder, files, trouble, data);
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
  if (tk_is_remote (prefix))
    return tk_folder_list (prefix, NULL, NULL);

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
