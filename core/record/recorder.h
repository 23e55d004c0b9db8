/* Records a stream: cuts it into segments, hashes them, and writes the file and its manifest in the
 * order that docs/format.md lays down.
 *
 *   tk_recorder_write()        -> segmenter          -> queue -> writer -> back end, files, events
 *   tk_recorder_write_frames() -> framer -> back end -> queue -> writer -> manifest, events
 *
 * The writer has a thread of its own.
 */
#pragma once

#include "base/output.h"
#include "container/container.h"
#include "frames/frames.h"
#include "manifest/writer.h"
#include "record/events.h"

#define TK_DEFAULT_CHUNK_SIZE ((gsize) 256 * 1024)

typedef struct _TkSet TkSet;

typedef struct {
  /* Each of these may be NULL. */
  const char *location;
  const char *manifest;
  TkKey *key;
  TkContext *context;
  const char *needed[4]; /* files that must not be overwritten, such as the key's */

  /* These take the place of the manifest's path, and stay the caller's. */
  TkOutput *draft;
  TkValueKeeper keeper;

  const char *tree;
  TkBackendOptions backend;
  gint64 segment_duration; /* in microseconds; 0 cuts by size alone */
  guint64 segment_size;
  gboolean durable;
  gboolean keeps_old; /* a file or a manifest that has content is an error, and is not replaced */
  gboolean sealed_later; /* the stream comes from a file that exists */
  TkPin source;          /* that file, where its frames are covered */

  /* How the file is written. */
  gsize chunk_size;      /* this many bytes are gathered for one write; 0: TK_DEFAULT_CHUNK_SIZE */
  gboolean is_eager;     /* bytes do not wait for more */
  gboolean syncs_writes; /* each write is durable before the next, if the recording is @durable */
  gint64 write_patience; /* in microseconds: how long a write that is denied is tried again */

  /* The manifest goes into the file at the end. Without a file, the owner puts each line into the
   * video. */
  gboolean embeds, embeds_values;

  TkSet *set;               /* that the file is a part of, or NULL */
  const TkMembership *part; /* the same for a file that exists, whose set the caller writes */
  TkListener listener;
} TkRecorderOptions;

typedef struct _TkRecorder TkRecorder;

/* Checks the options, opens the back end and claims the files. Their content stays as it is until
 * the first byte arrives. */
TkRecorder *tk_recorder_new (const TkRecorderOptions *options, GError **error);

/* It starts out covering a file. This has no effect once the recording has begun. */
void tk_recorder_set_covers (TkRecorder *recorder, TkCovers covers);
TkCovers tk_recorder_covers (const TkRecorder *recorder);

/* Writes at any offset, as into a file. It waits only while the recorder's thread is far behind.
 * Returns FALSE once there has been an error. */
gboolean tk_recorder_write (TkRecorder *recorder, const TkWrite *write);

/* The same for a recording that covers frames. It also waits while the back end is busy. */
gboolean tk_recorder_write_frames (TkRecorder *recorder, const TkFrames *frames);

/* The back end at work for @track, or NULL after an error. Each track has one of its own. @work is
 * for tk_backend_expect(), or 0. */
TkBackend *tk_recorder_open_track (TkRecorder *recorder, guint track, guint64 work);

/* Ends the open segment of @track now, as its next frame may be long in coming. */
void tk_recorder_cut_track (TkRecorder *recorder, guint track);

/* While this is set, writing does not wait for the recorder's thread, and that gives up on a
 * pipe which is not being read. For any thread. */
void tk_recorder_set_hurried (TkRecorder *recorder, gboolean hurried);

/* Seals the recording, once, and waits for its last event. Before the first byte, there is no
 * recording if it is @stopped or would replace another. Returns FALSE if there has been an error.
 */
gboolean tk_recorder_finish (TkRecorder *recorder, gboolean stopped);

/* Says that a live source stood still for @length microseconds at the stream time @time, which may
 * be TK_NO_TIME. It counts only once the recording has begun. For any thread. */
void tk_recorder_note_pause (TkRecorder *recorder, gint64 time, gint64 length);

/* Adds a marker at the stream time @time. It never waits.
 * Fails for text that is refused, past a limit, or with G_IO_ERROR_CLOSED once the recording has
 * ended. For any thread. */
gboolean tk_recorder_add_marker (
    TkRecorder *recorder, const char *text, gint64 time, GError **error);

/* The time that the last media ended at, or TK_NO_TIME. For any thread. */
gint64 tk_recorder_latest_time (const TkRecorder *recorder);

/* Says that whoever stores the frames has begun to, so that the old manifest is of no more use. For
 * any thread. */
void tk_recorder_note_under_way (TkRecorder *recorder);

/* After finishing. The path at which the old manifest stays for lack of that, or NULL. */
const char *tk_recorder_settle_backup (TkRecorder *recorder);

void tk_recorder_free (TkRecorder *recorder);

gboolean tk_recorder_has_begun (const TkRecorder *recorder);
gboolean tk_recorder_is_seekable (const TkRecorder *recorder);
/* The one at work, which may change. */
TkBackend *tk_recorder_backend (const TkRecorder *recorder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRecorder, tk_recorder_free)
