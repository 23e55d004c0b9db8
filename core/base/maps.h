/* Maps for keys that come from a manifest. They are balanced trees, because a hostile one could put
 * a million keys into one bucket of a hash table. */
#pragma once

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
