/* The start of a recording, for the sink and the filter. */
#pragma once

#include "progress.h"

/* Posts what there is to say of it, and returns NULL after an error. @set may be NULL. */
TkRecorder *gst_tree_keccak_open_recorder (GstElement *element,
    const GstTreeKeccakSettings *settings, TkSet *set, TkListener listener,
    GstTreeKeccakProgress *progress);
