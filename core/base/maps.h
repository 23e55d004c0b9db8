/* Maps for keys that come from a manifest. They are balanced trees, because a hostile one could put
 * a million keys into one bucket of a hash table. */
#pragma once

#include "base/digest.h"

#include "base/period.h"

#include <glib-object.h>

#define TK_FOR_EACH_IN_MAP(node, map) \
  for (GTreeNode * (node) = g_tree_node_first (map); (node); (node) = g_tree_node_next (node))

/* Each key points to a 64-bit integer, which is not freed. */
static inline GTree *
tk_map_of_integers_new (GDestroyNotify free_value)
{
  return g_tree_new_full (
      (GCompareDataFunc) G_CALLBACK (tk_integers_compare), NULL, NULL, free_value);
}

static inline GTree *
tk_map_of_strings_new (GDestroyNotify free_key, GDestroyNotify free_value)
{
  return g_tree_new_full ((GCompareDataFunc) G_CALLBACK (strcmp), NULL, free_key, free_value);
}

static inline int
tk_digests_compare (gconstpointer a, gconstpointer b, gpointer unused)
{
  return memcmp (a, b, TK_DIGEST_SIZE);
}

/* It frees its keys, each of which points to a digest. */
static inline GTree *
tk_map_of_digests_new (void)
{
  return g_tree_new_full (tk_digests_compare, NULL, g_free, NULL);
}
