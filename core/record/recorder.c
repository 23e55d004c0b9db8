#include "record/recorder.h"

#include "base/names.h"
#include "manifest/reader.h"
#include "record/cuts.h"
#include "record/set.h"
#include "record/writer.h"

/* Each costs the writer two syncs or more, which a flood of them must not take from the media. */
#define MAX_WAITING_MARKERS 256

typedef struct {
  TkBackend *backend; /* the first track's is the recorder's own */
  TkFramer *framer;
} Track;

struct _TkRecorder {
  TkRecorderOptions options; /* for tracks yet to come; its strings are not kept */
  TkWriterParts parts;
  TkWriter *writer;
  TkSegmenter *segmenter;
  Track tracks[TK_MAX_TRACKS];
  gboolean has_track;
  TkCovers covers;
  _Atomic gboolean begun;
  _Atomic gint64 latest_time; /* that the last media ended at */

  GMutex marking; /* guards the rest, and the change of @begun */
  GQueue early;   /* the jobs of markers that came before the first byte */
  guint markers;
  gboolean has_ended;
};

static gboolean
is_needed (const TkRecorderOptions *options, const char *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS (options->needed); i++)
    if (tk_same_file (path, options->needed[i]))
      return TRUE;
  return FALSE;
}

static gboolean
claim (TkOutput **output, const char *path, const char *other, const TkRecorderOptions *options,
    TkOutputFlags flags, GError **error)
{
  flags |= options->durable ? TK_OUTPUT_DURABLE : 0;
  /* A part leaves no trace until its set lists it. And splitmuxsink, started again, first starts
   * its sink on the last file of the time before. */
  flags |= options->set ? TK_OUTPUT_LOCK_LATE : 0;
  if (tk_same_file (path, other) || is_needed (options, path)) {
    g_autofree char *name = g_filename_display_name (path);

    return tk_fail (error, TK_ERROR_INVALID,
        "The recording, its manifest, the key, its passphrase, its certificate and the manifest "
        "that it follows need a file each, but \"%s\" is two of them",
        name);
  }
  return !path || (*output = tk_output_claim (path, flags, error)) != NULL;
}

/* "manifest=consult.mkv" is an easy slip, and must not cost a recording. */
static gboolean
may_hold_manifest (const TkOutput *output, GError **error)
{
  const char *path = output->path;
  TkMembership unused;

  if (g_str_has_suffix (path, TK_MANIFEST_SUFFIX) || !tk_output_has_content (output) ||
      tk_manifest_peek (path, &unused))
    return TRUE;

  return tk_fail_to (
      error, TK_ERROR_WRITE, "write the manifest to", path, "It exists, and is not a manifest");
}

static void
tell_move (const GError *failure, const TkBackend *successor, gpointer listener)
{
  tk_listener_tell (listener,
      (TkEvent){
          failure ? TK_EVENT_FAILOVER : TK_EVENT_BACKEND, .error = failure, .backend = successor });
}

static gboolean
is_special (const TkOutput *output)
{
  return output && output->fd >= 0 && !output->regular;
}

static gboolean
open_parts (TkWriterParts *parts, const TkRecorderOptions *options, GError **error)
{
  TkShape shape;

  parts->key = tk_key_ref (options->key);
  parts->context = tk_context_ref (options->context);
  if (!tk_shape_parse (&shape, options->tree, error) ||
      !(parts->backend = tk_backend_new (&shape, &options->backend, error)) ||
      !claim (&parts->manifest, options->manifest, options->location, options, 0, error) ||
      (parts->manifest && !may_hold_manifest (parts->manifest, error)) ||
      !(parts->values =
              tk_value_file_new (parts->manifest, options->draft ? NULL : options->context, error)))
    return FALSE;

  /* An empty file beside an old manifest would look like tampering. */
  const gboolean has_old_manifest = parts->manifest && tk_output_has_content (parts->manifest);
  if (!claim (&parts->file, options->location, options->manifest, options,
          has_old_manifest ? TK_OUTPUT_CREATE_LATE : 0, error))
    return FALSE;
  if (options->embeds && parts->file && (is_special (parts->file) || is_special (parts->manifest)))
    return tk_fail (error, TK_ERROR_INVALID,
        "A manifest is embedded only where it and its recording are both regular files");

  /* A part's files are looked at once they are locked. */
  return options->set || tk_writer_parts_may_replace (parts, error);
}

TkRecorder *
tk_recorder_new (const TkRecorderOptions *options, GError **error)
{
  g_autoptr (TkRecorder) recorder = g_new0 (TkRecorder, 1);
  TkWriterParts *parts = &recorder->parts;

  g_mutex_init (&recorder->marking);
  recorder->latest_time = TK_NO_TIME;
  recorder->options = *options;
  recorder->options.backend.moved = tell_move;
  recorder->options.backend.data = &parts->listener;
  parts->listener = options->listener;
  parts->pauses = g_async_queue_new_full (g_free);
  parts->keeps_old = options->keeps_old;
  parts->source = options->source;
  parts->sealed_later = options->sealed_later;
  parts->embeds = options->embeds;
  parts->embeds_values = options->embeds_values;
  parts->syncs_writes = options->syncs_writes;
  parts->write_patience = options->write_patience;
  if (!open_parts (parts, &recorder->options, error))
    return NULL;
  if (options->draft)
    parts->manifest = options->draft;
  parts->keeper = options->draft ? options->keeper : tk_value_file_keeper (parts->values);

  if (options->set) {
    if (!tk_set_join (options->set, options, &parts->backend->shape, &parts->part, error))
      return NULL;
    parts->set = tk_set_ref (options->set);
  }

  /* Someone is waiting at the other end of a pipe. */
  parts->queue = tk_queue_new (options->is_eager || (parts->file && !parts->file->regular),
      options->chunk_size > 0 ? options->chunk_size : TK_DEFAULT_CHUNK_SIZE);

  recorder->writer = tk_writer_new (parts, error);
  if (!recorder->writer)
    return NULL;
  recorder->segmenter = tk_segmenter_new (parts->queue, options);
  return g_steal_pointer (&recorder);
}

void
tk_recorder_set_covers (TkRecorder *recorder, TkCovers covers)
{
  if (!recorder->begun)
    recorder->covers = covers;
}

TkCovers
tk_recorder_covers (const TkRecorder *recorder)
{
  return recorder->covers;
}

static void
begin (TkRecorder *recorder)
{
  if (recorder->begun)
    return;

  TkJob *job = tk_job_new (TK_JOB_BEGIN);
  job->covers = recorder->covers;

  g_mutex_lock (&recorder->marking);
  for (; job; job = g_queue_pop_head (&recorder->early))
    tk_queue_push_unbounded (recorder->parts.queue, job);
  recorder->begun = TRUE;
  g_mutex_unlock (&recorder->marking);
}

gboolean
tk_recorder_add_marker (TkRecorder *recorder, const char *text, gint64 time, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recorder->marking);

  if (tk_text_find_fault (text))
    return tk_fail (error, TK_ERROR_INVALID, "Its text %s", tk_text_find_fault (text));
  if (recorder->has_ended || tk_writer_is_failing (recorder->writer)) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_CLOSED, "The recording has ended");
    return FALSE;
  }
  if (recorder->markers == TK_MAX_MARKERS)
    return tk_fail (error, TK_ERROR_INVALID, "The recording has %d already", TK_MAX_MARKERS);
  if (recorder->parts.waiting_markers == MAX_WAITING_MARKERS)
    return tk_fail (
        error, TK_ERROR_INVALID, "%d are still waiting to be written", MAX_WAITING_MARKERS);

  TkJob *job = tk_job_new (TK_JOB_MARKER);
  job->marker = (TkMarker){ { .text = g_strdup (text) }, time, tk_clock_read () };
  recorder->markers++;
  recorder->parts.waiting_markers++;
  if (recorder->begun)
    tk_queue_push_unbounded (recorder->parts.queue, job);
  else
    g_queue_push_tail (&recorder->early, job);
  return TRUE;
}

gint64
tk_recorder_latest_time (const TkRecorder *recorder)
{
  return recorder->latest_time;
}

gboolean
tk_recorder_write (TkRecorder *recorder, const TkWrite *write)
{
  g_autoptr (GError) error = NULL;

  if (write->time.start != TK_NO_TIME)
    recorder->latest_time = write->time.end;
  if (write->size > 0 && !tk_writer_has_failed (recorder->writer)) {
    if (write->offset > TK_MAX_INTEGER - write->size)
      tk_fail (&error, TK_ERROR_INVALID, "The stream goes past 2^53 bytes");
    else
      begin (recorder);
    if (error || !tk_segmenter_write (recorder->segmenter, write, &error))
      tk_writer_fail (recorder->writer, error);
  }
  return !tk_writer_has_failed (recorder->writer);
}

TkBackend *
tk_recorder_open_track (TkRecorder *recorder, guint track, guint64 work)
{
  Track *own = &recorder->tracks[track];
  g_autoptr (GError) error = NULL;

  if (!own->framer && !tk_writer_has_failed (recorder->writer)) {
    own->backend = recorder->has_track
        ? tk_backend_new (&recorder->parts.backend->shape, &recorder->options.backend, &error)
        : recorder->parts.backend;
    recorder->has_track = TRUE;
    if (own->backend)
      own->framer = tk_framer_new (recorder->parts.queue, own->backend, &recorder->options, &error);
    if (!own->framer)
      tk_writer_fail (recorder->writer, error);
  }
  if (own->framer && work > 0)
    tk_backend_expect (own->backend, work);
  return own->framer ? tk_backend_at_work (own->backend) : NULL;
}

void
tk_recorder_cut_track (TkRecorder *recorder, guint track)
{
  if (recorder->tracks[track].framer)
    tk_framer_cut (recorder->tracks[track].framer);
}

gboolean
tk_recorder_write_frames (TkRecorder *recorder, const TkFrames *frames)
{
  g_autoptr (GError) error = NULL;

  if (frames->time.start != TK_NO_TIME)
    recorder->latest_time = frames->time.end;
  begin (recorder);
  if (!tk_recorder_open_track (recorder, frames->track, 0))
    tk_frames_release (frames);
  else if (!tk_framer_write (recorder->tracks[frames->track].framer, frames, &error))
    tk_writer_fail (recorder->writer, error);
  return !tk_writer_has_failed (recorder->writer);
}

void
tk_recorder_set_hurried (TkRecorder *recorder, gboolean hurried)
{
  tk_queue_set_unbounded (recorder->parts.queue, hurried);
  if (recorder->parts.file)
    recorder->parts.file->impatient = hurried;
}

static void
leave_set (TkRecorder *recorder)
{
  TkWriterParts *parts = &recorder->parts;
  g_autoptr (TkSet) set = g_steal_pointer (&parts->set);

  /* A part that never began has no place for its markers, but its set has. */
  for (TkJob *job; (job = g_queue_pop_head (&recorder->early)); tk_job_free (job))
    if (set)
      tk_set_add_marker (set, &job->marker, NULL);
  if (set)
    tk_set_leave (set, parts->part, recorder->begun, &parts->listener);
}

gboolean
tk_recorder_finish (TkRecorder *recorder, gboolean stopped)
{
  const TkOutput *file = recorder->parts.file ? recorder->parts.file : recorder->parts.manifest;

  g_mutex_lock (&recorder->marking);
  recorder->has_ended = TRUE;
  g_mutex_unlock (&recorder->marking);
  if (stopped)
    tk_recorder_set_hurried (recorder, TRUE);

  /* Sources send an EOS after an error, too. */
  if (!recorder->begun && !stopped && file && tk_output_has_content (file)) {
    g_autofree char *name = g_filename_display_name (file->path);
    g_autoptr (GError) error = g_error_new (TK_ERROR, TK_ERROR_WRITE,
        "The stream ended before its first byte, so \"%s\" is left as it was", name);

    tk_writer_fail (recorder->writer, error);
  } else if (recorder->begun || !stopped) {
    TkJob *seal = tk_job_new (TK_JOB_SEAL);

    seal->seal = (TkSeal){ .stopped = stopped, .clock = tk_clock_read () };
    begin (recorder);
    tk_segmenter_cut (recorder->segmenter);
    for (guint track = 0; track < TK_MAX_TRACKS; track++)
      tk_recorder_cut_track (recorder, track);
    tk_queue_push (recorder->parts.queue, seal);
  }
  tk_writer_join (recorder->writer);

  /* The locks go with the files, and the next recording may want the same paths. */
  tk_output_close (recorder->parts.file);
  g_clear_pointer (&recorder->parts.values, tk_value_file_free);
  if (!recorder->options.draft)
    tk_output_close (recorder->parts.manifest);
  leave_set (recorder);
  return !tk_writer_has_failed (recorder->writer);
}

/* Some muxers count from 0 in each part of a set. */
void
tk_recorder_note_pause (TkRecorder *recorder, gint64 time, gint64 length)
{
  if (time == TK_NO_TIME || recorder->options.set)
    time = MAX (recorder->latest_time, 0);
  if (recorder->begun)
    g_async_queue_push (recorder->parts.pauses, TK_NEW (TkBreak, TK_BREAK_PAUSE, time, length));
}

void
tk_recorder_note_under_way (TkRecorder *recorder)
{
  recorder->parts.is_under_way = TRUE;
}

const char *
tk_recorder_settle_backup (TkRecorder *recorder)
{
  return tk_writer_settle_backup (recorder->writer);
}

void
tk_recorder_free (TkRecorder *recorder)
{
  tk_writer_free (recorder->writer);
  tk_segmenter_free (recorder->segmenter);
  for (const Track *track = recorder->tracks; track < recorder->tracks + TK_MAX_TRACKS; track++) {
    tk_framer_free (track->framer);
    if (track->backend != recorder->parts.backend)
      tk_backend_free (track->backend);
  }
  tk_queue_free (recorder->parts.queue);
  tk_output_free (recorder->parts.file);
  if (!recorder->options.draft)
    tk_output_free (recorder->parts.manifest);
  leave_set (recorder);
  tk_backend_free (recorder->parts.backend);
  tk_key_unref (recorder->parts.key);
  tk_context_unref (recorder->parts.context);
  tk_value_file_free (recorder->parts.values);
  g_mutex_clear (&recorder->marking);
  g_async_queue_unref (recorder->parts.pauses);
  g_free (recorder);
}

gboolean
tk_recorder_has_begun (const TkRecorder *recorder)
{
  return recorder->begun;
}

gboolean
tk_recorder_is_seekable (const TkRecorder *recorder)
{
  return recorder->parts.file && tk_output_check_seekable (recorder->parts.file, NULL);
}

TkBackend *
tk_recorder_backend (const TkRecorder *recorder)
{
  return tk_backend_at_work (recorder->parts.backend);
}
