/* Follows a call through the frames whose records were lost.
 *
 * What such frames look like says nothing, since they may be just like the listed ones that follow.
 * But the offset of the next record tells how many bytes they have, and its time tells when they
 * end. Whatever is not accounted for in those two ways becomes the follower's lead.
 */
#include "verify/follow/follower-private.h"

/* One who joins late has missed the frames as well, and so does not wait for a longer stretch. */
#define MAX_AWAITED (10 * G_TIME_SPAN_SECOND)

static const TkListedSegment *
get_listed (const TkFollower *follower)
{
  return tk_segment_list_get (follower->list, follower->outcome.number);
}

/* How many bytes may yet come before the open segment. */
static guint64
count_unlisted (const TkFollower *follower)
{
  const TkListedSegment *listed = get_listed (follower);

  if (!listed || (follower->options.clock && !follower->options.has_holes) || follower->has_entered)
    return 0;
  return listed->unlisted_size - MIN (listed->unlisted_size, follower->unlisted_size);
}

void
tk_follower_enter_segment (TkFollower *follower)
{
  const guint64 size = count_unlisted (follower);

  if (size > 0) {
    follower->lead.size += size;
    follower->lead.fresh_segments = 0;
  }
  follower->has_entered = TRUE;
}

/* Whether the waiting frames have the open segment's digest after their first @skip bytes. */
static gboolean
is_proved_after (TkFollower *follower, guint64 skip)
{
  const TkSegment *segment = tk_follower_segment (follower);
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (TkSource));
  guint64 left = segment->size;

  skip += follower->used;
  for (const GList *link = follower->waiting.head; link && left > 0; link = link->next) {
    const TkArrival *arrival = link->data;
    const guint64 from = MIN (skip, arrival->source.size);
    const TkSource part =
        tk_source_memory (arrival->source.data + from, MIN (left, arrival->source.size - from));
    const guint sample_size = arrival->frames.sample_size;

    skip -= from;
    left -= part.size;
    if (part.size == 0)
      continue;
    if (sample_size > 0 ? from % sample_size != 0 : from > 0)
      return FALSE;
    g_array_append_val (parts, part);
  }
  return tk_comparer_proves (follower->comparer, segment, parts);
}

/* Whether it is worth waiting for all frames up to the end of the open segment. */
static gboolean
may_all_come (const TkFollower *follower)
{
  const TkPeriod listed = tk_follower_segment (follower)->time;
  const TkArrival *last = follower->waiting.tail->data;
  const gint64 reached = tk_follower_predict (follower, last->frames.time.start);

  if (!follower->located)
    return listed.start != TK_NO_TIME && listed.start <= MAX_AWAITED;
  return reached == TK_NO_TIME || reached < listed.end + TK_NEAR_START;
}

/* Whether the first waiting frames are over, by their time, before the open segment starts. */
static gboolean
comes_before (const TkFollower *follower)
{
  const TkFrames *first = &((const TkArrival *) follower->waiting.head->data)->frames;
  const gint64 due =
      tk_follower_predict (follower, first->sample_size ? first->time.end : first->time.start);
  const gint64 start = tk_follower_segment (follower)->time.start;

  return follower->located && due != TK_NO_TIME &&
      due < start + (first->sample_size ? TK_TIME_SLACK : -TK_NEAR);
}

static guint64
size_of_first (const TkFollower *follower)
{
  return ((const TkArrival *) follower->waiting.head->data)->source.size - follower->used;
}

static void
leave_unlisted (TkFollower *follower, guint64 size)
{
  if (((const TkArrival *) follower->waiting.head->data)->frames.sample_size > 0) {
    tk_follow_leave_samples (follower, MIN (size, size_of_first (follower)));
  } else {
    tk_follow_leave_frame (follower);
    tk_follower_report_unmatched (follower);
  }
}

gboolean
tk_follower_has_unlisted (const TkFollower *follower)
{
  return count_unlisted (follower) > 0;
}

gboolean
tk_follow_unlisted (TkFollower *follower, gboolean must_decide)
{
  const guint64 size = count_unlisted (follower);
  const gboolean has_all =
      follower->waiting_size - follower->used >= size + tk_follower_segment (follower)->size;

  if (!has_all && !must_decide && may_all_come (follower))
    return FALSE;

  if (has_all && !follower->lost_unlisted && is_proved_after (follower, size)) {
    while (tk_follower_has_unlisted (follower))
      leave_unlisted (follower, count_unlisted (follower));
    follower->has_all_unlisted = follower->lead.size == 0;
    follower->lacks_records &= !follower->has_all_unlisted;
    return TRUE;
  }

  follower->lost_unlisted |= has_all;
  if (size_of_first (follower) <= size && comes_before (follower))
    leave_unlisted (follower, size);
  else
    tk_follower_enter_segment (follower);
  return TRUE;
}
