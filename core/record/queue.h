/* The bounded queue of jobs from the streaming thread to the writer, and the way back for the
 * memory that segments are collected in. */
#pragma once

#include "frames/frame-list.h"
#include "record/recorder.h"

typedef enum {
  TK_JOB_BEGIN,
  TK_JOB_BYTES, /* for a part of the file that is in no closed segment */
  TK_JOB_PATCH, /* for a part that is */
  TK_JOB_SEGMENT,
  TK_JOB_FRAMES, /* a segment that the back end has been given already */
  TK_JOB_MARKER,
  TK_JOB_SEAL,
} TkJobType;

typedef struct {
  TkJobType type;

  /* The beginning. */
  TkCovers covers;

  /* Bytes and patches. */
  guint64 offset;
  GByteArray *bytes; /* or NULL, where they are @shared */
  TkRange shared;    /* within @pages, which are their segment's */
  gboolean sync_after;

  /* Segments. */
  TkSegment segment; /* whose frame list is the job's */

  TkBackend *backend; /* that was given the frames */
  TkPages *pages;
  GArray *gaps;          /* of TkPeriod, within a segment of a file; or NULL */
  const char *hashed_by; /* the name of the back end; NULL until it has been given to one */
  gboolean opens_unit;   /* a cluster or fragment starts here, whose size may yet be filled in */

  TkMarker marker;
  TkSeal seal; /* its ending and its clock */
} TkJob;

typedef struct _TkQueue TkQueue;

TkJob *tk_job_new (TkJobType type);
void tk_job_free (TkJob *job);

/* Unless it is @eager, the queue holds bytes back for a moment, to write up to @chunk_size of them
 * at once. */
TkQueue *tk_queue_new (gboolean eager, gsize chunk_size);
void tk_queue_free (TkQueue *queue);

/* Both add at once, and then wait while the queue is full. */
void tk_queue_push (TkQueue *queue, TkJob *job);
void tk_queue_push_bytes (TkQueue *queue, TkJobType type, guint64 offset, const guint8 *data,
    gsize size, gboolean sync_after);

/* This never waits. */
void tk_queue_push_unbounded (TkQueue *queue, TkJob *job);

void tk_queue_set_unbounded (TkQueue *queue, gboolean unbounded);

/* Says that no more jobs will come. */
void tk_queue_close (TkQueue *queue);

/* Waits for a job until the monotonic time @deadline, and else sets @job to NULL. Returns FALSE
 * once the queue is closed and empty. The job counts against the bound until the next call. */
gboolean tk_queue_pop (TkQueue *queue, gint64 deadline, TkJob **job);

/* Adds the waiting segment jobs to @jobs. They stay queued, but only the writer touches them. */
void tk_queue_peek_segments (TkQueue *queue, GPtrArray *jobs);

/* Frees @job, and keeps its pages for tk_queue_take_spare(). */
void tk_queue_recycle (TkQueue *queue, TkJob *job);
TkPages *tk_queue_take_spare (TkQueue *queue);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkJob, tk_job_free)
