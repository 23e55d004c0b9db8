#include "verify/follow/follower-private.h"

/* Ten seconds of any coded stream, or of raw video in a small size. */
#define MAX_WAITING_SIZE ((guint64) 256 << 20)
#define MAX_WAITING 100000

/* Records lag behind their frames by no more than this. */
#define MAX_STALE_SEGMENTS 2

TkFollower *
tk_follower_new (TkSegmentList *list, TkComparer *comparer, const TkFollowOptions *options)
{
  return TK_NEW (TkFollower, .list = list, .comparer = comparer, .options = *options,
      .held = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_arrival_unref),
      .outcome = { .shown = TK_NO_PERIOD, .altered_time = TK_NO_PERIOD },
      .unmatched.time = TK_NO_PERIOD, .first_shown = TK_NO_TIME, .last_unmatched_time = TK_NO_TIME);
}

void
tk_follower_free (TkFollower *follower)
{
  if (!follower)
    return;
  g_queue_clear_full (&follower->waiting, (GDestroyNotify) tk_arrival_unref);
  g_ptr_array_unref (follower->held);
  tk_lead_clear (&follower->lead);
  g_free (follower);
}

const TkSegment *
tk_follower_segment (const TkFollower *follower)
{
  const TkListedSegment *listed = tk_segment_list_get (follower->list, follower->outcome.number);

  return listed ? &listed->segment : NULL;
}

guint64
tk_follower_position (const TkFollower *follower)
{
  return follower->outcome.number;
}

TkArrival *
tk_follower_pop (TkFollower *follower)
{
  TkArrival *arrival = g_queue_pop_head (&follower->waiting);

  follower->waiting_size -= arrival->source.size;
  follower->used = 0;
  follower->tried = FALSE;
  follower->unknown -= follower->unknown > 0;
  return arrival;
}

gboolean
tk_follower_lacks_records (const TkFollower *follower, guint64 number)
{
  gboolean lacks = follower->lacks_records || follower->list->end == 0;
  const gboolean is_inside = follower->next > 0 || follower->has_all_unlisted;

  for (guint64 i = follower->outcome.number + is_inside; i <= number && !lacks; i++)
    lacks = i < follower->list->end && tk_segment_list_get (follower->list, i)->unlisted_size > 0;
  return lacks;
}

gboolean
tk_follower_may_have_joined_late (const TkFollower *follower)
{
  return !follower->located && !follower->list->has_last &&
      follower->list->end <= MAX_STALE_SEGMENTS;
}

gint64
tk_follower_predict (const TkFollower *follower, gint64 time)
{
  const TkFileClock *clock = follower->options.clock;

  if (time == TK_NO_TIME || (!follower->has_shift && !(clock && clock->known)))
    return TK_NO_TIME;
  return MAX (time - (follower->has_shift ? follower->shift : clock->shift), 0);
}

/* Where a container cannot say that sound starts late, FFmpeg starts the first packet at 0 and
 * makes it last longer; and other containers undo that. The times given are the second packet's. */
static gboolean
first_is_stretched (const TkFollower *follower, gint64 listed, gint64 found)
{
  const TkSegment *segment = tk_follower_segment (follower);

  return follower->timed == 1 && follower->outcome.number == 0 &&
      tk_frame_list_is_of_sound (segment->frame_list) &&
      listed - segment->time.start <= 2 * TK_NEAR_START &&
      found > segment->time.start + follower->shift &&
      ABS (found - listed - follower->shift) <= TK_NEAR_START;
}

void
tk_follower_note_time (TkFollower *follower, gint64 listed, gint64 found)
{
  TkOutcome *outcome = &follower->outcome;

  outcome->untimed |= listed != TK_NO_TIME && found == TK_NO_TIME;
  if (listed == TK_NO_TIME || found == TK_NO_TIME)
    return;

  outcome->has_shift &= !first_is_stretched (follower, listed, found);
  follower->timed++;

  const gint64 shift = follower->shift = found - listed;
  outcome->least_shift = outcome->has_shift ? MIN (outcome->least_shift, shift) : shift;
  outcome->most_shift = outcome->has_shift ? MAX (outcome->most_shift, shift) : shift;
  outcome->has_shift = follower->has_shift = TRUE;
}

void
tk_follower_tell_place (
    const TkFollower *follower, const TkFrames *frames, TkPlace place, gint64 time)
{
  if (follower->options.placed)
    follower->options.placed (frames, place, time, follower->options.data);
}

void
tk_follower_report_unmatched (TkFollower *follower)
{
  const gboolean past_end = follower->list->has_last && !tk_follower_segment (follower) &&
      !tk_follower_lacks_records (follower, follower->outcome.number);

  if (follower->unmatched.size > 0)
    follower->options.unmatched (
        &follower->unmatched, past_end && !follower->unmatched.is_excused, follower->options.data);
  follower->unlisted_size += follower->unmatched.size;
  follower->unmatched = (TkUnmatched){ .time = TK_NO_PERIOD };
}

static void
excuse_spare (TkFollower *follower, const TkSegment *segment)
{
  for (guint i = 0; i < segment->frames; i++) {
    if (follower->states[i] == TK_FRAME_MISSING &&
        tk_segment_list_can_spare (follower->list, TK_PLACE (follower->outcome.number, i))) {
      follower->states[i] = TK_FRAME_SPARED;
      follower->outcome.spared++;
    }
  }
}

static void
find_shown (TkFollower *follower, const TkSegment *segment)
{
  TkOutcome *outcome = &follower->outcome;
  gint64 next = segment->time.end;

  for (guint i = 0; i < segment->frames; i++) {
    const gint64 time = tk_frame_list_get (segment->frame_list, i)->time;

    follower->can_decode = follower->states[i] != TK_FRAME_MISSING &&
        (follower->can_decode || tk_frame_list_is_entry (segment->frame_list, i));
    if (follower->states[i] < TK_FRAME_FOUND)
      continue;
    outcome->starts_well = outcome->shows ? outcome->starts_well : follower->can_decode;
    outcome->first = outcome->shows ? outcome->first : i;
    outcome->last = i;
    outcome->shows = TRUE;
    tk_period_include (&outcome->shown, (TkPeriod){ time, time });
  }
  if (outcome->shown.start == TK_NO_TIME)
    return;
  if (follower->first_shown == TK_NO_TIME)
    follower->first_shown = outcome->shown.start;

  /* The last frame lasts until the next one. */
  for (guint i = 0; i < segment->frames; i++)
    if (tk_frame_list_get (segment->frame_list, i)->time > outcome->shown.end)
      next = MIN (next, tk_frame_list_get (segment->frame_list, i)->time);
  outcome->shown.end = MAX (next, outcome->shown.end);
}

/* Units with the same time make one frame, which counts as the worst of them. */
static void
count_frames (TkFollower *follower, const TkSegment *segment)
{
  TkOutcome *outcome = &follower->outcome;
  guint seen = 0;

  for (guint i = 0; i < segment->frames; i++) {
    const gint64 time = tk_frame_list_get (segment->frame_list, i)->time;

    seen |= 1 << follower->states[i];
    if (i + 1 < segment->frames && time != TK_NO_TIME &&
        time == tk_frame_list_get (segment->frame_list, i + 1)->time)
      continue;
    if (seen & 1 << TK_FRAME_ALTERED)
      outcome->altered++;
    else if (seen & 1 << TK_FRAME_MISSING)
      outcome->missing++;
    else if (seen & 1 << TK_FRAME_CONCEALED)
      outcome->hidden++;
    else if (seen & 1 << TK_FRAME_FOUND)
      outcome->found++;
    seen = 0;
  }
}

static void
place_unshown (TkFollower *follower, const TkSegment *segment)
{
  TkOutcome *outcome = &follower->outcome;

  for (guint i = 0; i < segment->frames; i++) {
    const gint64 time = tk_frame_list_get (segment->frame_list, i)->time;
    /* In an open group of pictures, some that follow a keyframe are shown before it. */
    const gboolean leads = time != TK_NO_TIME && time < follower->first_shown;

    if (follower->states[i] >= TK_FRAME_FOUND || follower->states[i] == TK_FRAME_SPARED)
      continue;
    if (!outcome->shows || i < outcome->first || leads)
      outcome->before++;
    else if (i > outcome->last)
      outcome->after++;
    else
      outcome->between++;
    outcome->hides_end |= follower->states[i] == TK_FRAME_CONCEALED && !leads &&
        (!outcome->shows || i > outcome->last);
  }
}

static void
prove_held (TkFollower *follower, const TkSegment *segment)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (TkSource));
  TkOutcome *outcome = &follower->outcome;

  for (guint i = 0; i < follower->held->len; i++)
    g_array_append_val (parts, ((TkArrival *) follower->held->pdata[i])->source);

  if (parts->len == segment->frames) {
    outcome->whole = tk_comparer_proves (follower->comparer, segment, parts);
    outcome->differs = !outcome->whole;
  } else if (parts->len > 0) {
    outcome->unproved |=
        !segment->frame_list->has_marks || ((TkArrival *) follower->held->pdata[0])->frames.picture;
  }
}

void
tk_follower_close (TkFollower *follower)
{
  const TkSegment *segment = tk_follower_segment (follower);
  TkOutcome *outcome = &follower->outcome;

  if (segment->frame_list->frames) {
    excuse_spare (follower, segment);
    find_shown (follower, segment);
    place_unshown (follower, segment);
    count_frames (follower, segment);
    if (!outcome->whole)
      prove_held (follower, segment);
    memset (follower->states, TK_FRAME_MISSING, segment->frames);
  } else if (!outcome->shows) {
    outcome->missing = outcome->before = segment->frames;
  } else {
    outcome->starts_well = TRUE;
  }
  outcome->differs &= !segment->lost;
  tk_follower_enter_segment (follower);
  tk_lead_pass (&follower->lead, segment, outcome);

  /* A failure to hash must not pass for a finding. */
  if (!tk_comparer_failure (follower->comparer))
    follower->options.closed (outcome, follower->options.data);

  *outcome = (TkOutcome){
    .number = outcome->number + 1, .shown = TK_NO_PERIOD, .altered_time = TK_NO_PERIOD
  };
  follower->next = 0;
  follower->unlisted_size = 0;
  follower->tried = follower->has_entered = FALSE;
  follower->lost_unlisted = follower->has_all_unlisted = FALSE;
  g_ptr_array_set_size (follower->held, 0);
}

void
tk_follower_add (TkFollower *follower, TkArrival *arrival)
{
  if (follower->waiting.tail)
    tk_arrival_share (arrival, follower->waiting.tail->data);
  g_queue_push_tail (&follower->waiting, g_rc_box_acquire (arrival));
  follower->waiting_size += arrival->source.size;
}

void
tk_follower_recast (TkFollower *follower, const char *listed)
{
  follower->waiting_size = 0;
  for (const GList *link = follower->waiting.head; link; link = link->next) {
    if (link->prev || follower->used == 0)
      tk_arrival_recast (link->data, listed);
    follower->waiting_size += ((TkArrival *) link->data)->source.size;
  }
}

/* The limits leave room for the open segment, so that even a huge one can be proved whole. */
static gboolean
is_overfull (const TkFollower *follower)
{
  const TkSegment *segment = tk_follower_segment (follower);

  return follower->waiting_size > MAX_WAITING_SIZE + (segment ? segment->size : 0) ||
      (follower->waiting.length > MAX_WAITING &&
          (!segment || follower->waiting_size > segment->size));
}

static gboolean
step (TkFollower *follower, const TkArrival *first, gboolean must_decide)
{
  if (tk_follower_has_unlisted (follower))
    return tk_follow_unlisted (follower, must_decide);
  return (first->frames.sample_size > 0 ? tk_follow_samples : tk_follow_frames) (
      follower, must_decide);
}

void
tk_follower_advance (TkFollower *follower, gint64 due)
{
  for (const TkArrival *first; (first = g_queue_peek_head (&follower->waiting));) {
    const gboolean must_decide = first->since <= due || is_overfull (follower);

    if (!step (follower, first, must_decide))
      return;
  }
}

gint64
tk_follower_waits_since (const TkFollower *follower)
{
  return follower->waiting.head ? ((const TkArrival *) follower->waiting.head->data)->since
                                : G_MAXINT64;
}

void
tk_follower_give_up (TkFollower *follower)
{
  tk_follower_close (follower);
  follower->lacks_records = TRUE;
}

void
tk_follower_finish (TkFollower *follower)
{
  tk_follower_advance (follower, G_MAXINT64);
  tk_follow_last_unmatched (follower);
  while (tk_follower_segment (follower))
    tk_follower_close (follower);
}
