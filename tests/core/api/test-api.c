/* The installed library, through its header alone. */
#include <treekeccak.h>

#include <string.h>

#define EMPTY "9de142d7806d503049b1601e8a9b8957049c3ef435ee3c98b98671ab4106515d"
#define PATTERN_500000 "7be5b5c900a4056fe4a1a67e505f7850ee6321f1c357c52305006ded1612c968"

static guint8 pattern[500000];

static gboolean
is_digest (const guint8 *digest, const char *hex)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (int i = 0; i < TK_DIGEST_SIZE; i++)
    g_string_append_printf (text, "%02x", digest[i]);
  return g_str_equal (text->str, hex);
}

static gpointer
hash_in_one_call (gpointer threads)
{
  guint8 digest[TK_DIGEST_SIZE];

  g_assert_true (tk_hash (
      NULL, TK_BACKEND_AUTO, GPOINTER_TO_UINT (threads), pattern, sizeof pattern, digest, NULL));
  g_assert_true (is_digest (digest, PATTERN_500000));
  g_assert_true (tk_hash ("shake256", TK_BACKEND_CPU, 0, NULL, 0, digest, NULL));
  g_assert_true (is_digest (digest, EMPTY));
  return NULL;
}

static void
test_one_call_from_many_threads (void)
{
  GThread *threads[8];

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, hash_in_one_call, GUINT_TO_POINTER (i));
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

static void
test_hasher_is_reusable (void)
{
  g_autoptr (TkHasher) hasher = tk_hasher_new (NULL, TK_BACKEND_AUTO, 0, NULL);
  guint8 digest[TK_DIGEST_SIZE];

  for (int round = 0; round < 2; round++) {
    g_assert_true (tk_hasher_update (hasher, pattern, 5, NULL));
    g_assert_true (tk_hasher_update (hasher, NULL, 0, NULL));
    g_assert_true (tk_hasher_update (hasher, pattern + 5, sizeof pattern - 5, NULL));
    g_assert_true (tk_hasher_finish (hasher, digest, NULL));
    g_assert_true (is_digest (digest, PATTERN_500000));
    g_assert_true (tk_hasher_finish (hasher, digest, NULL));
    g_assert_true (is_digest (digest, EMPTY));
  }
  g_assert_true (tk_hasher_update (hasher, pattern, sizeof pattern, NULL));
}

static void
test_errors (void)
{
  g_autoptr (GError) tree = NULL;
  g_autoptr (GError) backend = NULL;

  g_assert_null (tk_hasher_new ("md5", TK_BACKEND_CPU, 0, &tree));
  g_assert_error (tree, TK_ERROR, TK_ERROR_INVALID);
  g_assert_null (tk_hasher_new (NULL, (TkBackendChoice) 99, 0, &backend));
  g_assert_error (backend, TK_ERROR, TK_ERROR_INVALID);
  g_assert_cmpstr (tk_version (), ==, TK_VERSION);
}

int
main (int argc, char **argv)
{
  for (gsize i = 0; i < sizeof pattern; i++)
    pattern[i] = (guint8) (i % 251);

  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/api/one-call-from-many-threads", test_one_call_from_many_threads);
  g_test_add_func ("/api/hasher-is-reusable", test_hasher_is_reusable);
  g_test_add_func ("/api/errors", test_errors);
  return g_test_run ();
}
