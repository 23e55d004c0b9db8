/* The records of a call, from the sender's manifest in the place of a network. */
#pragma once

#include "live/record-stream.h"

/* Tells @listener what a stream of those lines would. Fails where it cannot be used at all. */
gboolean tk_record_file_read (
    const char *path, const TkTrust *trust, const TkRecordListener *listener, GError **error);
