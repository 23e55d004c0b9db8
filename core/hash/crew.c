#include "hash/crew.h"

/* The workers may be this far ahead, so that they go on while results are printed or synced. */
#define MAX_PENDING 1024

typedef struct {
  gpointer item;
  gboolean is_done; /* under the lock */
} Entry;

struct _TkCrew {
  TkCrewJob job;
  guint threads;
  TkBackend **backend;

  GThreadPool *pool;
  GAsyncQueue *idle; /* of the pool's TkBackend */
  GQueue pending;    /* of Entry */
  Entry *first;      /* is held back from the pool, as it may be the only one */

  GMutex lock;
  GCond progress;
  const Entry *awaited;
};

static void
work_in_pool (gpointer data, gpointer user_data)
{
  Entry *entry = data;
  TkCrew *crew = user_data;
  TkBackend *backend = g_async_queue_try_pop (crew->idle);

  crew->job.work (entry->item, &backend, 1, crew->job.data);
  if (backend)
    g_async_queue_push (crew->idle, backend);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&crew->lock);
  entry->is_done = TRUE;
  if (entry == crew->awaited)
    g_cond_signal (&crew->progress);
}

static void
work_here (TkCrew *crew, Entry *entry)
{
  crew->job.work (entry->item, crew->backend, crew->threads, crew->job.data);
  entry->is_done = TRUE;
}

/* Where the system refuses threads, it makes do with fewer, or with none. */
static void
start (TkCrew *crew, Entry *entry)
{
  if (!crew->pool && crew->threads > 1)
    crew->pool = g_thread_pool_new (work_in_pool, crew, (int) crew->threads, TRUE, NULL);
  if (crew->pool && g_thread_pool_get_num_threads (crew->pool) > 0)
    g_thread_pool_push (crew->pool, entry, NULL);
  else
    work_here (crew, entry);
}

static gboolean
is_done (TkCrew *crew, const Entry *entry, gboolean waits)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&crew->lock);

  for (crew->awaited = entry; waits && !entry->is_done;)
    g_cond_wait (&crew->progress, &crew->lock);
  crew->awaited = NULL;
  return entry->is_done;
}

/* Gives out what is done, and waits until at most @kept are left. */
static void
give_out (TkCrew *crew, guint kept)
{
  if (crew->first && crew->pending.length > kept)
    work_here (crew, g_steal_pointer (&crew->first));
  while (crew->pending.length > 0 &&
      is_done (crew, g_queue_peek_head (&crew->pending), crew->pending.length > kept)) {
    g_autofree Entry *entry = g_queue_pop_head (&crew->pending);

    crew->job.take (entry->item, crew->job.data);
  }
}

void
tk_crew_add (TkCrew *crew, gpointer item, TkItemKind kind)
{
  Entry *entry = TK_NEW (Entry, item, kind == TK_ITEM_DONE);

  if (kind == TK_ITEM_LARGE) {
    tk_crew_flush (crew);
    work_here (crew, entry);
  } else if (kind == TK_ITEM_SMALL && !crew->pool && !crew->first && crew->threads > 1) {
    crew->first = entry;
  } else if (kind == TK_ITEM_SMALL) {
    if (crew->first)
      start (crew, g_steal_pointer (&crew->first));
    start (crew, entry);
  }
  g_queue_push_tail (&crew->pending, entry);
  give_out (crew, MAX_PENDING);
}

void
tk_crew_flush (TkCrew *crew)
{
  give_out (crew, 0);
}

TkCrew *
tk_crew_new (const TkCrewJob *job, guint threads, TkBackend **backend)
{
  TkCrew *crew = TK_NEW (TkCrew, *job, threads, backend,
      .idle = g_async_queue_new_full ((GDestroyNotify) tk_backend_free));

  g_mutex_init (&crew->lock);
  g_cond_init (&crew->progress);
  return crew;
}

void
tk_crew_free (TkCrew *crew)
{
  tk_crew_flush (crew);
  if (crew->pool)
    g_thread_pool_free (crew->pool, FALSE, TRUE);
  g_async_queue_unref (crew->idle);
  g_mutex_clear (&crew->lock);
  g_cond_clear (&crew->progress);
  g_free (crew);
}
