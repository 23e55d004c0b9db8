#include "filesink.h"

#include "settings.h"

#define MEMBER(name) (offset + (guint) G_STRUCT_OFFSET (GstTreeKeccakFileSettings, name))

static const GEnumValue buffer_modes[] = {
  { GST_TREE_KECCAK_BUFFER_DEFAULT, "Gather bytes, unless the file is a pipe", "default" },
  { GST_TREE_KECCAK_BUFFER_FULL, "The same as the default", "full" },
  { GST_TREE_KECCAK_BUFFER_LINE, "The same as the default", "line" },
  { GST_TREE_KECCAK_BUFFER_NONE, "Write bytes as soon as they come", "unbuffered" },
  { 0, NULL, NULL },
};

void
gst_tree_keccak_file_settings_install (GObjectClass *klass, guint offset)
{
  g_object_class_install_property (klass, MEMBER (append),
      g_param_spec_boolean ("append", "Append",
          "Never truncate the file; one that has content is an error, since a sealed recording "
          "cannot grow",
          FALSE, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, MEMBER (buffer_mode),
      g_param_spec_enum ("buffer-mode", "Buffer mode",
          "Whether bytes wait for up to 0.2 s, to be written together",
          gst_tree_keccak_enum_type ("GstTreeKeccakBufferMode", buffer_modes),
          GST_TREE_KECCAK_BUFFER_DEFAULT, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, MEMBER (buffer_size),
      g_param_spec_uint ("buffer-size", "Buffer size",
          "How many bytes are gathered for one write, from 4 KiB to 16 MiB (0 = unbuffered)", 0,
          G_MAXUINT, TK_DEFAULT_CHUNK_SIZE, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, MEMBER (o_sync),
      g_param_spec_boolean ("o-sync", "Synchronous writes",
          "Write without buffering, and sync the file after each write", FALSE,
          GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, MEMBER (max_transient_error_timeout),
      g_param_spec_int ("max-transient-error-timeout", "Transient error timeout",
          "For how many milliseconds a write to the file is tried again while access is denied", 0,
          G_MAXINT, 0, GST_TREE_KECCAK_SETTING));
}

gboolean
gst_tree_keccak_file_settings_apply (
    const GstTreeKeccakFileSettings *settings, TkRecorderOptions *options, GError **error)
{
  if (!options->location)
    return TRUE;
  if (settings->append &&
      tk_output_has_content (&(TkOutput){ .path = (char *) options->location, .fd = -1 }))
    return tk_fail_to (error, TK_ERROR_WRITE, "append to", options->location,
        "A recording has one seal and cannot grow; record to a new file, or leave out \"append\"");

  options->chunk_size = settings->buffer_size;
  options->is_eager = settings->buffer_mode == GST_TREE_KECCAK_BUFFER_NONE ||
      settings->buffer_size == 0 || settings->o_sync;
  options->syncs_writes = settings->o_sync;
  options->durable |= settings->o_sync;
  options->write_patience = settings->max_transient_error_timeout * G_TIME_SPAN_MILLISECOND;
  return TRUE;
}

static GstURIType
get_uri_type (GType type)
{
  return GST_URI_SINK;
}

static const char *const *
get_protocols (GType type)
{
  static const char *const protocols[] = { "file", NULL };

  return protocols;
}

static char *
get_uri (GstURIHandler *sink)
{
  g_autofree char *location = NULL;

  g_object_get (sink, "location", &location, NULL);
  return location ? gst_filename_to_uri (location, NULL) : NULL;
}

/* A bare "file://" is how applications ask whether the protocol is known. */
static gboolean
set_uri (GstURIHandler *sink, const char *uri, GError **error)
{
  const gboolean is_bare = g_str_equal (uri, "file://");
  g_autofree char *host = NULL;
  g_autofree char *location = is_bare ? NULL : g_filename_from_uri (uri, &host, NULL);

  GST_OBJECT_LOCK (sink);
  const gboolean is_recording = MAX (GST_STATE (sink), GST_STATE_NEXT (sink)) > GST_STATE_READY;
  GST_OBJECT_UNLOCK (sink);

  if (is_recording) {
    g_set_error (error, GST_URI_ERROR, GST_URI_ERROR_BAD_STATE,
        "The file cannot be changed during a recording");
    return FALSE;
  }
  if (!is_bare && (!location || (host && !g_str_equal (host, "localhost")))) {
    g_set_error (
        error, GST_URI_ERROR, GST_URI_ERROR_BAD_URI, "\"%s\" is not the URI of a local file", uri);
    return FALSE;
  }
  g_object_set (sink, "location", location, NULL);
  return TRUE;
}

void
gst_tree_keccak_file_uri_handler_init (gpointer interface, gpointer unused)
{
  GstURIHandlerInterface *handler = interface;

  handler->get_type = get_uri_type;
  handler->get_protocols = get_protocols;
  handler->get_uri = get_uri;
  handler->set_uri = set_uri;
}

gboolean
gst_tree_keccak_file_answer (GstElement *sink, GstQuery *query, guint64 position)
{
  const GstQueryType type = GST_QUERY_TYPE (query);
  GstFormat format = GST_FORMAT_UNDEFINED;

  if (type == GST_QUERY_POSITION)
    gst_query_parse_position (query, &format, NULL);

  const gboolean asks_position = format == GST_FORMAT_BYTES || format == GST_FORMAT_DEFAULT;
  g_autofree char *uri = asks_position || type == GST_QUERY_URI || type == GST_QUERY_FORMATS
      ? get_uri (GST_URI_HANDLER (sink))
      : NULL;
  if (!uri)
    return FALSE;

  if (asks_position)
    gst_query_set_position (query, format, (gint64) position);
  else if (type == GST_QUERY_URI)
    gst_query_set_uri (query, uri);
  else
    gst_query_set_formats (query, 2, GST_FORMAT_DEFAULT, GST_FORMAT_BYTES);
  return TRUE;
}
