/* Tells what a muxer's buffers are: header, media, or a place where a player can start.
 *
 * Flags alone do not say. mp4mux and flvmux mark every audio packet as a keyframe, nothing marks a
 * fragment, and flvmux gives no times. A wrong guess moves a cut, and never spoils a hash.
 */
#pragma once

#include "record/recorder.h"
#include "transport-stream.h"

#include <gst/gst.h>

typedef struct _GstTreeKeccakContainer GstTreeKeccakContainer;

/* All zeros is a stream without caps, at its start. */
struct _GstTreeKeccakContainer {
  TkRole (*classify) (GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write);
  gboolean past_header;
  gboolean has_video;

  /* TS and FLV */
  GstTreeKeccakTransportStream transport_stream;
  gboolean has_picture;
  gint64 picture_time, picture_step;

  /* AVI */
  gboolean in_video_chunk;

  /* MP4 */
  gboolean in_media_data;
  gboolean fragmented;
  gboolean fragment_starts;
  gboolean has_nal_units;
};

void gst_tree_keccak_container_set_caps (GstTreeKeccakContainer *container, const GstCaps *caps);

/* Sets the role of @write, which holds the bytes of @buffer, and its time if the bytes give one. */
void gst_tree_keccak_container_classify (
    GstTreeKeccakContainer *container, GstBuffer *buffer, TkWrite *write);
