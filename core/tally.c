#include "tally.h"

#include <stdatomic.h>

static _Atomic guint64 tally;

void
tk_tally_add (gsize bytes)
{
  atomic_fetch_add_explicit (&tally, bytes, memory_order_relaxed);
}

guint64
tk_tally_get (void)
{
  return atomic_load_explicit (&tally, memory_order_relaxed);
}
