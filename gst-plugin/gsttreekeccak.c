/**
 * SECTION:element-treekeccak
 * @title: treekeccak
 * @see_also: treekeccaksink, treekeccakverify
 *
 * Passes buffers on unchanged, and hashes them on the way. Before a muxer or a payloader it covers
 * the frames of all its tracks under one seal, whatever they are packed in later. After a muxer it
 * covers the file, for a sink that is not treekeccaksink.
 *
 * Each segment and the seal are posted as with treekeccaksink, and also go downstream, as tags and
 * as the custom meta `GstTreeKeccakMeta`. The request pad `records` gives each line of the
 * manifest, for a treekeccakverify at the other end of a call. With `embed`, they ride in the
 * video.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -e treekeccak name=t manifest=consult.frames.tkm \
 *     matroskamux name=mux ! filesink location=consult.mkv \
 *     videotestsrc is-live=true ! x264enc tune=zerolatency key-int-max=60 ! t.sink_0 \
 *     audiotestsrc is-live=true ! opusenc ! t.sink_1 \
 *     t.src_0 ! queue ! mux.  t.src_1 ! queue ! mux.
 * ]| Records picture and sound, with a manifest that still fits after a remux.
 *
 * Since: 0.1
 */
#include "common/embedder.h"
#include "common/labels.h"
#include "common/markers.h"
#include "common/messages.h"
#include "common/pause.h"
#include "common/recording.h"
#include "common/records-pad.h"
#include "common/relay.h"
#include "media/feed.h"
#include "media/times.h"

#define GST_TYPE_TREE_KECCAK (gst_tree_keccak_get_type ())
G_DECLARE_FINAL_TYPE (GstTreeKeccak, gst_tree_keccak, GST, TREE_KECCAK, GstTreeKeccakRelay)

#define MEMBER(name) G_STRUCT_OFFSET (GstTreeKeccak, name)

typedef struct {
  GstTreeKeccakFeed feed;
  gboolean is_known, is_fed;
  gint64 last_buffer;
} Track;

struct _GstTreeKeccak {
  GstTreeKeccakRelay parent;

  /* Under the object lock. */
  GstTreeKeccakSettings settings;
  gboolean comment, embed_seal;
  GstTreeKeccakProgress progress;
  GstTreeKeccakRecordsPad *records;
  GstTreeKeccakMarkers markers;

  GstTreeKeccakLabels *labels;     /* from PAUSED up */
  GstTreeKeccakEmbedder *embedder; /* the same, where records are embedded */
  GstTreeKeccakPause pause;
  _Atomic guint fed_tracks; /* that have had a buffer */

  /* The relay's thread's. */
  GstTreeKeccakSettings started_with;
  TkRecorder *recorder;
  Track *tracks[TK_MAX_TRACKS];
  const Track *file;  /* the track that is one */
  guint known_tracks; /* that have had caps */
  gboolean has_carrier;
  const char *unfit; /* the media type to name where there is none */
  gboolean finished;
  gboolean has_failed;
};

G_DEFINE_TYPE (GstTreeKeccak, gst_tree_keccak, GST_TYPE_TREE_KECCAK_RELAY)
GST_ELEMENT_REGISTER_DEFINE (treekeccak, "treekeccak", GST_RANK_NONE, GST_TYPE_TREE_KECCAK);

static GstStaticPadTemplate records_template = GST_STATIC_PAD_TEMPLATE (GST_TREE_KECCAK_RECORDS,
    GST_PAD_SRC, GST_PAD_REQUEST, GST_STATIC_CAPS (GST_TREE_KECCAK_RECORDS_TYPE));

/* A muxer writes nothing before each of its tracks has begun, whether or not its sink prerolls. */
static void
check_under_way (GstTreeKeccak *self)
{
  if (self->fed_tracks >= gst_tree_keccak_relay_count_tracks (GST_TREE_KECCAK_RELAY (self)))
    gst_tree_keccak_check_under_way (GST_ELEMENT (self), self->recorder);
}

static void
take_recorder_event (const TkEvent *event, gpointer data)
{
  GstTreeKeccak *self = data;

  GST_OBJECT_LOCK (self);
  if (self->records && event->lines)
    gst_tree_keccak_records_pad_send (self->records, event->lines);
  GST_OBJECT_UNLOCK (self);
  if (self->embedder)
    gst_tree_keccak_embedder_take (self->embedder, event);
  gst_tree_keccak_labels_take (self->labels, event);
  gst_tree_keccak_progress_take (GST_ELEMENT (self), &self->progress, event);
}

static void
finish (GstTreeKeccak *self, gboolean stopped)
{
  if (self->finished)
    return;
  self->finished = TRUE;
  GST_INFO_OBJECT (self, "finishing %s", stopped ? "before the end" : "at the end");
  self->has_failed |= !tk_recorder_finish (self->recorder, stopped);
  if (self->embedder)
    gst_tree_keccak_embedder_end (self->embedder);

  GST_OBJECT_LOCK (self);
  if (self->records)
    gst_tree_keccak_records_pad_end (self->records);
  GST_OBJECT_UNLOCK (self);
}

/* Buffers still pass, so that an application which carries on loses no recording. */
static void
reject_stream (GstTreeKeccak *self, const GError *error)
{
  finish (self, TRUE);
  if (!self->has_failed)
    gst_tree_keccak_post_stream_error (GST_ELEMENT (self), error);
  self->has_failed = TRUE;
}

static void
reject_because (GstTreeKeccak *self, const char *reason)
{
  g_autoptr (GError) error =
      g_error_new_literal (GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, reason);

  reject_stream (self, error);
}

static Track *
get_track (GstTreeKeccak *self, guint number)
{
  if (!self->tracks[number]) {
    Track *track = self->tracks[number] = g_new0 (Track, 1);

    if (self->started_with.covers == GST_TREE_KECCAK_COVERS_AUTO &&
        gst_tree_keccak_relay_count_tracks (GST_TREE_KECCAK_RELAY (self)) > 1)
      self->started_with.covers = GST_TREE_KECCAK_COVERS_FRAMES;
    gst_tree_keccak_feed_start (
        &track->feed, GST_ELEMENT (self), self->recorder, &self->started_with);
    track->feed.frames.track = number;
  }
  return self->tracks[number];
}

static void
gst_tree_keccak_take_buffer (
    GstTreeKeccakRelay *relay, guint number, GstBuffer *buffer, const GstSegment *segment)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (relay);
  Track *track = get_track (self, number);
  g_autoptr (GError) error = NULL;

  if (!self->file && tk_recorder_covers (self->recorder) == TK_COVERS_FILE)
    self->file = track;
  self->fed_tracks += !track->is_fed;
  track->is_fed = TRUE;
  track->last_buffer = gst_tree_keccak_relay_now (relay);

  if (self->finished)
    reject_because (self, "Data arrived after the recording was sealed, and is not covered");
  else if (self->file && self->file != track)
    reject_because (self, "A file comes through one pair of pads; set covers=frames for tracks");
  else if (!gst_tree_keccak_feed_write (&track->feed, buffer, segment, &error) && error)
    reject_stream (self, error);
}

/* The video is named, since that is what would have to change. */
static gboolean
check_carrier (GstTreeKeccak *self, Track *track, const GstCaps *caps, GError **error)
{
  self->known_tracks += !track->is_known;
  track->is_known = TRUE;
  self->has_carrier |= gst_tree_keccak_can_carry (caps);
  if (!self->unfit || !track->feed.frames.is_sound)
    self->unfit = g_intern_string (gst_structure_get_name (gst_caps_get_structure (caps, 0)));

  if (tk_recorder_covers (self->recorder) == TK_COVERS_FILE ||
      (!self->has_carrier &&
          self->known_tracks >= gst_tree_keccak_relay_count_tracks (GST_TREE_KECCAK_RELAY (self))))
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "Records cannot be embedded in %s; that takes the frames of H.264 or H.265, with "
        "alignment=au",
        self->unfit);
  return !*error;
}

static void
gst_tree_keccak_take_event (GstTreeKeccakRelay *relay, guint number, GstEvent *event)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (relay);
  Track *track = get_track (self, number);
  g_autoptr (GError) error = NULL;
  GstCaps *caps;

  gst_tree_keccak_markers_take_event (GST_ELEMENT (self), &self->markers, event);
  if (self->finished)
    return;
  gst_tree_keccak_feed_take_event (&track->feed, event);

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    gst_event_parse_caps (event, &caps);
    if (!gst_tree_keccak_feed_set_caps (&track->feed, caps, &error) ||
        (self->embedder && !check_carrier (self, track, caps, &error)))
      reject_stream (self, error);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    tk_recorder_cut_track (self->recorder, number);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP &&
      tk_recorder_has_begun (self->recorder)) {
    reject_because (
        self, "The stream was flushed in the middle of the recording, which is sealed as stopped");
  }
}

/* A receiver does not wait for ever for the record of a screen that has stopped changing. */
static void
gst_tree_keccak_tick (GstTreeKeccakRelay *relay)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (relay);
  const guint64 patience = self->started_with.segment_duration / GST_USECOND;
  const gint64 now = gst_tree_keccak_relay_now (relay);

  check_under_way (self);
  if (self->embedder)
    gst_tree_keccak_embedder_tick (self->embedder);

  GST_OBJECT_LOCK (self);
  const gboolean is_awaited = (self->records || self->embedder) && patience > 0 && !self->finished;
  GST_OBJECT_UNLOCK (self);

  for (guint i = 0; is_awaited && i < TK_MAX_TRACKS; i++)
    if (self->tracks[i] &&
        (guint64) (now - self->tracks[i]->last_buffer) > MAX (patience, G_TIME_SPAN_SECOND))
      tk_recorder_cut_track (self->recorder, i);
}

static gboolean
gst_tree_keccak_end (GstTreeKeccakRelay *relay)
{
  finish (GST_TREE_KECCAK (relay), FALSE);
  return TRUE;
}

static GstFlowReturn
gst_tree_keccak_pass_buffer (GstTreeKeccakRelay *relay, GstPad *source, GstBuffer **buffer)
{
  gst_tree_keccak_labels_pass_buffer (
      GST_TREE_KECCAK (relay)->labels, gst_tree_keccak_relay_track_of (source), source, buffer);
  return GST_FLOW_OK;
}

static void
gst_tree_keccak_pass_event (GstTreeKeccakRelay *relay, GstPad *source, GstEvent **event)
{
  gst_tree_keccak_labels_pass_event (
      GST_TREE_KECCAK (relay)->labels, gst_tree_keccak_relay_track_of (source), source, event);
}

static gboolean
gst_tree_keccak_diverts (GstTreeKeccakRelay *relay)
{
  return GST_TREE_KECCAK (relay)->embedder != NULL;
}

static gboolean
gst_tree_keccak_divert (
    GstTreeKeccakRelay *relay, GstPad *source, GstMiniObject *item, GstFlowReturn *result)
{
  return gst_tree_keccak_embedder_divert (GST_TREE_KECCAK (relay)->embedder, source, item, result);
}

static gboolean
gst_tree_keccak_start (GstTreeKeccakRelay *relay)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (relay);

  GST_OBJECT_LOCK (self);
  gst_tree_keccak_settings_clear (&self->started_with);
  gst_tree_keccak_settings_copy (&self->settings, &self->started_with);
  const gboolean comment = self->comment, embed_seal = self->embed_seal;
  const gboolean signs_in_vain = self->settings.signing.key && !self->settings.manifest &&
      !self->records && !self->settings.embed;
  GST_OBJECT_UNLOCK (self);

  self->recorder = gst_tree_keccak_open_recorder (GST_ELEMENT (self), &self->started_with, NULL,
      (TkListener){ take_recorder_event, self }, &self->progress);
  if (!self->recorder)
    return FALSE;
  /* No error, since the pad may yet be asked for. */
  if (signs_in_vain)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("There is a \"key\" but no \"manifest\" or records pad, so nothing signed is kept."),
        (NULL));
  self->labels = gst_tree_keccak_labels_new (comment);
  if (self->started_with.embed)
    self->embedder = gst_tree_keccak_embedder_new (GST_ELEMENT (self), embed_seal,
        gst_tree_keccak_microseconds (self->started_with.segment_duration));
  self->finished = self->has_failed = self->has_carrier = FALSE;
  self->unfit = NULL;
  self->file = NULL;
  self->fed_tracks = self->known_tracks = 0;

  GST_OBJECT_LOCK (self);
  self->markers.recorder = self->recorder;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
gst_tree_keccak_stop (GstTreeKeccakRelay *relay)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (relay);

  GST_OBJECT_LOCK (self);
  self->markers.recorder = NULL;
  GST_OBJECT_UNLOCK (self);

  finish (self, TRUE);
  gst_tree_keccak_settle_backup (GST_ELEMENT (self), self->recorder);
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    if (self->tracks[i])
      gst_tree_keccak_feed_stop (&self->tracks[i]->feed);
    g_clear_pointer (&self->tracks[i], g_free);
  }
  g_clear_pointer (&self->recorder, tk_recorder_free);
  g_clear_pointer (&self->embedder, gst_tree_keccak_embedder_stop);
  g_clear_pointer (&self->labels, gst_tree_keccak_labels_free);
}

static GstStateChangeReturn
gst_tree_keccak_change_state (GstElement *element, GstStateChange transition)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (element);

  gst_tree_keccak_pause_follow (&self->pause, element, transition, self->recorder);
  if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED && self->recorder)
    check_under_way (self);
  return GST_ELEMENT_CLASS (gst_tree_keccak_parent_class)->change_state (element, transition);
}

static gboolean
gst_tree_keccak_add_marker (GstTreeKeccak *self, const char *text)
{
  return gst_tree_keccak_markers_add (GST_ELEMENT (self), &self->markers, text);
}

static GstPad *
gst_tree_keccak_request_new_pad (
    GstElement *element, GstPadTemplate *kind, const char *name, const GstCaps *caps)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (element);
  GstPad *pad = NULL;

  if (!g_str_equal (kind->name_template, GST_TREE_KECCAK_RECORDS))
    return GST_ELEMENT_CLASS (gst_tree_keccak_parent_class)
        ->request_new_pad (element, kind, name, caps);

  GST_OBJECT_LOCK (self);
  if (!self->records) {
    pad = g_object_new (GST_TYPE_TREE_KECCAK_RECORDS_PAD, "name", kind->name_template, "direction",
        GST_PAD_SRC, "template", kind, NULL);
    self->records = GST_TREE_KECCAK_RECORDS_PAD (pad);
  }
  GST_OBJECT_UNLOCK (self);

  if (pad)
    gst_element_add_pad (element, pad);
  return pad;
}

static void
gst_tree_keccak_release_pad (GstElement *element, GstPad *pad)
{
  if (!GST_IS_TREE_KECCAK_RECORDS_PAD (pad)) {
    GST_ELEMENT_CLASS (gst_tree_keccak_parent_class)->release_pad (element, pad);
    return;
  }

  GST_OBJECT_LOCK (element);
  GST_TREE_KECCAK (element)->records = NULL;
  GST_OBJECT_UNLOCK (element);
  gst_element_remove_pad (element, gst_object_ref (pad));
  gst_tree_keccak_records_pad_retire (GST_TREE_KECCAK_RECORDS_PAD (pad));
}

static void
gst_tree_keccak_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == MEMBER (progress))
    g_value_take_boxed (value,
        gst_tree_keccak_progress_describe (GST_ELEMENT (object),
            &GST_TREE_KECCAK (object)->progress,
            gst_structure_new_empty ("application/x-treekeccak-stats")));
  else
    gst_tree_keccak_get_member (object, id, value, spec);
}

static void
gst_tree_keccak_finalize (GObject *object)
{
  GstTreeKeccak *self = GST_TREE_KECCAK (object);

  gst_tree_keccak_settings_clear (&self->settings);
  gst_tree_keccak_settings_clear (&self->started_with);
  gst_tree_keccak_progress_clear (&self->progress);
  G_OBJECT_CLASS (gst_tree_keccak_parent_class)->finalize (object);
}

static void
gst_tree_keccak_class_init (GstTreeKeccakClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstTreeKeccakRelayClass *relay_class = GST_TREE_KECCAK_RELAY_CLASS (klass);

  object_class->set_property = gst_tree_keccak_set_member;
  object_class->get_property = gst_tree_keccak_get_property;
  object_class->finalize = gst_tree_keccak_finalize;

  gst_tree_keccak_settings_install (object_class, MEMBER (settings), FALSE);
  gst_tree_keccak_progress_install (object_class, MEMBER (progress));
  gst_tree_keccak_markers_install (object_class, G_CALLBACK (gst_tree_keccak_add_marker));
  g_object_class_install_property (object_class, MEMBER (comment),
      g_param_spec_boolean ("comment", "Comment",
          "Add the top hash to the comment tag at the end, for an MP4 or Matroska muxer downstream",
          FALSE, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (object_class, MEMBER (embed_seal),
      g_param_spec_boolean ("embed-seal", "Embed seal",
          "With \"embed\", hold each picture back until the next, so that the last one can carry "
          "the last records and the seal",
          TRUE, GST_TREE_KECCAK_SETTING));

  gst_element_class_set_static_metadata (element_class, "TreeKeccak", "Generic",
      "Hashes the tracks or the file that pass through it, with Keccak trees on the GPU or the CPU",
      "The TreeKeccak authors");
  gst_element_class_add_static_pad_template (element_class, &records_template);
  element_class->change_state = GST_DEBUG_FUNCPTR (gst_tree_keccak_change_state);
  element_class->request_new_pad = GST_DEBUG_FUNCPTR (gst_tree_keccak_request_new_pad);
  element_class->release_pad = GST_DEBUG_FUNCPTR (gst_tree_keccak_release_pad);

  relay_class->start = gst_tree_keccak_start;
  relay_class->stop = gst_tree_keccak_stop;
  relay_class->take_buffer = gst_tree_keccak_take_buffer;
  relay_class->take_event = gst_tree_keccak_take_event;
  relay_class->tick = gst_tree_keccak_tick;
  relay_class->end = gst_tree_keccak_end;
  relay_class->pass_buffer = gst_tree_keccak_pass_buffer;
  relay_class->pass_event = gst_tree_keccak_pass_event;
  relay_class->diverts = gst_tree_keccak_diverts;
  relay_class->divert = gst_tree_keccak_divert;
}

static void
gst_tree_keccak_init (GstTreeKeccak *self)
{
}
