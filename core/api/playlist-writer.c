/**
 * TkPlaylistWriter:
 *
 * Writes a playlist and its fragments, and seals them as one set as they come. Its methods answer
 * the signals of GStreamer's hlssink2. Unlike the other objects, it has a state.
 */
#include "api/private.h"

#include "base/names.h"
#include "container/playlist.h"
#include "record/set.h"

#include <stdatomic.h>

#define MAX_PLAYLIST_SIZE ((guint) 64 << 20)

struct _TkPlaylistWriter {
  GObject parent;
  TkSealer *sealer;
  char *path;
  TkSet *set;

  GRecMutex lock;
  TkRecorder *fragment; /* the open one, or NULL */
  guint64 fragments;    /* that were begun */
  _Atomic (GError *) failure;
};

G_DEFINE_TYPE (TkPlaylistWriter, tk_playlist_writer, G_TYPE_OBJECT)

G_DECLARE_FINAL_TYPE (TkPlaylistStream, tk_playlist_stream, TK, PLAYLIST_STREAM, GOutputStream)

/* It takes a fragment, or a version of the playlist. */
struct _TkPlaylistStream {
  GOutputStream parent;
  TkPlaylistWriter *writer;
  guint64 fragment; /* counted from 1 */
  guint64 size;
  GByteArray *text;
};

G_DEFINE_TYPE (TkPlaylistStream, tk_playlist_stream, G_TYPE_OUTPUT_STREAM)

#define HOLD(writer) \
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&(writer)->lock)

/* A stream is often closed by its last reference, which hears of no error. So the first is kept. */
static void
keep_failure (const TkEvent *event, gpointer data)
{
  TkPlaylistWriter *self = data;
  GError *none = NULL, *copy = event->type == TK_EVENT_ERROR ? g_error_copy (event->error) : NULL;

  if (copy && !atomic_compare_exchange_strong (&self->failure, &none, copy))
    g_error_free (copy);
}

static gboolean
end_fragment (TkPlaylistWriter *self, gboolean stopped, GError **error)
{
  g_autoptr (TkRecorder) fragment = g_steal_pointer (&self->fragment);

  if (fragment)
    tk_recorder_finish (fragment, stopped);
  return tk_pass_on (error, self->failure);
}

/* The line comes first, so that the file is a sealed version at any moment. */
static gboolean
store_playlist (TkPlaylistWriter *self, const GByteArray *text, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (text->data, text->len);
  g_autoptr (TkInput) input = tk_input_of_bytes (bytes, self->path);
  g_autoptr (GError) failure = NULL;
  g_autoptr (TkPlaylist) playlist = tk_playlist_read (input, &failure);

  if (!playlist || !end_fragment (self, FALSE, &failure) ||
      !tk_set_add_playlist (self->set, &playlist->digest, &failure) ||
      !tk_draft_write (self->path, TRUE, text->data, text->len, &failure))
    keep_failure (&(TkEvent){ TK_EVENT_ERROR, .error = failure }, self);
  return tk_pass_on (error, self->failure);
}

static gssize
tk_playlist_stream_write (
    GOutputStream *stream, const void *data, gsize size, GCancellable *cancellable, GError **error)
{
  TkPlaylistStream *self = TK_PLAYLIST_STREAM (stream);
  TkPlaylistWriter *writer = self->writer;
  HOLD (writer);

  if (self->text && size <= MAX_PLAYLIST_SIZE - self->text->len)
    g_byte_array_append (self->text, data, (guint) size);
  else if (self->text || !writer->fragment || self->fragment != writer->fragments)
    return tk_fail (error, TK_ERROR_INVALID,
               self->text ? "The playlist is past the limit of 64 MiB"
                          : "The fragment has been sealed") -
        1;
  else
    tk_recorder_write (
        writer->fragment, &(TkWrite){ self->size, data, size, .time = TK_NO_PERIOD });
  self->size += size;
  return tk_pass_on (error, writer->failure) ? (gssize) size : -1;
}

static gboolean
tk_playlist_stream_close (GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  TkPlaylistStream *self = TK_PLAYLIST_STREAM (stream);
  HOLD (self->writer);

  return self->text
      ? store_playlist (self->writer, self->text, error)
      : self->fragment != self->writer->fragments || end_fragment (self->writer, FALSE, error);
}

static void
tk_playlist_stream_finalize (GObject *object)
{
  TkPlaylistStream *self = TK_PLAYLIST_STREAM (object);

  g_clear_pointer (&self->text, g_byte_array_unref);
  g_object_unref (self->writer);
  G_OBJECT_CLASS (tk_playlist_stream_parent_class)->finalize (object);
}

static void
tk_playlist_stream_class_init (TkPlaylistStreamClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = tk_playlist_stream_finalize;
  G_OUTPUT_STREAM_CLASS (klass)->write_fn = tk_playlist_stream_write;
  G_OUTPUT_STREAM_CLASS (klass)->close_fn = tk_playlist_stream_close;
}

static void
tk_playlist_stream_init (TkPlaylistStream *self)
{
}

static GOutputStream *
new_stream (TkPlaylistWriter *writer, GByteArray *text)
{
  TkPlaylistStream *stream = g_object_new (tk_playlist_stream_get_type (), NULL);

  stream->writer = g_object_ref (writer);
  stream->fragment = writer->fragments;
  stream->text = text;
  return G_OUTPUT_STREAM (stream);
}

static void
tk_playlist_writer_finalize (GObject *object)
{
  TkPlaylistWriter *self = TK_PLAYLIST_WRITER (object);

  end_fragment (self, TRUE, NULL);
  g_clear_pointer (&self->set, tk_set_unref);
  g_clear_object (&self->sealer);
  if (self->failure)
    g_error_free (self->failure);
  g_rec_mutex_clear (&self->lock);
  g_free (self->path);
  G_OBJECT_CLASS (tk_playlist_writer_parent_class)->finalize (object);
}

static void
tk_playlist_writer_class_init (TkPlaylistWriterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = tk_playlist_writer_finalize;
}

static void
tk_playlist_writer_init (TkPlaylistWriter *self)
{
  g_rec_mutex_init (&self->lock);
}

/**
 * tk_playlist_writer_new:
 * @sealer: gives the key, the fields and the tree, and says whether files may be replaced
 * @playlist: a local file whose name ends in .m3u8
 *
 * Returns: (transfer full):
 */
TkPlaylistWriter *
tk_playlist_writer_new (TkSealer *sealer, GFile *playlist, GError **error)
{
  const char *path = tk_local_path (playlist, error);

  if (!path || !g_initable_init (G_INITABLE (sealer), NULL, error) ||
      (!tk_is_named_like_playlist (path) &&
          !tk_fail_to (
              error, TK_ERROR_INVALID, "write to", path, "The name of a playlist ends in .m3u8")))
    return NULL;

  g_autofree char *set = g_strconcat (path, TK_SET_SUFFIX, NULL),
                  *name = g_filename_display_name (path);
  if (tk_sealer_get_options (sealer).keeps_old && (tk_path_exists (path) || tk_path_exists (set))) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS, "The recording \"%s\" exists", name);
    return NULL;
  }

  TkPlaylistWriter *self = g_object_new (TK_TYPE_PLAYLIST_WRITER, NULL);
  self->sealer = g_object_ref (sealer);
  self->path = g_strdup (path);
  self->set = tk_set_new (FALSE);
  tk_set_name_after (self->set, path);
  return self;
}

static gboolean
check_made (const TkPlaylistWriter *self, GError **error)
{
  return self->set ||
      tk_fail (error, TK_ERROR_INVALID, "A playlist writer is made by its constructor");
}

/**
 * tk_playlist_writer_open_fragment:
 * @fragment: a local file in the playlist's folder or below
 *
 * Seals the fragment before, and begins the next.
 *
 * Returns: (transfer full): a stream that writes and hashes it
 */
GOutputStream *
tk_playlist_writer_open_fragment (TkPlaylistWriter *writer, GFile *fragment, GError **error)
{
  const char *path = check_made (writer, error) ? tk_local_path (fragment, error) : NULL;
  HOLD (writer);

  if (!path || !end_fragment (writer, FALSE, error))
    return NULL;

  g_autofree char *manifest = tk_manifest_of_file (path);
  TkRecorderOptions options = tk_sealer_get_options (writer->sealer);
  options.location = path;
  options.manifest = manifest;
  options.durable = TRUE;
  options.set = writer->set;
  options.listener = (TkListener){ keep_failure, writer };
  writer->fragments++;
  writer->fragment = tk_recorder_new (&options, error);
  return writer->fragment ? new_stream (writer, NULL) : NULL;
}

/**
 * tk_playlist_writer_open_playlist:
 *
 * Returns: (transfer full): a stream for the next version of the playlist. Closing it seals the
 * open fragment and that version, and replaces the file.
 */
GOutputStream *
tk_playlist_writer_open_playlist (TkPlaylistWriter *writer, GError **error)
{
  HOLD (writer);

  return check_made (writer, error) && tk_pass_on (error, writer->failure)
      ? new_stream (writer, g_byte_array_new ())
      : NULL;
}

/**
 * tk_playlist_writer_retire:
 * @fragment: one that is sealed
 *
 * Signs a notice with the sealer's key, and then deletes @fragment with its manifest.
 *
 * Returns: whether it is gone
 */
gboolean
tk_playlist_writer_retire (
    TkPlaylistWriter *writer, GFile *fragment, const char *reason, GError **error)
{
  const char *path = check_made (writer, error) ? tk_local_path (fragment, error) : NULL;

  return path && tk_set_retire_part (writer->set, path, reason, error) &&
      tk_delete_recording (path, error);
}

/**
 * tk_playlist_writer_finish:
 *
 * Seals the set. Without this call, the last reference seals it as stopped.
 *
 * Returns: (transfer full): a report on the set's manifest, which has its receipt
 */
TkReport *
tk_playlist_writer_finish (TkPlaylistWriter *writer, GError **error)
{
  HOLD (writer);

  if (!check_made (writer, error) || !end_fragment (writer, FALSE, error))
    return NULL;
  tk_set_end (writer->set, FALSE, &(TkListener){ keep_failure, writer });

  g_autofree char *path = g_strconcat (writer->path, TK_SET_SUFFIX, NULL);
  TkResult *result = tk_pass_on (error, writer->failure)
      ? tk_inspect_sealed (path, path, &TK_PROCESSOR (writer->sealer)->backend, error)
      : NULL;
  return result ? tk_report_new (result) : NULL;
}
