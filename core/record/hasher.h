/* Hashes the closed segments of a file for the writer, whose thread calls all of this. Large ones
 * are hashed on a second thread, while the writer is still storing their bytes. */
#pragma once

#include "record/queue.h"

typedef struct _TkSegmentHasher TkSegmentHasher;

TkSegmentHasher *tk_segment_hasher_new (TkQueue *queue, TkBackend *backend);
void tk_segment_hasher_free (TkSegmentHasher *hasher);

/* Starts on the segments in the queue, if they are worth it. */
void tk_segment_hasher_look_ahead (TkSegmentHasher *hasher);

/* Afterwards the back end is free for other work, and segments may be dropped. */
void tk_segment_hasher_wait (TkSegmentHasher *hasher);

/* Makes sure that the segment of @job has its digest and its anchor. */
gboolean tk_segment_hasher_hash (TkSegmentHasher *hasher, TkJob *job, GError **error);
