/* The rule of segment-duration, for files and for frames. */
#pragma once

#include "record/queue.h"

/* Whether a segment that spans @so_far ends before media at @time. At an @entry a player can start.
 */
static inline gboolean
tk_cut_is_due (gint64 duration, TkPeriod so_far, gint64 time, gboolean entry)
{
  return duration > 0 && so_far.start != TK_NO_TIME && time > so_far.start &&
      time - so_far.start + TK_TIME_SLACK >= (entry ? 1 : 2) * duration;
}

/* In segmenter.c. Collects a file's bytes, and decides where its segments
 * end. It runs on the streaming thread, and all that it does becomes jobs for the writer. */
typedef struct _TkSegmenter TkSegmenter;

TkSegmenter *tk_segmenter_new (TkQueue *queue, const TkRecorderOptions *options);
gboolean tk_segmenter_write (TkSegmenter *segmenter, const TkWrite *write, GError **error);

/* Closes the open segment, if there is one. */
void tk_segmenter_cut (TkSegmenter *segmenter);

void tk_segmenter_free (TkSegmenter *segmenter);

/* In framer.c. Gives the frames of one track to the back end as they arrive, and decides where
 * their segments end. They are too many to keep, so this runs on the streaming thread, and the
 * writer only collects the digests. */
typedef struct _TkFramer TkFramer;

/* A back end has one open message, so no other framer may use @backend. */
TkFramer *tk_framer_new (
    TkQueue *queue, TkBackend *backend, const TkRecorderOptions *options, GError **error);

/* Releases @frames, on failure too. */
gboolean tk_framer_write (TkFramer *framer, const TkFrames *frames, GError **error);

/* Closes the open segment, if there is one. */
void tk_framer_cut (TkFramer *framer);

void tk_framer_free (TkFramer *framer);
