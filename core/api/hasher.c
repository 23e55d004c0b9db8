/* The hashing of treekeccak.h: a thin cover over a back end. */
#include "hash/backend.h"

struct _TkHasher {
  TkBackend *backend;
};

const char *
tk_version (void)
{
  return TK_VERSION;
}

static TkBackend *
open_backend (const char *tree, const TkBackendOptions *options, GError **error)
{
  TkShape shape;

  if (!tk_shape_parse (&shape, tree, error))
    return NULL;
  return tk_backend_new (&shape, options, error);
}

TkHasher *
tk_hasher_new (const char *tree, TkBackendChoice backend, guint threads, GError **error)
{
  const TkBackendOptions options = { .choice = backend, .threads = threads };
  TkBackend *opened = open_backend (tree, &options, error);

  if (!opened)
    return NULL;

  TkHasher *hasher = g_new0 (TkHasher, 1);
  hasher->backend = opened;
  return hasher;
}

gboolean
tk_hasher_update (TkHasher *hasher, const void *data, gsize size, GError **error)
{
  const TkSource source = tk_source_memory (data, size);

  return tk_backend_append (hasher->backend, &source, 1, NULL, NULL, error);
}

gboolean
tk_hasher_finish (TkHasher *hasher, guint8 digest[TK_DIGEST_SIZE], GError **error)
{
  TkDigest result;

  tk_backend_close (hasher->backend);
  if (!tk_backend_collect (hasher->backend, &result, error))
    return FALSE;
  memcpy (digest, result.bytes, TK_DIGEST_SIZE);
  return TRUE;
}

void
tk_hasher_free (TkHasher *hasher)
{
  if (!hasher)
    return;
  tk_backend_free (hasher->backend);
  g_free (hasher);
}

gboolean
tk_hash (const char *tree, TkBackendChoice backend, guint threads, const void *data, gsize size,
    guint8 digest[TK_DIGEST_SIZE], GError **error)
{
  const TkBackendOptions options = { .choice = backend, .threads = threads, .work = MAX (size, 1) };
  g_autoptr (TkBackend) opened = open_backend (tree, &options, error);
  TkMessage message = { .source = tk_source_memory (data, size) };

  if (!opened || !tk_backend_hash (opened, &message, 1, error))
    return FALSE;
  memcpy (digest, message.digest.bytes, TK_DIGEST_SIZE);
  return TRUE;
}
