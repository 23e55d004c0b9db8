/* One suite for every CPU kernel and for the GPU. */
#include "gpu-required.h"
#include "hash/backend.h"
#include "hash/kernels/kernel.h"
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

#define MIB ((gsize) 1 << 20)

/* More than two of the GPU's slots. */
#define DATA_SIZE (72 * MIB)

static TkPages *pattern; /* byte i is i mod 251 */
static TkPages *noise;

typedef struct {
  const char *variant; /* a kernel, or "cuda" */
  void (*run) (const char *variant, GRand *random);
} Case;

static gboolean
is_cuda (const char *variant)
{
  return g_str_equal (variant, "cuda");
}

static TkBackend *
open_backend (const char *variant, const char *tree, guint threads)
{
  const TkBackendOptions options = {
    .choice = is_cuda (variant) ? TK_BACKEND_CUDA : TK_BACKEND_CPU,
    .kernel = is_cuda (variant) ? NULL : variant,
    .threads = threads,
  };
  g_autoptr (GError) error = NULL;
  TkShape shape;

  g_assert_true (tk_shape_parse (&shape, tree, NULL));
  TkBackend *backend = tk_backend_new (&shape, &options, &error);
  g_assert_no_error (error);
  return backend;
}

/* The GPU is held to the fastest kernel, and each kernel to the portable one. */
static TkBackend *
open_witness (const char *variant, const char *tree)
{
  return open_backend (is_cuda (variant) ? tk_kernel_list ()[0]->name : "portable", tree, 1);
}

static void
assert_digest (TkHex found, const char *expected)
{
  g_assert_cmpstr (found.text, ==, expected);
}

static TkHex
hash (TkBackend *backend, TkSource source)
{
  g_autoptr (GError) error = NULL;
  TkMessage message = { .source = source };

  tk_backend_hash (backend, &message, 1, &error);
  g_assert_no_error (error);
  g_assert_cmpint (message.failure, ==, 0);
  return tk_digest_hex (&message.digest);
}

static void
append (TkBackend *backend, TkSource source)
{
  g_assert_true (tk_backend_append (backend, &source, 1, NULL, NULL, NULL));
}

static TkHex
collect (TkBackend *backend)
{
  TkDigest digest;

  g_assert_true (tk_backend_collect (backend, &digest, NULL));
  return tk_digest_hex (&digest);
}

static void
assert_same (TkHex found, TkHex expected)
{
  g_assert_cmpstr (found.text, ==, expected.text);
}

static gsize
pick (GRand *random, gsize limit)
{
  return (gsize) g_rand_int_range (random, 0, (gint32) limit);
}

/* As often small as large. */
static gsize
pick_size (GRand *random, gsize limit)
{
  return pick (random, MAX (limit >> pick (random, g_bit_storage (limit)), 2));
}

static char *
pick_tree (GRand *random)
{
  static const char *const sponges[] = { "shake256", "keccak576", "turboshake128" };
  const TkSponge *sponge = tk_shape_find_sponge (sponges[pick (random, 3)]);
  const gsize degree_bits = 1 + pick (random, 4);

  return g_strdup_printf ("%s-h%zu-d%d-b%zu", sponge->name, 1 + pick (random, 18 / degree_bits),
      1 << degree_bits, sponge->rate * (1 + pick_size (random, TK_MAX_BLOCK_SIZE / sponge->rate)));
}

static void
test_vectors (const char *variant, GRand *random)
{
  g_autofree char *table = NULL;
  g_autoptr (TkBackend) backend = NULL;
  guint count = 0;

  g_assert_true (g_file_get_contents (
      g_test_get_filename (G_TEST_DIST, "vectors", "tree.tsv", NULL), &table, NULL, NULL));
  g_auto (GStrv) rows = g_strsplit (table, "\n", -1);

  for (char **row = rows; *row; row++) {
    g_auto (GStrv) cells = g_strsplit (*row, "\t", -1);

    if (**row == '#' || !**row)
      continue;
    if (!backend || !g_str_equal (backend->shape.name, cells[0])) {
      tk_backend_free (backend);
      backend = open_backend (variant, cells[0], 0);
    }

    const gsize size = g_ascii_strtoull (cells[1], NULL, 10);
    g_assert_cmpuint (size, <=, DATA_SIZE);
    assert_digest (hash (backend, tk_source_pages (pattern, 0, size)), cells[2]);
    count++;
  }
  g_assert_cmpuint (count, ==, 133);
}

static void
test_any_split (const char *variant, GRand *random)
{
  for (int round = 0; round < 120; round++) {
    g_autofree char *tree = pick_tree (random);
    g_autoptr (TkBackend) backend = open_backend (variant, tree, (guint) (1 + pick (random, 9)));
    g_autoptr (TkBackend) witness = open_witness (variant, tree);
    const gsize start = pick (random, 64);
    /* Half of the sizes lie where the suffix and the padding meet the end of a block. */
    const gsize rate = backend->shape.sponge->rate, rough = pick_size (random, 4 * MIB);
    const gsize size = round % 2 ? rough : rough / rate * rate + rate - pick (random, 4);
    const TkHex expected = hash (witness, tk_source_pages (noise, start, size));

    g_test_message ("%s, %zu bytes from %zu", tree, size, start);
    assert_same (hash (backend, tk_source_pages (noise, start, size)), expected);

    for (gsize done = 0, part; done < size; done += part) {
      part = pick_size (random, 2 * size);
      part = MIN (part, size - done);
      append (backend, tk_source_pages (noise, start + done, part));
    }
    tk_backend_close (backend);
    assert_same (collect (backend), expected);
  }
}

/* The same bytes in ordinary memory, in the back end's own, in a file, and on the device. */
typedef struct {
  TkPages *pages;
  void *device;
  int fd;
  guint count;
  TkSource sources[4];
} Copies;

static void
make_copies (Copies *copies, TkBackend *backend)
{
  g_autofree char *path = NULL;

  *copies = (Copies){ .count = 3, .fd = g_file_open_tmp (NULL, &path, NULL) };
  g_assert_cmpint (write (copies->fd, noise->data, DATA_SIZE), ==, DATA_SIZE);
  g_unlink (path);
  copies->pages = tk_pages_new (DATA_SIZE, NULL);
  tk_backend_pin (backend, copies->pages);
  memcpy (copies->pages->data, noise->data, DATA_SIZE);

  copies->sources[0] = tk_source_file (copies->fd, 0, 0);
  copies->sources[1] = tk_source_pages (noise, 0, 0);
  copies->sources[2] = tk_source_pages (copies->pages, 0, 0);
  if (is_cuda (backend->klass->name)) {
    g_assert_nonnull (copies->pages->unpin);
    copies->device = tk_gpu_probe_upload (0, noise->data, DATA_SIZE, NULL);
    g_assert_nonnull (copies->device);
    copies->sources[copies->count++] =
        (TkSource){ .kind = TK_SOURCE_DEVICE, .data = copies->device };
  }
}

static TkSource
part_of (const Copies *copies, gsize which, gsize offset, gsize size)
{
  TkSource source = copies->sources[which];

  if (source.kind == TK_SOURCE_FILE)
    source.offset = offset;
  else
    source.data += offset;
  source.size = size;
  return source;
}

static void
clear_copies (Copies *copies)
{
  tk_pages_free (copies->pages);
  tk_gpu_probe_free (copies->device);
  close (copies->fd);
}

static void
test_many_messages (const char *variant, GRand *random)
{
  static const gsize large[] = { 0, 32 * MIB + 65536, 1, 32 * MIB, 32 * MIB + 65537, 70 * MIB };
  g_autoptr (TkBackend) backend = open_backend (variant, "turboshake128", 5);
  g_autoptr (TkBackend) witness = open_witness (variant, "turboshake128");
  TkMessage messages[600];
  gsize offsets[G_N_ELEMENTS (messages)], end = 0, which = 0;
  Copies copies;

  make_copies (&copies, backend);
  for (gsize i = 0; i < G_N_ELEMENTS (messages); i++) {
    const gsize words = pick_size (random, MIB / 4);
    const gsize size = i < G_N_ELEMENTS (large) ? large[i] : 8 * words + i % 2 * pick (random, 8);

    /* Most follow the one before in the same memory, where their copies can be merged. */
    offsets[i] = (end + 7) / 8 * 8;
    if (pick (random, 4) == 0 || offsets[i] + size > DATA_SIZE) {
      offsets[i] = pick (random, DATA_SIZE - size);
      which = pick (random, copies.count);
    }
    messages[i].source = part_of (&copies, which, offsets[i], size);
    end = offsets[i] + size;
  }

  g_assert_true (tk_backend_hash (backend, messages, G_N_ELEMENTS (messages), NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (messages); i++) {
    g_assert_cmpint (messages[i].failure, ==, 0);
    assert_same (tk_digest_hex (&messages[i].digest),
        hash (witness, tk_source_pages (noise, offsets[i], messages[i].source.size)));
  }
  clear_copies (&copies);
}

static void
count_release (gpointer counter)
{
  g_atomic_int_inc ((int *) counter);
}

/* Planes with padded rows, from all kinds of memory, in messages that span the GPU's slots and are
 * all closed before the first is collected. */
static void
test_lent_rows (const char *variant, GRand *random)
{
  /* The last starts with a warp for each leaf, and in its third slot has too many for that. */
  static const char *const trees[] = { "shake256", "keccak576-h9-d4-b128",
    "turboshake128-h3-d8-b168", "keccak576-h6-d4-b65536" };
  g_autofree guint8 *packed = g_malloc (DATA_SIZE);

  for (gsize tree = 0; tree < G_N_ELEMENTS (trees); tree++) {
    TkBackend *backend = open_backend (variant, trees[tree], 3);
    g_autoptr (TkBackend) witness = open_witness (variant, trees[tree]);
    TkHex expected[3];
    int lent = 0, released = 0;
    Copies copies;

    make_copies (&copies, backend);
    for (gsize message = 0; message < G_N_ELEMENTS (expected); message++) {
      const gsize goal = is_cuda (variant) ? 68 * MIB >> message : MIB;
      gsize size = 0;

      for (; size < goal; lent++) {
        TkSource planes[2];

        for (gsize i = 0; i < G_N_ELEMENTS (planes); i++) {
          const gsize width = 1 + pick (random, 2000), rows = 1 + pick (random, 1000);
          const gsize stride = width + pick_size (random, 100), offset = pick (random, 60 * MIB);

          planes[i] = part_of (&copies, 1 + pick (random, copies.count - 1), offset, width * rows);
          planes[i].row_size = stride > width ? width : 0;
          planes[i].stride = stride;
          for (gsize row = 0; row < rows; row++, size += width)
            memcpy (packed + size, noise->data + offset + row * stride, width);
        }
        g_assert_true (tk_backend_append (backend, planes, 2, count_release, &released, NULL));
      }
      tk_backend_close (backend);
      expected[message] = hash (witness, tk_source_memory (packed, size));
    }

    for (gsize message = 0; message < G_N_ELEMENTS (expected); message++)
      assert_same (collect (backend), expected[message]);
    tk_backend_free (backend);
    g_assert_cmpint (released, ==, lent);
    clear_copies (&copies);
  }
}

static void
test_unreadable_message_fails_alone (const char *variant, GRand *random)
{
  g_autoptr (TkBackend) backend = open_backend (variant, NULL, 2);
  const int empty = open ("/dev/null", O_RDONLY), folder = open ("/", O_RDONLY);
  TkMessage messages[] = {
    { tk_source_file (empty, 0, 3 * MIB) },
    { tk_source_pages (pattern, 0, 1) },
    { tk_source_file (folder, 0, 10) },
  };

  g_assert_true (tk_backend_hash (backend, messages, G_N_ELEMENTS (messages), NULL));
  g_assert_cmpint (messages[0].failure, ==, TK_SOURCE_SHRANK);
  g_assert_cmpint (messages[1].failure, ==, 0);
  g_assert_cmpint (messages[2].failure, ==, EISDIR);
  assert_digest (tk_digest_hex (&messages[1].digest),
      "38242606a8d77db3451d868df227664967ab58f7c57be645df8a28b763cf2208");
  close (empty);
  close (folder);
}

/* The digest is from Python's hashlib, by the steps of docs/format.md. */
static void
test_past_4_gib (const char *variant, GRand *random)
{
  g_autoptr (TkBackend) backend = open_backend (variant, NULL, 0);
  const guint64 size = ((guint64) 1 << 32) + 12345;

  for (guint64 done = 0; done < size; done += 64 * MIB)
    append (backend, tk_source_pages (pattern, done % 251, MIN (64 * MIB, size - done)));
  tk_backend_close (backend);
  assert_digest (
      collect (backend), "b560b259128ebb8a7e11ff10e4dc3caae3f9988c695f6022628719af78f40045");
}

static void
run_case (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (GError) no_gpu = NULL;
  g_autoptr (GRand) random = g_rand_new_with_seed (1600);

  if (is_cuda (test->variant))
    g_strfreev (tk_backend_list_devices (&no_gpu));

  if (!no_gpu)
    test->run (test->variant, random);
  else if (is_gpu_required ())
    g_test_fail_printf ("%s", no_gpu->message);
  else
    g_test_skip (no_gpu->message);
}

static void
add_case (const char *variant, const char *name, void (*run) (const char *, GRand *))
{
  g_autofree char *path = g_strdup_printf ("/%s/%s", variant, name);
  const Case test = { variant, run };

  g_test_add_data_func_full (path, g_memdup2 (&test, sizeof test), run_case, g_free);
}

static void
add_variant (const char *variant)
{
  add_case (variant, "vectors", test_vectors);
  add_case (variant, "any-split", test_any_split);
  add_case (variant, "many-messages", test_many_messages);
  add_case (variant, "lent-rows", test_lent_rows);
  add_case (variant, "unreadable-message-fails-alone", test_unreadable_message_fails_alone);
  /* Lengths are the business of the tree driver, which all kernels share. */
  if (is_cuda (variant) || g_str_equal (variant, tk_kernel_list ()[0]->name))
    add_case (variant, "past-4-gib", test_past_4_gib);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_autoptr (GRand) random = g_rand_new_with_seed (25);
  pattern = tk_pages_new (DATA_SIZE, NULL);
  noise = tk_pages_new (DATA_SIZE, NULL);
  for (gsize i = 0; i < DATA_SIZE; i++)
    pattern->data[i] = (guint8) (i % 251);
  for (gsize i = 0; i < DATA_SIZE / 4; i++)
    ((guint32 *) (void *) noise->data)[i] = g_rand_int (random);

  for (const TkKernel *const *kernel = tk_kernel_list (); *kernel; kernel++)
    add_variant ((*kernel)->name);
  add_variant ("cuda");
  return g_test_run ();
}
