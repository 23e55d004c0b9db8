/* Holds a playlist to those that a set has sealed, and says how it differs. */
#include "verify/set/compare.h"

#include "base/names.h"

static G_GNUC_PRINTF (3, 4) gboolean
    add (TkResult *result, TkSpanKind kind, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  tk_result_add_span (
      result, TK_BARE_SPAN (kind, .time = TK_NO_PERIOD, .cause = tk_result_keep (result, cause)));
  return TRUE;
}

/* How many versions were sealed after this one; or -1 where it is none of them. */
static gssize
count_later_versions (const TkManifest *set, const TkPlaylist *playlist)
{
  const GArray *versions = set->playlists;

  for (guint later = 0; later < versions->len; later++)
    if (tk_digest_equal (
            &g_array_index (versions, TkDigest, versions->len - 1 - later), &playlist->digest))
      return later;
  return -1;
}

static gboolean
find_foreign (TkResult *result, const TkPlaylist *playlist, TkSpanKind kind)
{
  const char *foreign = playlist->foreign;

  for (guint i = 0; !foreign && i < playlist->files->len; i++)
    if (!g_tree_lookup (result->manifest->parts->by_name, playlist->files->pdata[i]))
      foreign = playlist->files->pdata[i];
  return foreign &&
      add (result, kind, "the playlist has \"%.200s\", which is no part of the recording", foreign);
}

/* A window that slides has left its first parts behind, so those count only if none was sealed. */
static gboolean
find_disorder (TkResult *result, const TkPlaylist *playlist)
{
  const TkManifest *set = result->manifest;
  g_autoptr (GTree) listed = tk_map_of_integers_new (NULL);
  const TkPart *last = NULL;

  for (guint i = 0; i < playlist->files->len; i++) {
    TkPart *part = g_tree_lookup (set->parts->by_name, playlist->files->pdata[i]);

    if (last && part->index < last->index)
      return add (result, TK_SPAN_MISLISTED, "the playlist has \"%s\" out of order, before \"%s\"",
          last->name, part->name);
    g_tree_insert (listed, &part->index, part);
    last = part;
  }

  gboolean has_begun = set->playlists->len == 0 || !last;
  TK_FOR_EACH_IN_MAP (node, set->parts->by_index) {
    const TkPart *part = g_tree_node_value (node);

    if (g_tree_lookup (listed, &part->index))
      has_begun = TRUE;
    else if (has_begun && !part->rotated &&
        !g_tree_lookup (result->weighing->retired, &part->index) &&
        (set->sealed || (last && part->index < last->index)))
      return add (result, TK_SPAN_MISLISTED, "the playlist leaves out \"%s\"", part->name);
  }
  return FALSE;
}

static gboolean
find_renamed (TkResult *result, const TkPlaylist *playlist)
{
  for (guint i = 0; i < result->parts->len; i++) {
    const TkPartFinding *finding = &g_array_index (result->parts, TkPartFinding, i);
    const TkPart *part = tk_parts_find (result->manifest->parts, finding->index);

    if (finding->state == TK_PART_RENAMED &&
        g_ptr_array_find_with_equal_func (playlist->files, part->name, g_str_equal, NULL))
      return add (
          result, TK_SPAN_MISLISTED, "the playlist has \"%s\", which has been renamed", part->name);
  }
  return FALSE;
}

static gboolean
lies_beside (const TkPlaylist *playlist, const char *set_path)
{
  g_autofree char *one = g_path_get_dirname (playlist->path),
                  *other = g_path_get_dirname (set_path);
  g_autofree char *own = g_canonicalize_filename (one, NULL),
                  *sets = g_canonicalize_filename (other, NULL);

  return g_str_equal (own, sets);
}

void
tk_set_compare_playlist (TkResult *result, const TkListing *listing)
{
  const TkPlaylist *playlist = listing->playlist;
  const gboolean has_versions = result->manifest->playlists->len > 0;
  /* A recorder that is at work, or that has failed, may not have stored the last that it sealed. */
  const gboolean is_final = result->manifest->sealed && !result->manifest->seal.stopped;

  if (!playlist) {
    if (has_versions && listing->error && !result->error)
      result->error = g_error_copy (listing->error);
    else if (has_versions)
      add (result, is_final ? TK_SPAN_MISLISTED : TK_SPAN_UNSEALED, "the playlist is missing");
    return;
  }

  const gssize later = count_later_versions (result->manifest, playlist);
  if (listing->is_in_master)
    add (result, TK_SPAN_UNSEALED, "the master playlist and its other renditions were not sealed");
  if (!lies_beside (playlist, result->manifest_path)) {
    add (result, TK_SPAN_MISLISTED,
        "the playlist leads to another folder than the one that was sealed");
  } else if (later > 0 && !is_final) {
    add (result, TK_SPAN_UNSEALED,
        "the playlist is an earlier version than the last that was sealed");
  } else if (later == 0) {
    if (!find_renamed (result, playlist) && !find_foreign (result, playlist, TK_SPAN_UNSEALED) &&
        result->weighing->vouched[TK_BY_HASH] == TK_VOUCHED_CONTENT)
      add (result, TK_SPAN_UNSEALED, "a top does not pin the playlist");
  } else if (!find_foreign (result, playlist, TK_SPAN_MISLISTED) &&
      !find_disorder (result, playlist)) {
    add (result, has_versions ? TK_SPAN_MISLISTED : TK_SPAN_UNSEALED, "%s%s%s",
        has_versions ? "the playlist is not as it was sealed"
                     : "the playlist was not sealed with its segments",
        playlist->special ? ", and has the tag " : "", playlist->special ? playlist->special : "");
  }
}

static char *
find_set_of (const char *path)
{
  g_autofree char *set = path ? g_strconcat (path, TK_SET_SUFFIX, NULL) : NULL;

  return set && tk_path_exists (set) ? g_steal_pointer (&set) : NULL;
}

char *
tk_listing_find_set (TkListing *listing, const char *path, TkMeter *meter)
{
  if (!(listing->playlist = tk_playlist_load (path, meter, &listing->error)))
    return NULL;

  const TkPlaylist *playlist = listing->playlist;
  g_autofree char *folder = g_path_get_dirname (playlist->path);
  char *set = find_set_of (path);

  if (set || (set = find_set_of (playlist->path)))
    return set;
  for (guint i = 0; i < playlist->renditions->len; i++) {
    g_autofree char *rendition = tk_path_join (folder, playlist->renditions->pdata[i]);

    if ((set = find_set_of (rendition))) {
      g_clear_pointer (&listing->playlist, tk_playlist_free);
      listing->playlist = tk_playlist_load (rendition, meter, &listing->error);
      listing->is_in_master = TRUE;
      return set;
    }
  }

  /* That of splitmuxsink is named after its first file. */
  g_autofree char *first =
      playlist->files->len > 0 ? tk_path_join (folder, playlist->files->pdata[0]) : NULL;
  return (set = find_set_of (first)) ? set : g_strconcat (playlist->path, TK_SET_SUFFIX, NULL);
}

void
tk_listing_load_beside (TkListing *listing, const char *set_path, TkMeter *meter)
{
  g_autofree char *path = g_strndup (set_path, strlen (set_path) - strlen (TK_SET_SUFFIX));

  if (tk_is_named_like_playlist (path) && tk_path_exists (path))
    listing->playlist = tk_playlist_load (path, meter, &listing->error);
}

void
tk_listing_clear (TkListing *listing)
{
  g_clear_pointer (&listing->playlist, tk_playlist_free);
  g_clear_error (&listing->error);
}
