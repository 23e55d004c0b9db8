#include "record/cuts.h"

#define MIN_CAPACITY ((gsize) 256 * 1024)

/* Some muxers give no durations. The last frame then lasts until the next, within reason. */
#define MAX_FRAME_DURATION 200000

/* The writer takes a buffer of this size from the segment's pages, which saves a copy. Smaller ones
 * get one, since they are gathered into chunks, and since muxers come back to patch them. */
#define MIN_SHARED_SIZE ((gsize) 256 * 1024)

#define NO_LEAD_IN G_MAXUINT64

struct _TkSegmenter {
  TkQueue *queue;
  gint64 duration;
  gsize max_size;
  gboolean writes_file;

  guint64 start; /* of the open segment */
  guint64 end;   /* of the file */
  TkJob *open;   /* NULL while those two are equal */
  gsize last_size;
  GArray *shared; /* of TkRange in the file: what the writer may still read from the open pages */
  gboolean was_overwritten; /* one of those, in the open segment, which then shares no more */

  gboolean starts_at_entry; /* the open segment does */
  gboolean lacks_entry;     /* or it does not, and has media that needs an earlier entry */
  gboolean past_entry;
  gboolean past_header;
  gint64 reached;  /* the latest time that any media has ended at */
  guint64 lead_in; /* where the bytes that introduce the next media start */
};

TkSegmenter *
tk_segmenter_new (TkQueue *queue, const TkRecorderOptions *options)
{
  return TK_NEW (TkSegmenter, .queue = queue, .duration = options->segment_duration,
      .max_size = CLAMP (options->segment_size, 1, TK_MAX_SEGMENT_SIZE),
      .writes_file = options->location != NULL,
      .shared = g_array_new (FALSE, FALSE, sizeof (TkRange)), .lead_in = NO_LEAD_IN);
}

void
tk_segmenter_free (TkSegmenter *segmenter)
{
  if (!segmenter)
    return;
  tk_job_free (segmenter->open);
  g_array_unref (segmenter->shared);
  g_free (segmenter);
}

static gboolean
move_to_new_pages (TkSegmenter *segmenter, gsize capacity, GError **error)
{
  TkPages *old = segmenter->open->pages, *pages = tk_pages_new (capacity, error);

  if (!pages)
    return FALSE;
  if (old)
    memcpy (pages->data, old->data, segmenter->end - segmenter->start);
  tk_pages_free (old);
  segmenter->open->pages = pages;
  g_array_set_size (segmenter->shared, 0);
  return TRUE;
}

/* Makes sure of an open segment with room for @more bytes. New pages are slow, so memory is reused,
 * and it grows straight to the size of the segment before. */
static gboolean
reserve (TkSegmenter *segmenter, gsize more, GError **error)
{
  const gsize size = segmenter->end - segmenter->start;
  gsize capacity = MIN_CAPACITY;

  if (!segmenter->open) {
    segmenter->open = tk_job_new (TK_JOB_SEGMENT);
    segmenter->open->pages = tk_queue_take_spare (segmenter->queue);
    segmenter->open->segment.clock = tk_clock_read ();
  }

  const TkPages *old = segmenter->open->pages;
  if (old && old->size >= size + more)
    return TRUE;

  while (capacity < MAX (size + more, segmenter->last_size))
    capacity *= 2;
  return move_to_new_pages (segmenter, MIN (capacity, segmenter->max_size), error);
}

/* Closes the open segment at @position. The bytes after that start the next one. */
static gboolean
cut_at (TkSegmenter *segmenter, guint64 position, GError **error)
{
  const gsize size = position - segmenter->start;
  const gsize rest = segmenter->end - position;

  if (size == 0)
    return TRUE;

  g_autoptr (TkJob) closed = g_steal_pointer (&segmenter->open);
  closed->segment.size = segmenter->last_size = size;
  closed->segment.entry = (guint8) segmenter->starts_at_entry;
  segmenter->starts_at_entry = segmenter->lacks_entry = segmenter->was_overwritten = FALSE;
  segmenter->start = segmenter->end = position;
  g_array_set_size (segmenter->shared, 0);

  if (rest > 0) {
    if (!reserve (segmenter, rest, error))
      return FALSE;
    memcpy (segmenter->open->pages->data, closed->pages->data + size, rest);
    segmenter->end += rest;
  }
  tk_queue_push (segmenter->queue, g_steal_pointer (&closed));
  return TRUE;
}

void
tk_segmenter_cut (TkSegmenter *segmenter)
{
  cut_at (segmenter, segmenter->end, NULL);
}

/* Has the writer write @size bytes that have been put behind the end of the open segment. */
static void
share (TkSegmenter *segmenter, gsize size, gboolean sync_after)
{
  TkJob *job = tk_job_new (TK_JOB_BYTES);

  job->offset = segmenter->end;
  job->pages = tk_pages_ref (segmenter->open->pages);
  job->shared = (TkRange){ segmenter->end - segmenter->start, size };
  job->sync_after = sync_after;
  g_array_append_vals (segmenter->shared, &(TkRange){ segmenter->end, size }, 1);
  tk_queue_push (segmenter->queue, job);
}

/* The file must get the old bytes first, as the muxer wrote them. */
static gboolean
overwrite (TkSegmenter *segmenter, guint64 offset, const guint8 *data, gsize size, GError **error)
{
  for (guint i = 0; i < segmenter->shared->len; i++) {
    const TkRange range = g_array_index (segmenter->shared, TkRange, i);

    segmenter->was_overwritten |=
        range.offset < offset + size && offset < range.offset + range.size;
  }
  if (segmenter->was_overwritten && segmenter->shared->len > 0 &&
      !move_to_new_pages (segmenter, segmenter->open->pages->size, error))
    return FALSE;
  memcpy (segmenter->open->pages->data + (offset - segmenter->start), data, size);
  return TRUE;
}

/* Adds the bytes of @write, or zeros where it has no data, and cuts whenever a segment is full. */
static gboolean
append (TkSegmenter *segmenter, const TkWrite *write, gboolean shares, TkPeriod time,
    gboolean opens_unit, GError **error)
{
  for (guint64 done = 0; done < write->size;) {
    const gsize filled = segmenter->end - segmenter->start;
    const gsize part = MIN (write->size - done, segmenter->max_size - filled);

    if (!reserve (segmenter, part, error))
      return FALSE;

    TkJob *open = segmenter->open;
    if (write->data)
      memcpy (open->pages->data + filled, write->data + done, part);
    else
      memset (open->pages->data + filled, 0, part);
    if (shares)
      share (segmenter, part, write->sync_after && done + part == write->size);
    tk_period_include (&open->segment.time, time);
    open->opens_unit |= opens_unit && done == 0;

    segmenter->end += part;
    done += part;
    if (filled + part == segmenter->max_size)
      tk_segmenter_cut (segmenter);
  }
  return TRUE;
}

static gboolean
cut_is_due (const TkSegmenter *segmenter, const TkWrite *media)
{
  if (segmenter->duration == 0 || !segmenter->open)
    return FALSE;
  /* After a cut that could not wait, the next entry gets one too. Else keyframes might keep falling
   * just after cuts, and no segment would start where an excerpt can. */
  return !segmenter->past_header || (segmenter->lacks_entry && media->role == TK_ROLE_ENTRY) ||
      tk_cut_is_due (segmenter->duration, segmenter->open->segment.time, media->time.start,
          media->role == TK_ROLE_ENTRY);
}

/* Tracks take turns and frames are reordered, so media may yet come for the time of a jump. What is
 * left of the jump on its longer side is then the gap. */
static void
narrow_gaps (GArray *gaps, TkPeriod media)
{
  for (guint i = gaps->len; i-- > 0;) {
    TkPeriod *gap = &g_array_index (gaps, TkPeriod, i);

    if (gap->end <= media.start)
      break;
    if (media.end <= gap->start)
      continue;
    if (media.start - gap->start > gap->end - media.end)
      gap->end = media.start;
    else
      gap->start = media.end;
    if (gap->end - gap->start <= TK_MIN_FILE_GAP)
      g_array_remove_index (gaps, i);
  }
}

/* A gap at the start of a segment shows in the segments' own times. */
static void
note_time (TkSegmenter *segmenter, TkPeriod media)
{
  TkJob *open = segmenter->open;

  if (media.start == TK_NO_TIME)
    return;
  if (open && open->gaps)
    narrow_gaps (open->gaps, media);
  if (open && open->segment.time.start != TK_NO_TIME &&
      media.start - segmenter->reached > TK_MIN_FILE_GAP) {
    if (!open->gaps)
      open->gaps = g_array_new (FALSE, FALSE, sizeof (TkPeriod));
    g_array_append_vals (open->gaps, &(TkPeriod){ segmenter->reached, media.start }, 1);
  }
  segmenter->reached = MAX (segmenter->reached, media.end);
}

static gboolean
append_media (TkSegmenter *segmenter, const TkWrite *media, gboolean shares, GError **error)
{
  const gboolean led_in = segmenter->lead_in != NO_LEAD_IN;
  const guint64 position = led_in ? MAX (segmenter->lead_in, segmenter->start) : segmenter->end;

  if (cut_is_due (segmenter, media)) {
    TkPeriod *time = &segmenter->open->segment.time;

    if (time->end != TK_NO_TIME && media->time.start - time->end <= MAX_FRAME_DURATION)
      time->end = MAX (time->end, media->time.start);
    if (!cut_at (segmenter, position, error))
      return FALSE;
  }

  if (media->role == TK_ROLE_ENTRY &&
      (led_in ? segmenter->lead_in : segmenter->end) == segmenter->start)
    segmenter->starts_at_entry = TRUE;
  segmenter->lacks_entry |=
      media->role == TK_ROLE_MEDIA && segmenter->past_entry && !segmenter->starts_at_entry;
  segmenter->past_entry |= media->role == TK_ROLE_ENTRY;
  segmenter->past_header = TRUE;
  note_time (segmenter, media->time);
  segmenter->lead_in = NO_LEAD_IN;
  return append (
      segmenter, media, shares, media->time, led_in || media->role == TK_ROLE_ENTRY, error);
}

gboolean
tk_segmenter_write (TkSegmenter *segmenter, const TkWrite *write, GError **error)
{
  TkWrite rest = *write;

  if (rest.offset < segmenter->start) {
    const gsize size = MIN (rest.size, segmenter->start - rest.offset);

    tk_queue_push_bytes (
        segmenter->queue, TK_JOB_PATCH, rest.offset, rest.data, size, rest.sync_after);
    rest.offset += size;
    rest.data += size;
    rest.size -= size;
  }
  if (rest.size == 0)
    return TRUE;

  /* This comes before any segment that it completes, or that a hole in front of it fills. */
  const gboolean shares = segmenter->writes_file && rest.size >= MIN_SHARED_SIZE &&
      rest.offset == segmenter->end && !segmenter->was_overwritten;
  if (segmenter->writes_file && !shares)
    tk_queue_push_bytes (
        segmenter->queue, TK_JOB_BYTES, rest.offset, rest.data, rest.size, rest.sync_after);

  if (rest.offset < segmenter->end) {
    const gsize size = MIN (rest.size, segmenter->end - rest.offset);
    const TkWrite beyond = { segmenter->end, rest.data + size, rest.size - size };

    return overwrite (segmenter, rest.offset, rest.data, size, error) &&
        append (segmenter, &beyond, FALSE, TK_NO_PERIOD, FALSE, error);
  }

  const TkWrite hole = { .size = rest.offset - segmenter->end };
  if (!append (segmenter, &hole, FALSE, TK_NO_PERIOD, FALSE, error))
    return FALSE;
  if (rest.role == TK_ROLE_MEDIA || rest.role == TK_ROLE_ENTRY)
    return append_media (segmenter, &rest, shares, error);

  if (rest.role == TK_ROLE_LEAD_IN)
    segmenter->lead_in = MIN (segmenter->lead_in, rest.offset);
  return append (segmenter, &rest, shares, TK_NO_PERIOD, FALSE, error);
}
