#include "audit.h"

#include "command.h"
#include "folder.h"
#include "manifest/names.h"

#include <string.h>

static void
show_trouble (const char *path, GError *error, gpointer data)
{
  const TkAudit *audit = data;
  g_autoptr (TkReport) report = tk_report_new (path, NULL);

  report->error = error;
  audit->show (report, audit->data);
}

static void
audit_pair (const TkAudit *audit, const char *path, const char *manifest)
{
  g_autoptr (TkReport) report = tk_checker_check (audit->checker, path, manifest);

  audit->show (report, audit->data);
}

/* Returns whether any of @files is media of the name of this manifest of frames. */
static gboolean
audit_copies (const TkAudit *audit, const char *manifest, const GPtrArray *files)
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

/* A manifest that is named for frames goes with the media of its name among @files, if any. For
 * others, @files may be NULL. */
static void
audit_manifest (TkAudit *audit, const char *manifest, const GPtrArray *files)
{
  g_autofree char *path = tk_file_of_manifest (manifest);
  const gboolean is_of_frames = files && g_str_has_suffix (manifest, TK_FRAMES_SUFFIX);
  const gboolean has_copies = is_of_frames && audit_copies (audit, manifest, files);

  if (!is_of_frames || g_file_test (path, G_FILE_TEST_EXISTS))
    audit_pair (audit, path, manifest);
  else if (!has_copies)
    show_trouble (path,
        g_error_new (TK_ERROR, TK_ERROR_READ,
            "No audio or video of its name lies beside \"%s\"; name the file, and give this with "
            "--manifest",
            manifest),
        audit);
}

static void
audit_lone_manifest (TkAudit *audit, const char *manifest)
{
  const char *slash = strrchr (manifest, '/');
  g_autofree char *prefix = g_strndup (manifest, slash ? (gsize) (slash - manifest) + 1 : 0);
  g_autoptr (GPtrArray) files =
      g_str_has_suffix (manifest, TK_FRAMES_SUFFIX) ? tk_folder_list_flat (prefix) : NULL;

  audit_manifest (audit, manifest, files);
}

/* One receipt cannot be that of two manifests, so a file that is named alone gets one check. */
static void
audit_lone_file (const TkAudit *audit, const char *path)
{
  g_autofree char *manifest = tk_find_manifest (path);
  g_autofree char *of_frames = tk_frames_manifest_of_file (path);
  g_autoptr (TkReport) report = tk_checker_check (audit->checker, path, manifest);

  if (report->manifest && !g_str_equal (manifest, of_frames) && tk_is_named_like_media (path) &&
      g_file_test (of_frames, G_FILE_TEST_EXISTS))
    tk_remarks_add (&report->manifest->notes,
        "%s lies beside it too, and was not used; --manifest chooses that", of_frames);
  audit->show (report, audit->data);
  if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (manifest, G_FILE_TEST_EXISTS))
    tk_complain ("A manifest in another place or under another name is given with --manifest");
}

/* Segments are counted anew in each part, so a check of some of them knows no sets. */
static gboolean
checks_sets (const TkAudit *audit)
{
  return !tk_checker_options (audit->checker)->indices;
}

/* Returns the set's identity, if it has one. */
static char *
audit_set (const TkAudit *audit, const char *path, const TkCandidates *candidates)
{
  g_autoptr (TkReport) report =
      tk_checker_check_set (audit->checker, path, candidates, audit->show, audit->data);

  audit->show (report, audit->data);
  return report->manifest ? g_strdup (report->manifest->recording) : NULL;
}

static void
audit_lone_set (TkAudit *audit, const char *path)
{
  if (!checks_sets (audit)) {
    show_trouble (path,
        g_error_new (TK_ERROR, TK_ERROR_INVALID,
            "A set has no segments of its own; give --segments one of its files"),
        audit);
    return;
  }

  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GPtrArray) files = tk_folder_list (folder, NULL, NULL);
  g_autoptr (TkCandidates) candidates = tk_candidates_new (files);

  g_free (audit_set (audit, path, candidates));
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
    const TkAudit *audit, const GPtrArray *files, const TkCandidates *candidates, GHashTable *seen)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new ();

  for (guint i = 0; i < files->len; i++)
    if (g_str_has_suffix (files->pdata[i], TK_SET_SUFFIX))
      g_ptr_array_add (sets, files->pdata[i]);
  g_ptr_array_sort (sets, deepest_first);

  for (guint i = 0; i < sets->len; i++) {
    char *identity = audit_set (audit, sets->pdata[i], candidates);

    if (identity)
      g_hash_table_add (seen, identity);
  }
  return sets->len;
}

/* An excerpt of a part is handed on without the set. But anyone can make one, so it must not be
 * intact unasked, as it is where it leaves out nothing, or nothing of a span. */
static gboolean
stands_alone (const TkAudit *audit, const char *path)
{
  const TkCheckOptions *options = tk_checker_options (audit->checker);
  g_autoptr (TkManifest) manifest = tk_checker_load (audit->checker, path, NULL);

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
    const GPtrArray *files, GHashTable *seen)
{
  g_autofree char *manifest = tk_manifest_of_file (candidate->path);
  const char *set = candidate->membership.set;

  if (candidate->claimed)
    return;
  audit_manifest (audit, manifest, files);
  if (!*set || !checks_sets (audit) || g_hash_table_contains (seen, set) ||
      stands_alone (audit, manifest))
    return;
  g_hash_table_add (seen, g_strdup (set));
  show_trouble (folder,
      g_error_new (TK_ERROR, TK_ERROR_READ,
          "\"%s\" is a part of the set %s, which has no usable manifest (*" TK_SET_SUFFIX
          ") in \"%s\", so missing parts would go unnoticed",
          candidate->path, set, folder),
      audit);
}

/* Deleting a manifest must not get a recording past the check, and a note beside the recordings
 * must not fail it. Returns whether @path got a report. */
static gboolean
audit_bare_file (const TkAudit *audit, const char *path, const GPtrArray *files)
{
  g_autofree char *manifest = tk_find_manifest (path);

  if (tk_folder_list_has (files, manifest))
    return FALSE;
  if (!tk_is_named_like_media (path)) {
    tk_complain ("\"%s\" has no manifest, and was not checked", path);
    return FALSE;
  }
  audit_pair (audit, path, manifest);
  return TRUE;
}

static void
audit_folder (TkAudit *audit, const char *folder)
{
  g_autoptr (GPtrArray) files = tk_folder_list (folder, show_trouble, audit);
  g_autoptr (TkCandidates) candidates = tk_candidates_new (files);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  guint found = checks_sets (audit) ? audit_sets (audit, files, candidates, seen) : 0;

  for (guint i = 0; i < files->len; i++) {
    if (g_str_has_suffix (files->pdata[i], TK_MANIFEST_SUFFIX)) {
      g_autofree char *path = tk_file_of_manifest (files->pdata[i]);

      audit_candidate (audit, tk_candidates_at (candidates, path), folder, files, seen);
      found++;
    } else if (g_str_has_suffix (files->pdata[i], TK_SET_SUFFIX)) {
      if (!checks_sets (audit))
        audit_lone_set (audit, files->pdata[i]);
    } else {
      found += audit_bare_file (audit, files->pdata[i], files);
    }
  }
  if (found == 0)
    show_trouble (folder,
        g_error_new (TK_ERROR, TK_ERROR_READ, "There is no manifest in \"%s\"", folder), audit);
}

void
tk_audit_path (TkAudit *audit, const char *path, const char *manifest)
{
  if (manifest)
    audit_pair (audit, path, manifest);
  else if (g_file_test (path, G_FILE_TEST_IS_DIR))
    audit_folder (audit, path);
  else if (g_str_has_suffix (path, TK_SET_SUFFIX))
    audit_lone_set (audit, path);
  else if (g_str_has_suffix (path, TK_MANIFEST_SUFFIX))
    audit_lone_manifest (audit, path);
  else
    audit_lone_file (audit, path);
}

static guint64
measure_recording (const char *path)
{
  g_autofree char *file =
      g_str_has_suffix (path, TK_MANIFEST_SUFFIX) ? tk_file_of_manifest (path) : g_strdup (path);

  return tk_size_of_files ((char *[]){ file, NULL });
}

static guint64
measure_folder (const char *folder)
{
  g_autoptr (GPtrArray) files = tk_folder_list (folder, NULL, NULL);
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
    if (g_str_has_suffix (*paths, TK_SET_SUFFIX))
      return 0;
    size +=
        (g_file_test (*paths, G_FILE_TEST_IS_DIR) ? measure_folder : measure_recording) (*paths);
  }
  return size;
}
