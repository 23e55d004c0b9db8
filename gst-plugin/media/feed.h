/* Takes a pad's caps and buffers to a recorder: as the bytes of a file, or as frames. It is the
 * streaming thread's. */
#pragma once

#include "common/settings.h"
#include "frames.h"

typedef struct {
  GstElement *element;  /* to log for */
  TkRecorder *recorder; /* NULL between recordings */
  GstTreeKeccakCovers wanted;
  gboolean needs_carrier; /* the file is to get its manifest */
  guint64 position;       /* in the file */
  TkMuxing muxing;
  GstTreeKeccakFrames frames;
} GstTreeKeccakFeed;

void gst_tree_keccak_feed_start (GstTreeKeccakFeed *feed, GstElement *element, TkRecorder *recorder,
    const GstTreeKeccakSettings *settings);

void gst_tree_keccak_feed_stop (GstTreeKeccakFeed *feed);

gboolean gst_tree_keccak_feed_set_caps (
    GstTreeKeccakFeed *feed, const GstCaps *caps, GError **error);

/* Sets no error where the recorder has reported one. */
gboolean gst_tree_keccak_feed_write (
    GstTreeKeccakFeed *feed, GstBuffer *buffer, const GstSegment *segment, GError **error);

/* Follows seeks and tags. Caps and the end are the element's business. */
void gst_tree_keccak_feed_take_event (GstTreeKeccakFeed *feed, GstEvent *event);

void gst_tree_keccak_feed_propose_allocation (const GstTreeKeccakFeed *feed, GstQuery *query);

/* Takes from the answer of an element downstream its offers to finish the picture itself. Elements
 * upstream then put into the pixels what is to be seen, and so what is to be hashed. */
void gst_tree_keccak_feed_restrict_allocation (GstQuery *query);

/* The part of @offer in memory that we can read. Caps have no way to say "in any format". */
GstCaps *gst_tree_keccak_feed_readable_caps (const GstCaps *offer);
