/* Writes a manifest for the frames of a container that exists, through a recorder. */
#pragma once

#include "record/recorder.h"
#include "verify/demuxer.h"

/* @options has the draft to write to, and no listener. */
gboolean tk_seal_frames (const TkInput *input, TkDemuxFunction demux,
    const TkRecorderOptions *options, TkSeal *seal, TkDigest *receipt, GError **error);
