/* Shows GLib's synchronisation to ThreadSanitizer. GLib locks with raw futexes and is not
 * instrumented, so without this each access under a GMutex would be reported, and a real race lost
 * among them. Linked into a program, these take the place of GLib's functions for the plugin and
 * for GStreamer, and each states just the order that the real one gives. */
#include <dlfcn.h>
#include <glib.h>

#define REAL(function)                                                          \
  ({                                                                            \
    static __typeof__ (function) *real;                                         \
    if (!__atomic_load_n (&real, __ATOMIC_RELAXED))                             \
      __atomic_store_n (&real, dlsym (RTLD_NEXT, #function), __ATOMIC_RELAXED); \
    __atomic_load_n (&real, __ATOMIC_RELAXED);                                  \
  })

/* From the runtime. Its header has only the first two, and the linter lacks that header. */
void __tsan_acquire (void *address); /* NOLINT(bugprone-reserved-identifier) */
void __tsan_release (void *address); /* NOLINT(bugprone-reserved-identifier) */
void AnnotateIgnoreWritesBegin (const char *file, int line);
void AnnotateIgnoreWritesEnd (const char *file, int line);

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  const gboolean locked = REAL (g_mutex_trylock) (mutex);

  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  const gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

/* GLib's calls to itself do not come here, so the links that it allocates under its own lock have
 * to be hidden. */
void
g_async_queue_push (GAsyncQueue *queue, gpointer data)
{
  __tsan_release (data);
  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  REAL (g_async_queue_push) (queue, data);
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
}

gpointer
g_async_queue_pop (GAsyncQueue *queue)
{
  gpointer data = REAL (g_async_queue_pop) (queue);

  __tsan_acquire (data);
  return data;
}

gpointer
g_async_queue_try_pop (GAsyncQueue *queue)
{
  gpointer data = REAL (g_async_queue_try_pop) (queue);

  if (data)
    __tsan_acquire (data);
  return data;
}

static __thread GDestroyNotify clear_box;

static void
clear_after_all_owners (gpointer box)
{
  __tsan_acquire (box);
  if (clear_box)
    clear_box (box);
}

void
g_atomic_rc_box_release_full (gpointer mem_block, GDestroyNotify clear_func)
{
  __tsan_release (mem_block);
  clear_box = clear_func;
  REAL (g_atomic_rc_box_release_full) (mem_block, clear_after_all_owners);
}

typedef struct {
  GFunc func;
  gpointer user_data;
} PoolFunction;

static void
run_pool_task (gpointer data, gpointer user_data)
{
  const PoolFunction *function = user_data;

  __tsan_acquire (data);
  function->func (data, function->user_data);
}

/* What is allocated here is never freed. */
GThreadPool *
g_thread_pool_new (
    GFunc func, gpointer user_data, gint max_threads, gboolean exclusive, GError **error)
{
  const PoolFunction function = { func, user_data };

  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  GThreadPool *pool = REAL (g_thread_pool_new) (
      run_pool_task, g_memdup2 (&function, sizeof function), max_threads, exclusive, error);
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
  return pool;
}

gboolean
g_thread_pool_push (GThreadPool *pool, gpointer data, GError **error)
{
  __tsan_release (data);
  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  const gboolean pushed = REAL (g_thread_pool_push) (pool, data, error);
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
  return pushed;
}

void
g_thread_pool_free (GThreadPool *pool, gboolean immediate, gboolean wait)
{
  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  REAL (g_thread_pool_free) (pool, immediate, wait);
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
}

void
g_thread_pool_set_max_unused_threads (gint max_threads)
{
  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  REAL (g_thread_pool_set_max_unused_threads) (max_threads);
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
}

void
g_thread_pool_stop_unused_threads (void)
{
  AnnotateIgnoreWritesBegin (__FILE__, __LINE__);
  REAL (g_thread_pool_stop_unused_threads) ();
  AnnotateIgnoreWritesEnd (__FILE__, __LINE__);
}
