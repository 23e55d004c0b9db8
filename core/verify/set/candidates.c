#include "verify/set/compare.h"

#include "base/names.h"
#include "hash/workers.h"
#include "manifest/reader.h"

struct _TkCandidates {
  char *current_folder;
  GTree *by_path; /* absolute */
  GTree *by_set;
  gboolean is_in_doubt;
};

static void
candidate_free (gpointer candidate)
{
  g_free (((TkCandidate *) candidate)->path);
  g_free (candidate);
}

typedef struct {
  const char *manifest;
  TkCandidate *candidate;
} Found;

static void
look_at (gpointer all, gsize index, guint worker)
{
  Found *found = (Found *) all + index;

  found->candidate = TK_NEW (TkCandidate, .path = tk_file_of_manifest (found->manifest));
  found->candidate->has_header = tk_manifest_peek (found->manifest, &found->candidate->membership);
}

static void
add (TkCandidates *candidates, const Found *found)
{
  char *set = found->candidate->membership.set;

  candidates->is_in_doubt |= !found->candidate->has_header && tk_is_remote (found->manifest);
  g_tree_insert (candidates->by_path,
      g_canonicalize_filename (found->manifest, candidates->current_folder), found->candidate);
  if (!g_tree_lookup (candidates->by_set, set))
    g_tree_insert (candidates->by_set, set, g_ptr_array_new ());
  g_ptr_array_add (g_tree_lookup (candidates->by_set, set), found->candidate);
}

TkCandidates *
tk_candidates_new (const GPtrArray *paths, guint threads)
{
  TkCandidates *candidates = g_new0 (TkCandidates, 1);
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (Found));

  candidates->current_folder = g_get_current_dir ();
  candidates->by_path = tk_map_of_strings_new (g_free, candidate_free);
  candidates->by_set = tk_map_of_strings_new (NULL, (GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < paths->len; i++)
    if (g_str_has_suffix (paths->pdata[i], TK_MANIFEST_SUFFIX))
      g_array_append_vals (found, &(Found){ paths->pdata[i] }, 1);
  tk_workers_run (threads, found->len, look_at, found->data);
  for (guint i = 0; i < found->len; i++)
    add (candidates, &g_array_index (found, Found, i));
  return candidates;
}

void
tk_candidates_free (TkCandidates *candidates)
{
  g_tree_unref (candidates->by_set);
  g_tree_unref (candidates->by_path);
  g_free (candidates->current_folder);
  g_free (candidates);
}

void
tk_candidates_doubt (TkCandidates *candidates)
{
  candidates->is_in_doubt = TRUE;
}

gboolean
tk_candidates_are_in_doubt (const TkCandidates *candidates)
{
  return candidates->is_in_doubt;
}

TkCandidate *
tk_candidates_at (const TkCandidates *candidates, const char *path)
{
  g_autofree char *manifest = tk_manifest_of_file (path);
  g_autofree char *absolute = g_canonicalize_filename (manifest, candidates->current_folder);

  return g_tree_lookup (candidates->by_path, absolute);
}

const GPtrArray *
tk_candidates_of_set (const TkCandidates *candidates, const char *set)
{
  return g_tree_lookup (candidates->by_set, set);
}

gboolean
tk_is_excerpt (const char *path)
{
  g_autofree char *own = tk_manifest_of_file (path);
  g_autoptr (TkManifest) manifest = tk_manifest_load (own, NULL);

  return manifest && manifest->is_excerpt;
}
