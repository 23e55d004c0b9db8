#include "record/cuts.h"

#include "frames/anchor.h"
#include "frames/formats.h"
#include "frames/mark-maker.h"

/* A segment of samples has one time for them all, so it ends where their times jump further. */
#define MAX_SAMPLE_DRIFT 10000

struct _TkFramer {
  TkQueue *queue;
  TkBackend *backend;
  const TkBackend *at_work; /* inside that one, when the open segment began */
  TkMarkMaker *mark_maker;
  gint64 duration;
  guint64 max_size;

  TkJob *open;
  gint64 length;      /* of its coded sound */
  guint64 anchor_sum; /* over its first samples */
};

TkFramer *
tk_framer_new (TkQueue *queue, TkBackend *backend, const TkRecorderOptions *options, GError **error)
{
  TkFramer framer = {
    .queue = queue,
    .backend = backend,
    .duration = options->segment_duration,
    .max_size = MIN (options->segment_size, TK_MAX_SEGMENT_SIZE),
  };

  framer.mark_maker = tk_mark_maker_new (&backend->shape, &options->backend, error);
  return framer.mark_maker ? g_memdup2 (&framer, sizeof framer) : NULL;
}

void
tk_framer_free (TkFramer *framer)
{
  if (!framer)
    return;
  tk_job_free (framer->open);
  tk_mark_maker_free (framer->mark_maker);
  g_free (framer);
}

void
tk_framer_cut (TkFramer *framer)
{
  TkTrailer trailer;

  if (!framer->open)
    return;

  /* A failure comes out when the writer collects the digest. */
  const TkSource source = tk_trailer_fill (&trailer, framer->open->segment.frame_list->format);
  tk_backend_append (framer->backend, &source, 1, NULL, NULL, NULL);
  tk_backend_close (framer->backend);
  tk_queue_push (framer->queue, g_steal_pointer (&framer->open));
  framer->length = 0;
  framer->anchor_sum = 0;
}

static TkSegment *
count_in (TkFramer *framer, const TkFrames *frames, guint64 count, guint64 size, TkPeriod time)
{
  if (!framer->open) {
    framer->open = tk_job_new (TK_JOB_FRAMES);

    framer->at_work = tk_backend_at_work (framer->backend);
    framer->open->backend = framer->backend;
    framer->open->hashed_by = framer->at_work->klass->name;
    if (frames->sources[0].kind == TK_SOURCE_DEVICE && framer->at_work->device < 0)
      framer->at_work = NULL; /* it goes to a GPU that has just failed */
    framer->open->segment.clock = tk_clock_read ();
    framer->open->segment.track = (guint8) frames->track;
    framer->open->segment.frame_list = tk_frame_list_new (frames->format, frames->orientation);
    framer->open->segment.frame_list->traits = g_memdup2 (frames->traits, sizeof (TkTraits));
    framer->open->segment.frame_list->delay = frames->entry ? frames->delay : 0;
  }

  TkSegment *segment = &framer->open->segment;
  segment->frames += count;
  segment->size += size;
  tk_period_include (&segment->time, time);
  return segment;
}

/* @part is the end of @segment. */
static void
add_to_anchor (TkFramer *framer, const TkSegment *segment, const TkSource *part)
{
  const guint64 before = segment->size - part->size;

  for (guint64 at = before; at < MIN (segment->size, TK_ANCHOR_WINDOW); at++)
    framer->anchor_sum = tk_anchor_add_byte (framer->anchor_sum, part->data[at - before]);
  if (segment->size >= TK_ANCHOR_WINDOW)
    segment->frame_list->anchor = tk_anchor_from_sum (framer->anchor_sum);
}

static gint64
length_of_samples (const TkFrames *frames, guint64 count)
{
  return (gint64) (count * G_USEC_PER_SEC / frames->sample_rate);
}

static gboolean
samples_jump (const TkSegment *open, const TkFrames *next)
{
  return open->time.start != TK_NO_TIME && next->time.start != TK_NO_TIME &&
      ABS (open->time.start + length_of_samples (next, open->frames) - next->time.start) >
      MAX_SAMPLE_DRIFT;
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
  if (framer->open && samples_jump (&framer->open->segment, frames))
    tk_framer_cut (framer);

  for (guint64 done = 0, count; ok && done < total; done += count) {
    TkPeriod time = frames->time;

    count = MIN (total - done, limit - (framer->open ? framer->open->segment.frames : 0));
    if (time.start != TK_NO_TIME) {
      time.end = time.start + length_of_samples (frames, done + count);
      time.start += length_of_samples (frames, done);
    }

    const TkSource part =
        tk_source_memory (source->data + done * frames->sample_size, count * frames->sample_size);
    const TkSegment *segment = count_in (framer, frames, count, part.size, time);

    add_to_anchor (framer, segment, &part);
    ok = tk_backend_append (framer->backend, &part, 1, NULL, NULL, error);
    if (segment->frames == limit)
      tk_framer_cut (framer);
  }
  tk_frames_release (frames);
  return ok;
}

/* Where the next frame is sure to start a segment, the hash of this one need not wait for it. Coded
 * sound goes by its own length, since containers move its times by more than they round them. */
static gboolean
ends_segment (const TkFramer *framer, const TkFrames *frame, guint64 size)
{
  const TkSegment *segment = &framer->open->segment;

  if (segment->frames == TK_MAX_LISTED_FRAMES)
    return TRUE;
  if (frame->length > 0)
    return tk_cut_is_due (framer->duration, (TkPeriod){ 0, 0 }, framer->length, TRUE);
  return frame->picture &&
      (segment->size + size > framer->max_size ||
          tk_cut_is_due (framer->duration, segment->time, segment->time.end, TRUE));
}

static gboolean
write_frame (TkFramer *framer, const TkFrames *frame, GError **error)
{
  const guint64 size = tk_frames_size (frame);
  TkMark mark;

  if (size > TK_MAX_SEGMENT_SIZE) {
    tk_fail (error, TK_ERROR_INVALID, "A frame is larger than the limit of 1 GiB");
    tk_frames_release (frame);
    return FALSE;
  }

  if (framer->open &&
      (framer->open->segment.size + size > framer->max_size ||
          tk_cut_is_due (framer->duration, framer->open->segment.time, frame->time.start,
              frame->entry && frame->length == 0)))
    tk_framer_cut (framer);

  tk_frame_list_add (count_in (framer, frame, 1, size, frame->time)->frame_list,
      tk_mark_maker_mark (framer->mark_maker, frame, &mark) ? &mark : NULL, frame->time.start,
      (frame->entry ? TK_FRAME_ENTRY : 0) | (frame->hidden ? TK_FRAME_HIDDEN : 0) |
          (frame->spare ? TK_FRAME_SPARE : 0));
  framer->length += frame->length;
  if (!tk_backend_append (
          framer->backend, frame->sources, frame->count, frame->release, frame->data, error))
    return FALSE;

  if (ends_segment (framer, frame, size))
    tk_framer_cut (framer);
  return TRUE;
}

static gboolean
goes_on (const TkFrameList *frame_list, const TkFrames *frames)
{
  return g_str_equal (frame_list->format, frames->format) &&
      g_strcmp0 (frame_list->orientation, frames->orientation) == 0;
}

gboolean
tk_framer_write (TkFramer *framer, const TkFrames *frames, GError **error)
{
  /* The open segment is lost with a GPU that fails, so it must not grow any further. */
  if (frames->sources[0].kind != TK_SOURCE_DEVICE &&
      tk_backend_at_work (framer->backend) != framer->at_work)
    tk_framer_cut (framer);
  if (framer->open && !goes_on (framer->open->segment.frame_list, frames))
    tk_framer_cut (framer);
  return frames->sample_size > 0 ? write_samples (framer, frames, error)
                                 : write_frame (framer, frames, error);
}
