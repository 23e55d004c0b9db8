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

  GPtrArray *workers; /* of GThread; NULL until they are needed */
  GAsyncQueue *due;   /* of Entry; the crew itself tells a worker to end */
  GQueue pending;     /* of Entry */
  Entry *first;       /* is held back from the workers, as it may be the only one */

  GMutex lock;
  GCond progress;
  const Entry *awaited;
};

static gpointer
run_worker (gpointer data)
{
  TkCrew *crew = data;
  g_autoptr (TkBackend) backend = NULL;

  for (Entry *entry; (entry = g_async_queue_pop (crew->due)) != data;) {
    crew->job.work (entry->item, &backend, 1, crew->job.data);

    G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&crew->lock);
    entry->is_done = TRUE;
    if (entry == crew->awaited)
      g_cond_signal (&crew->progress);
  }
  return NULL;
}

static void
join (gpointer thread)
{
  g_thread_join (thread);
}

static void
work_here (TkCrew *crew, Entry *entry)
{
  crew->job.work (entry->item, crew->backend, crew->threads, crew->job.data);
  entry->is_done = TRUE;
}

/* Where the system refuses threads, it makes do with fewer, or with none. Those of a GThreadPool
 * cannot be joined, and would still be ending in libcrypto as the process does. */
static void
start (TkCrew *crew, Entry *entry)
{
  if (!crew->workers && crew->threads > 1) {
    crew->workers = g_ptr_array_new_with_free_func (join);
    for (GThread *thread; crew->workers->len < crew->threads &&
         (thread = g_thread_try_new ("tk-crew", run_worker, crew, NULL));)
      g_ptr_array_add (crew->workers, thread);
  }
  if (crew->workers && crew->workers->len > 0)
    g_async_queue_push (crew->due, entry);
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
  } else if (kind == TK_ITEM_SMALL && !crew->workers && !crew->first && crew->threads > 1) {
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
  TkCrew *crew = TK_NEW (TkCrew, *job, threads, backend, .due = g_async_queue_new ());

  g_mutex_init (&crew->lock);
  g_cond_init (&crew->progress);
  return crew;
}

void
tk_crew_free (TkCrew *crew)
{
  tk_crew_flush (crew);
  for (guint i = 0; crew->workers && i < crew->workers->len; i++)
    g_async_queue_push (crew->due, crew);
  g_clear_pointer (&crew->workers, g_ptr_array_unref);
  g_async_queue_unref (crew->due);
  g_mutex_clear (&crew->lock);
  g_cond_clear (&crew->progress);
  g_free (crew);
}
