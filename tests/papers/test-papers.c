/* The systems of the two papers, against the CPU and against the words of Sevestre's own program.
 */
#include "gpu-required.h"
#include "papers/host.h"
#include "papers/lee.h"
#include "sevestre.h"

#include <string.h>

#define BLOCK TK_SEVESTRE_BLOCK_SIZE
#define BIG TK_SEVESTRE_BIG_BLOCK_SIZE
#define DATA_SIZE (6 * BIG)

static TkPages *data;
static gboolean has_gpu;

static gboolean
skip_without_gpu (void)
{
  if (!has_gpu)
    g_test_skip ("There is no GPU");
  return !has_gpu;
}

static void
assert_lee (const char *tree, TkLeeOptions options, guint64 size)
{
  g_autoptr (GError) error = NULL;
  TkDigest expected, found;
  TkShape shape;

  g_assert_true (tk_shape_parse (&shape, tree, NULL));
  g_assert_true (tk_lee_reference (&shape, data->data, size, &expected, NULL));

  g_autoptr (TkLee) lee = tk_lee_new (&shape, &options, data->data, size, &error);
  g_assert_no_error (error);
  for (int again = 0; again < 2; again++) {
    if (tk_lee_start (lee, &error))
      tk_lee_finish (lee, &found, &error);
    g_assert_no_error (error);
    if (!tk_digest_equal (&found, &expected))
      g_error ("%s of %" G_GUINT64_FORMAT " bytes differs with %s, %s, %s", tree, size,
          tk_lee_team_names[options.kernel.team], tk_lee_loop_names[options.kernel.loop],
          tk_lee_launcher_names[options.launcher]);
  }
}

static void
for_each_kernel (TkLeeLauncher launcher)
{
  for (guint i = 0; i < TK_LEE_TEAMS * TK_LEE_LOOPS * 4; i++) {
    const TkLeeKernel kernel = { i / 4 / TK_LEE_LOOPS, i / 4 % TK_LEE_LOOPS, (int) i & 1,
      (int) i & 2 };

    assert_lee ("keccak576-h3-d4-b128", (TkLeeOptions){ kernel, launcher, TRUE, 1 },
        2 * 8192 + 20 * 128 + 127);
  }
}

static void
test_lee_kernels (void)
{
  if (!skip_without_gpu ())
    for_each_kernel (TK_LEE_BY_HOST);
}

static void
test_lee_managers (void)
{
  if (!skip_without_gpu ())
    for_each_kernel (TK_LEE_BY_MANAGER);
}

static void
test_lee_sizes (void)
{
  static const char *const trees[] = { "keccak576-h1-d2-b128", "keccak576-h2-d16-b384", TK_LEE_TREE,
    "keccak576", "keccak576-h18-d2-b65536" };
  static const guint64 sizes[] = { 0, 1, 7, 8, 119, 120, 126, 127, 128, 129, 255, 256, 383, 4096,
    524287, 524288, 1300001 };

  if (skip_without_gpu ())
    return;
  for (guint i = 0; i < TK_LEE_TEAMS * G_N_ELEMENTS (trees) * G_N_ELEMENTS (sizes); i++) {
    TkLeeOptions options = tk_lee_options (i % TK_LEE_TEAMS);

    options.streams = 1 + i / TK_LEE_TEAMS % 3;
    assert_lee (trees[i / TK_LEE_TEAMS % G_N_ELEMENTS (trees)], options,
        sizes[i / TK_LEE_TEAMS / G_N_ELEMENTS (trees)]);
  }
}

static void
test_lee_launches (void)
{
  static const guint streams[] = { 1, 3, TK_LEE_MAX_STREAMS };

  if (skip_without_gpu ())
    return;
  for (guint i = 0; i < TK_LEE_LAUNCHERS * G_N_ELEMENTS (streams) * 4; i++) {
    TkLeeOptions options = tk_lee_options (i % TK_LEE_TEAMS);

    options.launcher = i / 4 % TK_LEE_LAUNCHERS;
    options.streams = streams[i / 4 / TK_LEE_LAUNCHERS];
    options.root_on_gpu = (i & 1) != 0;
    options.resident = (i & 2) != 0;
    assert_lee (TK_LEE_TREE, options, 5000001);
    assert_lee ("keccak576-h1-d4-b128", options, 5001);
  }
}

/* The tests of Sevestre take the schedule. */
static TkSevestre *
open_engine (gconstpointer schedule)
{
  g_autoptr (GError) error = NULL;
  const gboolean can = GPOINTER_TO_INT (schedule) == TK_SEVESTRE_ON_CPU || !skip_without_gpu ();
  TkSevestre *engine = can ? tk_sevestre_new (GPOINTER_TO_INT (schedule), &error) : NULL;

  g_assert_no_error (error);
  return engine;
}

static void
assert_words (const guint32 *words, const char *expected)
{
  g_autofree char *text = g_strdup_printf ("%08x %08x %08x %08x %08x %08x %08x %08x", words[0],
      words[1], words[2], words[3], words[4], words[5], words[6], words[7]);

  g_assert_cmpstr (text, ==, expected);
}

static void
test_published_words (gconstpointer schedule)
{
  g_autoptr (TkSevestre) engine = open_engine (schedule);
  g_autofree guint32 *counting = g_malloc (BIG);
  guint32 words[TK_SEVESTRE_RATE], stream[512];

  for (guint32 i = 0; i < BIG / 4; i++)
    counting[i] = i;
  for (int complemented = 0; engine && complemented < 2; complemented++) {
    g_assert_true (tk_sevestre_hash (engine, &(TkSevestreWork){ 1, .complemented = complemented },
        (guint8 *) counting, BIG, words, NULL));
    assert_words (words, "fb666e59 681f9624 3c68654c 34a9fbd9 9116b548 64999258 c9f716c8 72a7697b");
    g_assert_true (tk_sevestre_hash (engine, &(TkSevestreWork){ 2, .complemented = complemented },
        (guint8 *) counting, BIG, words, NULL));
    assert_words (words, "e77eb081 30a9a16f 0edf73c0 ab52565f 9d4c768a 7f2cd698 011a9e82 ffa750e2");

    g_assert_true (tk_sevestre_run (engine,
        &(TkSevestreJob){
            { .cipher = TK_SEVESTRE_KEYSTREAM }, NULL, (guint8 *) stream, sizeof stream },
        NULL));
    assert_words (
        stream, "dc53aa0c 13889eae 3680d01c a93e7e24 47afd9dd 75076498 0c70e7f1 43a0d1dc");
  }
}

static void
test_big_blocks (gconstpointer schedule)
{
  g_autoptr (TkSevestre) engine = open_engine (schedule);
  g_autoptr (TkSevestre) cpu = open_engine (NULL);
  guint32 found[TK_SEVESTRE_RATE], expected[TK_SEVESTRE_RATE];

  for (int mode = 1; engine && mode <= 2; mode++) {
    const TkSevestreWork work = { mode };

    g_assert_true (tk_sevestre_hash (engine, &work, data->data, DATA_SIZE, found, NULL));
    g_assert_true (tk_sevestre_hash (cpu, &work, data->data, DATA_SIZE, expected, NULL));
    g_assert_cmpmem (found, sizeof found, expected, sizeof expected);
    g_assert_false (tk_sevestre_hash (engine, &work, data->data, BIG + 4, found, NULL));
  }
}

static TkSevestreJob
keystream_at (guint64 block, guint8 *out, guint64 size)
{
  return (
      TkSevestreJob){ { .cipher = TK_SEVESTRE_KEYSTREAM, .key = { 7, [7] = 8 }, .nonce = { 9 } },
    NULL, out, size, .block = block };
}

/* In calls of any sizes, and with the XOR in either place. */
static void
test_keystream_goes_on (gconstpointer schedule)
{
  static const guint64 sizes[] = { 1, 6, BLOCK - 7, BLOCK + 1, 5 * BIG, 12345 };
  g_autoptr (TkSevestre) engine = open_engine (schedule);
  g_autoptr (TkSevestre) cpu = open_engine (NULL);
  g_autofree guint8 *expected = g_malloc (DATA_SIZE), *found = g_malloc (DATA_SIZE);
  /* Half way, the counter passes 32 bits. */
  const guint64 first = ((guint64) 1 << 32) - 100;
  TkSevestreJob job = keystream_at (first, expected, DATA_SIZE);

  g_assert_true (!engine || tk_sevestre_run (cpu, &job, NULL));
  for (guint way = 0; engine && way < 3; way++) {
    guint64 done = 0;

    job = keystream_at (first, NULL, 0);
    job.work.cipher = way > 0 ? TK_SEVESTRE_ENCRYPT : TK_SEVESTRE_KEYSTREAM;
    job.xor_threads = way == 2 ? 3 : 0;
    for (gsize i = 0; i < G_N_ELEMENTS (sizes); done += sizes[i++]) {
      job.in = way > 0 ? data->data + done : NULL;
      job.out = found + done;
      job.size = sizes[i];
      g_assert_true (tk_sevestre_run (engine, &job, NULL));
    }
    for (guint64 i = 0; way > 0 && i < done; i++)
      found[i] ^= data->data[i];
    g_assert_true (memcmp (found, expected, done) == 0);
  }

  job = keystream_at (G_MAXUINT64, found, 2 * BLOCK);
  g_assert_false (engine && tk_sevestre_run (engine, &job, NULL));
}

static void
assert_new_blocks (GHashTable *seen, const guint8 *stream, guint64 size)
{
  for (guint64 at = 0; at < size; at += BLOCK)
    g_assert_true (g_hash_table_add (seen, g_memdup2 (stream + at, sizeof (gint64))));
}

static void
test_keystream_never_repeats (void)
{
  g_autoptr (TkSevestre) engine = open_engine (GINT_TO_POINTER (TK_SEVESTRE_STREAMS));
  g_autoptr (TkSevestre) cpu = open_engine (NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (TkPages) stream = tk_host_new_pages (DATA_SIZE, has_gpu, NULL);
  g_autofree guint8 *last = g_malloc (BLOCK);
  TkSevestreJob job = keystream_at (0, stream->data, DATA_SIZE);

  if (!engine)
    return;
  while (job.block * BLOCK < (guint64) 9 << 30) {
    g_assert_true (tk_sevestre_run (engine, &job, NULL));
    assert_new_blocks (seen, stream->data, DATA_SIZE);
  }

  job = keystream_at (job.block - 1, last, BLOCK);
  g_assert_true (tk_sevestre_run (cpu, &job, NULL));
  g_assert_true (memcmp (last, stream->data + DATA_SIZE - BLOCK, BLOCK) == 0);

  job = keystream_at ((guint64) 1 << 32, stream->data, DATA_SIZE);
  g_assert_true (tk_sevestre_run (engine, &job, NULL));
  assert_new_blocks (seen, stream->data, DATA_SIZE);
}

static void
assert_forged (TkSevestre *engine, const TkEnvelopeKeys *keys, const guint8 *envelope, guint64 size)
{
  g_autofree guint8 *plain = g_malloc0 (size), *zeros = g_malloc0 (size);

  g_assert_false (tk_envelope_open (engine, keys, envelope, size, plain, NULL));
  g_assert_true (memcmp (plain, zeros, size) == 0);
}

static void
test_envelope (gconstpointer schedule)
{
  static const guint64 sizes[] = { BIG + 3, 0, 1, 2, 33, BLOCK - 1, BLOCK, BLOCK + 1 };
  static const guint32 nonce[TK_SEVESTRE_RATE] = { 5 };
  const TkEnvelopeKeys keys = { { 1 }, { 2 } };
  g_autoptr (TkSevestre) engine = open_engine (schedule);
  g_autoptr (TkSevestre) cpu = open_engine (NULL);

  for (gsize i = 0; engine && i < G_N_ELEMENTS (sizes); i++) {
    const guint64 size = sizes[i], whole = size + TK_ENVELOPE_OVERHEAD;
    const guint64 places[] = { 0, 8, TK_ENVELOPE_HEAD_SIZE, whole - 33, whole - 1 };
    g_autofree guint8 *found = g_malloc (whole + 1), *expected = g_malloc (whole),
                      *plain = g_malloc (whole);

    g_assert_true (tk_envelope_seal (engine, &keys, nonce, data->data, size, found, NULL));
    g_assert_true (tk_envelope_seal (cpu, &keys, nonce, data->data, size, expected, NULL));
    g_assert_true (memcmp (found, expected, whole) == 0);
    g_assert_true (tk_envelope_open (engine, &keys, found, whole, plain, NULL));
    g_assert_true (memcmp (plain, data->data, size) == 0);

    for (gsize p = 0; (size < BIG || schedule) && p < G_N_ELEMENTS (places); p++) {
      found[places[p]] ^= 1;
      assert_forged (engine, &keys, found, whole);
      found[places[p]] ^= 1;
    }
    assert_forged (engine, &(TkEnvelopeKeys){ { 1 }, { 3 } }, found, whole);
    assert_forged (engine, &(TkEnvelopeKeys){ { 3 }, { 2 } }, found, whole);

    /* The tree alone could not tell this zero from those that fill its last block. */
    memmove (found + whole - 31, found + whole - 32, 32);
    found[whole - 32] = 0;
    assert_forged (engine, &keys, found, whole + 1);
  }
}

int
main (int argc, char **argv)
{
  static const struct {
    const char *name;
    GTestDataFunc run;
    gboolean on_cpu_too;
  } of_sevestre[] = {
    { "published-words", test_published_words, TRUE },
    { "big-blocks", test_big_blocks },
    { "keystream-goes-on", test_keystream_goes_on, TRUE },
    { "envelope", test_envelope, TRUE },
  };

  g_test_init (&argc, &argv, NULL);

  g_autofree char *gpu = tk_host_open_gpu (NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TkPages) pages = data = tk_host_new_pages (DATA_SIZE, gpu != NULL, NULL);

  has_gpu = gpu != NULL;
  g_assert_true (has_gpu || !is_gpu_required ());
  for (gsize i = 0; i < DATA_SIZE / 4; i++)
    ((guint32 *) pages->data)[i] = g_rand_int (random);

  g_test_add_func ("/gpu/lee/kernels", test_lee_kernels);
  g_test_add_func ("/gpu/lee/managers", test_lee_managers);
  g_test_add_func ("/gpu/lee/sizes", test_lee_sizes);
  g_test_add_func ("/gpu/lee/launches", test_lee_launches);
  g_test_add_func ("/gpu/sevestre/keystream-never-repeats", test_keystream_never_repeats);
  for (gsize i = 0; i < G_N_ELEMENTS (of_sevestre); i++) {
    for (int schedule = !of_sevestre[i].on_cpu_too; schedule < TK_SEVESTRE_SCHEDULES; schedule++) {
      g_autofree char *path =
          g_strdup_printf ("/%s/sevestre/%s/%s", schedule == TK_SEVESTRE_ON_CPU ? "cpu" : "gpu",
              of_sevestre[i].name, tk_sevestre_schedule_names[schedule]);

      g_test_add_data_func (path, GINT_TO_POINTER (schedule), of_sevestre[i].run);
    }
  }
  return g_test_run ();
}
