#include "manifest/parts.h"

#define TOP_PREFIX "treekeccak-set-top-v1"

static void
part_free (gpointer part)
{
  g_free (((TkPart *) part)->name);
  g_free (part);
}

TkParts *
tk_parts_new (void)
{
  return TK_NEW (TkParts, .by_index = tk_map_of_integers_new (part_free),
      .by_name = tk_map_of_strings_new (NULL, NULL));
}

void
tk_parts_free (TkParts *parts)
{
  if (!parts)
    return;
  g_tree_unref (parts->by_name);
  g_tree_unref (parts->by_index);
  g_free (parts);
}

TkPart *
tk_parts_find (const TkParts *parts, guint64 index)
{
  return g_tree_lookup (parts->by_index, &index);
}

gboolean
tk_parts_add (TkParts *parts, guint64 index, const char *name, guint64 line)
{
  if (tk_parts_find (parts, index))
    return FALSE;

  TkPart *before = g_tree_lookup (parts->by_name, name);
  TkPart *part = g_new0 (TkPart, 1);

  /* It goes by the numbers, which the top pins, and not by the order of the lines. */
  if (before)
    (before->index < index ? before : part)->rotated = line;
  part->index = index;
  part->name = g_strdup (name);
  g_tree_insert (parts->by_index, &part->index, part);
  if (!part->rotated)
    g_tree_insert (parts->by_name, part->name, part);
  return TRUE;
}

gboolean
tk_parts_are_closed (const TkParts *parts)
{
  TK_FOR_EACH_IN_MAP (node, parts->by_index) {
    if (!((const TkPart *) g_tree_node_value (node))->closed)
      return FALSE;
  }
  return TRUE;
}

gboolean
tk_parts_sum_up (const TkParts *parts, TkSeal *seal, GError **error)
{
  g_autoptr (TkShake) shake = tk_shake_new ();

  seal->segments = (guint64) g_tree_nnodes (parts->by_index);
  seal->size = 0;
  tk_shake_update (shake, TOP_PREFIX, strlen (TOP_PREFIX));
  TK_FOR_EACH_IN_MAP (node, parts->by_index) {
    const TkPart *part = g_tree_node_value (node);

    seal->size += part->size;
    tk_segment_add_to_top (&(TkSegment){ .size = part->size, .digest = part->top }, shake);
    tk_shake_update_le64 (shake, strlen (part->name));
    tk_shake_update (shake, part->name, strlen (part->name));
  }
  return tk_shake_finish (shake, &seal->top, error);
}
