/* Takes markers from the action signal "add-marker", and from "treekeccak-marker" events. */
#pragma once

#include "record/recorder.h"

#include <gst/gst.h>

/* Guarded by the element's object lock, which the functions take themselves. */
typedef struct {
  TkRecorder *recorder; /* or NULL */

  /* The sequence numbers of the latest events, since one may come by way of each track. */
  guint32 seen[256];
  guint8 next;
} GstTreeKeccakMarkers;

/* @handler takes the element and a string, and returns a gboolean. */
void gst_tree_keccak_markers_install (GObjectClass *klass, GCallback handler);

/* Posts a warning where it fails. For any thread. */
gboolean gst_tree_keccak_markers_add (
    GstElement *element, GstTreeKeccakMarkers *markers, const char *text);

/* It passes over any other event. */
void gst_tree_keccak_markers_take_event (
    GstElement *element, GstTreeKeccakMarkers *markers, GstEvent *event);
