/* Turns the GFiles and streams of a caller into the paths and inputs of core. */
#include "api/private.h"
#include "base/names.h"
#include "manifest/embedded/embedded.h"
#include "manifest/reader.h"

#define TYPED_PATH "treekeccak-typed-path"
#define ADDRESS "treekeccak-address"

G_LOCK_DEFINE_STATIC (address);

/**
 * tk_file_new_as_typed:
 * @path: (type filename):
 *
 * Like g_file_new_for_path(), but reports and errors spell the path as it is here, and not in full.
 * It also takes a URL with http://, https:// or s3://, and "-" for the standard input.
 *
 * Returns: (transfer full):
 */
GFile *
tk_file_new_as_typed (const char *path)
{
  GFile *file = (tk_is_remote (path) ? g_vfs_get_file_for_uri : g_vfs_get_file_for_path) (
      g_vfs_get_local (), path);

  g_object_set_data_full (G_OBJECT (file), TYPED_PATH, g_strdup (path), g_free);
  return file;
}

/* The path of a file on a server, or NULL. Its secrets are known for as long as @file lives. */
static const char *
remote_path (GFile *file)
{
  const char *typed = g_object_get_data (G_OBJECT (file), TYPED_PATH);
  g_autofree char *uri = typed ? g_strdup (typed) : g_file_get_uri (file);

  if (!tk_is_remote (uri))
    return NULL;

  /* A key in S3 is typed as it is, but is escaped in a URI. */
  g_autofree char *key =
      !typed && g_file_has_uri_scheme (file, "s3") ? g_uri_unescape_string (uri, NULL) : NULL;
  G_LOCK (address);
  TkAddress *address = g_object_get_data (G_OBJECT (file), ADDRESS);
  if (!address)
    g_object_set_data_full (G_OBJECT (file), ADDRESS, address = tk_address_new (key ? key : uri),
        (GDestroyNotify) tk_address_free);
  G_UNLOCK (address);
  return address->path;
}

const char *
tk_readable_path (GFile *file, GError **error)
{
  const char *path = remote_path (file);

  return path ? path : tk_local_path (file, error);
}

const char *
tk_local_path (GFile *file, GError **error)
{
  const gboolean is_remote = remote_path (file) != NULL;
  const char *typed = is_remote ? NULL : g_object_get_data (G_OBJECT (file), TYPED_PATH);
  const char *path = is_remote ? NULL : g_file_peek_path (file);
  g_autofree char *meant = typed ? g_canonicalize_filename (typed, NULL) : NULL;

  /* Once the working folder has changed, what was typed may be another file. */
  if (typed && (!path || g_str_equal (meant, path)))
    return typed;
  if (!path)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "This takes a local file");
  return path;
}

char *
tk_source_name (gpointer source)
{
  const char *path = G_IS_FILE (source) ? tk_readable_path (source, NULL) : "-";

  return path ? g_strdup (path) : g_file_get_uri (source);
}

GFile *
tk_manifest_beside (GFile *file, gboolean to_read)
{
  const gboolean has_path = tk_readable_path (file, NULL) != NULL;
  g_autofree char *name = tk_source_name (file);
  g_autofree char *manifest =
      has_path && to_read ? tk_find_manifest (name) : tk_manifest_of_file (name);

  return has_path ? tk_file_new_as_typed (manifest) : g_file_new_for_uri (manifest);
}

TkInput *
tk_call_open (TkCall *call, gpointer source, gboolean is_manifest, GError **error)
{
  g_autofree char *name = tk_source_name (source);
  g_autoptr (GError) failure = NULL;

  if (G_IS_FILE (source) && tk_readable_path (source, NULL))
    return (is_manifest              ? tk_manifest_open
            : tk_path_is_pipe (name) ? tk_input_open_stream
                                     : tk_input_open) (name, &call->meter, error);

  g_autoptr (GInputStream) stream = G_IS_FILE (source)
      ? G_INPUT_STREAM (g_file_read (source, call->meter.cancellable, &failure))
      : g_object_ref (source);
  if (is_manifest && g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    g_propagate_error (error, g_steal_pointer (&failure));
  else if (failure)
    tk_fail_to (error, TK_ERROR_READ, "read", name, "%s", failure->message);
  return stream ? tk_input_new (stream, name, &call->meter) : NULL;
}

/* For a local file, the opening of its manifest has looked inside already. */
static TkInput *
open_lines (TkCall *call, TkInput *input, gpointer manifest, GError **error)
{
  TkInput *lines = manifest ? tk_call_open (call, manifest, TRUE, error) : NULL;

  if (!manifest)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        "The stream has no manifest inside, or cannot seek to it");
  if (input && input->stream && g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) &&
      (lines = tk_manifest_open_within (input)))
    g_clear_error (error);
  return lines;
}

TkResult *
tk_call_check (TkCall *call, const TkCheckOptions *options, gpointer source, gpointer manifest)
{
  g_autofree char *name = tk_source_name (source ? source : manifest),
                  *manifest_name = tk_source_name (manifest ? manifest : source);
  TkResult *result = tk_result_new (name, manifest_name);
  g_autoptr (TkInput) input = source ? tk_call_open (call, source, FALSE, &result->error) : NULL;
  g_autoptr (TkInput) lines =
      result->error ? NULL : open_lines (call, input, manifest, &result->error);

  result->task = source ? TK_TASK_VERIFY : TK_TASK_INSPECT;
  if (input && !options->period && !options->indices)
    call->total = input->size;
  if (lines)
    tk_checker_run (&(TkChecker){ *options, &call->backend, &call->meter }, result, input, lines);
  return result;
}
