/* Loads the module that reads containers, when one is first to be read. */
#pragma once

#include "verify/demuxer.h"

/* NULL in a build without FFmpeg. */
TkDemuxFunction tk_demuxing_get (void);
