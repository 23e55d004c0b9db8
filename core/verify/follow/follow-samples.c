/* Following PCM, which has no frames to be known by. Where a digest fails, the start of a later
 * segment is looked for, by its anchor or else by its time. The number of samples up to there says
 * whether some are missing. */
#include "frames/anchor.h"
#include "verify/follow/follower-private.h"

/* Matroska rounds times to the millisecond. */
#define ROUNDING 2000

/* It takes this many segments after lost records to see whether the sound repeats itself. */
#define UNSURE_SEGMENTS 3

/* The segment @number starts @at this many bytes into the waiting samples. */
typedef struct {
  guint64 at;
  guint64 number;
} Start;

/* The waiting samples, as far as they have one format. */
typedef struct {
  TkFollower *follower;
  const TkFrames *kind; /* valid until some are used up */
  guint64 size;
  gboolean ends; /* another format follows */
} Run;

static Run
measure (TkFollower *follower)
{
  Run run = { follower, &((TkArrival *) follower->waiting.head->data)->frames };

  for (const GList *link = follower->waiting.head; link && !run.ends; link = link->next) {
    const TkArrival *arrival = link->data;

    run.ends = !g_str_equal (arrival->frames.format, run.kind->format);
    run.size += run.ends ? 0 : arrival->source.size;
  }
  run.size -= follower->used;
  return run;
}

static gint64
length_of (const TkFrames *kind, guint64 size)
{
  return (gint64) (size / kind->sample_size * G_USEC_PER_SEC / kind->sample_rate);
}

static gint64
time_within (const TkFrames *samples, guint64 offset)
{
  return samples->time.start == TK_NO_TIME ? TK_NO_TIME
                                           : samples->time.start + length_of (samples, offset);
}

static gint64
time_at (const Run *run, guint64 at)
{
  const GList *link = run->follower->waiting.head;

  for (at += run->follower->used; link->next && at >= ((TkArrival *) link->data)->source.size;
       link = link->next)
    at -= ((TkArrival *) link->data)->source.size;
  return time_within (&((TkArrival *) link->data)->frames, at);
}

/* The listed time of the sample @at, if that can be told. */
static gint64
predict (const Run *run, guint64 at)
{
  return tk_follower_predict (run->follower, time_at (run, at));
}

static void
set_shift (const Run *run, Start start)
{
  const gint64 listed = tk_segment_list_time (run->follower->list, TK_PLACE (start.number, 0));
  const gint64 found = time_at (run, start.at);

  if (listed == TK_NO_TIME || found == TK_NO_TIME)
    return;
  run->follower->has_shift = TRUE;
  run->follower->shift = found - listed;
}

/* An array of TkSource for the first @size bytes. */
static GArray *
gather (const Run *run, guint64 size)
{
  GArray *parts = g_array_new (FALSE, FALSE, sizeof (TkSource));
  gsize used = run->follower->used;

  for (const GList *link = run->follower->waiting.head; size > 0; link = link->next, used = 0) {
    const TkSource *whole = &((TkArrival *) link->data)->source;
    const TkSource part = tk_source_memory (whole->data + used, MIN (size, whole->size - used));

    g_array_append_val (parts, part);
    size -= part.size;
  }
  return parts;
}

/* Drops @size bytes, and returns what they were. If they are @proved, their times are noted. */
static TkUnmatched
use_up (TkFollower *follower, guint64 size, const TkSegment *proved)
{
  TkUnmatched all = { .time = TK_NO_PERIOD };

  while (all.size < size) {
    const TkArrival *first = g_queue_peek_head (&follower->waiting);
    const TkFrames *samples = &first->frames;
    const gsize part = MIN (size - all.size, first->source.size - follower->used);
    const TkPeriod time = { time_within (samples, follower->used),
      time_within (samples, follower->used + part) };
    const gint64 listed = proved && proved->time.start != TK_NO_TIME
        ? proved->time.start + length_of (samples, all.size)
        : TK_NO_TIME;

    tk_follower_note_time (follower, listed, time.start);
    /* A packet whose first samples are hidden has more in it than these. */
    tk_follower_tell_place (follower, samples,
        proved && !samples->hidden ? TK_PLACE (follower->outcome.number, 0) : TK_NO_PLACE, listed);
    tk_unmatched_include (&all, &(TkUnmatched){ 0, part / samples->sample_size, part, time });
    follower->used += part;
    follower->tried = FALSE;
    if (follower->used == first->source.size)
      tk_arrival_unref (tk_follower_pop (follower));
  }
  return all;
}

void
tk_follow_leave_samples (TkFollower *follower, guint64 size)
{
  const TkUnmatched unmatched = use_up (follower, size, NULL);

  tk_unmatched_include (&follower->unmatched, &unmatched);
  tk_follower_report_unmatched (follower);
}

static gboolean
accept_whole (const Run *run, const TkSegment *segment)
{
  TkFollower *follower = run->follower;
  const gint64 due = predict (run, 0);

  /* A clip of a steady tone fits any segment. */
  if (run->size < segment->size || !g_str_equal (segment->frame_list->format, run->kind->format) ||
      (!follower->located && due > segment->time.start + TK_NEAR_START))
    return FALSE;

  g_autoptr (GArray) parts = gather (run, segment->size);
  if (!tk_comparer_proves (follower->comparer, segment, parts))
    return FALSE;

  use_up (follower, segment->size, segment);
  follower->outcome.found = segment->frames;
  follower->outcome.shown = segment->time;
  follower->outcome.whole = follower->outcome.shows = follower->located = TRUE;
  follower->lacks_records = follower->is_guessing = FALSE;
  tk_follower_close (follower);
  return TRUE;
}

/* Whether the start is a better one than any before, which was @off its time. */
static gboolean
is_better (const Run *run, Start start, gint64 *off)
{
  const TkSegment *segment = tk_segment_list_at (run->follower->list, start.number);
  const gint64 due = predict (run, start.at);
  const gboolean in_place = start.number == run->follower->outcome.number + 1 &&
      start.at == tk_follower_segment (run->follower)->size && run->follower->located;
  const gint64 own = in_place                                  ? 0
      : due == TK_NO_TIME || segment->time.start == TK_NO_TIME ? G_MAXINT64 - 1
                                                               : ABS (due - segment->time.start);

  /* Of those that are on time, the first is the best. */
  if (*off <= ROUNDING || own >= *off ||
      !g_str_equal (segment->frame_list->format, run->kind->format))
    return FALSE;
  *off = own;
  return TRUE;
}

/* Whether the sample @at of a call is due at a time for which there is no record. An anchor there
 * may be that of the lost record, and only be like a listed one. */
static gboolean
is_unlisted (const Run *run, guint64 at)
{
  const TkFollower *follower = run->follower;
  const gint64 due = predict (run, at);

  if (follower->options.clock || due == TK_NO_TIME)
    return FALSE;
  for (guint64 number = follower->outcome.number; number < follower->list->end; number++) {
    const TkListedSegment *listed = tk_segment_list_get (follower->list, number);

    if (due + TK_NEAR < listed->segment.time.end)
      return listed->unlisted_size > 0 && due + TK_NEAR_START < listed->segment.time.start;
  }
  return !follower->list->has_last;
}

/* A tone has the same anchor again and again, so all in @window bytes are looked at, and of several
 * only one that is on time counts. Else the first does, if it comes once. */
static gboolean
find_by_anchor (const Run *run, guint64 window, Start *best)
{
  TkFollower *follower = run->follower;
  g_autoptr (GArray) parts = gather (run, window);
  guint8 recent[TK_ANCHOR_WINDOW] = { 0 };
  const guint64 leaving = tk_anchor_leaving_factor ();
  guint64 sum = 0, count = 0, hits = 0, first_anchor = TK_NO_ANCHOR;
  Start first = { 0 };
  gint64 off = G_MAXINT64;

  for (guint i = 0; i < parts->len && off > ROUNDING; i++) {
    const TkSource *part = &g_array_index (parts, TkSource, i);

    for (const guint8 *byte = part->data; byte < part->data + part->size; byte++) {
      guint8 *oldest = &recent[count++ % TK_ANCHOR_WINDOW];
      const guint64 at = count - TK_ANCHOR_WINDOW;

      sum = tk_anchor_add_byte (sum - *oldest * leaving, *byte);
      *oldest = *byte;

      const guint64 anchor = tk_anchor_from_sum (sum);
      const TkPlace from = TK_PLACE (follower->outcome.number + (at == 0), 0);
      if (count < TK_ANCHOR_WINDOW || at % run->kind->sample_size != 0 || anchor == TK_NO_ANCHOR ||
          off <= ROUNDING ||
          tk_segment_list_find_anchor (follower->list, anchor, from, TK_NO_TIME) == TK_NO_PLACE ||
          is_unlisted (run, at))
        continue;

      const Start start = { at,
        TK_PLACE_SEGMENT (tk_segment_list_find_anchor (
            follower->list, anchor, from, predict (run, at) - TK_NEAR)) };
      if (is_better (run, start, &off))
        *best = start;
      if (hits == 0 && off != G_MAXINT64) {
        first = start;
        first_anchor = anchor;
      }
      hits += anchor == first_anchor;
    }
  }
  if (off > TK_NEAR && hits == 1)
    *best = first;
  return off <= TK_NEAR || (off != G_MAXINT64 && (hits == 1 || predict (run, 0) == TK_NO_TIME));
}

/* In whole samples, one at least. */
static guint64
as_much_as (const Run *run, const TkSegment *segment)
{
  const guint size = run->kind->sample_size;

  return MIN (run->size, MAX (segment->size - segment->size % size, size));
}

/* The start of the first segment after the time of the first sample, or else of the next. */
static Start
find_by_time (const Run *run)
{
  const TkFollower *follower = run->follower;
  const TkSegment *segment = tk_follower_segment (follower);
  const guint size = run->kind->sample_size;
  Start start = { as_much_as (run, segment), follower->outcome.number + 1 };
  const gint64 due = predict (run, 0);

  if (due == TK_NO_TIME || segment->time.start == TK_NO_TIME)
    return start;
  while (segment->time.end <= due + ROUNDING && start.number < follower->list->end)
    segment = tk_segment_list_at (follower->list, start.number++);

  guint64 low = 1, high = run->size / size;
  while (low < high) {
    const guint64 middle = low + (high - low) / 2;

    if (predict (run, middle * size) < segment->time.end)
      low = middle + 1;
    else
      high = middle;
  }
  if (start.number > follower->outcome.number + 1 ||
      (low * size < start.at && length_of (run->kind, start.at - low * size) > ROUNDING))
    start.at = low * size;
  return start;
}

/* Closes the open segment with @size of its bytes there: the first, or else the last. */
static void
close_with (const Run *run, const TkFrames *kind, guint64 size, gboolean has_all, gboolean first)
{
  const TkSegment *segment = tk_follower_segment (run->follower);
  TkOutcome *outcome = &run->follower->outcome;
  const gint64 length = length_of (kind, size);

  if (size > 0 && !segment->frame_list->frames) {
    outcome->shows = TRUE;
    outcome->differs = has_all;
    outcome->unproved = !has_all;
    outcome->missing = (segment->size - size) / kind->sample_size;
    *(first ? &outcome->after : &outcome->before) = outcome->missing;
    outcome->shown = segment->time;
    if (segment->time.start != TK_NO_TIME && !has_all)
      outcome->shown = first ? (TkPeriod){ segment->time.start, segment->time.start + length }
                             : (TkPeriod){ MAX (segment->time.end - length, 0), segment->time.end };
  }
  tk_follower_close (run->follower);
}

/* Whether @size bytes that are not the @listed ones may be some that the follower has run ahead of.
 */
static gboolean
may_be_ahead (const TkFollower *follower, guint64 size, guint64 listed)
{
  const TkLead *lead = &follower->lead;

  return lead->size > 0 && size >= listed &&
      (size > listed || lead->repeats || lead->fresh_segments < UNSURE_SEGMENTS);
}

/* Accounts for the samples before @start. Until something is found, they belong just before it. */
static void
go_to (const Run *run, Start start)
{
  TkFollower *follower = run->follower;
  const TkFrames kind = { .sample_size = run->kind->sample_size,
    .sample_rate = run->kind->sample_rate };
  const gboolean forwards = follower->located || start.number == follower->list->end;
  guint64 listed = 0, left = start.at;

  for (guint64 number = follower->outcome.number; number < start.number; number++)
    listed += tk_segment_list_at (follower->list, number)->size;

  if (tk_follower_lacks_records (
          follower, follower->located ? start.number : follower->list->end) ||
      may_be_ahead (follower, left, listed)) {
    tk_follow_leave_samples (follower, left);
    left = 0;
  }
  if (follower->is_guessing && left > listed) {
    tk_follow_leave_samples (follower, left - listed);
    left = listed;
  }
  use_up (follower, left, NULL);

  /* In a tone, the first anchor that is found may be that of an earlier segment as well. */
  if (!follower->located && !follower->options.clock)
    follower->lead.size += listed - MIN (listed, start.at);

  const gboolean has_all = left >= listed;
  while (follower->outcome.number < start.number) {
    const guint64 size = tk_follower_segment (follower)->size;
    const guint64 own = MIN (size, forwards ? left : left - MIN (left, listed - size));

    close_with (run, &kind, own, has_all, forwards);
    listed -= size;
    left -= own;
  }
  follower->outcome.added += left / kind.sample_size;
  follower->located = TRUE;
}

gboolean
tk_follow_samples (TkFollower *follower, gboolean must_decide)
{
  const TkSegmentList *list = follower->list;
  const TkSegment *segment = tk_follower_segment (follower);

  if (!must_decide && (segment ? follower->waiting_size < segment->size : !list->complete))
    return FALSE;

  const Run run = measure (follower);
  if (!segment) {
    follower->unmatched.is_excused = follower->lead.size > 0;
    tk_follow_leave_samples (follower, run.kind->sources[0].size - follower->used);
    return TRUE;
  }
  if (!must_decide && !run.ends && run.size < segment->size)
    return FALSE;
  if (!follower->tried && accept_whole (&run, segment))
    return TRUE;
  follower->tried = run.size >= segment->size;

  /* The anchor of the next segment may be among the missing, so the window takes in two. */
  const TkListedSegment *next = tk_segment_list_get (list, follower->outcome.number + 1);
  const guint64 window = segment->size + (next ? next->segment.size : 0) + TK_ANCHOR_WINDOW;
  if (!must_decide &&
      ((!run.ends && run.size < window) ||
          (!list->complete && follower->outcome.number + 2 >= list->end)))
    return FALSE;

  /* One who joins late may have the records of segments that are over, and not yet their own. */
  const gboolean may_wait = !must_decide && !list->complete && !follower->located;
  if (may_wait && follower->unknown_until == list->end)
    return FALSE;
  follower->unknown_until = list->end;

  Start start;
  const gboolean is_anchored = find_by_anchor (&run, MIN (run.size, window), &start);
  const gboolean lacked_records =
      tk_follower_lacks_records (follower, follower->outcome.number + 1);

  if (may_wait && !is_anchored)
    return FALSE;
  if (!is_anchored && tk_follower_may_have_joined_late (follower)) {
    tk_follow_leave_samples (follower, as_much_as (&run, segment));
    return TRUE;
  }
  if (is_anchored || predict (&run, 0) == TK_NO_TIME)
    set_shift (&run, is_anchored ? start : (Start){ 0, follower->outcome.number });
  if (!is_anchored)
    start = find_by_time (&run);
  go_to (&run, start);

  /* A stream that has only stalled goes on with the rest of that segment. */
  follower->is_guessing = !is_anchored && !follower->options.clock;
  follower->lacks_records = follower->is_guessing && (lacked_records || run.size < segment->size);
  return TRUE;
}
