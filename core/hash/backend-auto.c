/* A back end that starts on the CPU, moves to the GPU between two messages once CUDA has started,
 * and moves back if the GPU fails. Whole messages are then hashed again. An appended message stays
 * where it was begun, and so is lost. */
#include "hash/kernels/kernel.h"
#include "hash/team.h"
#include "hash/workers.h"

/* A process that has started CUDA is slower to end, so a brief stream is left to the CPU. */
#define BRIEF_LIFE (1500 * G_TIME_SPAN_MILLISECOND)

/* For weighing the CPU against the GPU; docs/performance.md has the measurements. */
#define CUDA_START_SECONDS 0.35
#define CUDA_EXIT_SECONDS 0.13
#define YIELD_OF_BUSY_CORES 0.7
#define STAGING_GB_PER_THREAD 5.0
#define LINK_GB 50.0

typedef struct {
  TkBackend base;
  TkBackendOptions options;
  TkBackend *cpu;
  TkBackend *gpu;      /* atomic; NULL until the move */
  int has_failed;      /* atomic */
  GAsyncQueue *closed; /* the one that has each closed message */

  /* The feeder's. */
  TkBackend *open; /* the one that has the open message, or NULL */
  TkTeam *team;
  gint64 created;
  guint64 work; /* all that has been announced */
  gboolean has_called;
} Auto;

static TkBackend *
auto_at_work (TkBackend *backend)
{
  Auto *self = (Auto *) backend;
  TkBackend *gpu = g_atomic_pointer_get (&self->gpu);
  g_autoptr (GError) cause = NULL;

  if (!gpu || tk_backend_check (gpu, &cause))
    return gpu ? gpu : self->cpu;
  if (g_atomic_int_compare_and_exchange (&self->has_failed, FALSE, TRUE) && self->options.moved)
    self->options.moved (cause, self->cpu, self->options.data);
  return self->cpu;
}

/* The seconds that the GPU saves on @work, if the CPU @hashes_meanwhile or if it does not. */
static double
count_saving (const Auto *self, guint64 work, gboolean hashes_meanwhile)
{
  const double gigabytes = (double) work / 1e9;
  const double cores = MIN (self->base.threads, tk_workers_cores ());
  const double ease = self->base.shape.sponge->id == TK_SPONGE_TURBOSHAKE128 ? 2.4 : 1;
  const double cpu =
      cores * YIELD_OF_BUSY_CORES * tk_kernel_find (self->options.kernel, NULL)->speed * ease;
  const double gpu = MIN (cores * STAGING_GB_PER_THREAD, LINK_GB);
  const double left = MAX (gigabytes - (hashes_meanwhile ? cpu * CUDA_START_SECONDS : 0), 0);

  return gigabytes / cpu - (CUDA_START_SECONDS + left / gpu + CUDA_EXIT_SECONDS);
}

static gboolean
is_undecided (const Auto *self)
{
  return !self->gpu && !self->cpu->passed_over;
}

static void
call_gpu (Auto *self)
{
  if (!self->has_called)
    tk_backend_cuda_start (self->options.device);
  self->has_called = TRUE;
}

static void
move_to_gpu (Auto *self, gboolean waits)
{
  g_autoptr (GError) cause = NULL;

  if (!is_undecided (self) || self->open ||
      !(waits || tk_backend_cuda_has_started (self->options.device)))
    return;

  g_atomic_pointer_set (
      &self->gpu, tk_backend_cuda_new (&self->base.shape, &self->options, &cause));
  if (cause)
    self->cpu->passed_over = g_strdup (cause->message);
  if (self->options.moved)
    self->options.moved (NULL, cause ? self->cpu : self->gpu, self->options.data);
}

static void
begin_message (Auto *self)
{
  if (is_undecided (self) && self->options.work == 0 &&
      g_get_monotonic_time () - self->created >= BRIEF_LIFE)
    call_gpu (self);
}

static void
auto_expect (TkBackend *backend, guint64 work)
{
  Auto *self = (Auto *) backend;

  if (!is_undecided (self))
    return;
  self->work = MIN (self->work, TK_WORK_HEAVY) + MIN (work, TK_WORK_HEAVY);
  if (!self->has_called && count_saving (self, self->work, TRUE) > 0)
    call_gpu (self);
  move_to_gpu (self, work == TK_WORK_ON_DEVICE);
}

static gboolean
auto_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  Auto *self = (Auto *) backend;
  guint64 work = 0;

  begin_message (self);
  move_to_gpu (self, FALSE);
  if ((is_undecided (self) ? self->has_called : auto_at_work (backend) == self->gpu) &&
      tk_team_can_share (messages, count, backend->threads)) {
    if (!self->team)
      self->team = tk_team_new (&backend->shape, &self->options);
    return tk_team_hash (self->team, messages, count, error);
  }

  for (gsize i = 0; i < count; i++)
    work += messages[i].source.size;
  if (self->has_called && is_undecided (self))
    move_to_gpu (self, count_saving (self, work, FALSE) > 0);
  if (auto_at_work (backend) == self->gpu && tk_backend_hash (self->gpu, messages, count, NULL))
    return TRUE;
  auto_at_work (backend); /* so that the owner hears of a failure */
  return tk_backend_hash (self->cpu, messages, count, error);
}

/* Only the GPU can take device memory, even if that means losing the message. */
static int
auto_append (
    TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release, gpointer data)
{
  Auto *self = (Auto *) backend;

  if (!self->open) {
    begin_message (self);
    self->open =
        count > 0 && sources->kind == TK_SOURCE_DEVICE ? self->gpu : auto_at_work (backend);
  }
  return self->open->klass->append (self->open, sources, count, release, data);
}

static void
auto_close (TkBackend *backend)
{
  Auto *self = (Auto *) backend;
  TkBackend *inner = self->open ? g_steal_pointer (&self->open) : auto_at_work (backend);

  tk_backend_close (inner);
  g_async_queue_push (self->closed, inner);
  move_to_gpu (self, FALSE);
}

static gboolean
auto_collect (TkBackend *backend, TkDigest *digest, GError **error)
{
  const gboolean ok =
      tk_backend_collect (g_async_queue_pop (((Auto *) backend)->closed), digest, error);

  auto_at_work (backend); /* so that the owner hears of a failure before it hears of the loss */
  return ok;
}

static void
auto_free (TkBackend *backend)
{
  Auto *self = (Auto *) backend;

  tk_team_free (self->team);
  tk_backend_free (self->gpu);
  tk_backend_free (self->cpu);
  g_async_queue_unref (self->closed);
}

static const TkBackendClass auto_class = {
  .name = "auto",
  .hash = auto_hash,
  .append = auto_append,
  .close = auto_close,
  .free = auto_free,
  .collect = auto_collect,
  .at_work = auto_at_work,
  .expect = auto_expect,
};

TkBackend *
tk_backend_auto_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  Auto *self = TK_NEW (Auto, .options = *options, .cpu = tk_backend_cpu_new (shape, options, error),
      .closed = g_async_queue_new (), .created = g_get_monotonic_time ());
  g_autoptr (TkBackend) backend = &self->base;

  tk_backend_init (backend, &auto_class, shape, options);
  if (!self->cpu)
    return NULL;

  /* The owner can see for itself where it starts. */
  self->options.moved = NULL;
  auto_expect (backend, options->work);
  self->options.moved = options->moved;
  return g_steal_pointer (&backend);
}
