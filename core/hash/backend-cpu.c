#include "hash/backend.h"
#include "hash/tree.h"
#include "hash/workers.h"

/* Below this, a message is not worth sharing out among threads. */
#define SHARE_SIZE ((guint64) 512 * 1024)

#define MIN_FILE_WINDOW ((guint64) 16 << 20)

typedef struct {
  TkBackend base;
  const TkKernel *kernel;
  TkTree *shared;  /* all threads on one message */
  GPtrArray *solo; /* of TkTree: a message for each thread */
} CpuBackend;

typedef struct {
  CpuBackend *cpu;
  TkMessage *messages;
  guint64 solo_limit;
} Batch;

/* A file goes by a stripe at a time, so that the disk sees it read from front to back. */
static void
hash_message (const TkShape *shape, TkTree *tree, TkMessage *message)
{
  const TkSource *source = &message->source;
  const guint64 window = MAX (shape->leaves * shape->block_size, MIN_FILE_WINDOW);

  if (source->kind != TK_SOURCE_FILE) {
    message->failure = tk_tree_absorb (tree, source, 1);
  } else {
    for (guint64 done = 0; done < source->size && !message->failure; done += window) {
      TkSource part = *source;

      part.offset += done;
      part.size = MIN (window, source->size - done);
      message->failure = tk_tree_absorb (tree, &part, 1);
    }
  }
  tk_tree_finish (tree, &message->digest);
}

static void
hash_solo (gpointer data, gsize index, guint worker)
{
  const Batch *batch = data;
  TkMessage *message = &batch->messages[index];

  if (message->source.size <= batch->solo_limit)
    hash_message (&batch->cpu->base.shape, batch->cpu->solo->pdata[worker], message);
}

static gboolean
cpu_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  CpuBackend *cpu = (CpuBackend *) backend;
  guint64 total = 0;

  while (cpu->solo->len < MIN (backend->threads, count)) {
    TkTree *tree = tk_tree_new (&backend->shape, cpu->kernel, 1, error);

    if (!tree)
      return FALSE;
    g_ptr_array_add (cpu->solo, tree);
  }

  /* A thread for each message needs no waiting, but a message that is much of one thread's share
   * would keep the others idle at the end. Those are hashed by all threads together. */
  for (gsize i = 0; i < count; i++)
    total += messages[i].source.size;
  Batch batch = { cpu, messages, MAX (total / MAX (backend->threads, 1) / 4, SHARE_SIZE) };

  tk_workers_run (backend->threads, count, hash_solo, &batch);
  for (gsize i = 0; i < count; i++)
    if (messages[i].source.size > batch.solo_limit)
      hash_message (&backend->shape, cpu->shared, &messages[i]);
  return TRUE;
}

static int
cpu_append (
    TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release, gpointer data)
{
  const int failure = tk_tree_absorb (((CpuBackend *) backend)->shared, sources, count);

  if (release)
    release (data);
  return failure;
}

static void
cpu_close (TkBackend *backend)
{
  TkDigest digest;

  tk_tree_finish (((CpuBackend *) backend)->shared, &digest);
  tk_backend_deliver (backend, &digest);
}

static void
cpu_free (TkBackend *backend)
{
  CpuBackend *cpu = (CpuBackend *) backend;

  tk_tree_free (cpu->shared);
  g_ptr_array_unref (cpu->solo);
}

static const TkBackendClass cpu_class = {
  .name = "cpu",
  .hash = cpu_hash,
  .append = cpu_append,
  .close = cpu_close,
  .free = cpu_free,
};

TkBackend *
tk_backend_cpu_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  const TkKernel *kernel = tk_kernel_find (options->kernel, error);

  if (!kernel)
    return NULL;

  CpuBackend *cpu = g_new0 (CpuBackend, 1);
  g_autoptr (TkBackend) backend = &cpu->base;

  tk_backend_init (backend, &cpu_class, shape, options);
  backend->description = g_strdup_printf (
      "%s, %u thread%s", kernel->name, backend->threads, backend->threads == 1 ? "" : "s");
  cpu->kernel = kernel;
  cpu->solo = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_tree_free);
  cpu->shared = tk_tree_new (&backend->shape, kernel, backend->threads, error);
  return cpu->shared ? g_steal_pointer (&backend) : NULL;
}
