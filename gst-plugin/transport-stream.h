/* Reads from the packets of an MPEG-TS what its muxer's buffers do not tell.
 *
 * A buffer bears the decoding time of its first packet. With `alignment` or `m2ts-mode` it holds
 * several packets, and is never marked as a delta unit.
 */
#pragma once

#include <glib.h>

/* All zeros is a stream at its start. */
typedef struct {
  gboolean has_video;
  gboolean has_time;
  guint32 decoding_time; /* of the latest frame that began, in ticks */
} GstTreeKeccakTransportStream;

typedef struct {
  gboolean is_one_packet;
  gboolean is_table; /* and nothing else */
  gboolean starts_keyframe;

  /* In microseconds after the buffer's time, of the frames that begin in it; -1 without any. */
  gint64 last_shown;
  gint64 last_picture_decoded;
} GstTreeKeccakTransportPackets;

/* @data is the next buffer, and may be anything but empty. */
GstTreeKeccakTransportPackets gst_tree_keccak_transport_stream_read (
    GstTreeKeccakTransportStream *stream, const guint8 *data, gsize size);
