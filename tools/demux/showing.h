/* What a container says of how the packets of a stream are to be shown: when, which way up, and
 * whether at all. */
#pragma once

#include "verify/demuxer.h"

#include <libavformat/avformat.h>

typedef struct {
  const AVStream *stream;
  char orientation[TK_MAX_ORIENTATION_LENGTH + 1];
  gint64 correction; /* of its times, in microseconds */
  gint32 speed;      /* see edit-lists.h */
  gint64 to_skip;    /* of the sound that is yet to come, in samples */
  gboolean has_swapped_skip;

  /* Of the packet at hand. */
  gint64 skipped; /* at its start, which may be more than it has */
  gboolean is_cut_short;
} TkShowing;

/* @notes may be NULL. */
void tk_showing_init (TkShowing *showing, const TkInput *input, const AVFormatContext *container,
    const AVStream *stream, TkRemarks *notes);

/* Call it for each packet in turn. */
void tk_showing_describe (TkShowing *showing, const AVPacket *packet, TkFrames *frames);
