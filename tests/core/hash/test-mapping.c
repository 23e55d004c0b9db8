/* Files that shrink under their mapping. */
#include "hash/backend.h"

#include <glib/gstdio.h>
#include <sys/mman.h>

#define HALF ((gsize) 4 << 20)

static struct {
  const TkBackendClass *real;
  int fd;
  gsize new_size;
  guint mapped_calls;
} saboteur;

/* Cuts the file just when its mapping has been made. */
static gboolean
shrink_then_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  if (messages[0].source.kind == TK_SOURCE_MEMORY) {
    saboteur.mapped_calls++;
    g_assert_cmpint (ftruncate (saboteur.fd, (off_t) saboteur.new_size), ==, 0);
  }
  return saboteur.real->hash (backend, messages, count, error);
}

static void
test_shrink (gconstpointer lost)
{
  const TkBackendOptions options = { .choice = TK_BACKEND_CPU, .threads = 4 };
  g_autofree guint8 *content = g_malloc (2 * HALF);
  TkShape shape;

  /* Such a file is cached for certain. */
  saboteur.fd = memfd_create ("shrinking", 0);
  saboteur.new_size = 2 * HALF - GPOINTER_TO_SIZE (lost);
  saboteur.mapped_calls = 0;
  for (gsize i = 0; i < 2 * HALF; i++)
    content[i] = (guint8) (i % 251);
  g_assert_cmpint (write (saboteur.fd, content, 2 * HALF), ==, 2 * HALF);

  tk_shape_parse (&shape, NULL, NULL);
  g_autoptr (TkBackend) backend = tk_backend_new (&shape, &options, NULL);
  TkMessage expected[] = { { tk_source_memory (content + 5, HALF - 5) },
    { tk_source_memory (content + HALF, HALF) } };
  TkMessage found[] = { { tk_source_file (saboteur.fd, 5, HALF - 5) },
    { tk_source_file (saboteur.fd, HALF, HALF) } };
  g_assert_true (tk_backend_hash (backend, expected, 2, NULL));

  TkBackendClass klass = *backend->klass;
  saboteur.real = backend->klass;
  klass.hash = shrink_then_hash;
  backend->klass = &klass;
  g_assert_true (tk_hash_files (backend, found, 2, NULL));
  backend->klass = saboteur.real;

  g_assert_cmpuint (saboteur.mapped_calls, ==, 1);
  g_assert_cmpint (found[0].failure, ==, 0);
  g_assert_true (tk_digest_equal (&found[0].digest, &expected[0].digest));
  g_assert_cmpint (found[1].failure, ==, lost ? TK_SOURCE_SHRANK : 0);
  g_assert_true (lost || tk_digest_equal (&found[1].digest, &expected[1].digest));
  close (saboteur.fd);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  tk_mapping_allow ();
  g_test_add_data_func ("/mapping/loses-pages", GSIZE_TO_POINTER (HALF / 2), test_shrink);
  g_test_add_data_func ("/mapping/loses-a-byte", GSIZE_TO_POINTER (1), test_shrink);
  g_test_add_data_func ("/mapping/loses-nothing", GSIZE_TO_POINTER (0), test_shrink);
  return g_test_run ();
}
