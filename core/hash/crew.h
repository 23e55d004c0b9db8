/* Works through many small files side by side, each on one thread, and gives out the results in the
 * order in which they were added. All but the work happens on the thread that made the crew. */
#pragma once

#include "hash/backend.h"

typedef struct _TkCrew TkCrew;

typedef struct {
  /* @backend is kept for later items, and starts as NULL. It should use @threads threads. */
  void (*work) (gpointer item, TkBackend **backend, guint threads, gpointer data);
  void (*take) (gpointer item, gpointer data);
  gpointer data;
} TkCrewJob;

typedef enum {
  TK_ITEM_SMALL,
  TK_ITEM_LARGE, /* is worked on after those before it, with all threads and the crew's @backend */
  TK_ITEM_DONE,  /* only waits for its turn */
} TkItemKind;

/* A large file keeps all threads busy by itself, and a disk is best read in one place at a time. */
static inline TkItemKind
tk_item_kind_of (guint64 size)
{
  return size <= (guint64) 16 << 20 ? TK_ITEM_SMALL : TK_ITEM_LARGE;
}

TkCrew *tk_crew_new (const TkCrewJob *job, guint threads, TkBackend **backend);

/* May give out earlier items first. */
void tk_crew_add (TkCrew *crew, gpointer item, TkItemKind kind);

/* Gives out all items. */
void tk_crew_flush (TkCrew *crew);

/* Does that too. */
void tk_crew_free (TkCrew *crew);
