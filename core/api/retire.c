/* Deletes parts of a set. Each is verified first, then the notice is made durable, and only then is
 * anything removed: of each part the file first, since its manifest is what identifies it. */
#include "api/private.h"

#include "base/names.h"
#include "manifest/reader.h"
#include "record/sealer.h"
#include "report/report.h"
#include "verify/set/compare.h"

#include <errno.h>
#include <unistd.h>

/* Their numbers then fit one line. */
#define MAX_PARTS_IN_NOTICE 10000

typedef struct {
  const TkPart *part;
  char *path;
  gboolean has_file; /* a crash may have left the manifest alone */
  struct stat status;
} Due;

typedef struct {
  TkCall *call;
  const TkRetirement *order;
  const TkManifest *set;
  const char *folder;
  TkMembers *members;
  GTree *noticed; /* the numbers of the parts that a notice retires; with a value if it is ours */
  GArray *due;
} Job;

static void
clear_due (gpointer due)
{
  g_free (((Due *) due)->path);
}

static GTree *
list_noticed (const TkManifest *set, const TkKey *key)
{
  GTree *noticed = tk_map_of_integers_new (NULL);

  for (guint i = 0; i < set->notices->len; i++) {
    TkNotice *notice = &g_array_index (set->notices, TkNotice, i);
    const gboolean is_ours = g_strcmp0 (notice->key, key->base64) == 0;

    for (guint number = 0; notice->key && number < notice->parts->len; number++) {
      guint64 *index = &g_array_index (notice->parts, guint64, number);

      if (is_ours || !g_tree_lookup (noticed, index))
        g_tree_insert (noticed, index, is_ours ? notice : NULL);
    }
  }
  return noticed;
}

/* By the recorder's clock; or for a manifest that has none, by its start and its length. */
static gint64
find_end (const TkManifest *manifest)
{
  g_autoptr (GDateTime) created = g_date_time_new_from_iso8601 (manifest->created, NULL);
  const TkPeriod time = tk_manifest_time (manifest);

  if (manifest->seal.clock.wall != 0)
    return manifest->seal.clock.wall;
  return created ? (g_date_time_to_unix (created) + 1) * G_USEC_PER_SEC + time.end - time.start
                 : G_MAXINT64;
}

#define leave(error, path, ...) tk_fail_to (error, TK_ERROR_INVALID, "retire", path, __VA_ARGS__)

static gboolean
is_as_sealed (const Job *job, Due *due, const char *manifest, GError **error)
{
  const TkChecker checker = { { job->call->processor->backend }, &job->call->backend,
    &job->call->meter };

  due->has_file = lstat (due->path, &due->status) == 0;
  if (!due->has_file)
    return (errno == ENOENT && g_tree_lookup_node (job->noticed, &due->part->index)) ||
        leave (error, due->path, "It is missing, and a notice would hide that");
  if (!S_ISREG (due->status.st_mode))
    return leave (error, due->path, "It is a link, or no file, so its content would stay");

  g_autoptr (TkResult) result = tk_checker_check (&checker, due->path, manifest);
  g_autofree char *summary = tk_word_summary (result);
  return tk_pass_on (error, result->error) &&
      ((result->verdict == TK_VERDICT_INTACT &&
           tk_manifest_is_of_part (result->manifest, due->part)) ||
          leave (error, due->path, "It is not the part as that was sealed: %s", summary));
}

/* Returns whether it is to be deleted. Where it is not, an error says that it should have been. */
static gboolean
look_at (const Job *job, Due *due, GError **error)
{
  const TkPart *part = due->part;
  g_autofree char *listed = g_build_filename (job->folder, part->name, NULL);

  due->path = tk_members_find (job->members, part);
  if (!part->closed)
    return job->order->before < 0 && leave (error, listed, "It was never closed, and has no top");
  if (!due->path)
    return !part->rotated && !g_tree_lookup_node (job->noticed, &part->index) &&
        leave (error, listed, "No file has its manifest, and a notice would hide that");

  /* Once it has its notice, a file of another name may be a copy that is kept on purpose. */
  if (g_tree_lookup_node (job->noticed, &part->index) && !g_str_equal (due->path, listed))
    return FALSE;

  g_autofree char *path = tk_manifest_of_file (due->path);
  g_autoptr (TkManifest) manifest = tk_manifest_load (path, error);
  if (!manifest ||
      (!tk_manifest_is_of_part (manifest, part) &&
          !leave (
              error, due->path, "It has another manifest than the one that it was sealed with")))
    return FALSE;
  return (job->order->before < 0 || find_end (manifest) <= job->order->before) &&
      is_as_sealed (job, due, path, error);
}

static gboolean
choose (Job *job, GError **error)
{
  const TkRetirement *order = job->order;
  gboolean is_any_listed = FALSE;

  TK_FOR_EACH_IN_MAP (node, job->set->parts->by_index) {
    Due due = { g_tree_node_value (node) };
    g_autoptr (GError) failure = NULL;

    if (due.part->index < order->first || due.part->index > order->last)
      continue;
    is_any_listed = TRUE;
    if (look_at (job, &due, &failure))
      g_array_append_val (job->due, due);
    else
      clear_due (&due);
    if (g_cancellable_set_error_if_cancelled (job->call->meter.cancellable, error))
      return FALSE;
    if (failure)
      order->func (due.part->index, NULL, failure, order->data);
  }
  return is_any_listed || tk_fail (error, TK_ERROR_INVALID, "The set lists none of those parts");
}

static gboolean
give_notice (const Job *job, TkSequel *sequel, GError **error)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (guint64));

  for (guint i = 0; i < job->due->len; i++) {
    const Due *due = &g_array_index (job->due, Due, i);

    if (due->has_file && !g_tree_lookup (job->noticed, &due->part->index))
      g_array_append_val (parts, due->part->index);
  }
  for (guint done = 0; done < parts->len; done += MAX_PARTS_IN_NOTICE)
    if (!tk_chain_add_retirement (sequel->chain, &g_array_index (parts, guint64, done),
            MIN (parts->len - done, MAX_PARTS_IN_NOTICE), job->order->reason, job->order->key,
            error))
      return FALSE;

  /* A notice from a run that crashed may never have reached the disk. */
  sequel->output->dirty = TRUE;
  return tk_output_sync (sequel->output, error);
}

static gboolean
remove_file (const char *path, GError **error)
{
  return unlink (path) == 0 || errno == ENOENT ||
      tk_fail_to (error, TK_ERROR_WRITE, "delete", path, "%s", g_strerror (errno));
}

/* The manifest goes last, so that no file is ever without it. */
gboolean
tk_delete_recording (const char *path, GError **error)
{
  g_autofree char *manifest = tk_manifest_of_file (path);
  g_autofree char *values = tk_values_of_manifest (manifest);

  return remove_file (path, error) && tk_sync_directory_of (manifest, error) &&
      remove_file (values, error) && remove_file (manifest, error) &&
      tk_sync_directory_of (manifest, error);
}

/* The file is held meanwhile, so that no recorder can take its name. */
static gboolean
delete_part (const Due *due, GError **error)
{
  g_autoptr (TkInput) held =
      due->has_file ? tk_reopen_unchanged (due->path, &due->status, "retire", error) : NULL;

  if (!due->has_file && g_file_test (due->path, G_FILE_TEST_EXISTS))
    return leave (error, due->path, "Another file has taken its name");
  return (!due->has_file || held) && tk_delete_recording (due->path, error);
}

gboolean
tk_call_retire (TkCall *call, GFile *set, const TkRetirement *order, GError **error)
{
  const char *path = tk_local_path (set, error);
  g_autoptr (TkSequel) sequel = path ? tk_sequel_open (path, "retire parts of", error) : NULL;

  if (!sequel)
    return FALSE;
  if (!sequel->manifest->parts)
    return tk_fail_to (
        error, TK_ERROR_INVALID, "retire parts of", path, "It is not the manifest of a set");

  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (TkMembers) members =
      tk_members_new (sequel->manifest, path, tk_backend_count_threads (&call->processor->backend));
  g_autoptr (GTree) noticed = list_noticed (sequel->manifest, order->key);
  g_autoptr (GArray) due = g_array_new (FALSE, FALSE, sizeof (Due));
  Job job = { call, order, sequel->manifest, folder, members, noticed, due };

  g_array_set_clear_func (due, clear_due);
  if (!choose (&job, error) || (!order->is_dry_run && !give_notice (&job, sequel, error)))
    return FALSE;

  call->meter.cancellable = NULL; /* it is too late */
  for (guint i = 0; i < due->len; i++) {
    const Due *each = &g_array_index (due, Due, i);
    g_autoptr (GFile) file = tk_file_new_as_typed (each->path);
    g_autoptr (GError) failure = NULL;

    if (!order->is_dry_run)
      delete_part (each, &failure);
    order->func (each->part->index, failure ? NULL : file, failure, order->data);
  }
  return TRUE;
}
