/* Loads the module that reads containers, when one is first to be read. */
#pragma once

#include "verify/demuxer.h"

/* A TkDemuxFunction. */
TkDemuxed tk_demux_by_module (
    const TkInput *input, TkManifest *manifest, const TkFrameTaker *taker, GError **error);
