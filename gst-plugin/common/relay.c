#include "relay.h"

#include "media/feed.h"
#include "messages.h"

/* Stands in the backlog for the end of all tracks. */
#define ALL_TRACKS (GST_TREE_KECCAK_NO_TRACK + 1)

typedef struct {
  GstPad *sink;
  GstPad *source;
  gboolean ended;
} Pair;

typedef struct {
  /* Under the object lock. */
  Pair pairs[TK_MAX_TRACKS];
  guint next_track;
  GstTreeKeccakBacklog *backlog; /* from PAUSED up, when the streaming threads need no lock */
  gboolean awaits_end;
  gboolean is_stopping;
  GCond has_ended;
  gint64 played;
  gint64 playing_since; /* or 0 */

  /* The thread's. */
  GstSegment segments[TK_MAX_TRACKS + 1];
  gboolean is_ending;
} GstTreeKeccakRelayPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GstTreeKeccakRelay, gst_tree_keccak_relay, GST_TYPE_ELEMENT)

#define PRIVATE(relay)                                                        \
  ((GstTreeKeccakRelayPrivate *) gst_tree_keccak_relay_get_instance_private ( \
      GST_TREE_KECCAK_RELAY (relay)))

/* Either may be asked for, and brings the other. Behind a demuxer, the source is linked first. */
static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS_ANY);
static GstStaticPadTemplate source_template =
    GST_STATIC_PAD_TEMPLATE ("src_%u", GST_PAD_SRC, GST_PAD_REQUEST, GST_STATIC_CAPS_ANY);

guint
gst_tree_keccak_relay_track_of (GstPad *pad)
{
  return GPOINTER_TO_UINT (gst_pad_get_element_private (pad));
}

guint
gst_tree_keccak_relay_count_tracks (GstTreeKeccakRelay *relay)
{
  guint count = 0;

  GST_OBJECT_LOCK (relay);
  for (guint track = 0; track < TK_MAX_TRACKS; track++)
    count += PRIVATE (relay)->pairs[track].sink != NULL;
  GST_OBJECT_UNLOCK (relay);
  return count;
}

void
gst_tree_keccak_relay_add (GstTreeKeccakRelay *relay, guint track, gpointer item)
{
  gst_tree_keccak_backlog_add (PRIVATE (relay)->backlog, track, item);
}

gint64
gst_tree_keccak_relay_now (GstTreeKeccakRelay *relay)
{
  const GstTreeKeccakRelayPrivate *own = PRIVATE (relay);

  GST_OBJECT_LOCK (relay);
  const gint64 now =
      own->played + (own->playing_since ? g_get_monotonic_time () - own->playing_since : 0);
  GST_OBJECT_UNLOCK (relay);
  return now;
}

static void
try_to_end (GstTreeKeccakRelay *self)
{
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);

  if (!own->is_ending || !GST_TREE_KECCAK_RELAY_GET_CLASS (self)->end (self))
    return;
  own->is_ending = FALSE;
  GST_OBJECT_LOCK (self);
  own->awaits_end = FALSE;
  g_cond_broadcast (&own->has_ended);
  GST_OBJECT_UNLOCK (self);
}

static void
take_item (guint track, GstMiniObject *item, gpointer self)
{
  const GstTreeKeccakRelayClass *klass = GST_TREE_KECCAK_RELAY_GET_CLASS (self);
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);

  if (track == ALL_TRACKS) {
    own->is_ending = TRUE;
  } else if (GST_IS_BUFFER (item)) {
    klass->take_buffer (self, track, GST_BUFFER_CAST (item), &own->segments[track]);
  } else if (GST_IS_BUFFER_LIST (item)) {
    for (guint i = 0; i < gst_buffer_list_length (GST_BUFFER_LIST_CAST (item)); i++)
      klass->take_buffer (
          self, track, gst_buffer_list_get (GST_BUFFER_LIST_CAST (item), i), &own->segments[track]);
  } else {
    if (GST_EVENT_TYPE (item) == GST_EVENT_SEGMENT)
      gst_event_copy_segment (GST_EVENT_CAST (item), &own->segments[track]);
    klass->take_event (self, track, GST_EVENT_CAST (item));
  }
  try_to_end (self);
}

static void
tick (gpointer self)
{
  GST_TREE_KECCAK_RELAY_GET_CLASS (self)->tick (self);
  try_to_end (self);
}

/* NULL once the pair has been released. */
static GstPad *
get_partner (GstPad *pad, GstObject *self)
{
  GST_OBJECT_LOCK (self);
  const Pair *pair = &PRIVATE (self)->pairs[gst_tree_keccak_relay_track_of (pad)];
  GstPad *partner = pad == pair->sink ? pair->source : pad == pair->source ? pair->sink : NULL;

  if (partner)
    gst_object_ref (partner);
  GST_OBJECT_UNLOCK (self);
  return partner;
}

static GstIterator *
iterate_partner (GstPad *pad, GstObject *self)
{
  g_auto (GValue) partner = G_VALUE_INIT;

  g_value_take_object (g_value_init (&partner, GST_TYPE_PAD), get_partner (pad, self));
  return gst_iterator_new_single (GST_TYPE_PAD, g_value_get_object (&partner) ? &partner : NULL);
}

static gboolean
diverts (GstTreeKeccakRelay *self)
{
  const GstTreeKeccakRelayClass *klass = GST_TREE_KECCAK_RELAY_GET_CLASS (self);

  return klass->diverts && klass->diverts (self);
}

static gboolean
divert (GstTreeKeccakRelay *self, GstPad *source, gpointer item, GstFlowReturn *result)
{
  return diverts (self) &&
      GST_TREE_KECCAK_RELAY_GET_CLASS (self)->divert (self, source, item, result);
}

/* Our reference keeps the buffer from being changed before it has been hashed. */
static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstTreeKeccakRelay *self = GST_TREE_KECCAK_RELAY (parent);
  g_autoptr (GstPad) source = get_partner (pad, parent);
  GstFlowReturn result = source
      ? GST_TREE_KECCAK_RELAY_GET_CLASS (self)->pass_buffer (self, source, &buffer)
      : GST_FLOW_FLUSHING;

  if (result != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return result;
  }
  gst_tree_keccak_relay_add (self, gst_tree_keccak_relay_track_of (pad), gst_buffer_ref (buffer));
  return divert (self, source, buffer, &result) ? result : gst_pad_push (source, buffer);
}

/* A list stays whole, and its first buffer stands for it with the subclass. */
static GstFlowReturn
chain_list (GstPad *pad, GstObject *parent, GstBufferList *list)
{
  GstTreeKeccakRelay *self = GST_TREE_KECCAK_RELAY (parent);
  g_autoptr (GstPad) source = get_partner (pad, parent);
  GstFlowReturn result = source ? GST_FLOW_OK : GST_FLOW_FLUSHING;

  if (diverts (self)) {
    for (guint i = 0; result == GST_FLOW_OK && i < gst_buffer_list_length (list); i++)
      result = chain (pad, parent, gst_buffer_ref (gst_buffer_list_get (list, i)));
    gst_buffer_list_unref (list);
    return result;
  }
  if (source && gst_buffer_list_length (list) > 0) {
    GstBuffer *first = gst_buffer_ref (gst_buffer_list_get (list, 0));

    list = gst_buffer_list_make_writable (list);
    gst_buffer_list_remove (list, 0, 1);
    result = GST_TREE_KECCAK_RELAY_GET_CLASS (self)->pass_buffer (self, source, &first);
    gst_buffer_list_insert (list, 0, first);
  }
  if (result != GST_FLOW_OK) {
    gst_buffer_list_unref (list);
    return result;
  }
  gst_tree_keccak_relay_add (
      self, gst_tree_keccak_relay_track_of (pad), gst_buffer_list_ref (list));
  return gst_pad_push_list (source, list);
}

/* A pair that nothing is linked to would never end. */
static gboolean
have_all_ended_locked (const GstTreeKeccakRelayPrivate *own)
{
  gboolean any = FALSE;

  for (const Pair *pair = own->pairs; pair < own->pairs + TK_MAX_TRACKS; pair++) {
    if (pair->sink && !pair->ended && gst_pad_is_linked (pair->sink))
      return FALSE;
    any |= pair->ended;
  }
  return any;
}

/* A track has had its EOS, or has been released. Waits for the end if it was the last. */
static void
end_track (GstTreeKeccakRelay *self, guint track)
{
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);

  GST_OBJECT_LOCK (self);
  own->pairs[track].ended = own->pairs[track].sink != NULL;
  const gboolean is_last = have_all_ended_locked (own);
  own->awaits_end |= is_last;
  GST_OBJECT_UNLOCK (self);

  if (!is_last)
    return;
  gst_tree_keccak_relay_add (self, ALL_TRACKS, gst_event_new_eos ());
  GST_OBJECT_LOCK (self);
  while (own->awaits_end && !own->is_stopping)
    g_cond_wait (&own->has_ended, GST_OBJECT_GET_LOCK (self));
  GST_OBJECT_UNLOCK (self);
}

static gboolean
take_sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstTreeKeccakRelay *self = GST_TREE_KECCAK_RELAY (parent);
  const GstTreeKeccakRelayClass *klass = GST_TREE_KECCAK_RELAY_GET_CLASS (self);
  const guint track = gst_tree_keccak_relay_track_of (pad);
  g_autoptr (GstPad) source = get_partner (pad, parent);

  if (source && GST_EVENT_IS_SERIALIZED (event)) {
    gst_tree_keccak_relay_add (self, track, gst_event_ref (event));
    if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
      end_track (self, track);
    } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
      GST_OBJECT_LOCK (self);
      PRIVATE (self)->pairs[track].ended = FALSE;
      GST_OBJECT_UNLOCK (self);
    }
    if (klass->pass_event)
      klass->pass_event (self, source, &event);
    if (divert (self, source, event, NULL))
      return TRUE;
  }

  /* Source pads stop first, and upstream would make an error of a sticky event that is refused. */
  const gboolean is_sticky = GST_EVENT_IS_STICKY (event) != 0;
  return gst_pad_event_default (pad, parent, event) ||
      (is_sticky && !(source && gst_pad_is_active (source)));
}

static gboolean
take_sink_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  const gboolean answered = gst_pad_query_default (pad, parent, query);
  GstCaps *caps = NULL;

  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION)
    gst_tree_keccak_feed_restrict_allocation (query);
  else if (answered && GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    gst_query_parse_caps_result (query, &caps);
  else if (answered && GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS)
    gst_query_parse_accept_caps (query, &caps);
  if (!caps)
    return answered;

  g_autoptr (GstCaps) readable = gst_tree_keccak_feed_readable_caps (caps);
  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    gst_query_set_caps_result (query, readable);
  else if (gst_caps_is_empty (readable))
    gst_query_set_accept_caps_result (query, FALSE);
  return TRUE;
}

static GstPad *
make_pad (GstElement *element, const GstStaticPadTemplate *kind, guint track)
{
  g_autofree char *name = g_strdup_printf (kind == &sink_template ? "sink_%u" : "src_%u", track);
  GstPad *pad =
      gst_pad_new_from_template (gst_element_get_pad_template (element, kind->name_template), name);

  gst_pad_set_element_private (pad, GUINT_TO_POINTER (track));
  gst_pad_set_iterate_internal_links_function (pad, iterate_partner);
  GST_PAD_SET_PROXY_CAPS (pad);
  GST_PAD_SET_PROXY_ALLOCATION (pad);
  if (kind == &sink_template) {
    gst_pad_set_chain_function (pad, chain);
    gst_pad_set_chain_list_function (pad, chain_list);
    gst_pad_set_event_function (pad, take_sink_event);
    gst_pad_set_query_function (pad, take_sink_query);
  }
  return pad;
}

/* A released track's number is not given out again, as a new stream would seem to continue it. */
static GstPad *
gst_tree_keccak_relay_request_new_pad (
    GstElement *element, GstPadTemplate *kind, const char *name, const GstCaps *caps)
{
  GstTreeKeccakRelayPrivate *own = PRIVATE (element);
  const char *number = name && !strchr (name, '%') ? strchr (name, '_') : NULL;
  Pair pair = { NULL };

  GST_OBJECT_LOCK (element);
  const guint64 track = number ? g_ascii_strtoull (number + 1, NULL, 10) : own->next_track;
  if (track < TK_MAX_TRACKS && !own->pairs[track].sink) {
    pair = own->pairs[track] = (Pair){ make_pad (element, &sink_template, (guint) track),
      make_pad (element, &source_template, (guint) track) };
    own->next_track = MAX (own->next_track, (guint) track + 1);
  }
  GST_OBJECT_UNLOCK (element);

  if (!pair.sink)
    return NULL;
  gst_element_add_pad (element, pair.source);
  gst_element_add_pad (element, pair.sink);
  return kind->direction == GST_PAD_SINK ? pair.sink : pair.source;
}

static void
gst_tree_keccak_relay_release_pad (GstElement *element, GstPad *pad)
{
  GstTreeKeccakRelay *self = GST_TREE_KECCAK_RELAY (element);
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);
  const guint track = gst_tree_keccak_relay_track_of (pad);

  GST_OBJECT_LOCK (self);
  const Pair pair = own->pairs[track];
  own->pairs[track] = (Pair){ NULL };
  GST_OBJECT_UNLOCK (self);

  if (!pair.sink)
    return;
  gst_pad_set_active (pair.source, FALSE);
  gst_pad_set_active (pair.sink, FALSE);
  gst_element_remove_pad (element, pair.source);
  gst_element_remove_pad (element, pair.sink);

  /* The state lock keeps the backlog from going away. */
  GST_STATE_LOCK (self);
  if (own->backlog && !pair.ended) {
    gst_tree_keccak_relay_add (self, track, gst_event_new_eos ());
    end_track (self, track);
  }
  GST_STATE_UNLOCK (self);
}

static gboolean
start (GstTreeKeccakRelay *self)
{
  const GstTreeKeccakRelayClass *klass = GST_TREE_KECCAK_RELAY_GET_CLASS (self);
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  for (guint track = 0; track < TK_MAX_TRACKS; track++)
    own->pairs[track].ended = FALSE;
  own->is_stopping = own->awaits_end = own->is_ending = FALSE;
  own->played = 0;
  GST_OBJECT_UNLOCK (self);
  for (gsize i = 0; i < G_N_ELEMENTS (own->segments); i++)
    gst_segment_init (&own->segments[i], GST_FORMAT_UNDEFINED);

  if (!klass->start (self))
    return FALSE;
  own->backlog =
      gst_tree_keccak_backlog_new (&(GstTreeKeccakWork){ take_item, tick, self }, &error);
  if (!own->backlog) {
    klass->stop (self);
    gst_tree_keccak_post_error (GST_ELEMENT (self), error, TRUE);
  }
  return own->backlog != NULL;
}

static void
stop (GstTreeKeccakRelay *self)
{
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);

  if (!own->backlog)
    return;
  g_clear_pointer (&own->backlog, gst_tree_keccak_backlog_free);
  GST_TREE_KECCAK_RELAY_GET_CLASS (self)->stop (self);
}

static GstStateChangeReturn
gst_tree_keccak_relay_change_state (GstElement *element, GstStateChange transition)
{
  GstTreeKeccakRelay *self = GST_TREE_KECCAK_RELAY (element);
  GstTreeKeccakRelayPrivate *own = PRIVATE (self);
  const gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  const gboolean stops = GST_STATE_TRANSITION_NEXT (transition) < GST_STATE_PAUSED;

  if (starts && !own->backlog && !start (self))
    return GST_STATE_CHANGE_FAILURE;

  const gint64 played = gst_tree_keccak_relay_now (self);
  GST_OBJECT_LOCK (self);
  own->played = played;
  own->playing_since =
      GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING ? g_get_monotonic_time () : 0;
  own->is_stopping = stops;
  g_cond_broadcast (&own->has_ended);
  GST_OBJECT_UNLOCK (self);

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_tree_keccak_relay_parent_class)->change_state (element, transition);
  if (stops || (starts && result == GST_STATE_CHANGE_FAILURE))
    stop (self);
  return result;
}

static void
gst_tree_keccak_relay_finalize (GObject *object)
{
  g_cond_clear (&PRIVATE (object)->has_ended);
  G_OBJECT_CLASS (gst_tree_keccak_relay_parent_class)->finalize (object);
}

static void
gst_tree_keccak_relay_class_init (GstTreeKeccakRelayClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = gst_tree_keccak_relay_finalize;
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &source_template);
  element_class->request_new_pad = GST_DEBUG_FUNCPTR (gst_tree_keccak_relay_request_new_pad);
  element_class->release_pad = GST_DEBUG_FUNCPTR (gst_tree_keccak_relay_release_pad);
  element_class->change_state = GST_DEBUG_FUNCPTR (gst_tree_keccak_relay_change_state);
  gst_type_mark_as_plugin_api (GST_TYPE_TREE_KECCAK_RELAY, 0);
}

static void
gst_tree_keccak_relay_init (GstTreeKeccakRelay *self)
{
  g_cond_init (&PRIVATE (self)->has_ended);
}
