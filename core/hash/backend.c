#include "hash/backend.h"

#include "hash/kernels/kernel.h"
#include "hash/workers.h"

/* For the choice between CPU and GPU; docs/performance.md has the measurements. */
#define CUDA_START_SECONDS 0.4
#define STAGING_GB_PER_THREAD 5.0
#define LINK_GB 50.0

typedef struct {
  gboolean ok;
  TkDigest digest;
} Result;

guint
tk_backend_count_threads (const TkBackendOptions *options)
{
  return options->threads ? MIN (options->threads, TK_MAX_THREADS) : tk_workers_cores ();
}

static gboolean
gpu_would_pay (const TkShape *shape, const TkBackendOptions *options)
{
  const TkKernel *kernel = tk_kernel_find (options->kernel, NULL);

  if (options->work == 0 || !kernel)
    return TRUE;

  const double gigabytes = (double) options->work / 1e9;
  const double cores = MIN (tk_backend_count_threads (options), tk_workers_cores ());
  const double ease = shape->sponge->id == TK_SPONGE_TURBOSHAKE128 ? 2.4 : 1;

  return CUDA_START_SECONDS + gigabytes / MIN (cores * STAGING_GB_PER_THREAD, LINK_GB) <
      gigabytes / (cores * kernel->speed * ease);
}

TkBackend *
tk_backend_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  g_autoptr (GError) no_gpu = NULL;
  TkBackend *backend = NULL;

  switch (options->choice) {
    case TK_BACKEND_CUDA:
      return tk_backend_cuda_new (shape, options, error);
    case TK_BACKEND_CPU:
      return tk_backend_cpu_new (shape, options, error);
    case TK_BACKEND_AUTO:
      if (gpu_would_pay (shape, options))
        backend = tk_backend_cuda_new (shape, options, &no_gpu);
      if (backend)
        return tk_backend_failover_new (backend, options, error);
      backend = tk_backend_cpu_new (shape, options, error);
      if (backend && no_gpu)
        backend->passed_over = g_strdup (no_gpu->message);
      return backend;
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

gboolean
tk_backend_renew (
    TkBackend **backend, const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  TkBackend *old = *backend;

  if (old && g_str_equal (old->shape.name, shape->name) && tk_backend_check (old, NULL)) {
    const gboolean could_have_gpu =
        options->choice == TK_BACKEND_AUTO && !old->passed_over && old->device < 0;

    if (!could_have_gpu || !gpu_would_pay (shape, options))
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

TkPages *
tk_backend_new_pages (TkBackend *backend, gsize size, GError **error)
{
  TkPages *pages = tk_pages_new (size, error);

  backend = tk_backend_at_work (backend);
  if (pages && backend->klass->pin)
    backend->klass->pin (pages, backend->device);
  return pages;
}

gboolean
tk_backend_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  for (gsize i = 0; i < count; i++)
    messages[i].failure = 0;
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
  if (tk_backend_at_work (backend) == first)
    return FALSE;
  g_clear_error (error);
  return tk_backend_hash_parts (backend, parts, count, digest, error);
}
