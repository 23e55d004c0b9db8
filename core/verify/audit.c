#include "verify/checker.h"

#include "base/names.h"
#include "manifest/embedded/embedded.h"
#include "manifest/reader.h"
#include "verify/set/compare.h"

/* A manifest takes about this many times its size in memory. */
#define MANIFEST_WEIGHT 16

/* A check that is due, its result, or with neither a file that is skipped. */
typedef struct {
  char *path;
  char *manifest; /* NULL for a file that was named alone */
  TkResult *result;
} Item;

/* One receipt cannot be that of two manifests, so a file that is named alone gets one check. */
static TkResult *
check_lone_file (const TkChecker *checker, const char *path)
{
  g_autofree char *manifest = tk_find_manifest (path);
  g_autofree char *of_frames = tk_frames_manifest_of_file (path);
  TkChecker own = *checker;

  own.takes_pipes = TRUE;
  TkResult *result = tk_checker_check (&own, path, manifest);

  if (result->manifest && !g_str_equal (manifest, of_frames) && tk_is_named_like_media (path) &&
      tk_path_look (of_frames) == TK_PATH_PRESENT)
    tk_remarks_add (&result->notes,
        "%s lies beside it too, and was not used; name it as the manifest to check by that",
        of_frames);
  return result;
}

static void
check_item (gpointer data, TkBackend **backend, guint threads, gpointer user_data)
{
  Item *item = data;
  TkChecker checker = *((const TkAudit *) user_data)->checker;

  checker.backend = backend;
  checker.options.backend.threads = threads;
  item->result = item->manifest ? tk_checker_check (&checker, item->path, item->manifest)
                                : check_lone_file (&checker, item->path);
}

static void
show_item (gpointer data, gpointer user_data)
{
  g_autofree Item *item = data;
  const TkAudit *audit = user_data;

  if (item->result)
    audit->show (item->result, audit->data);
  else
    audit->skip (item->path, audit->data);
  tk_meter_tick (audit->checker->meter);
  g_free (item->path);
  g_free (item->manifest);
}

static void
show_in_turn (TkResult *result, const TkAudit *audit)
{
  tk_crew_add (audit->crew, TK_NEW (Item, .result = result), TK_ITEM_DONE);
}

static void
show_trouble (const char *path, GError *error, gpointer audit)
{
  TkResult *result = tk_result_new (path, NULL);

  result->error = error;
  ((TkAudit *) audit)->troubles++;
  show_in_turn (result, audit);
}

static void
audit_pair (const TkAudit *audit, const char *path, const char *manifest)
{
  const guint64 weight =
      tk_size_of_file (path) + (manifest ? MANIFEST_WEIGHT * tk_size_of_file (manifest) : 0);

  /* The size of a pipe or of a remote file is not known. One that is alone gets all threads. */
  tk_crew_add (audit->crew, TK_NEW (Item, g_strdup (path), g_strdup (manifest)),
      tk_item_kind_of (audit->is_alone && weight == 0 ? G_MAXUINT32 : weight));
}

/* Returns whether any of @files is media of the name of this manifest of frames. */
static gboolean
audit_copies (TkAudit *audit, const char *manifest, const GPtrArray *files)
{
  g_autofree char *stem = g_strndup (manifest, strlen (manifest) - strlen (TK_FRAMES_SUFFIX) + 1);
  gboolean any = FALSE;

  for (guint i = tk_folder_list_seek (files, stem);
       i < files->len && g_str_has_prefix (files->pdata[i], stem); i++) {
    g_autofree char *own = tk_frames_manifest_of_file (files->pdata[i]);

    if (g_str_equal (own, manifest) && tk_is_named_like_media (files->pdata[i])) {
      audit_pair (audit, files->pdata[i], manifest);
      any = TRUE;
    }
  }
  return any;
}

/* A manifest that is named for frames goes with the media of its name among @files, if any.  */
static void
audit_manifest (TkAudit *audit, const char *manifest, const GPtrArray *files)
{
  g_autofree char *path = tk_file_of_manifest (manifest);
  const gboolean is_of_frames = g_str_has_suffix (manifest, TK_FRAMES_SUFFIX);
  const gboolean has_copies = is_of_frames && audit_copies (audit, manifest, files);

  if (!is_of_frames || tk_path_exists (path))
    audit_pair (audit, path, manifest);
  else if (!has_copies)
    show_trouble (path,
        g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
            "No audio or video of its name lies beside \"%s\"", manifest),
        audit);
}

static void
audit_lone_manifest (TkAudit *audit, const char *manifest)
{
  const char *slash = strrchr (manifest, '/');
  g_autofree char *prefix = g_strndup (manifest, slash ? (gsize) (slash - manifest) + 1 : 0);
  g_autoptr (GPtrArray) files = tk_folder_list_flat (prefix);

  audit_manifest (audit, manifest, files);
}

static guint
count_threads (const TkAudit *audit)
{
  return tk_backend_count_threads (&audit->checker->options.backend);
}

/* Segments are counted anew in each part, so a check of some of them knows no sets. */
static gboolean
checks_sets (const TkAudit *audit)
{
  return !audit->checker->options.indices;
}

/* A playlist that was sealed by itself, as any file can be, stays just a file. */
static gboolean
names_set (const char *path)
{
  g_autofree char *own = tk_manifest_of_file (path), *set = g_strconcat (path, TK_SET_SUFFIX, NULL);

  return g_str_has_suffix (path, TK_SET_SUFFIX) ||
      (tk_is_named_like_playlist (path) &&
          (tk_path_look (own) != TK_PATH_PRESENT || tk_path_exists (set)));
}

static void
keep_trouble (const char *path, GError *error, gpointer first)
{
  g_clear_error (first);
  g_propagate_error (first, error);
}

/* @path is that of a set's manifest, or of a playlist. */
static TkResult *
check_lone_set (const TkAudit *audit, const char *path)
{
  if (!checks_sets (audit)) {
    TkResult *result = tk_result_new (path, NULL);

    tk_fail (&result->error, TK_ERROR_INVALID,
        "A set has no segments of its own; ask for those of one of its files");
    return result;
  }

  const gboolean is_playlist = !g_str_has_suffix (path, TK_SET_SUFFIX);
  g_auto (TkListing) listing = { NULL };
  g_autofree char *set =
      is_playlist ? tk_listing_find_set (&listing, path, audit->checker->meter) : g_strdup (path);
  if (is_playlist && !listing.playlist) {
    TkResult *result = tk_result_new (path, NULL);

    result->error = g_steal_pointer (&listing.error);
    return result;
  }

  /* A web server lists nothing, so there no part is found under another name. */
  g_autofree char *folder = g_path_get_dirname (set);
  g_autoptr (GError) trouble = NULL;
  g_autoptr (GPtrArray) files =
      tk_list_with_carriers (folder, g_str_has_prefix (set, "s3:") ? keep_trouble : NULL, &trouble);
  g_autoptr (TkCandidates) candidates = tk_candidates_new (files, count_threads (audit));
  if (trouble)
    tk_candidates_doubt (candidates);

  TkResult *result = tk_set_check (
      audit->checker, set, is_playlist ? &listing : NULL, candidates, audit->show, audit->data);
  g_free (result->path);
  result->path = g_strdup (path);
  return result;
}

static gsize
depth_of (const char *path)
{
  gsize depth = 0;

  while ((path = strchr (path, '/')))
    path++, depth++;
  return depth;
}

static int
deepest_first (gconstpointer a, gconstpointer b)
{
  return (int) depth_of (*(char *const *) b) - (int) depth_of (*(char *const *) a);
}

/* A copy of a set in a subfolder goes first, so that its parts are not taken for another's. Adds
 * each set's identity to @seen, and returns how many manifests of sets there are. */
static guint
audit_sets (
    const TkAudit *audit, const GPtrArray *files, const TkCandidates *candidates, GTree *seen)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new ();

  for (guint i = 0; i < files->len; i++)
    if (g_str_has_suffix (files->pdata[i], TK_SET_SUFFIX))
      g_ptr_array_add (sets, files->pdata[i]);
  g_ptr_array_sort (sets, deepest_first);
  if (sets->len > 0)
    tk_crew_flush (audit->crew);

  for (guint i = 0; i < sets->len; i++) {
    TkResult *result =
        tk_set_check (audit->checker, sets->pdata[i], NULL, candidates, audit->show, audit->data);

    if (result->manifest && result->manifest->recording)
      g_tree_insert (seen, g_strdup (result->manifest->recording), seen);
    audit->show (result, audit->data);
  }
  return sets->len;
}

/* An excerpt of a part is handed on without the set. But anyone can make one, so it must not be
 * intact unasked, as it is where it leaves out nothing, or nothing of a span. */
static gboolean
stands_alone (const TkAudit *audit, const char *path)
{
  const TkCheckOptions *options = &audit->checker->options;
  g_autoptr (TkManifest) manifest = tk_manifest_load (path, NULL);

  if (!manifest || !manifest->is_excerpt)
    return FALSE;
  for (guint i = 0; !options->period && i < manifest->segments->len; i++)
    if (!tk_manifest_holds (manifest, i))
      return TRUE;
  return options->takes_excerpts;
}

/* Deleting a set's manifest along with its last part must not get the rest past the check. */
static void
audit_candidate (TkAudit *audit, const TkCandidate *candidate, const char *folder,
    const GPtrArray *files, GTree *seen)
{
  g_autofree char *manifest = tk_manifest_of_file (candidate->path);
  const char *set = candidate->membership.set;

  if (candidate->claimed)
    return;
  audit_manifest (audit, manifest, files);
  if (!*set || !checks_sets (audit) || g_tree_lookup (seen, set) || stands_alone (audit, manifest))
    return;
  g_tree_insert (seen, g_strdup (set), seen);
  show_trouble (folder,
      g_error_new (TK_ERROR, TK_ERROR_READ,
          "\"%s\" is a part of the set %s, which has no usable manifest (*" TK_SET_SUFFIX
          ") in \"%s\", so missing parts would go unnoticed",
          candidate->path, set, folder),
      audit);
}

/* As tk_find_manifest(), without asking a server for what the list tells. */
static char *
find_manifest_among (const GPtrArray *files, const char *path)
{
  g_autofree char *own = tk_manifest_of_file (path);

  return tk_folder_list_has (files, own) ? g_steal_pointer (&own) : tk_find_manifest (path);
}

/* Deleting a manifest must not get a recording past the check, and a note beside the recordings
 * must not fail it. Returns whether @path got a report. */
static gboolean
audit_bare_file (const TkAudit *audit, const char *path, const GPtrArray *files)
{
  g_autofree char *manifest = find_manifest_among (files, path),
                  *set = g_strconcat (path, TK_SET_SUFFIX, NULL);

  if (tk_folder_list_has (files, manifest) ||
      (tk_is_named_like_playlist (path) && tk_folder_list_has (files, set)))
    return FALSE;
  if (!tk_is_named_like_media (path)) {
    tk_crew_add (audit->crew, TK_NEW (Item, g_strdup (path)), TK_ITEM_DONE);
    return FALSE;
  }
  audit_pair (audit, path, manifest);
  return TRUE;
}

static void
audit_folder (TkAudit *audit, const char *folder)
{
  const guint troubles = audit->troubles;
  g_autoptr (GPtrArray) files = tk_list_with_carriers (folder, show_trouble, audit);
  g_autoptr (TkCandidates) candidates = tk_candidates_new (files, count_threads (audit));
  g_autoptr (GTree) seen = tk_map_of_strings_new (g_free, NULL);
  guint found = checks_sets (audit) ? audit_sets (audit, files, candidates, seen) : 0;

  for (guint i = 0; i < files->len; i++) {
    if (g_str_has_suffix (files->pdata[i], TK_MANIFEST_SUFFIX)) {
      g_autofree char *path = tk_file_of_manifest (files->pdata[i]);

      audit_candidate (audit, tk_candidates_at (candidates, path), folder, files, seen);
      found++;
    } else if (g_str_has_suffix (files->pdata[i], TK_SET_SUFFIX)) {
      if (!checks_sets (audit))
        show_in_turn (check_lone_set (audit, files->pdata[i]), audit);
    } else if (!tk_is_named_like_values (files->pdata[i])) {
      found += audit_bare_file (audit, files->pdata[i], files);
    }
  }
  if (found == 0 && !(tk_is_remote (folder) && audit->troubles > troubles))
    show_trouble (folder,
        g_error_new (TK_ERROR, TK_ERROR_READ, "There is no manifest in \"%s\"", folder), audit);
}

TkResult *
tk_audit_file (const TkAudit *audit, const char *path)
{
  if (names_set (path))
    return check_lone_set (audit, path);
  if (!g_str_has_suffix (path, TK_MANIFEST_SUFFIX))
    return check_lone_file (audit->checker, path);

  g_autofree char *recording = tk_file_of_manifest (path);
  return tk_checker_check (audit->checker, recording, path);
}

static void
audit_path (TkAudit *audit, const char *path)
{
  if (tk_path_is_folder (path)) {
    audit->is_alone = FALSE;
    audit_folder (audit, path);
  } else if (tk_is_named_like_values (path)) {
    g_autofree char *manifest = g_strndup (path, strlen (path) - strlen (TK_VALUES_SUFFIX));

    audit_path (audit, manifest);
  } else if (g_str_has_suffix (path, TK_FRAMES_SUFFIX)) {
    audit_lone_manifest (audit, path);
  } else if (names_set (path)) {
    tk_crew_flush (audit->crew);
    show_in_turn (check_lone_set (audit, path), audit);
  } else {
    g_autofree char *recording =
        g_str_has_suffix (path, TK_MANIFEST_SUFFIX) ? tk_file_of_manifest (path) : NULL;

    audit_pair (audit, recording ? recording : path, recording ? path : NULL);
  }
}

void
tk_audit_paths (TkAudit *audit, char *const *paths)
{
  const TkMeter *meter = audit->checker->meter;

  audit->is_alone = paths[0] && !paths[1];
  audit->crew = tk_crew_new (
      &(TkCrewJob){ check_item, show_item, audit }, count_threads (audit), audit->checker->backend);
  for (; *paths && !g_cancellable_is_cancelled (meter ? meter->cancellable : NULL); paths++)
    audit_path (audit, *paths);
  g_clear_pointer (&audit->crew, tk_crew_free);
}

static guint64
measure_recording (const char *path)
{
  g_autofree char *file =
      g_str_has_suffix (path, TK_MANIFEST_SUFFIX) ? tk_file_of_manifest (path) : g_strdup (path);

  return tk_size_of_file (file);
}

static guint64
measure_folder (const char *folder)
{
  g_autoptr (GPtrArray) files = tk_list_with_carriers (folder, NULL, NULL);
  guint64 size = 0;

  for (guint i = 0; i < files->len; i++) {
    g_autofree char *manifest = tk_find_manifest (files->pdata[i]);

    if (tk_folder_list_has (files, manifest))
      size += measure_recording (files->pdata[i]);
  }
  return size;
}

guint64
tk_audit_measure (char *const *paths)
{
  guint64 size = 0;

  for (; *paths; paths++) {
    if (g_str_has_suffix (*paths, TK_SET_SUFFIX) || tk_is_named_like_playlist (*paths))
      return 0;
    size +=
        (g_file_test (*paths, G_FILE_TEST_IS_DIR) ? measure_folder : measure_recording) (*paths);
  }
  return size;
}
