/* Feeds each file in a folder to a fuzz target, with any compiler. */
#include "target.h"

static void
replay (gconstpointer path)
{
  g_autofree char *content = NULL;
  gsize size;

  g_assert_true (g_file_get_contents (path, &content, &size, NULL));

  /* Without the NUL that GLib adds, so that a sanitizer sees a read past the end. */
  g_autofree guint8 *data = size > 0 ? g_memdup2 (content, size) : g_malloc (1);
  LLVMFuzzerTestOneInput (data, size);
}

int
main (int argc, char **argv)
{
  guint cases = 0;

  g_test_init (&argc, &argv, NULL);
  g_assert_cmpint (argc, ==, 2);

  g_autoptr (GDir) folder = g_dir_open (argv[1], 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name (folder)); cases++) {
    g_autofree char *test = g_strconcat ("/", name, NULL);

    g_test_add_data_func_full (test, g_build_filename (argv[1], name, NULL), replay, g_free);
  }
  g_assert_cmpuint (cases, >, 0);
  return g_test_run ();
}
