#include "file-hasher.h"

#include "input.h"
#include "mapping.h"
#include "tally.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each is held open, and a process may commonly have 1,024. */
#define BATCH_FILES 512
#define BATCH_SIZE ((guint64) 1 << 30)

#define CHUNK_SIZE ((gsize) 4 << 20)

/* The size of a file in /proc or /sys says nothing about what can be read from it. */
#define MIN_TRUSTED_SIZE 4097

struct _TkFileHasher {
  TkBackend *backend;
  TkFileHashed hashed;
  gpointer data;

  GPtrArray *inputs; /* of TkInput */
  guint64 size;
};

TkFileHasher *
tk_file_hasher_new (TkBackend *backend, TkFileHashed hashed, gpointer data)
{
  TkFileHasher *hasher = g_new0 (TkFileHasher, 1);

  hasher->backend = backend;
  hasher->hashed = hashed;
  hasher->data = data;
  hasher->inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_input_free);
  return hasher;
}

static void
hash_batch (TkFileHasher *hasher)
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

/* Fills @chunk unless the stream ends first. Returns -1 on an error. */
static gssize
read_chunk (int fd, const TkPages *chunk)
{
  gsize size = 0;

  while (size < chunk->size) {
    const gssize got = TEMP_FAILURE_RETRY (read (fd, chunk->data + size, chunk->size - size));

    if (got < 0)
      return -1;
    if (got == 0)
      break;
    size += (gsize) got;
  }
  return (gssize) size;
}

static gboolean
append_stream (TkBackend *backend, const char *path, int fd, GError **error)
{
  g_autoptr (TkPages) chunk = tk_pages_new (CHUNK_SIZE, error);

  while (chunk) {
    const gssize size = read_chunk (fd, chunk);

    if (size < 0)
      return tk_input_fail (path, errno, error);

    const TkSource source = tk_source_pages (chunk, 0, (gsize) size);
    tk_tally_add (source.size);
    if (!tk_backend_append (backend, &source, 1, NULL, NULL, error))
      return FALSE;
    if (source.size < chunk->size)
      return TRUE;
  }
  return FALSE;
}

/* For what has no size to go by. Any path that cannot be opened ends up here too. */
static void
hash_stream (TkFileHasher *hasher, const char *path)
{
  const gboolean is_stdin = g_str_equal (path, "-");
  const int fd = is_stdin ? STDIN_FILENO : open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  g_autoptr (GError) error = NULL;
  TkDigest digest;

  if (fd < 0) {
    tk_input_fail (path, errno, &error);
  } else {
    append_stream (hasher->backend, path, fd, &error);
    tk_backend_close (hasher->backend);
    tk_backend_collect (hasher->backend, &digest, error ? NULL : &error);
    if (!is_stdin)
      close (fd);
  }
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
tk_file_hasher_add (TkFileHasher *hasher, const char *path)
{
  TkInput *input = has_size (path) ? tk_input_open (path, NULL) : NULL;

  if (input) {
    g_ptr_array_add (hasher->inputs, input);
    hasher->size += input->size;
  }
  if (!input || hasher->inputs->len == BATCH_FILES || hasher->size >= BATCH_SIZE)
    hash_batch (hasher);
  if (!input)
    hash_stream (hasher, path);
}

void
tk_file_hasher_finish (TkFileHasher *hasher)
{
  hash_batch (hasher);
  g_ptr_array_unref (hasher->inputs);
  g_free (hasher);
}
