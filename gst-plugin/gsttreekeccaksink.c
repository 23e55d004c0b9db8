/**
 * SECTION:element-treekeccaksink
 * @title: treekeccaksink
 * @see_also: filesink, splitmuxsink, treekeccak
 *
 * Hashes a stream segment by segment, and posts each hash as a message and a tag. With a location
 * it takes the place of filesink, and writes a manifest beside the file for `treekeccak verify`.
 * Without one, raw video and sound are hashed as frames, in system, pinned or CUDA memory.
 *
 * It posts these element messages, each with the `receipt` that pins the manifest so far:
 *
 * * `treekeccak-segment` and `-rewrite`: `index`, `offset`, `size`, `start`, `end` and `digest`.
 * * `treekeccak-gap`: the same without a digest, for frames that were lost with a GPU.
 * * `treekeccak-marker`: `time`, once a marker is durable.
 * * `treekeccak-seal`: `segments`, `size` and `top`.
 * * `treekeccak-set`: `parts`, `size` and `top`, when a splitmuxsink round the sink has ended.
 *
 * The action signal `add-marker` puts a text such as "consent given" under the seal, at the present
 * time. So does a custom downstream event named `treekeccak-marker`, with the field `text`.
 *
 * #GstTreeKeccakSink:receipt and #GstTreeKeccakSink:top notify from the thread that writes.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -e -t videotestsrc is-live=true ! video/x-raw,format=I420 \
 *     ! x264enc key-int-max=60 ! h264parse ! mp4mux ! treekeccaksink location=consult.mp4
 * ]| Records until Ctrl-C, and prints each hash as a tag.
 *
 * Since: 0.1
 */
#include "base/names.h"
#include "base/output.h"
#include "common/markers.h"
#include "common/messages.h"
#include "common/pause.h"
#include "common/recording.h"
#include "media/feed.h"
#include "media/split.h"
#include "memory/memory.h"

#include <gst/base/gstbasesink.h>

#define GST_TYPE_TREE_KECCAK_SINK (gst_tree_keccak_sink_get_type ())
G_DECLARE_FINAL_TYPE (GstTreeKeccakSink, gst_tree_keccak_sink, GST, TREE_KECCAK_SINK, GstBaseSink)

#define MEMBER(name) G_STRUCT_OFFSET (GstTreeKeccakSink, name)

struct _GstTreeKeccakSink {
  GstBaseSink parent;

  /* Under the object lock. The streaming thread may use the recorder without it. */
  GstTreeKeccakSettings settings;
  GstTreeKeccakProgress progress;
  TkRecorder *recorder; /* from PAUSED up */
  gboolean seekable;
  GstTreeKeccakMarkers markers;

  GstTreeKeccakPause pause;
  _Atomic guint64 position; /* the feed's, for queries */

  /* The streaming thread's. */
  GstTreeKeccakFeed feed;
  gboolean finished;
  TkSet *set; /* inside splitmuxsink */
};

G_DEFINE_TYPE_WITH_CODE (GstTreeKeccakSink, gst_tree_keccak_sink, GST_TYPE_BASE_SINK,
    G_IMPLEMENT_INTERFACE (GST_TYPE_URI_HANDLER, gst_tree_keccak_file_uri_handler_init))
GST_ELEMENT_REGISTER_DEFINE (
    treekeccaksink, "treekeccaksink", GST_RANK_NONE, GST_TYPE_TREE_KECCAK_SINK);

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

static void
take_event (const TkEvent *event, gpointer data)
{
  GstTreeKeccakSink *self = data;

  if (event->type == TK_EVENT_SEGMENT)
    gst_tree_keccak_check_under_way (GST_ELEMENT (self), self->recorder);
  gst_tree_keccak_progress_take (GST_ELEMENT (self), &self->progress, event);
}

static void
warn_of_stale_manifest (GstTreeKeccakSink *self, const GstTreeKeccakSettings *settings)
{
  g_autofree char *usual = tk_manifest_of_file (settings->location);

  if (usual && g_file_test (usual, G_FILE_TEST_EXISTS) && !tk_same_file (usual, settings->manifest))
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("\"%s\" is an old manifest, which the new recording will not match.", usual), (NULL));
}

/* Slips that would show only when the recording is wanted. */
static gboolean
check_settings (GstTreeKeccakSink *self, const GstTreeKeccakSettings *settings)
{
  g_autoptr (GError) error = NULL;

  if (settings->signing.key && !settings->location && !settings->manifest)
    tk_fail (&error, TK_ERROR_INVALID,
        "There is a \"key\" but no \"location\" or \"manifest\", so nothing signed would be kept");
  else if (settings->embed && !settings->location)
    tk_fail (
        &error, TK_ERROR_INVALID, "There is \"embed\" but no \"location\", so no file to embed in");
  else
    gst_tree_keccak_split_check_names (GST_ELEMENT (self), settings, &error);
  if (error)
    gst_tree_keccak_post_error (GST_ELEMENT (self), error, TRUE);
  return !error;
}

static gboolean
start_recording (GstTreeKeccakSink *self)
{
  g_auto (GstTreeKeccakSettings) settings = { 0 };

  GST_OBJECT_LOCK (self);
  gst_tree_keccak_settings_copy (&self->settings, &settings);
  GST_OBJECT_UNLOCK (self);

  if (!check_settings (self, &settings))
    return FALSE;

  g_autoptr (TkSet) set = gst_tree_keccak_split_get_set (GST_ELEMENT (self), settings.location);
  TkRecorder *recorder = gst_tree_keccak_open_recorder (
      GST_ELEMENT (self), &settings, set, (TkListener){ take_event, self }, &self->progress);
  if (!recorder)
    return FALSE;

  GST_PAD_STREAM_LOCK (GST_BASE_SINK_PAD (self));
  gst_tree_keccak_feed_start (&self->feed, GST_ELEMENT (self), recorder, &settings);
  self->finished = FALSE;
  self->position = 0;
  self->set = g_steal_pointer (&set);
  GST_PAD_STREAM_UNLOCK (GST_BASE_SINK_PAD (self));

  GST_OBJECT_LOCK (self);
  self->recorder = self->markers.recorder = recorder;
  self->seekable = tk_recorder_is_seekable (recorder);
  GST_OBJECT_UNLOCK (self);

  warn_of_stale_manifest (self, &settings);
  return TRUE;
}

static gboolean
finish_recording (GstTreeKeccakSink *self, gboolean stopped)
{
  if (self->finished)
    return TRUE;
  self->finished = TRUE;
  GST_INFO_OBJECT (self, "finishing %s", stopped ? "before the end" : "at the end");
  return tk_recorder_finish (self->recorder, stopped);
}

static void
stop_recording (GstTreeKeccakSink *self)
{
  if (!self->recorder)
    return;
  finish_recording (self, TRUE);
  gst_tree_keccak_settle_backup (GST_ELEMENT (self), self->recorder);

  g_clear_pointer (&self->set, tk_set_unref);

  /* A query may come at any time, and holds the stream lock. */
  GST_PAD_STREAM_LOCK (GST_BASE_SINK_PAD (self));
  gst_tree_keccak_feed_stop (&self->feed);
  GST_PAD_STREAM_UNLOCK (GST_BASE_SINK_PAD (self));

  GST_OBJECT_LOCK (self);
  G_GNUC_UNUSED g_autoptr (TkRecorder) recorder = g_steal_pointer (&self->recorder);
  self->markers.recorder = NULL;
  GST_OBJECT_UNLOCK (self);
}

/* Sources send an EOS after an error, which must not pass for the end of a whole recording. And
 * caps that are refused come again with each event. */
static void
reject_stream (GstTreeKeccakSink *self, const GError *error)
{
  if (self->finished)
    return;
  finish_recording (self, TRUE);
  gst_tree_keccak_post_stream_error (GST_ELEMENT (self), error);
}

/* A recording lasts from READY to READY. GstBaseSink's start and stop run at NULL. */
static GstStateChangeReturn
gst_tree_keccak_sink_change_state (GstElement *element, GstStateChange transition)
{
  GstTreeKeccakSink *self = GST_TREE_KECCAK_SINK (element);
  const gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;

  if (starts && !self->recorder && !start_recording (self))
    return GST_STATE_CHANGE_FAILURE;
  gst_tree_keccak_pause_follow (&self->pause, element, transition, self->recorder);
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED && self->recorder)
    gst_tree_keccak_check_under_way (element, self->recorder);

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_tree_keccak_sink_parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      transition == GST_STATE_CHANGE_READY_TO_NULL ||
      (starts && result == GST_STATE_CHANGE_FAILURE))
    stop_recording (self);
  return result;
}

static GstFlowReturn
gst_tree_keccak_sink_render (GstBaseSink *sink, GstBuffer *buffer)
{
  GstTreeKeccakSink *self = GST_TREE_KECCAK_SINK (sink);
  g_autoptr (GError) error = NULL;

  if (self->finished) {
    GST_ELEMENT_ERROR (self, STREAM, FAILED, ("Data arrived after the recording was sealed."),
        ("Go through READY to start another recording"));
    return GST_FLOW_ERROR;
  }
  if (gst_tree_keccak_feed_write (&self->feed, buffer, &sink->segment, &error)) {
    self->position = self->feed.position;
    return GST_FLOW_OK;
  }

  if (error)
    reject_stream (self, error);
  return GST_FLOW_ERROR;
}

static GstFlowReturn
gst_tree_keccak_sink_render_list (GstBaseSink *sink, GstBufferList *list)
{
  GstFlowReturn result = GST_FLOW_OK;

  for (guint i = 0; i < gst_buffer_list_length (list) && result == GST_FLOW_OK; i++)
    result = gst_tree_keccak_sink_render (sink, gst_buffer_list_get (list, i));
  return result;
}

/* filesink would truncate its file here. */
static void
take_flush (GstTreeKeccakSink *self)
{
  if (!self->finished && tk_recorder_has_begun (self->recorder) && finish_recording (self, TRUE))
    GST_ELEMENT_ERROR (self, STREAM, FAILED,
        ("The stream was flushed in the middle of the recording, which is kept and sealed as "
         "stopped."),
        ("A recording cannot follow a flushing seek"));
}

static gboolean
gst_tree_keccak_sink_event (GstBaseSink *sink, GstEvent *event)
{
  GstTreeKeccakSink *self = GST_TREE_KECCAK_SINK (sink);

  if (GST_EVENT_IS_SERIALIZED (event)) {
    gst_tree_keccak_feed_take_event (&self->feed, event);
    self->position = self->feed.position;
  }
  gst_tree_keccak_markers_take_event (GST_ELEMENT (self), &self->markers, event);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      if (self->recorder)
        take_flush (self);
      break;
    case GST_EVENT_EOS:
      /* The seal must be on the bus before the EOS, or gst-launch-1.0 never shows it. */
      if (!finish_recording (self, FALSE)) {
        gst_event_unref (event);
        return FALSE;
      }
      if (self->set && gst_tree_keccak_split_is_drained (GST_ELEMENT (self)))
        tk_set_end (self->set, FALSE, &(TkListener){ take_event, self });
      break;
    default:
      break;
  }
  return GST_BASE_SINK_CLASS (gst_tree_keccak_sink_parent_class)->event (sink, event);
}

static gboolean
gst_tree_keccak_sink_add_marker (GstTreeKeccakSink *self, const char *text)
{
  return gst_tree_keccak_markers_add (GST_ELEMENT (self), &self->markers, text);
}

static GstCaps *
gst_tree_keccak_sink_get_caps (GstBaseSink *sink, GstCaps *filter)
{
  return gst_tree_keccak_feed_readable_caps (filter);
}

static gboolean
gst_tree_keccak_sink_set_caps (GstBaseSink *sink, GstCaps *caps)
{
  g_autoptr (GError) error = NULL;

  if (!gst_tree_keccak_feed_set_caps (&GST_TREE_KECCAK_SINK (sink)->feed, caps, &error))
    reject_stream (GST_TREE_KECCAK_SINK (sink), error);
  return !error;
}

static gboolean
gst_tree_keccak_sink_propose_allocation (GstBaseSink *sink, GstQuery *query)
{
  gst_tree_keccak_feed_propose_allocation (&GST_TREE_KECCAK_SINK (sink)->feed, query);
  return gst_query_get_n_allocation_metas (query) > 0;
}

/* Decoders ask before we have started, so this goes by the settings. */
static gboolean
answer_context (GstTreeKeccakSink *self, GstQuery *query)
{
  GST_OBJECT_LOCK (self);
  const TkBackendOptions backend = self->settings.backend;
  const gboolean has_file = self->settings.location != NULL;
  GST_OBJECT_UNLOCK (self);

  return backend.choice != TK_BACKEND_CPU && !has_file &&
      gst_tree_keccak_cuda_answer_context (query, backend.device);
}

/* Without a file there is no answer, so that behind a tee it is filesink's that counts. */
static gboolean
answer_seeking (GstTreeKeccakSink *self, GstQuery *query)
{
  GstFormat format;

  GST_OBJECT_LOCK (self);
  const gboolean has_file = self->settings.location != NULL;
  const gboolean seekable = !self->recorder || self->seekable;
  GST_OBJECT_UNLOCK (self);

  gst_query_parse_seeking (query, &format, NULL, NULL, NULL);
  if (has_file)
    gst_query_set_seeking (query, format,
        seekable && (format == GST_FORMAT_BYTES || format == GST_FORMAT_DEFAULT), 0, -1);
  return has_file;
}

static gboolean
gst_tree_keccak_sink_query (GstBaseSink *sink, GstQuery *query)
{
  GstCaps *caps;

  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_SEEKING:
      return answer_seeking (GST_TREE_KECCAK_SINK (sink), query);
    case GST_QUERY_CONTEXT:
      return answer_context (GST_TREE_KECCAK_SINK (sink), query);
    case GST_QUERY_ACCEPT_CAPS: {
      gst_query_parse_accept_caps (query, &caps);
      g_autoptr (GstCaps) readable = gst_tree_keccak_feed_readable_caps (caps);
      gst_query_set_accept_caps_result (query, !gst_caps_is_empty (readable));
      return TRUE;
    }
    default:
      return gst_tree_keccak_file_answer (
                 GST_ELEMENT (sink), query, GST_TREE_KECCAK_SINK (sink)->position) ||
          GST_BASE_SINK_CLASS (gst_tree_keccak_sink_parent_class)->query (sink, query);
  }
}

/* A pause unlocks too, and must not cost a buffer. So render() is not made to give up, only to
 * stop waiting for the writer. */
static gboolean
set_hurried (GstBaseSink *sink, gboolean hurried)
{
  GstTreeKeccakSink *self = GST_TREE_KECCAK_SINK (sink);

  GST_OBJECT_LOCK (self);
  if (self->recorder)
    tk_recorder_set_hurried (self->recorder, hurried);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
gst_tree_keccak_sink_unlock (GstBaseSink *sink)
{
  return set_hurried (sink, TRUE);
}

static gboolean
gst_tree_keccak_sink_unlock_stop (GstBaseSink *sink)
{
  return set_hurried (sink, FALSE);
}

static void
gst_tree_keccak_sink_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstTreeKeccakSink *self = GST_TREE_KECCAK_SINK (object);

  if (id == MEMBER (progress)) {
    g_value_take_boxed (value,
        gst_tree_keccak_progress_describe (
            GST_ELEMENT (self), &self->progress, gst_base_sink_get_stats (GST_BASE_SINK (self))));
  } else if (id == MEMBER (settings.manifest)) {
    GST_OBJECT_LOCK (self);
    g_value_take_string (value, gst_tree_keccak_settings_dup_manifest (&self->settings));
    GST_OBJECT_UNLOCK (self);
  } else {
    gst_tree_keccak_get_member (object, id, value, spec);
  }
}

static void
gst_tree_keccak_sink_finalize (GObject *object)
{
  GstTreeKeccakSink *self = GST_TREE_KECCAK_SINK (object);

  gst_tree_keccak_settings_clear (&self->settings);
  gst_tree_keccak_progress_clear (&self->progress);
  G_OBJECT_CLASS (gst_tree_keccak_sink_parent_class)->finalize (object);
}

static void
gst_tree_keccak_sink_class_init (GstTreeKeccakSinkClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseSinkClass *sink_class = GST_BASE_SINK_CLASS (klass);

  object_class->set_property = gst_tree_keccak_set_member;
  object_class->get_property = gst_tree_keccak_sink_get_property;
  object_class->finalize = gst_tree_keccak_sink_finalize;

  gst_tree_keccak_settings_install (object_class, MEMBER (settings), TRUE);
  gst_tree_keccak_progress_install (object_class, MEMBER (progress));
  gst_tree_keccak_markers_install (object_class, G_CALLBACK (gst_tree_keccak_sink_add_marker));

  gst_element_class_set_static_metadata (element_class, "TreeKeccak sink", "Sink/File",
      "Records a stream tamper-evidently, with Keccak tree hashes from the GPU or the CPU",
      "The TreeKeccak authors");
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  element_class->change_state = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_change_state);

  sink_class->get_caps = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_get_caps);
  sink_class->set_caps = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_set_caps);
  sink_class->propose_allocation = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_propose_allocation);
  sink_class->render = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_render);
  sink_class->render_list = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_render_list);
  sink_class->event = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_event);
  sink_class->query = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_query);
  sink_class->unlock = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_unlock);
  sink_class->unlock_stop = GST_DEBUG_FUNCPTR (gst_tree_keccak_sink_unlock_stop);
}

static void
gst_tree_keccak_sink_init (GstTreeKeccakSink *self)
{
  GstBaseSink *sink = GST_BASE_SINK (self);

  /* Every buffer counts, none need wait for the clock, and none is held back from its pool. */
  gst_base_sink_set_sync (sink, FALSE);
  gst_base_sink_set_drop_out_of_segment (sink, FALSE);
  gst_base_sink_set_last_sample_enabled (sink, FALSE);
}
