/* A back end that wraps a GPU and the CPU, which takes over when the GPU fails. Whole messages are
 * then hashed again. An appended message stays where it was begun, and so is lost. */
#include "hash/backend.h"

typedef struct {
  TkBackend base;
  TkBackend *gpu;
  TkBackend *cpu;
  TkBackendOptions options;
  int has_failed;      /* atomic */
  TkBackend *open;     /* the one that has the open message, or NULL */
  GAsyncQueue *closed; /* the one that has each closed message */
} Failover;

static TkBackend *
failover_at_work (TkBackend *backend)
{
  Failover *self = (Failover *) backend;
  g_autoptr (GError) cause = NULL;

  if (tk_backend_check (self->gpu, &cause))
    return self->gpu;
  if (g_atomic_int_compare_and_exchange (&self->has_failed, FALSE, TRUE) &&
      self->options.failed_over)
    self->options.failed_over (cause, self->cpu, self->options.data);
  return self->cpu;
}

static gboolean
failover_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  Failover *self = (Failover *) backend;

  if (failover_at_work (backend) == self->gpu && tk_backend_hash (self->gpu, messages, count, NULL))
    return TRUE;
  return tk_backend_hash (failover_at_work (backend), messages, count, error);
}

/* Only the GPU can take device memory, even if that means losing the message. */
static int
failover_append (
    TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release, gpointer data)
{
  Failover *self = (Failover *) backend;

  if (!self->open)
    self->open =
        count > 0 && sources->kind == TK_SOURCE_DEVICE ? self->gpu : failover_at_work (backend);
  return self->open->klass->append (self->open, sources, count, release, data);
}

static void
failover_close (TkBackend *backend)
{
  Failover *self = (Failover *) backend;
  TkBackend *inner = self->open ? g_steal_pointer (&self->open) : failover_at_work (backend);

  tk_backend_close (inner);
  g_async_queue_push (self->closed, inner);
}

static gboolean
failover_collect (TkBackend *backend, TkDigest *digest, GError **error)
{
  const gboolean ok =
      tk_backend_collect (g_async_queue_pop (((Failover *) backend)->closed), digest, error);

  failover_at_work (backend); /* so that the owner hears of a failure before it hears of the loss */
  return ok;
}

static void
failover_free (TkBackend *backend)
{
  Failover *self = (Failover *) backend;

  tk_backend_free (self->gpu);
  tk_backend_free (self->cpu);
  g_async_queue_unref (self->closed);
}

TkBackend *
tk_backend_failover_new (TkBackend *gpu, const TkBackendOptions *options, GError **error)
{
  static const TkBackendClass klass = { "auto", NULL, failover_hash, failover_append,
    failover_close, NULL, failover_free, failover_collect, failover_at_work };
  Failover *self =
      TK_NEW (Failover, .gpu = gpu, .cpu = tk_backend_cpu_new (&gpu->shape, options, error),
          .options = *options, .closed = g_async_queue_new ());
  g_autoptr (TkBackend) backend = &self->base;

  tk_backend_init (backend, &klass, &gpu->shape, options);
  backend->device = gpu->device;
  return self->cpu ? g_steal_pointer (&backend) : NULL;
}
