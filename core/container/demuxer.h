/* Gets the frames out of a container, with FFmpeg in a module that is loaded on first use. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "frames/frames.h"

typedef enum {
  TK_DEMUXED_ALL,
  TK_DEMUXED_PART,    /* the container is damaged from some place on */
  TK_DEMUXED_NOTHING, /* it is no container that is known */
  TK_DEMUXED_UNABLE,  /* with an error: there is nothing to read containers with */
  TK_DEMUXED_FAILED,  /* with an error, unless it was the taker that stopped */
} TkDemuxed;

typedef struct {
  TkInput *input;
  /* It gets all frames. Their track is the number of their stream, and their times have any start.
   */
  TkFrameTaker taker;
  /* The formats of raw video to decode lossless streams to. NULL takes any, and an empty list none.
   */
  GPtrArray *formats;
  TkRemarks *notes; /* on what is odd in the container; or NULL */
} TkDemuxJob;

typedef TkDemuxed (*TkDemuxFunction) (const TkDemuxJob *job, GError **error);

TkDemuxed tk_demux (const TkDemuxJob *job, GError **error);
