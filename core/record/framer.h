/* Gives the frames of one track to the back end as they arrive, and decides where their segments
 * end. They are too many to keep, so this runs on the streaming thread, and the writer only
 * collects the digests. */
#pragma once

#include "record/queue.h"

typedef struct _TkFramer TkFramer;

/* A back end has one open message, so no other framer may use @backend. */
TkFramer *tk_framer_new (
    TkQueue *queue, TkBackend *backend, const TkRecorderOptions *options, GError **error);

/* Releases @frames, on failure too. */
gboolean tk_framer_write (TkFramer *framer, const TkFrames *frames, GError **error);

/* Closes the open segment, if there is one. */
void tk_framer_cut (TkFramer *framer);

void tk_framer_free (TkFramer *framer);
