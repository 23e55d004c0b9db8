/**
 * SECTION:element-treekeccakverify
 * @title: treekeccakverify
 * @see_also: treekeccak
 *
 * Passes tracks on unchanged, and checks them against the records of the treekeccak element that
 * sent them, or against its manifest. It posts a verdict for each segment, and tells frames that
 * were lost from those that were altered. The pads sink_N and src_N are for the sender's track N.
 *
 * It posts these element messages:
 *
 * * `treekeccak-verdict`: `verdict` and `track`, with counts of frames, and `index` for a segment.
 * * `treekeccak-fault`: the `reason` why a record was not believed.
 * * `treekeccak-summary`: the `verdict` on the whole stream, with its totals.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m treekeccakverify name=v trust=clinic.pub udpsrc port=5004 ! v.records \
 *     udpsrc port=5000 caps=application/x-rtp,encoding-name=H264,clock-rate=90000 \
 *     ! rtpjitterbuffer ! rtph264depay ! v.sink_0 v.src_0 ! decodebin ! autovideosink
 * ]| Shows a call, and prints a verdict for each of its segments.
 *
 * Since: 0.1
 */
#include "common/messages.h"
#include "common/records-pad.h"
#include "common/relay.h"
#include "common/settings.h"
#include "media/frames.h"
#include "media/times.h"

#define GST_TYPE_TREE_KECCAK_VERIFY (gst_tree_keccak_verify_get_type ())
G_DECLARE_FINAL_TYPE (
    GstTreeKeccakVerify, gst_tree_keccak_verify, GST, TREE_KECCAK_VERIFY, GstTreeKeccakRelay)

#define MEMBER(name) G_STRUCT_OFFSET (GstTreeKeccakVerify, name)
#define AT_ANY_TIME (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

struct _GstTreeKeccakVerify {
  GstTreeKeccakRelay parent;

  /* Under the object lock. */
  TkBackendOptions backend;
  char *manifest;
  char *trust_path;
  guint64 max_wait;
  gboolean fatal;
  gboolean strict;
  const char *verdict; /* its name, or NULL */

  int is_halted; /* atomic */

  /* The relay's thread's. */
  TkTrust *trust;
  TkWatcher *watcher; /* NULL once the check is over */
  GstTreeKeccakFrames *tracks[TK_MAX_TRACKS];
  gboolean has_manifest, has_frames, has_warned;
  gint64 patience;
  gint64 end_deadline; /* or 0 */
  GError *failure;     /* of the watcher, with the frames at hand */
};

G_DEFINE_TYPE (GstTreeKeccakVerify, gst_tree_keccak_verify, GST_TYPE_TREE_KECCAK_RELAY)
GST_ELEMENT_REGISTER_DEFINE (
    treekeccakverify, "treekeccakverify", GST_RANK_NONE, GST_TYPE_TREE_KECCAK_VERIFY);

/* Most transports lose the caps. */
static GstStaticPadTemplate records_template = GST_STATIC_PAD_TEMPLATE (
    GST_TREE_KECCAK_RECORDS, GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS_ANY);

/* The first mismatch is a warning, for those who read no other messages; or else it is the end. */
static void
raise_alarm (GstTreeKeccakVerify *self, TkVerdict verdict, const char *reason)
{
  GST_OBJECT_LOCK (self);
  const gboolean is_mismatch =
      verdict == TK_VERDICT_MODIFIED || (verdict != TK_VERDICT_INTACT && self->strict);
  const gboolean is_fatal = self->fatal;
  GST_OBJECT_UNLOCK (self);

  if (is_mismatch && is_fatal && g_atomic_int_compare_and_exchange (&self->is_halted, FALSE, TRUE))
    GST_ELEMENT_ERROR (
        self, STREAM, FAILED, ("The stream is not as it was sent: %s.", reason), (NULL));
  else if (is_mismatch && !is_fatal && !self->has_warned)
    GST_ELEMENT_WARNING (self, STREAM, FAILED, ("The stream is not as it was sent: %s.", reason),
        ("Later mismatches are only posted as element messages"));
  self->has_warned |= is_mismatch;
}

/* Until the summary it is `incomplete` at best, and `modified` stays. */
static void
set_verdict (GstTreeKeccakVerify *self, TkVerdict verdict, gboolean is_final)
{
  GST_OBJECT_LOCK (self);
  if (is_final || g_strcmp0 (self->verdict, tk_verdict_get_name (TK_VERDICT_MODIFIED)) != 0)
    self->verdict = tk_verdict_get_name (
        is_final ? verdict : tk_verdict_worse (verdict, TK_VERDICT_INCOMPLETE));
  GST_OBJECT_UNLOCK (self);
}

static void
post (GstTreeKeccakVerify *self, GstStructure *fields, TkVerdict verdict, gboolean is_final)
{
  set_verdict (self, verdict, is_final);
  gst_tree_keccak_post_fields (GST_ELEMENT (self), fields);
}

static void
take_verdict (const TkWatchVerdict *verdict, gpointer self)
{
  g_autofree char *reason = gst_tree_keccak_word_verdict (verdict);

  post (self, gst_tree_keccak_describe_verdict (verdict), verdict->verdict, FALSE);
  raise_alarm (self, verdict->verdict, reason);
}

static void
take_fault (const char *sentence, gpointer self)
{
  g_autofree char *reason = g_utf8_make_valid (sentence, -1);

  post (self, gst_structure_new ("treekeccak-fault", "reason", G_TYPE_STRING, reason, NULL),
      TK_VERDICT_MODIFIED, FALSE);
  raise_alarm (self, TK_VERDICT_MODIFIED, reason);
}

static void
take_summary (const TkWatchSummary *summary, gpointer data)
{
  GstTreeKeccakVerify *self = data;
  /* Frames overtake the first record, so one that is stopped at once has missed nothing. */
  const gboolean has_waited =
      self->end_deadline != 0 || gst_tree_keccak_relay_now (data) >= self->patience;

  post (self, gst_tree_keccak_describe_summary (summary, self->trust != NULL), summary->verdict,
      TRUE);
  raise_alarm (self, summary->verdict, "some of the sender's records did not come");
  if (!summary->recording && self->has_frames && has_waited && !self->has_warned)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("No record came from the sender, so nothing was checked."),
        ("Set \"manifest\", link the records pad, or have the sender embed its records"));
}

/* Takes @error, which may be NULL. What cannot be checked must not pass for checked. */
static void
give_up_on (GstTreeKeccakVerify *self, GError *error)
{
  if (!error)
    return;
  set_verdict (self, TK_VERDICT_UNREADABLE, FALSE);

  g_clear_pointer (&self->watcher, tk_watcher_free);
  g_atomic_int_set (&self->is_halted, TRUE);
  gst_tree_keccak_post_stream_error (GST_ELEMENT (self), error);
  g_error_free (error);
}

static void
finish (GstTreeKeccakVerify *self)
{
  GError *error = NULL;

  if (self->watcher)
    tk_watcher_finish (self->watcher, &error);
  give_up_on (self, error);
  g_clear_pointer (&self->watcher, tk_watcher_free);
}

static gboolean
claim_unit (const char *text, gsize size, gpointer data)
{
  GstTreeKeccakVerify *self = data;

  return self->failure ||
      tk_watcher_claim_unit (
          self->watcher, text, size, gst_tree_keccak_relay_now (data), &self->failure);
}

static GstTreeKeccakFrames *
get_track (GstTreeKeccakVerify *self, guint number)
{
  if (!self->tracks[number]) {
    self->tracks[number] = g_new0 (GstTreeKeccakFrames, 1);
    self->tracks[number]->track = number;
    self->tracks[number]->sieve = (TkSieve){ claim_unit, self };
  }
  return self->tracks[number];
}

static gboolean
take_frames (const TkFrames *frames, gpointer data)
{
  GstTreeKeccakVerify *self = data;

  self->has_frames = TRUE;
  if (self->failure)
    tk_frames_release (frames);
  return !self->failure &&
      tk_watcher_take_frames (
          self->watcher, frames, gst_tree_keccak_relay_now (data), &self->failure);
}

static void
refuse_second_source (GError **error)
{
  tk_fail (error, TK_ERROR_INVALID,
      "There is a records pad and also a \"manifest\"; use one or the other");
}

static void
take_records (GstTreeKeccakVerify *self, GstBuffer *buffer, GError **error)
{
  GstMapInfo map;

  if (self->has_manifest) {
    refuse_second_source (error);
  } else if (gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    tk_watcher_take_records (self->watcher, (const char *) map.data, map.size,
        gst_tree_keccak_relay_now (GST_TREE_KECCAK_RELAY (self)), error);
    gst_buffer_unmap (buffer, &map);
  }
}

static void
gst_tree_keccak_verify_take_buffer (
    GstTreeKeccakRelay *relay, guint track, GstBuffer *buffer, const GstSegment *segment)
{
  GstTreeKeccakVerify *self = GST_TREE_KECCAK_VERIFY (relay);
  GError *error = NULL;

  if (self->watcher && track == GST_TREE_KECCAK_NO_TRACK)
    take_records (self, buffer, &error);
  else if (self->watcher)
    gst_tree_keccak_frames_give (get_track (self, track), buffer, segment, NULL,
        &(TkFrameTaker){ take_frames, self }, &error);
  else if (track != GST_TREE_KECCAK_NO_TRACK && !g_atomic_int_get (&self->is_halted))
    g_set_error (&error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "The stream went on after its end or a seek, which the check cannot follow");
  give_up_on (self, error ? error : g_steal_pointer (&self->failure));
}

static void
gst_tree_keccak_verify_take_event (GstTreeKeccakRelay *relay, guint track, GstEvent *event)
{
  GstTreeKeccakVerify *self = GST_TREE_KECCAK_VERIFY (relay);
  GError *error = NULL;
  GstCaps *caps;

  if (!self->watcher)
    return;
  if (track == GST_TREE_KECCAK_NO_TRACK) {
    tk_watcher_end_records (self->watcher, gst_tree_keccak_relay_now (relay), &error);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    gst_event_parse_caps (event, &caps);
    get_track (self, track)->has_first_forms = tk_watcher_expects_first_forms (self->watcher);
    gst_tree_keccak_frames_set_caps (get_track (self, track), caps, &error);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP && self->has_frames) {
    finish (self);
  }
  give_up_on (self, error ? error : g_steal_pointer (&self->failure));
}

static void
gst_tree_keccak_verify_tick (GstTreeKeccakRelay *relay)
{
  GstTreeKeccakVerify *self = GST_TREE_KECCAK_VERIFY (relay);
  GError *error = NULL;

  if (self->watcher)
    tk_watcher_tick (self->watcher, gst_tree_keccak_relay_now (relay), &error);
  give_up_on (self, error);
}

/* On a pad, the last records come after the last frames. A short stream may end before PLAYING, so
 * this wait is by the real clock. */
static gboolean
gst_tree_keccak_verify_end (GstTreeKeccakRelay *relay)
{
  GstTreeKeccakVerify *self = GST_TREE_KECCAK_VERIFY (relay);

  if (self->end_deadline == 0)
    self->end_deadline = g_get_monotonic_time () + self->patience;
  g_autoptr (GstPad) records =
      gst_element_get_static_pad (GST_ELEMENT (self), GST_TREE_KECCAK_RECORDS);
  if (self->watcher && tk_watcher_expects_records (self->watcher) &&
      (records || !tk_watcher_has_embedded_records (self->watcher)) &&
      g_get_monotonic_time () < self->end_deadline)
    return FALSE;
  finish (self);
  return TRUE;
}

static GstFlowReturn
gst_tree_keccak_verify_pass_buffer (GstTreeKeccakRelay *relay, GstPad *source, GstBuffer **buffer)
{
  return g_atomic_int_get (&GST_TREE_KECCAK_VERIFY (relay)->is_halted) ? GST_FLOW_ERROR
                                                                       : GST_FLOW_OK;
}

static gboolean
gst_tree_keccak_verify_start (GstTreeKeccakRelay *relay)
{
  GstTreeKeccakVerify *self = GST_TREE_KECCAK_VERIFY (relay);
  g_autoptr (GstPad) records =
      gst_element_get_static_pad (GST_ELEMENT (self), GST_TREE_KECCAK_RECORDS);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  g_autofree char *manifest = g_strdup (self->manifest);
  g_autofree char *trust_path = g_strdup (self->trust_path);
  TkWatchOptions options = { NULL, manifest, self->backend,
    gst_tree_keccak_microseconds (self->max_wait), take_verdict, take_fault, take_summary, self };
  self->verdict = NULL;
  GST_OBJECT_UNLOCK (self);

  g_atomic_int_set (&self->is_halted, FALSE);
  self->has_manifest = manifest != NULL;
  self->has_frames = self->has_warned = FALSE;
  self->patience = options.max_wait;
  self->end_deadline = 0;
  if (manifest && records)
    refuse_second_source (&error);
  else if (trust_path)
    options.trust = self->trust = tk_trust_load ((const char *[]){ trust_path, NULL }, &error);
  if (!error)
    self->watcher = tk_watcher_new (&options, &error);

  if (error) {
    g_clear_pointer (&self->trust, tk_trust_free);
    gst_tree_keccak_post_error (GST_ELEMENT (self), error, TRUE);
  }
  return !error;
}

static void
gst_tree_keccak_verify_stop (GstTreeKeccakRelay *relay)
{
  GstTreeKeccakVerify *self = GST_TREE_KECCAK_VERIFY (relay);

  finish (self);
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    if (self->tracks[i])
      gst_tree_keccak_frames_clear (self->tracks[i]);
    g_clear_pointer (&self->tracks[i], g_free);
  }
  g_clear_pointer (&self->trust, tk_trust_free);
}

static GstFlowReturn
chain_records (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  gst_tree_keccak_relay_add (GST_TREE_KECCAK_RELAY (parent), GST_TREE_KECCAK_NO_TRACK, buffer);
  return GST_FLOW_OK;
}

static gboolean
take_records_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    gst_tree_keccak_relay_add (GST_TREE_KECCAK_RELAY (parent), GST_TREE_KECCAK_NO_TRACK, event);
  else
    gst_event_unref (event);
  return TRUE;
}

static GstPad *
gst_tree_keccak_verify_request_new_pad (
    GstElement *element, GstPadTemplate *kind, const char *name, const GstCaps *caps)
{
  if (!g_str_equal (kind->name_template, GST_TREE_KECCAK_RECORDS))
    return GST_ELEMENT_CLASS (gst_tree_keccak_verify_parent_class)
        ->request_new_pad (element, kind, name, caps);

  g_autoptr (GstPad) taken = gst_element_get_static_pad (element, kind->name_template);
  if (taken)
    return NULL;

  GstPad *pad = gst_pad_new_from_template (kind, kind->name_template);
  gst_pad_set_chain_function (pad, chain_records);
  gst_pad_set_event_function (pad, take_records_event);
  gst_pad_set_iterate_internal_links_function (pad, NULL);
  return gst_element_add_pad (element, pad) ? pad : NULL;
}

static void
gst_tree_keccak_verify_release_pad (GstElement *element, GstPad *pad)
{
  if (!g_str_equal (GST_PAD_NAME (pad), GST_TREE_KECCAK_RECORDS)) {
    GST_ELEMENT_CLASS (gst_tree_keccak_verify_parent_class)->release_pad (element, pad);
    return;
  }
  gst_pad_set_active (pad, FALSE);
  gst_element_remove_pad (element, pad);
}

static void
gst_tree_keccak_verify_finalize (GObject *object)
{
  g_free (GST_TREE_KECCAK_VERIFY (object)->manifest);
  g_free (GST_TREE_KECCAK_VERIFY (object)->trust_path);
  G_OBJECT_CLASS (gst_tree_keccak_verify_parent_class)->finalize (object);
}

static void
gst_tree_keccak_verify_class_init (GstTreeKeccakVerifyClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstTreeKeccakRelayClass *relay_class = GST_TREE_KECCAK_RELAY_CLASS (klass);

  object_class->set_property = gst_tree_keccak_set_member;
  object_class->get_property = gst_tree_keccak_get_member;
  object_class->finalize = gst_tree_keccak_verify_finalize;

  gst_tree_keccak_install_backend (object_class, MEMBER (backend));
  g_object_class_install_property (object_class, MEMBER (manifest),
      g_param_spec_string ("manifest", "Manifest",
          "The sender's manifest (NULL = its records come in the video or on the records pad)",
          NULL, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (object_class, MEMBER (trust_path),
      g_param_spec_string ("trust", "Trust",
          "Public keys or certificates, or a folder of them, one of which must have signed each "
          "record (NULL = take the records at their word)",
          NULL, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (object_class, MEMBER (max_wait),
      g_param_spec_uint64 ("max-wait", "Longest wait",
          "How many nanoseconds frames wait for their record, and a record for its frames; more "
          "than twice the sender's segment-duration",
          0, 3600 * GST_SECOND, 10 * GST_SECOND, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (object_class, MEMBER (fatal),
      g_param_spec_boolean ("fatal", "Fatal",
          "Make the first mismatch an error that stops the stream, and not a warning", FALSE,
          AT_ANY_TIME));
  g_object_class_install_property (object_class, MEMBER (strict),
      g_param_spec_boolean ("strict", "Strict",
          "Count missing frames and missing records as a mismatch too", FALSE, AT_ANY_TIME));
  g_object_class_install_property (object_class, MEMBER (verdict),
      g_param_spec_string ("verdict", "Verdict",
          "On the whole stream: intact, incomplete, modified or unreadable (NULL before the first; "
          "never intact before the sender's seal)",
          NULL, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  gst_element_class_set_static_metadata (element_class, "TreeKeccak verifier", "Generic",
      "Checks tracks against the sender's records as they play", "The TreeKeccak authors");
  gst_element_class_add_static_pad_template (element_class, &records_template);
  element_class->request_new_pad = GST_DEBUG_FUNCPTR (gst_tree_keccak_verify_request_new_pad);
  element_class->release_pad = GST_DEBUG_FUNCPTR (gst_tree_keccak_verify_release_pad);

  relay_class->start = gst_tree_keccak_verify_start;
  relay_class->stop = gst_tree_keccak_verify_stop;
  relay_class->take_buffer = gst_tree_keccak_verify_take_buffer;
  relay_class->take_event = gst_tree_keccak_verify_take_event;
  relay_class->tick = gst_tree_keccak_verify_tick;
  relay_class->end = gst_tree_keccak_verify_end;
  relay_class->pass_buffer = gst_tree_keccak_verify_pass_buffer;
}

static void
gst_tree_keccak_verify_init (GstTreeKeccakVerify *self)
{
}
