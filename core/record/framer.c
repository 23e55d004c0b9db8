#include "record/framer.h"

#include "manifest/tracks.h"
#include "record/cuts.h"

struct _TkFramer {
  TkQueue *queue;
  TkFailover *failover;
  TkBackend *backend; /* changes only between two segments */
  gint64 duration;
  guint64 max_size;
  TkJob *open;
};

TkFramer *
tk_framer_new (TkQueue *queue, TkFailover *failover, const TkRecorderOptions *options)
{
  TkFramer *framer = g_new0 (TkFramer, 1);

  framer->queue = queue;
  framer->failover = failover;
  framer->backend = tk_failover_backend (failover);
  framer->duration = options->segment_duration;
  framer->max_size = MIN (options->segment_size, TK_MAX_SEGMENT_SIZE);
  return framer;
}

void
tk_framer_free (TkFramer *framer)
{
  if (!framer)
    return;
  tk_job_free (framer->open);
  g_free (framer);
}

void
tk_framer_cut (TkFramer *framer)
{
  TkTrailer trailer;

  if (!framer->open)
    return;

  /* A failure comes out when the writer collects the digest. */
  const TkSource source = tk_trailer_fill (&trailer, framer->open->format);
  tk_backend_append (framer->backend, &source, 1, NULL, NULL, NULL);
  tk_backend_close (framer->backend);
  tk_queue_push (framer->queue, g_steal_pointer (&framer->open));
}

static TkSegment *
count_in (TkFramer *framer, const TkFrames *frames, guint64 count, guint64 size, TkPeriod time)
{
  if (!framer->open) {
    framer->open = tk_job_new (TK_JOB_FRAMES);
    framer->open->backend = framer->backend;
    framer->open->segment.format = framer->open->format = g_strdup (frames->format);
  }

  TkSegment *segment = &framer->open->segment;
  segment->frames += count;
  segment->size += size;
  tk_period_include (&segment->time, time);
  return segment;
}

static void
release (const TkFrames *frames)
{
  if (frames->release)
    frames->release (frames->data);
}

/* A GPU that is replaced costs the open segment, which the writer learns for itself. */
static gboolean
append (TkFramer *framer, const TkFrames *frames, GError **error)
{
  if (tk_backend_append (
          framer->backend, frames->sources, frames->count, frames->release, frames->data, error))
    return TRUE;
  if (!tk_failover_replaces (framer->failover, framer->backend))
    return FALSE;
  g_clear_error (error);
  return TRUE;
}

/* Cuts are counted in samples, so that they do not depend on how the sound came in buffers. */
static gboolean
write_samples (TkFramer *framer, const TkFrames *frames, GError **error)
{
  const TkSource *source = &frames->sources[0];
  const guint64 total = source->size / frames->sample_size;
  const double by_time = (double) framer->duration * frames->sample_rate / G_USEC_PER_SEC;
  guint64 limit = framer->max_size / frames->sample_size;
  gboolean ok = TRUE;

  if (framer->duration > 0 && by_time < (double) limit)
    limit = (guint64) by_time;
  limit = MAX (limit, 1);

  for (guint64 done = 0, count; ok && done < total; done += count) {
    TkPeriod time = frames->time;

    count = MIN (total - done, limit - (framer->open ? framer->open->segment.frames : 0));
    if (time.start != TK_NO_TIME) {
      time.end = time.start + (gint64) ((done + count) * G_USEC_PER_SEC / frames->sample_rate);
      time.start += (gint64) (done * G_USEC_PER_SEC / frames->sample_rate);
    }

    const TkSource part =
        tk_source_memory (source->data + done * frames->sample_size, count * frames->sample_size);
    ok = append (framer, &(TkFrames){ .sources = &part, .count = 1 }, error);
    if (count_in (framer, frames, count, part.size, time)->frames == limit)
      tk_framer_cut (framer);
  }
  release (frames);
  return ok;
}

static gboolean
write_frame (TkFramer *framer, const TkFrames *frame, GError **error)
{
  guint64 size = 0;

  for (guint i = 0; i < frame->count; i++)
    size += frame->sources[i].size;
  if (size > TK_MAX_SEGMENT_SIZE) {
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID, "A frame is larger than the limit of 1 GiB");
    release (frame);
    return FALSE;
  }

  if (framer->open &&
      (framer->open->segment.size + size > framer->max_size ||
          tk_cut_is_due (
              framer->duration, framer->open->segment.time, frame->time.start, frame->entry)))
    tk_framer_cut (framer);

  const TkSegment *segment = count_in (framer, frame, 1, size, frame->time);
  if (!append (framer, frame, error))
    return FALSE;

  /* Where the next frame is sure to be like this one, its hash need not wait for it. */
  if (frame->uniform &&
      (segment->size + size > framer->max_size ||
          tk_cut_is_due (framer->duration, segment->time, segment->time.end, TRUE)))
    tk_framer_cut (framer);
  return TRUE;
}

gboolean
tk_framer_write (TkFramer *framer, const TkFrames *frames, GError **error)
{
  if (frames->sources[0].kind != TK_SOURCE_DEVICE &&
      tk_failover_replaces (framer->failover, framer->backend)) {
    tk_framer_cut (framer);
    framer->backend = tk_failover_backend (framer->failover);
  }
  if (framer->open && !g_str_equal (framer->open->format, frames->format))
    tk_framer_cut (framer);
  return frames->sample_size > 0 ? write_samples (framer, frames, error)
                                 : write_frame (framer, frames, error);
}
