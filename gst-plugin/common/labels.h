/* The hashes that the filter sends downstream with its tracks, as tags and as a meta. */
#pragma once

#include "record/events.h"

#include <gst/gst.h>

typedef struct _GstTreeKeccakLabels GstTreeKeccakLabels;

/* @in_comment: the top hash goes into the comment tag too. */
GstTreeKeccakLabels *gst_tree_keccak_labels_new (gboolean in_comment);
void gst_tree_keccak_labels_free (GstTreeKeccakLabels *labels);

/* From any thread. */
void gst_tree_keccak_labels_take (GstTreeKeccakLabels *labels, const TkEvent *event);

/* From the streaming thread of @track, for what is about to leave through @source. Each may push
 * tags first, and may replace what it is given. */
void gst_tree_keccak_labels_pass_buffer (
    GstTreeKeccakLabels *labels, guint track, GstPad *source, GstBuffer **buffer);
void gst_tree_keccak_labels_pass_event (
    GstTreeKeccakLabels *labels, guint track, GstPad *source, GstEvent **event);
