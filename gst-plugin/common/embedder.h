/* Puts the records of a recording into the first of its tracks that is H.264 or H.265.
 *
 * A record can only go before a slice. So for the last ones to arrive, each picture is held back
 * until the next one comes, or until the recording is sealed.
 */
#pragma once

#include "record/events.h"

#include <gst/gst.h>

typedef struct _GstTreeKeccakEmbedder GstTreeKeccakEmbedder;

GstTreeKeccakEmbedder *gst_tree_keccak_embedder_new (
    GstElement *element, gboolean holds_back, gint64 segment_duration);
void gst_tree_keccak_embedder_stop (GstTreeKeccakEmbedder *embedder);

/* Whether a track with these caps can carry records. */
gboolean gst_tree_keccak_can_carry (const GstCaps *caps);

/* From the recorder's thread. */
void gst_tree_keccak_embedder_take (GstTreeKeccakEmbedder *embedder, const TkEvent *event);

/* From the element's own thread: a few times a second, and once no more records will come. */
void gst_tree_keccak_embedder_tick (GstTreeKeccakEmbedder *embedder);
void gst_tree_keccak_embedder_end (GstTreeKeccakEmbedder *embedder);

/* As the `divert` of a relay. */
gboolean gst_tree_keccak_embedder_divert (
    GstTreeKeccakEmbedder *embedder, GstPad *source, GstMiniObject *item, GstFlowReturn *result);
