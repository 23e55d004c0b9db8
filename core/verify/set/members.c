/* Finds the very files that the parts of a set are, for a caller that is about to delete them. */
#include "verify/set/compare.h"

#include "base/names.h"
#include "manifest/embedded/embedded.h"
#include "manifest/reader.h"

/* A copy of the set in a subfolder has the same parts, and they are not this one's. */
static gboolean
belongs_to_copy (const char *path, const char *set_path, const GPtrArray *files)
{
  const gsize depth = strlen (set_path) - strlen (strrchr (set_path, '/'));

  for (guint i = 0; i < files->len; i++) {
    const char *other = files->pdata[i];
    const gsize length = (gsize) (strrchr (other, '/') - other);

    if (length > depth && g_str_has_suffix (other, TK_SET_SUFFIX) &&
        !strncmp (other, path, length + 1))
      return TRUE;
  }
  return FALSE;
}

struct _TkMembers {
  const TkManifest *set;
  char *folder;
  GTree *elsewhere; /* from the number of a part to the path of a file that says it is that */
  TkCandidates *candidates;
};

TkMembers *
tk_members_new (const TkManifest *set, const char *path, guint threads)
{
  TkMembers *members =
      TK_NEW (TkMembers, set, g_path_get_dirname (path), tk_map_of_integers_new (NULL));
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *own = g_build_filename (members->folder, name, NULL);
  g_autoptr (GPtrArray) files = tk_list_with_carriers (members->folder, NULL, NULL);

  members->candidates = tk_candidates_new (files, threads);

  const GPtrArray *all = tk_candidates_of_set (members->candidates, set->recording);
  for (guint i = 0; all && i < all->len; i++) {
    TkCandidate *member = all->pdata[i];
    const TkPart *part = tk_parts_find (set->parts, member->membership.index);
    g_autofree char *listed = part ? g_build_filename (members->folder, part->name, NULL) : NULL;

    if (part && !g_str_equal (listed, member->path) &&
        !g_tree_lookup (members->elsewhere, &part->index) &&
        !belongs_to_copy (member->path, own, files) && !tk_is_excerpt (member->path))
      g_tree_insert (members->elsewhere, &member->membership.index, member->path);
  }
  return members;
}

void
tk_members_free (TkMembers *members)
{
  g_tree_unref (members->elsewhere);
  tk_candidates_free (members->candidates);
  g_free (members->folder);
  g_free (members);
}

char *
tk_members_find (const TkMembers *members, const TkPart *part)
{
  g_autofree char *listed = g_build_filename (members->folder, part->name, NULL);
  g_autofree char *manifest = tk_manifest_of_file (listed);
  TkMembership there;

  return tk_manifest_peek (manifest, &there) && there.index == part->index &&
          g_str_equal (there.set, members->set->recording)
      ? g_steal_pointer (&listed)
      : g_strdup (g_tree_lookup (members->elsewhere, &part->index));
}
