#include "base/digest.h"
#include "base/output.h"
#include "cli.h"
#include "hash/workers.h"
#include "host.h"
#include "process/terminal.h"
#include "sevestre.h"

#include <stdio.h>

#define RANDOM_CHUNK (16 * TK_SEVESTRE_BIG_BLOCK_SIZE)

typedef struct {
  char *schedule;
  char *key;
  GStrv paths;

  gboolean on_gpu;
  TkSevestre *engine;
  TkPages *in, *out;
  guint64 size; /* of the file that was read */
} Run;

static void
run_clear (Run *run)
{
  g_free (run->schedule);
  g_free (run->key);
  g_strfreev (run->paths);
  tk_sevestre_free (run->engine);
  tk_pages_free (run->in);
  tk_pages_free (run->out);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

/* clang-format off */
#define SCHEDULE_ENTRY(run) \
  { "schedule", 0, 0, G_OPTION_ARG_STRING, &(run).schedule, "cpu, plain, overlapped, or streams (the default)", "HOW" }
/* clang-format on */

static gboolean
start_engine (Run *run, GError **error)
{
  int schedule = TK_SEVESTRE_STREAMS;

  if (!tk_cli_choose ("--schedule", run->schedule, tk_sevestre_schedule_names, &schedule, error))
    return FALSE;
  run->on_gpu = schedule != TK_SEVESTRE_ON_CPU;

  g_autofree char *gpu = run->on_gpu ? tk_host_open_gpu (error) : NULL;
  return (gpu || !run->on_gpu) && (run->engine = tk_sevestre_new (schedule, error));
}

static gboolean
read_file (Run *run, const char *path, GError **error)
{
  tk_pages_free (run->in);
  run->in = tk_cli_read (path, run->on_gpu, &run->size, error);
  return run->in != NULL;
}

static gboolean
run_tree800 (const TkPapersCommand *command, char **argv, GError **error)
{
  g_auto (Run) run = { NULL };
  TkSevestreWork work = { .mode = 1 };
  const GOptionEntry entries[] = {
    { "mode", 0, 0, G_OPTION_ARG_INT, &work.mode,
        "1 (the default), or 2 with longer chaining values", "N" },
    { "complemented", 0, 0, G_OPTION_ARG_NONE, &work.complemented,
        "With lane complementing on the GPU", NULL },
    SCHEDULE_ENTRY (run),
    G_OPTION_ENTRY_NULL,
  };

  if (!(run.paths = tk_cli_parse (command, argv, entries, 1, G_MAXUINT, error)) ||
      (work.mode != 1 && work.mode != 2 &&
          !tk_fail (error, TK_ERROR_INVALID, "--mode is 1 or 2")) ||
      !start_engine (&run, error))
    return FALSE;

  for (char **path = run.paths; *path; path++) {
    g_autofree char *name = tk_escape (*path);
    guint32 digest[TK_SEVESTRE_RATE];

    if (!read_file (&run, *path, error))
      return FALSE;
    if (!tk_sevestre_hash (run.engine, &work, run.in->data, run.size, digest, error)) {
      g_prefix_error (error, "Cannot hash \"%s\": ", *path);
      return FALSE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS (digest); i++)
      printf ("%08x ", digest[i]);
    printf (" %s\n", name);
  }
  return TRUE;
}

static gboolean
parse_nonce (const char *hex, guint32 *nonce, GError **error)
{
  TkDigest bytes;

  if (!hex || !tk_digest_from_typed (&bytes, hex))
    return tk_fail (error, TK_ERROR_INVALID,
        "--nonce takes 64 hex digits, which must never be used again with this key");
  memcpy (nonce, bytes.bytes, sizeof bytes);
  return TRUE;
}

static gboolean
run_cipher (const TkPapersCommand *command, char **argv, GError **error)
{
  g_auto (Run) run = { NULL };
  g_autofree char *nonce = NULL, *offset = NULL;
  gboolean xor_on_cpu = FALSE;
  TkSevestreJob job = { { .cipher = TK_SEVESTRE_ENCRYPT } };
  guint64 position = 0;
  const GOptionEntry entries[] = {
    { "key", 0, 0, G_OPTION_ARG_FILENAME, &run.key, "32 bytes", "FILE" },
    { "nonce", 0, 0, G_OPTION_ARG_STRING, &nonce, "64 hex digits", "HEX" },
    { "offset", 0, 0, G_OPTION_ARG_STRING, &offset, "Start this far into the keystream", "SIZE" },
    { "xor-on-cpu", 0, 0, G_OPTION_ARG_NONE, &xor_on_cpu, "Take only the keystream from the GPU",
        NULL },
    SCHEDULE_ENTRY (run),
    G_OPTION_ENTRY_NULL,
  };

  if (!(run.paths = tk_cli_parse (command, argv, entries, 2, 2, error)) ||
      !tk_cli_read_key (run.key, job.work.key, sizeof job.work.key, error) ||
      !parse_nonce (nonce, job.work.nonce, error) ||
      (offset && !tk_words_parse_size (offset, &position) &&
          !tk_fail (error, TK_ERROR_INVALID, "--offset takes a size, such as 4G")) ||
      !start_engine (&run, error) || !read_file (&run, run.paths[0], error))
    return FALSE;

  job.in = job.out = run.in->data;
  job.size = run.size;
  job.block = position / TK_SEVESTRE_BLOCK_SIZE;
  job.within_block = (guint32) (position % TK_SEVESTRE_BLOCK_SIZE);
  job.xor_threads = xor_on_cpu ? tk_workers_cores () : 0;
  return tk_sevestre_run (run.engine, &job, error) &&
      tk_draft_write (run.paths[1], FALSE, run.in->data, run.size, error);
}

static gboolean
run_random (const TkPapersCommand *command, char **argv, GError **error)
{
  g_auto (Run) run = { NULL };
  TkSevestreJob job = { { .cipher = TK_SEVESTRE_KEYSTREAM } };
  guint32 seed[2][TK_SEVESTRE_RATE];
  guint64 size;
  const GOptionEntry entries[] = {
    { "key", 0, 0, G_OPTION_ARG_FILENAME, &run.key,
        "A seed of 64 bytes (default: one from the system)", "FILE" },
    SCHEDULE_ENTRY (run),
    G_OPTION_ENTRY_NULL,
  };

  if (!(run.paths = tk_cli_parse (command, argv, entries, 2, 2, error)) ||
      (!tk_words_parse_size (run.paths[0], &size) &&
          !tk_fail (error, TK_ERROR_INVALID, "SIZE is in bytes, with K, M or G if you like")) ||
      !(run.key ? tk_cli_read_key (run.key, seed, sizeof seed, error)
                : tk_cli_get_random (seed, sizeof seed, error)) ||
      !start_engine (&run, error) ||
      !(run.out = tk_host_new_pages (MIN (size, RANDOM_CHUNK), run.on_gpu, error)))
    return FALSE;

  g_autoptr (TkDraft) draft = tk_draft_new (run.paths[1], FALSE, error);
  memcpy (job.work.key, seed[0], sizeof seed[0]);
  memcpy (job.work.nonce, seed[1], sizeof seed[1]);
  job.out = run.out->data;
  for (guint64 done = 0; draft && done < size; done += job.size) {
    job.size = MIN (size - done, RANDOM_CHUNK);
    if (!tk_sevestre_run (run.engine, &job, error) ||
        !tk_output_write (draft->output, done, job.out, job.size, error))
      return FALSE;
  }
  return draft && tk_draft_commit (draft, error);
}

static gboolean
run_envelope (const TkPapersCommand *command, char **argv, GError **error)
{
  g_auto (Run) run = { NULL };
  TkEnvelopeKeys keys;
  guint32 nonce[TK_SEVESTRE_RATE];
  const GOptionEntry entries[] = {
    { "key", 0, 0, G_OPTION_ARG_FILENAME, &run.key, "64 bytes: the cipher's key, and the MAC's",
        "FILE" },
    SCHEDULE_ENTRY (run),
    G_OPTION_ENTRY_NULL,
  };

  if (!(run.paths = tk_cli_parse (command, argv, entries, 2, 2, error)) ||
      !tk_cli_read_key (run.key, &keys, sizeof keys, error) || !start_engine (&run, error) ||
      !read_file (&run, run.paths[0], error) ||
      !(run.out = tk_host_new_pages (run.size + TK_ENVELOPE_OVERHEAD, run.on_gpu, error)))
    return FALSE;

  if (command == &tk_papers_encrypt)
    return tk_cli_get_random (nonce, sizeof nonce, error) &&
        tk_envelope_seal (run.engine, &keys, nonce, run.in->data, run.size, run.out->data, error) &&
        tk_draft_write (run.paths[1], FALSE, run.out->data, run.size + TK_ENVELOPE_OVERHEAD, error);

  if (tk_envelope_open (run.engine, &keys, run.in->data, run.size, run.out->data, error))
    return tk_draft_write (
        run.paths[1], FALSE, run.out->data, run.size - TK_ENVELOPE_OVERHEAD, error);
  g_prefix_error (error, "Cannot decrypt \"%s\": ", run.paths[0]);
  return FALSE;
}

const TkPapersCommand tk_papers_tree800 = { "tree800", "FILE...",
  "Hash files with a tree mode of Sevestre", run_tree800 };
const TkPapersCommand tk_papers_cipher = { "cipher", "IN OUT",
  "XOR a file with his keystream, without authentication", run_cipher };
const TkPapersCommand tk_papers_random = { "random", "SIZE OUT",
  "Write a file from his random generator", run_random };
const TkPapersCommand tk_papers_encrypt = { "encrypt", "IN OUT",
  "Encrypt and authenticate a file in one pass", run_envelope };
const TkPapersCommand tk_papers_decrypt = { "decrypt", "IN OUT",
  "Check such a file, and only then write what it holds", run_envelope };
