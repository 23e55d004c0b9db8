/* Times the back ends on random bytes in memory, beside their ceilings and beside OpenSSL. */
#include "base/period.h"
#include "base/words.h"
#include "bench/measure.h"
#include "command.h"
#include "hash/backend.h"
#include "hash/kernels/kernel.h"
#include "probe.h"

#include <openssl/evp.h>

#define SMALL_MESSAGE_SIZE ((gsize) 500000)
#define SMALL_MESSAGES 10000

/* Slow hashes get no more than this, which is still beyond any cache of one core. */
#define ONE_CORE_SIZE ((gsize) 256 << 20)

typedef struct {
  TkShape shape;
  TkHashOptions options;
  int runs;
  gboolean json;
  TkPages *data;
  GError *error;
} Bench;

/* Messages of one size that follow each other through @whole, and start again at its end. */
typedef struct {
  TkBackend *backend;
  TkSource whole;
  gsize message_size;
  gsize count;
  const TkMessage *expected; /* for one pass through @whole */
} Hashing;

typedef struct {
  const Bench *bench;
  const char *algorithm; /* of OpenSSL */
  TkPages *target;       /* of memcpy() */
} Peer;

static TkMessage *
hash_messages (const Hashing *hashing, GError **error)
{
  const gsize places = hashing->whole.size / hashing->message_size;
  g_autofree TkMessage *messages = g_new0 (TkMessage, hashing->count);

  for (gsize i = 0; i < hashing->count; i++) {
    messages[i].source = hashing->whole;
    messages[i].source.data += i % places * hashing->message_size;
    messages[i].source.size = hashing->message_size;
  }
  if (!tk_backend_hash (hashing->backend, messages, hashing->count, error))
    return NULL;
  return g_steal_pointer (&messages);
}

static double
time_hashing (gpointer data, GError **error)
{
  const Hashing *hashing = data;
  const gsize places = hashing->whole.size / hashing->message_size;
  const gint64 start = g_get_monotonic_time ();
  g_autofree TkMessage *messages = hash_messages (hashing, error);
  const double rate = tk_measure_rate (start, hashing->count * hashing->message_size);

  for (gsize i = 0; messages && i < hashing->count; i++) {
    if (!tk_digest_equal (&messages[i].digest, &hashing->expected[i % places].digest)) {
      tk_fail (error, TK_ERROR_DEVICE, "The digest of message %zu is wrong", i);
      break;
    }
  }
  return rate;
}

static double
time_openssl (gpointer data, GError **error)
{
  const Peer *peer = data;
  const gsize size = MIN (peer->bench->data->size, ONE_CORE_SIZE);
  const gint64 start = g_get_monotonic_time ();
  guint8 digest[EVP_MAX_MD_SIZE];

  if (!EVP_Q_digest (NULL, peer->algorithm, NULL, peer->bench->data->data, size, digest, NULL))
    tk_fail (error, TK_ERROR_INVALID, "OpenSSL has no %s", peer->algorithm);
  return tk_measure_rate (start, size);
}

static double
time_memcpy (gpointer data, GError **error)
{
  const Peer *peer = data;
  const TkPages *from = peer->bench->data;
  const gint64 start = g_get_monotonic_time ();

  for (gsize done = 0; done < from->size; done += peer->target->size)
    memcpy (peer->target->data, from->data + done, MIN (peer->target->size, from->size - done));
  return tk_measure_rate (start, from->size);
}

static double
time_link (gpointer data, GError **error)
{
  const Bench *bench = data;

  return tk_gpu_probe_link ((int) bench->options.device, bench->data->data, bench->data->size,
             TK_DEFAULT_SEGMENT_SIZE, error) /
      1e9;
}

static double
time_permutations (gpointer data, GError **error)
{
  return tk_gpu_probe_permutations ((int) ((const Bench *) data)->options.device, error) / 1e9;
}

/* From the first error on, this and the steps below do nothing. */
static void
measure (Bench *bench, const char *id, const char *work, const TkBackend *backend, TkTrial trial,
    gpointer data)
{
  const TkMeasurement measurement = { id, work, "GB/s", backend ? backend->description : NULL };

  if (!bench->error)
    tk_measure (&measurement, trial, data, (guint) bench->runs, bench->json, &bench->error);
}

static TkBackend *
open_backend (Bench *bench, TkBackendChoice choice, const char *kernel, guint threads)
{
  const TkBackendOptions options = { choice, bench->options.device, threads, kernel };

  return bench->error ? NULL : tk_backend_new (&bench->shape, &options, &bench->error);
}

/* What every timed run is held to comes from the portable kernel. */
static TkMessage *
expect_digests (Bench *bench, gsize message_size)
{
  g_autoptr (TkBackend) backend = open_backend (bench, TK_BACKEND_CPU, "portable", 0);
  const Hashing hashing = { backend, tk_source_pages (bench->data, 0, bench->data->size),
    message_size, bench->data->size / message_size, NULL };

  return backend ? hash_messages (&hashing, &bench->error) : NULL;
}

static void
bench_one_core (Bench *bench, Hashing hashing)
{
  hashing.count = MIN (hashing.count, ONE_CORE_SIZE / hashing.message_size);
  measure (bench, "openssl-sha3-256", "OpenSSL SHA3-256, one core", NULL, time_openssl,
      &(Peer){ bench, "SHA3-256", NULL });

  for (const TkKernel *const *kernel = tk_kernel_list (); *kernel; kernel++) {
    g_autoptr (TkBackend) backend = open_backend (bench, TK_BACKEND_CPU, (*kernel)->name, 1);
    g_autofree char *id = g_strconcat ("cpu-", (*kernel)->name, NULL);

    hashing.backend = backend;
    measure (bench, id, "32 MiB segments, one core", backend, time_hashing, &hashing);
  }
  measure (bench, "openssl-sha256", "OpenSSL SHA-256, one core", NULL, time_openssl,
      &(Peer){ bench, "SHA-256", NULL });
}

static void
bench_cpu (Bench *bench, Hashing large, Hashing small)
{
  g_autoptr (TkBackend) backend =
      open_backend (bench, TK_BACKEND_CPU, NULL, bench->options.threads);

  bench_one_core (bench, large);
  large.backend = small.backend = backend;
  measure (bench, "cpu-all", "32 MiB segments", backend, time_hashing, &large);
  measure (bench, "cpu-small", "Messages of 500 KB", backend, time_hashing, &small);
}

static void
bench_cuda (Bench *bench, TkBackend *backend, Hashing large, Hashing small)
{
  g_autoptr (TkPages) target =
      bench->error ? NULL : tk_pages_new (TK_DEFAULT_SEGMENT_SIZE, &bench->error);

  if (target)
    tk_backend_pin (backend, target);
  large.backend = small.backend = backend;
  measure (bench, "memcpy", "memcpy into pinned memory, one core", NULL, time_memcpy,
      &(Peer){ bench, NULL, target });
  measure (
      bench, "cuda-ordinary", "32 MiB segments in ordinary memory", backend, time_hashing, &large);

  tk_backend_pin (backend, bench->data);
  small.count = SMALL_MESSAGES;
  large.count *= 4;
  measure (bench, "cuda-link", "Bare copy from pinned memory", backend, time_link, bench);
  measure (bench, "cuda-pinned", "32 MiB segments in pinned memory", backend, time_hashing, &large);
  measure (bench, "cuda-small", "10,000 messages of 500 KB in pinned memory", backend, time_hashing,
      &small);

  void *resident = bench->error ? NULL
                                : tk_gpu_probe_upload ((int) bench->options.device,
                                      bench->data->data, bench->data->size, &bench->error);
  large.whole = (TkSource){ .kind = TK_SOURCE_DEVICE, .data = resident, .size = bench->data->size };
  large.count *= 8;
  measure (bench, "cuda-permutations", "Bare permutations, at SHAKE256's rate", backend,
      time_permutations, bench);
  measure (
      bench, "cuda-resident", "32 MiB segments in device memory", backend, time_hashing, &large);
  tk_gpu_probe_free (resident);
}

static void
bench_all (Bench *bench)
{
  const TkBackendChoice choice = bench->options.choice;
  const TkSource whole = tk_source_pages (bench->data, 0, bench->data->size);
  g_autoptr (TkBackend) gpu = choice == TK_BACKEND_CPU
      ? NULL
      : open_backend (bench, TK_BACKEND_CUDA, NULL, bench->options.threads);

  if (bench->error && choice == TK_BACKEND_AUTO) {
    tk_complain ("%s", bench->error->message);
    g_clear_error (&bench->error);
  }

  g_autofree TkMessage *of_large = expect_digests (bench, TK_DEFAULT_SEGMENT_SIZE);
  g_autofree TkMessage *of_small = expect_digests (bench, SMALL_MESSAGE_SIZE);
  const Hashing large = { NULL, whole, TK_DEFAULT_SEGMENT_SIZE,
    whole.size / TK_DEFAULT_SEGMENT_SIZE, of_large };
  const Hashing small = { NULL, whole, SMALL_MESSAGE_SIZE, whole.size / SMALL_MESSAGE_SIZE,
    of_small };

  if (choice != TK_BACKEND_CUDA)
    bench_cpu (bench, large, small);
  if (gpu)
    bench_cuda (bench, gpu, large, small);
}

static int
run_bench (const TkCommand *command, char **argv)
{
  g_autofree char *size_text = NULL, *tree = NULL;
  Bench bench = { .runs = 5 };
  const GOptionEntry entries[] = {
    { "size", 0, 0, G_OPTION_ARG_STRING, &size_text, "Random bytes to hash (default: 1G)", "SIZE" },
    { "runs", 0, 0, G_OPTION_ARG_INT, &bench.runs, "Timed runs for each figure (default: 5)", "N" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &bench.json, "Print a line of JSON for each figure", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) arguments = tk_command_parse (command, argv, entries, &bench.options, &tree);
  guint64 size = (guint64) 1 << 30;

  if (!arguments || !tk_shape_parse (&bench.shape, tree, NULL))
    return TK_EXIT_TROUBLE;

  if (size_text && (!tk_words_parse_size (size_text, &size) || size < TK_DEFAULT_SEGMENT_SIZE))
    return tk_complain_of_usage (command, "--size is 32M or more, and not \"%s\"", size_text);
  if (bench.runs < 1 || bench.runs > 1000)
    return tk_complain_of_usage (command, "--runs goes from 1 to 1000");

  g_autoptr (TkPages) data = tk_pages_new (size, &bench.error);
  if (data) {
    bench.data = data;
    tk_measure_fill (data->data, data->size, 0);
    bench_all (&bench);
  }

  g_autoptr (GError) error = bench.error;
  return error ? tk_complain ("%s", error->message) : 0;
}

const TkCommand tk_command_bench = {
  "bench",
  NULL,
  "Measure the back ends of this machine, beside OpenSSL",
  "Each figure is a median, with its range. GB is 10^9 bytes. Every digest is checked.\n\n"
  "Examples:\n"
  "  treekeccak bench\n"
  "  treekeccak bench --backend cpu --tree turboshake128 --json\n",
  run_bench,
};
