#include "hash/backend.h"

#include "hash/workers.h"

typedef struct {
  gboolean ok;
  TkDigest digest;
} Result;

guint
tk_backend_count_threads (const TkBackendOptions *options)
{
  return options->threads ? MIN (options->threads, TK_MAX_THREADS) : tk_workers_cores ();
}

TkBackend *
tk_backend_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  switch (options->choice) {
    case TK_BACKEND_CUDA:
      return tk_backend_cuda_new (shape, options, error);
    case TK_BACKEND_CPU:
      return tk_backend_cpu_new (shape, options, error);
    case TK_BACKEND_AUTO:
      return tk_backend_auto_new (shape, options, error);
  }
  tk_fail (error, TK_ERROR_INVALID, "There is no back end %d", options->choice);
  return NULL;
}

gboolean
tk_backend_check (TkBackend *backend, GError **error)
{
  return !backend->klass->check || backend->klass->check (backend, error);
}

TkBackend *
tk_backend_at_work (TkBackend *backend)
{
  return backend->klass->at_work ? backend->klass->at_work (backend) : backend;
}

void
tk_backend_expect (TkBackend *backend, guint64 work)
{
  if (backend->klass->expect)
    backend->klass->expect (backend, work);
}

gboolean
tk_backend_renew (
    TkBackend **backend, const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  TkBackend *old = *backend;

  if (old && g_str_equal (old->shape.name, shape->name) && tk_backend_check (old, NULL)) {
    tk_backend_expect (old, options->work);
    return TRUE;
  }
  tk_backend_free (old);
  *backend = tk_backend_new (shape, options, error);
  return *backend != NULL;
}

void
tk_backend_init (TkBackend *backend, const TkBackendClass *klass, const TkShape *shape,
    const TkBackendOptions *options)
{
  backend->klass = klass;
  backend->shape = *shape;
  backend->device = -1;
  backend->threads = tk_backend_count_threads (options);
  backend->results = g_async_queue_new_full (g_free);
}

void
tk_backend_free (TkBackend *backend)
{
  if (!backend)
    return;
  backend->klass->free (backend);
  g_async_queue_unref (backend->results);
  g_free (backend->description);
  g_free (backend->passed_over);
  g_free (backend);
}

void
tk_backend_pin (TkBackend *backend, TkPages *pages)
{
  backend = tk_backend_at_work (backend);
  if (backend->klass->pin && !pages->unpin)
    backend->klass->pin (pages, backend->device);
}

gboolean
tk_backend_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  for (gsize i = 0; i < count; i++) {
    messages[i].failure = 0;
    messages[i].hashed_by = backend->klass->name;
  }
  return backend->klass->hash (backend, messages, count, error) &&
      tk_backend_check (backend, error);
}

gboolean
tk_backend_append (TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release,
    gpointer data, GError **error)
{
  const int failure = backend->klass->append (backend, sources, count, release, data);

  if (failure)
    g_set_error_literal (error, TK_ERROR, TK_ERROR_READ, tk_source_strerror (failure));
  return !failure && tk_backend_check (backend, error);
}

void
tk_backend_close (TkBackend *backend)
{
  backend->klass->close (backend);
}

void
tk_backend_deliver (TkBackend *backend, const TkDigest *digest_or_null)
{
  g_async_queue_push (backend->results,
      digest_or_null ? TK_NEW (Result, TRUE, *digest_or_null) : g_new0 (Result, 1));
}

gboolean
tk_backend_collect (TkBackend *backend, TkDigest *digest, GError **error)
{
  if (backend->klass->collect)
    return backend->klass->collect (backend, digest, error);

  g_autofree Result *result = g_async_queue_pop (backend->results);

  if (result->ok)
    *digest = result->digest;
  else if (tk_backend_check (backend, error))
    tk_fail (error, TK_ERROR_DEVICE, "The back end lost a digest");
  return result->ok;
}

gboolean
tk_backend_hash_parts (
    TkBackend *backend, const TkSource *parts, guint count, TkDigest *digest, GError **error)
{
  const TkBackend *first = tk_backend_at_work (backend);
  const gboolean fed = tk_backend_append (backend, parts, count, NULL, NULL, error);

  tk_backend_close (backend);
  if (tk_backend_collect (backend, digest, fed ? error : NULL) || !fed)
    return fed;
  if (first->device < 0 || tk_backend_at_work (backend) == first)
    return FALSE;
  g_clear_error (error);
  return tk_backend_hash_parts (backend, parts, count, digest, error);
}
