#include "manifest/parts.h"

#include "table-keys.h"

#include <string.h>

#define TOP_PREFIX "treekeccak-set-top-v1"

struct _TkParts {
  GHashTable *by_index;
  GHashTable *by_name; /* the latest to have it */
};

static void
part_free (gpointer part)
{
  g_free (((TkPart *) part)->name);
  g_free (part);
}

TkParts *
tk_parts_new (void)
{
  TkParts *parts = g_new0 (TkParts, 1);

  parts->by_index = g_hash_table_new_full (tk_int64_hash, g_int64_equal, NULL, part_free);
  parts->by_name = g_hash_table_new (tk_str_hash, g_str_equal);
  return parts;
}

void
tk_parts_free (TkParts *parts)
{
  if (!parts)
    return;
  g_hash_table_unref (parts->by_name);
  g_hash_table_unref (parts->by_index);
  g_free (parts);
}

guint
tk_parts_count (const TkParts *parts)
{
  return g_hash_table_size (parts->by_index);
}

TkPart *
tk_parts_find (const TkParts *parts, guint64 index)
{
  return g_hash_table_lookup (parts->by_index, &index);
}

gboolean
tk_parts_add (TkParts *parts, guint64 index, const char *name, guint64 line)
{
  if (tk_parts_find (parts, index))
    return FALSE;

  TkPart *before = g_hash_table_lookup (parts->by_name, name);
  TkPart *part = g_new0 (TkPart, 1);

  /* It goes by the numbers, which the top pins, and not by the order of the lines. */
  if (before)
    (before->index < index ? before : part)->rotated = line;
  part->index = index;
  part->name = g_strdup (name);
  g_hash_table_insert (parts->by_index, &part->index, part);
  if (!part->rotated)
    g_hash_table_insert (parts->by_name, part->name, part);
  return TRUE;
}

void
tk_parts_doubt_rotation (TkParts *parts, guint64 line)
{
  g_autoptr (GPtrArray) list = tk_parts_list (parts);

  for (guint i = 0; i < list->len; i++) {
    TkPart *part = list->pdata[i];

    if (part->rotated > line)
      part->rotated = 0;
  }
}

static int
compare_parts (gconstpointer a, gconstpointer b)
{
  const TkPart *left = *(TkPart *const *) a, *right = *(TkPart *const *) b;

  return (left->index > right->index) - (left->index < right->index);
}

GPtrArray *
tk_parts_list (const TkParts *parts)
{
  GPtrArray *list = g_ptr_array_new ();
  GHashTableIter each;
  gpointer part;

  g_hash_table_iter_init (&each, parts->by_index);
  while (g_hash_table_iter_next (&each, NULL, &part))
    g_ptr_array_add (list, part);
  g_ptr_array_sort (list, compare_parts);
  return list;
}

static gboolean
is_open (G_GNUC_UNUSED gpointer index, gpointer part, G_GNUC_UNUSED gpointer unused)
{
  return !((const TkPart *) part)->closed;
}

gboolean
tk_parts_are_closed (const TkParts *parts)
{
  return !g_hash_table_find (parts->by_index, is_open, NULL);
}

gboolean
tk_parts_sum_up (const TkParts *parts, TkSeal *seal, GError **error)
{
  g_autoptr (GPtrArray) list = tk_parts_list (parts);
  g_autoptr (TkShake) shake = tk_shake_new ();

  seal->segments = list->len;
  seal->size = 0;
  tk_shake_update (shake, TOP_PREFIX, strlen (TOP_PREFIX));
  for (guint i = 0; i < list->len; i++) {
    const TkPart *part = list->pdata[i];

    seal->size += part->size;
    tk_segment_add_to_top (&(TkSegment){ .size = part->size, .digest = part->top }, shake);
    tk_shake_update_le64 (shake, strlen (part->name));
    tk_shake_update (shake, part->name, strlen (part->name));
  }
  return tk_shake_finish (shake, &seal->top, error);
}
