/* The base of the filter and the verifier: a pair of pads for each track, through which all passes
 * at once. A thread of its own then shows the subclass what has passed. */
#pragma once

#include "frames/frames.h"

#include <gst/gst.h>

/* The number under which a subclass can put the items of a pad of its own into the backlog. */
#define GST_TREE_KECCAK_NO_TRACK TK_MAX_TRACKS

#define GST_TYPE_TREE_KECCAK_RELAY (gst_tree_keccak_relay_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstTreeKeccakRelay, gst_tree_keccak_relay, GST, TREE_KECCAK_RELAY, GstElement)

struct _GstTreeKeccakRelayClass {
  GstElementClass parent_class;

  /* Before the thread starts, and after it has ended. */
  gboolean (*start) (GstTreeKeccakRelay *relay);
  void (*stop) (GstTreeKeccakRelay *relay);

  /* From the thread. A track whose pads are released gets an EOS. */
  void (*take_buffer) (
      GstTreeKeccakRelay *relay, guint track, GstBuffer *buffer, const GstSegment *segment);
  void (*take_event) (GstTreeKeccakRelay *relay, guint track, GstEvent *event);
  void (*tick) (GstTreeKeccakRelay *relay);
  /* All tracks have ended. The last EOS waits until this returns TRUE, and it is asked again. */
  gboolean (*end) (GstTreeKeccakRelay *relay);

  /* From a track's streaming thread; the second is optional. Each takes what is about to leave
   * through @source, and may put something else in its place. */
  GstFlowReturn (*pass_buffer) (GstTreeKeccakRelay *relay, GstPad *source, GstBuffer **buffer);
  void (*pass_event) (GstTreeKeccakRelay *relay, GstPad *source, GstEvent **event);

  /* Optional, and from the same thread. While the first says so, the second is offered each buffer
   * and serialized event, and returns whether it has taken that, to push it itself. */
  gboolean (*diverts) (GstTreeKeccakRelay *relay);
  gboolean (*divert) (
      GstTreeKeccakRelay *relay, GstPad *source, GstMiniObject *item, GstFlowReturn *result);
};

guint gst_tree_keccak_relay_track_of (GstPad *pad);
guint gst_tree_keccak_relay_count_tracks (GstTreeKeccakRelay *relay);

/* Takes @item. For a streaming thread. */
void gst_tree_keccak_relay_add (GstTreeKeccakRelay *relay, guint track, gpointer item);

/* Microseconds on a clock that runs only in PLAYING. */
gint64 gst_tree_keccak_relay_now (GstTreeKeccakRelay *relay);

/* In backlog.c. A thread that works through buffers and events after they have been passed on. */
typedef struct {
  /* Called from the thread. @item is a buffer, a list of them or an event, and is only lent. */
  void (*take) (guint track, GstMiniObject *item, gpointer data);
  /* A few times a second. */
  void (*tick) (gpointer data);
  gpointer data;
} GstTreeKeccakWork;

typedef struct _GstTreeKeccakBacklog GstTreeKeccakBacklog;

GstTreeKeccakBacklog *gst_tree_keccak_backlog_new (const GstTreeKeccakWork *work, GError **error);

/* Takes @item. It waits only while the thread is far behind, since nothing may be dropped. */
void gst_tree_keccak_backlog_add (GstTreeKeccakBacklog *backlog, guint track, GstMiniObject *item);

/* Waits until all is done. */
void gst_tree_keccak_backlog_free (GstTreeKeccakBacklog *backlog);
