/* How the frames of a container get to a check. core/ knows no demuxer itself. */
#pragma once

#include "frames/frames.h"
#include "input.h"
#include "manifest/manifest.h"

typedef enum {
  TK_DEMUXED_ALL,
  TK_DEMUXED_PART,    /* the container is damaged from some place on */
  TK_DEMUXED_NOTHING, /* it is no container that is known */
  TK_DEMUXED_UNABLE,  /* with an error: there is nothing to read containers with */
  TK_DEMUXED_FAILED,  /* with an error, unless it was the taker that stopped */
} TkDemuxed;

/* Gives @taker all frames of @input. Their track is the number of their stream in it, and their
 * times have any start. Where pictures can be had in several formats, those of @manifest are
 * chosen; it may be NULL, and else gets notes on what is odd. */
typedef TkDemuxed (*TkDemuxFunction) (
    const TkInput *input, TkManifest *manifest, const TkFrameTaker *taker, GError **error);
