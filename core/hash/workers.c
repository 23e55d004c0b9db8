#include "hash/workers.h"

#include <sched.h>
#include <stdatomic.h>

/* Reference-counted, since a helper may get its turn after the loop has ended. */
typedef struct {
  TkTask task;
  gpointer data;
  gsize count;
  atomic_size_t next_index;
  atomic_uint next_worker;
  atomic_uint references;

  GMutex lock;
  GCond finished;
  gsize done;
} Loop;

guint
tk_workers_cores (void)
{
  cpu_set_t allowed;

  if (sched_getaffinity (0, sizeof allowed, &allowed) == 0)
    return (guint) CPU_COUNT (&allowed);
  return MIN (g_get_num_processors (), TK_MAX_THREADS);
}

static void
loop_unref (Loop *loop)
{
  if (atomic_fetch_sub (&loop->references, 1) > 1)
    return;
  g_mutex_clear (&loop->lock);
  g_cond_clear (&loop->finished);
  g_free (loop);
}

static void
take_tasks (Loop *loop)
{
  const guint worker = atomic_fetch_add (&loop->next_worker, 1);
  gsize index, done = 0;

  for (; (index = atomic_fetch_add (&loop->next_index, 1)) < loop->count; done++)
    loop->task (loop->data, index, worker);
  if (done == 0)
    return;

  g_mutex_lock (&loop->lock);
  loop->done += done;
  if (loop->done == loop->count)
    g_cond_signal (&loop->finished);
  g_mutex_unlock (&loop->lock);
}

static void
help (gpointer loop, gpointer unused)
{
  take_tasks (loop);
  loop_unref (loop);
}

/* The pool grows to the most helpers ever asked for. Where the system refuses a thread, the loops
 * make do with fewer. */
static GThreadPool *
get_pool (guint helpers)
{
  static GMutex lock;
  static GThreadPool *pool;
  static guint size;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (helpers > size) {
    if (pool)
      g_thread_pool_set_max_threads (pool, (int) helpers, NULL);
    else
      pool = g_thread_pool_new (help, NULL, (int) helpers, TRUE, NULL);
    size = helpers;
  }
  return pool && g_thread_pool_get_num_threads (pool) > 0 ? pool : NULL;
}

void
tk_workers_run (guint threads, gsize count, TkTask task, gpointer data)
{
  const gsize useful = MIN (threads, count);
  GThreadPool *pool = useful > 1 ? get_pool ((guint) useful - 1) : NULL;

  if (!pool) {
    for (gsize index = 0; index < count; index++)
      task (data, index, 0);
    return;
  }

  Loop *loop = g_new0 (Loop, 1);
  loop->task = task;
  loop->data = data;
  loop->count = count;
  atomic_init (&loop->references, (guint) useful);
  g_mutex_init (&loop->lock);
  g_cond_init (&loop->finished);

  for (gsize helper = 1; helper < useful; helper++)
    g_thread_pool_push (pool, loop, NULL);
  take_tasks (loop);

  g_mutex_lock (&loop->lock);
  while (loop->done < count)
    g_cond_wait (&loop->finished, &loop->lock);
  g_mutex_unlock (&loop->lock);
  loop_unref (loop);
}
