#include "base/output.h"
#include "hash/workers.h"
#include "process.h"
#include "terminal.h"
#include "treekeccak-gio.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* With the default tree a thread takes a tenth of this, which leaves the rest to the manifest. */
#define ROOM_FOR_A_THREAD ((rlim_t) 32 << 20)

/* glibc reserves 8 MiB for each stack, and 64 MiB for each thread's heap. Little of that is ever
 * touched, but a limit counts it all. */
#define ROOM_FOR_A_USUAL_THREAD ((rlim_t) 256 << 20)
#define SMALL_STACK_SIZE ((gsize) 1 << 20)

static rlim_t
find_limit (void)
{
  struct rlimit space = { RLIM_INFINITY }, data = { RLIM_INFINITY };

  (void) getrlimit (RLIMIT_AS, &space);
  (void) getrlimit (RLIMIT_DATA, &data);
  return MIN (space.rlim_cur, data.rlim_cur);
}

static G_NORETURN void
give_up (void)
{
  tk_draft_remove_all ();
  tk_terminal_erase_status ();
  (void) fputs ("treekeccak: There is not enough memory to go on\n", stderr);
  _Exit (TK_VERDICT_UNREADABLE);
}

/* Jansson takes a failure for bad syntax or leaves a value out, which would falsify a report. */
static void *
allocate_for_json (size_t size)
{
  void *memory = malloc (size);

  if (!memory)
    give_up ();
  return memory;
}

/* GLib has no other hook for this, and would end in a signal. */
static void
take_glib_error (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  if (strstr (message, "failed to allocate"))
    give_up ();
  g_log_default_handler (domain, level, message, data);
}

static void
make_threads_small (int heaps)
{
  pthread_attr_t attributes;

#ifdef M_ARENA_MAX
  (void) mallopt (M_ARENA_MAX, heaps);
#endif
  if (pthread_attr_init (&attributes) != 0)
    return;
  if (pthread_attr_setstacksize (&attributes, SMALL_STACK_SIZE) == 0)
    (void) pthread_setattr_default_np (&attributes);
  (void) pthread_attr_destroy (&attributes);
}

void
tk_memory_prepare (void)
{
  const rlim_t usual_threads = find_limit () / ROOM_FOR_A_USUAL_THREAD;

  json_set_alloc_funcs (allocate_for_json, free);
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, take_glib_error, NULL);
  if (usual_threads < TK_MAX_THREADS)
    make_threads_small ((int) MAX (usual_threads, 1));
}

guint
tk_memory_limit_threads (guint threads)
{
  const rlim_t most = MAX (find_limit () / ROOM_FOR_A_THREAD, 1);

  return (threads ? threads : tk_workers_cores ()) > most ? (guint) most : threads;
}
