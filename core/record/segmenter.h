/* Collects a file's bytes in the back end's memory, and decides where its segments end. It runs on
 * the streaming thread, and all that it does becomes jobs for the writer. */
#pragma once

#include "record/queue.h"

typedef struct _TkSegmenter TkSegmenter;

TkSegmenter *tk_segmenter_new (
    TkQueue *queue, TkBackend *backend, const TkRecorderOptions *options);
gboolean tk_segmenter_write (TkSegmenter *segmenter, const TkWrite *write, GError **error);

/* Closes the open segment, if there is one. */
void tk_segmenter_cut (TkSegmenter *segmenter);

void tk_segmenter_free (TkSegmenter *segmenter);
