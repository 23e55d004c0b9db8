#include "sum.h"

#include <sys/stat.h>

/* Each is held open, and a process may commonly have 1,024. */
#define BATCH_FILES 512
#define BATCH_SIZE ((guint64) 1 << 30)

#define CHUNK_SIZE ((gsize) 4 << 20)

/* The size of a file in /proc or /sys says nothing about what can be read from it. */
#define MIN_TRUSTED_SIZE 4097

typedef struct {
  TkBackend *backend;
  TkMeter *meter;
  TkFileHashed hashed;
  gpointer data;

  GPtrArray *inputs; /* of TkInput */
  guint64 size;
} Hasher;

static void
hash_batch (Hasher *hasher)
{
  TkInput **inputs = (TkInput **) hasher->inputs->pdata;
  const guint count = hasher->inputs->len;
  g_autofree TkMessage *messages = g_new (TkMessage, count);
  g_autoptr (GError) backend_error = NULL;

  for (guint i = 0; i < count; i++)
    messages[i].source = tk_input_source (inputs[i], 0, inputs[i]->size);
  tk_hash_files (hasher->backend, messages, count, &backend_error);

  for (guint i = 0; i < count; i++) {
    g_autoptr (GError) error = backend_error ? g_error_copy (backend_error) : NULL;

    if (!error && messages[i].failure)
      tk_input_fail (inputs[i]->path, messages[i].failure, &error);
    hasher->hashed (inputs[i]->path, error ? NULL : &messages[i].digest, error, hasher->data);
  }
  g_ptr_array_set_size (hasher->inputs, 0);
  hasher->size = 0;
}

/* For what has no size to go by. Any path that cannot be opened ends up here too. */
static void
hash_stream (Hasher *hasher, const char *typed)
{
  g_autoptr (TkAddress) address = tk_address_new (typed);
  const char *path = address->path;
  g_autoptr (GError) error = NULL;
  g_autoptr (TkInput) input = tk_input_open_stream (path, hasher->meter, &error);
  TkDigest digest;

  for (guint64 done = 0; input && !error && done <= input->size; done += CHUNK_SIZE) {
    if (tk_input_hold (input, (TkRange){ done, CHUNK_SIZE }, &error)) {
      const TkSource chunk =
          tk_source_pages (input->pages, 0, MIN (input->size - done, CHUNK_SIZE));

      tk_input_hold_next (input, (TkRange){ done + CHUNK_SIZE, CHUNK_SIZE });
      tk_input_count (input, chunk.size);
      tk_backend_append (hasher->backend, &chunk, 1, NULL, NULL, &error);
    }
  }
  tk_backend_close (hasher->backend);
  tk_backend_collect (hasher->backend, &digest, error ? NULL : &error);
  hasher->hashed (path, error ? NULL : &digest, error, hasher->data);
}

static gboolean
has_size (const char *path)
{
  struct stat status;

  return !g_str_equal (path, "-") && stat (path, &status) == 0 && S_ISREG (status.st_mode) &&
      (status.st_size >= MIN_TRUSTED_SIZE || status.st_blocks > 0);
}

void
tk_hash_paths (
    char *const *paths, TkBackend *backend, TkMeter *meter, TkFileHashed hashed, gpointer data)
{
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_input_free);
  Hasher hasher = { backend, meter, hashed, data, inputs };

  for (; *paths; paths++) {
    TkInput *input = has_size (*paths) ? tk_input_open (*paths, meter, NULL) : NULL;

    if (input) {
      g_ptr_array_add (inputs, input);
      hasher.size += input->size;
    }
    if (!input || !paths[1] || inputs->len == BATCH_FILES || hasher.size >= BATCH_SIZE)
      hash_batch (&hasher);
    if (!input)
      hash_stream (&hasher, *paths);
  }
}
