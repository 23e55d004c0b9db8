/* The thread that hashes segments, does all writing and syncing, and tells of each line. */
#pragma once

#include "record/queue.h"
#include "record/values.h"

/* What the writer works with. It all stays the recorder's. */
typedef struct {
  TkQueue *queue;
  TkBackend *backend;
  TkOutput *file; /* these five may be NULL */
  TkOutput *manifest;
  TkKey *key;
  TkContext *context;
  TkSet *set;
  guint64 part; /* of the set */
  TkValueFile *values;
  TkValueKeeper keeper; /* that of @values, unless the manifest is a draft */
  _Atomic guint waiting_markers;
  gboolean keeps_old;
  gboolean sealed_later;
  TkPin source;
  gboolean embeds, embeds_values;
  gboolean syncs_writes;
  gint64 write_patience;
  _Atomic gboolean is_under_way; /* as tk_recorder_note_under_way() says */
  GAsyncQueue *pauses;           /* of TkBreak, for the next segment to list */
  TkListener listener;
} TkWriterParts;

/* Fails where the file or the manifest has content that must be kept. */
gboolean tk_writer_parts_may_replace (const TkWriterParts *parts, GError **error);

typedef struct _TkWriter TkWriter;

TkWriter *tk_writer_new (TkWriterParts *parts, GError **error);

/* Closes the queue and waits until its jobs are done. */
void tk_writer_join (TkWriter *writer);

/* After joining. Removes the backup of an old manifest if the recording got under way. Else returns
 * its path, or NULL where there is none. */
const char *tk_writer_settle_backup (TkWriter *writer);

void tk_writer_free (TkWriter *writer);

/* From the first error on, the manifest and the bytes that it lists stay as they are. New bytes
 * still reach the file, unless it is the file that failed. Any thread may call these. */
void tk_writer_fail (TkWriter *writer, const GError *error);
gboolean tk_writer_has_failed (TkWriter *writer);

/* The same without waiting for the error to be told, for a caller that holds a listener's lock. */
gboolean tk_writer_is_failing (TkWriter *writer);
