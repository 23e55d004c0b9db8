/* Seals a finished playlist and its files as one set. Nothing takes its name before all are read.
 */
#include "api/private.h"

#include "base/names.h"
#include "container/playlist.h"
#include "record/sealer.h"

typedef struct {
  TkCall *call;
  TkRecorderOptions options;
  TkShape shape;
  const char *folder;
  TkManifestWriter *lines;
  GPtrArray *drafts;
} Job;

static gboolean
add_part (Job *job, guint64 index, const char *name, GError **error)
{
  g_autofree char *path = g_build_filename (job->folder, name, NULL);
  g_autofree char *manifest = tk_manifest_of_file (path);
  g_autoptr (TkInput) input = tk_input_open (path, &job->call->meter, error);
  TkMembership part = { .index = index };
  TkDraft *draft = NULL;

  g_strlcpy (part.set, tk_manifest_writer_recording (job->lines), sizeof part.set);
  g_autoptr (TkResult) result = input
      ? tk_sealer_draft (TK_SEALER (job->call->processor), input, manifest, &part,
            &job->call->backend, job->call->processor->backend.threads, &draft, error)
      : NULL;
  if (draft)
    g_ptr_array_add (job->drafts, draft);
  return result && tk_draft_close (draft, TRUE, error) &&
      tk_manifest_writer_add_part (job->lines, index, name, error) &&
      tk_manifest_writer_add_close (
          job->lines, index, &result->manifest->seal, &result->manifest->receipt, error);
}

static gboolean
add_all (Job *job, const TkPlaylist *playlist, GError **error)
{
  const TkHeader header = { &job->shape, TK_COVERS_SET, .sealed_later = TRUE,
    .context = job->options.context };
  gboolean ok = tk_manifest_writer_add_header (job->lines, &header, error);

  for (guint i = 0; ok && i < playlist->files->len; i++)
    ok = add_part (job, i, playlist->files->pdata[i], error);
  return ok && tk_manifest_writer_add_playlist (job->lines, &playlist->digest, error) &&
      tk_manifest_writer_add_seal (job->lines, &(TkSeal){ .stopped = FALSE }, error);
}

static gboolean
place_parts (const GPtrArray *drafts, GError **error)
{
  for (guint i = 0; i < drafts->len; i++) {
    TkDraft *draft = drafts->pdata[i];

    if (!tk_draft_place (draft, error) || !tk_sync_directory_of (draft->path, error))
      return FALSE;
  }
  return TRUE;
}

TkResult *
tk_call_seal_playlist (TkCall *call, GFile *file, GError **error)
{
  const char *given = tk_local_path (file, error);
  g_autoptr (TkPlaylist) playlist = given ? tk_playlist_load (given, NULL, error) : NULL;

  if (!playlist)
    return NULL;
  if (playlist->foreign || playlist->files->len == 0 ||
      !tk_is_named_like_playlist (playlist->path)) {
    tk_fail_to (error, TK_ERROR_INVALID, "seal the playlist", playlist->path, "%s%.200s",
        playlist->foreign          ? "Its files must lie in its folder or below, but it has "
            : playlist->files->len ? "Its name must end in .m3u8"
                                   : "It lists no file",
        playlist->foreign ? playlist->foreign : "");
    return NULL;
  }

  g_autofree char *path = g_strconcat (playlist->path, TK_SET_SUFFIX, NULL),
                  *folder = g_path_get_dirname (path);
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_draft_free);
  g_autoptr (GString) values = g_string_new (NULL);
  g_autoptr (TkInput) source = tk_input_open (playlist->path, NULL, error);
  Job job = { call, tk_sealer_get_options (TK_SEALER (call->processor)), .folder = folder,
    .drafts = drafts };
  g_autoptr (TkDraft) draft = source ? tk_draft_new (path, !job.options.keeps_old, error) : NULL;
  g_autoptr (TkManifestWriter) lines = job.lines = draft
      ? tk_manifest_writer_new (
            draft->output, job.options.key, (TkValueKeeper){ tk_seal_gather_values, values })
      : NULL;

  g_autoptr (TkResult) result = lines && tk_shape_parse (&job.shape, job.options.tree, error) &&
          add_all (&job, playlist, error) && tk_seal_add_values (draft, source, values, error)
      ? tk_inspect_sealed (path, draft->output->path, &call->processor->backend, error)
      : NULL;
  if (!result || !place_parts (drafts, error) || !tk_draft_commit (draft, error))
    return NULL;
  call->meter.cancellable = NULL; /* it is too late */
  return g_steal_pointer (&result);
}
