/* What we know of each container's own structure: where a muxer's output may be cut, and which
 * pieces of it play. Each container has a file of its own, which fills in one TkContainer.
 *
 * A muxer's flags alone do not say where to cut. mp4mux and flvmux mark every audio packet as a
 * keyframe, nothing marks a fragment, and flvmux gives no times. A wrong guess moves a cut, and
 * never spoils a hash.
 */
#pragma once

#include "base/input.h"

/* What some bytes are to their container. */
typedef enum {
  TK_ROLE_OTHER,   /* a header, an index, padding, or unknown */
  TK_ROLE_LEAD_IN, /* introduces the next media, and stays in one segment with it */
  TK_ROLE_MEDIA,
  TK_ROLE_ENTRY, /* media at which a player can start */
} TkRole;

/* One buffer from a muxer. */
typedef struct {
  guint64 offset;
  const guint8 *data;
  gsize size;
  TkRole role;
  TkPeriod time;
  gboolean sync_after; /* must be durable before later writes are made */

  /* How the muxer has marked it. */
  gboolean is_delta, is_header, has_duration;
} TkWrite;

typedef struct _TkContainer TkContainer;

/* What has been seen of a muxer's output. All zeros is an unknown container at its start. */
typedef struct {
  const TkContainer *container;
  gboolean past_header;
  gboolean has_video;

  gboolean has_picture; /* TS and FLV */
  gint64 picture_time, picture_step;

  gboolean has_time;     /* TS */
  guint32 decoding_time; /* of the latest frame that began, in ticks */

  gboolean in_video_chunk; /* AVI */

  gboolean in_media_data, fragmented, fragment_starts, has_nal_units; /* MP4 */
} TkMuxing;

struct _TkContainer {
  const char *subtypes[4]; /* of its media types */
  /* It may also set the time of @write, where the bytes give one. */
  TkRole (*classify) (TkMuxing *muxing, TkWrite *write);

  /* For a container of which excerpts play. */
  gboolean (*recognises) (TkInput *input);
  gboolean needs_no_header;
  /* Optional. Why the header and the bytes from @start on would not play together, or NULL. */
  const char *(*find_obstacle) (TkInput *input, guint64 start);
};

/* Both return NULL for a container that is not known. */
const TkContainer *tk_container_for_media_type (const char *media_type);
const TkContainer *tk_container_recognise (TkInput *input);

/* Sets the role of @write, which is not empty. */
void tk_muxing_classify (TkMuxing *muxing, TkWrite *write);

/* The rest is for the containers' own files. */
extern const TkContainer tk_container_avi, tk_container_flv, tk_container_matroska,
    tk_container_mp4, tk_container_ts;

#define TK_MIN_FRAME_LENGTH G_TIME_SPAN_MILLISECOND

TkRole tk_muxing_classify_by_flags (TkMuxing *muxing, TkWrite *write);
gint64 tk_muxing_guess_picture_length (TkMuxing *muxing, gint64 time);
gboolean tk_write_has_at (const TkWrite *write, gsize offset, const char *bytes);
guint64 tk_read_big_endian (const guint8 *bytes, gsize count);
