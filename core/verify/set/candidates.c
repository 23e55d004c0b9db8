#include "verify/set/compare.h"

#include "base/names.h"
#include "manifest/reader.h"

struct _TkCandidates {
  GTree *by_path; /* absolute */
  GTree *by_set;
};

static void
candidate_free (gpointer candidate)
{
  g_free (((TkCandidate *) candidate)->path);
  g_free (candidate);
}

static void
add (TkCandidates *candidates, const char *manifest)
{
  TkCandidate *candidate = g_new0 (TkCandidate, 1);
  char *set = candidate->membership.set;

  candidate->path = tk_file_of_manifest (manifest);
  candidate->has_header = tk_manifest_peek (manifest, &candidate->membership);
  g_tree_insert (candidates->by_path, g_canonicalize_filename (manifest, NULL), candidate);

  if (!g_tree_lookup (candidates->by_set, set))
    g_tree_insert (candidates->by_set, set, g_ptr_array_new ());
  g_ptr_array_add (g_tree_lookup (candidates->by_set, set), candidate);
}

TkCandidates *
tk_candidates_new (const GPtrArray *paths)
{
  TkCandidates *candidates = g_new0 (TkCandidates, 1);

  candidates->by_path = tk_map_of_strings_new (g_free, candidate_free);
  candidates->by_set = tk_map_of_strings_new (NULL, (GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < paths->len; i++)
    if (g_str_has_suffix (paths->pdata[i], TK_MANIFEST_SUFFIX))
      add (candidates, paths->pdata[i]);
  return candidates;
}

void
tk_candidates_free (TkCandidates *candidates)
{
  g_tree_unref (candidates->by_set);
  g_tree_unref (candidates->by_path);
  g_free (candidates);
}

TkCandidate *
tk_candidates_at (const TkCandidates *candidates, const char *path)
{
  g_autofree char *manifest = tk_manifest_of_file (path);
  g_autofree char *absolute = g_canonicalize_filename (manifest, NULL);

  return g_tree_lookup (candidates->by_path, absolute);
}

const GPtrArray *
tk_candidates_of_set (const TkCandidates *candidates, const char *set)
{
  return g_tree_lookup (candidates->by_set, set);
}
