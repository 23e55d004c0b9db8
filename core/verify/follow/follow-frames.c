/* Follows pictures and coded units, which are recognised by their marks.
 *
 * A frame is matched with the first listed frame that has its mark and is still to come. So a
 * stream that has only lost frames leaves none unmatched, even where many are alike, as silence is.
 * A frame whose mark is unique in the list tells for certain where the stream is.
 */
#include "verify/follow/follower-private.h"

/* An encoder of sound starts with up to this many packets of padding, however long they last. */
#define PRIMING_PACKETS 3

/* How far into a file a frame is looked for that tells where it starts. */
#define MAX_LOOKAHEAD 500
#define MAX_SPARES_IN_A_ROW 8

/* It takes this many unique frames to be sure of a place. One alone may be silence that is unique
 * only among the records at hand, and that really belongs to a record which has not come. */
#define UNIQUE_FRAMES 2

static guint
count_listed (const TkSegment *segment)
{
  return segment->frame_list->count;
}

static TkPlace
position (const TkFollower *follower)
{
  return TK_PLACE (follower->outcome.number, follower->next);
}

static void
skip_to (TkFollower *follower, TkPlace place)
{
  while (follower->outcome.number < TK_PLACE_SEGMENT (place))
    tk_follower_close (follower);
  follower->next = place % TK_MAX_LISTED_FRAMES;
}

static void
set_next (TkFollower *follower, TkFrameState state)
{
  follower->states[follower->next++] = (guint8) state;
  if (follower->next == count_listed (tk_follower_segment (follower)))
    tk_follower_close (follower);
}

static gboolean
has_format (const TkSegment *segment, const TkArrival *arrival)
{
  return g_str_equal (segment->frame_list->format, arrival->frames.format) ||
      tk_opaque_formats_may_agree (segment->frame_list->format, arrival->frames.format);
}

static gboolean
is_unique (TkFollower *follower, TkArrival *arrival)
{
  return tk_segment_list_find_unique (
             follower->list, tk_comparer_mark (follower->comparer, arrival)) != TK_NO_PLACE;
}

/* After lost records, the follower is sure of its place again only when unique frames are found.
 * Silence whose record was lost would match any other silence. */
static void
find_place_again (TkFollower *follower, TkArrival *arrival)
{
  if (!tk_follower_lacks_records (follower, follower->outcome.number))
    return;
  follower->unique_frames = is_unique (follower, arrival) ? follower->unique_frames + 1 : 0;
  follower->lacks_records = follower->unique_frames < UNIQUE_FRAMES;
  follower->unique_frames %= UNIQUE_FRAMES;
}

/* In a call, a silent frame is matched with the earliest one that is left, so it may seem later
 * than it is. The least shift is therefore the one to keep. */
static void
note_time (TkFollower *follower, gint64 listed, gint64 found)
{
  const gboolean keeps_least =
      !follower->options.clock && follower->has_shift && !follower->lacks_records;
  const gint64 least = keeps_least ? follower->shift : G_MAXINT64;

  tk_follower_note_time (follower, listed, found);
  follower->shift = MIN (follower->shift, least);
}

/* Whether a frame's format may differ only because the packet with new parameter sets was lost. */
static gboolean
may_lack_sets (const TkFollower *follower, const TkSegment *segment, const TkFrames *frame)
{
  return frame->undecodable ||
      (!follower->options.clock && *follower->last_format &&
          !g_str_equal (follower->last_format, segment->frame_list->format));
}

/* The first unit of a packet has its flag, and that may be a spare one which is gone. */
static gboolean
is_listed_as_entry (const TkFollower *follower, const TkFrameList *frame_list)
{
  guint first = follower->next;

  while (first > 0 && !tk_frame_list_is_entry (frame_list, first) &&
      follower->states[first - 1] == TK_FRAME_MISSING &&
      tk_frame_list_get (frame_list, first - 1)->flags & TK_FRAME_SPARE)
    first--;
  return tk_frame_list_is_entry (frame_list, first);
}

/* A muxer that is not told how long the last picture lasts ends its edit list there. */
static gboolean
is_last_picture (const TkFollower *follower, const TkSegment *segment, gint64 time)
{
  gboolean is_last = follower->outcome.number + 1 == follower->list->end && time != TK_NO_TIME &&
      time > follower->list->time.start && !tk_frame_list_is_of_sound (segment->frame_list);

  for (guint i = 0; is_last && i < count_listed (segment); i++)
    is_last = tk_frame_list_get (segment->frame_list, i)->time <= time;
  return is_last;
}

/* Compares how a container shows @frame with the listed frame that is due. */
static TkFrameState
compare_showing (TkFollower *follower, const TkSegment *segment, const TkFrames *frame)
{
  const TkListedFrame *listed = tk_frame_list_get (segment->frame_list, follower->next);
  const TkPlace place = position (follower);
  TkOutcome *outcome = &follower->outcome;

  outcome->misflagged |= frame->entry_is_claimed && !frame->picture &&
      !frame->entry != !is_listed_as_entry (follower, segment->frame_list);
  if (g_strcmp0 (segment->frame_list->orientation, frame->orientation) != 0)
    *(frame->orientation ? &outcome->turned : &outcome->unturned) = TRUE;

  const gboolean is_padding = tk_segment_list_is_padding (follower->list, place);
  if (frame->hidden && is_padding)
    return TK_FRAME_SPARED;

  const gboolean primes =
      place < PRIMING_PACKETS && tk_frame_list_is_of_sound (segment->frame_list);
  if (!frame->hidden == !(listed->flags & TK_FRAME_HIDDEN)) {
    outcome->keeps_hidden |= frame->hidden && !primes;
    return TK_FRAME_FOUND;
  }
  if (!frame->hidden && (is_padding || primes)) {
    outcome->reveals_padding = TRUE;
    return TK_FRAME_FOUND;
  }
  outcome->reveals |= !frame->hidden;
  if (!frame->hidden || !is_last_picture (follower, segment, listed->time))
    return TK_FRAME_CONCEALED;
  outcome->hides_last = TRUE;
  return TK_FRAME_FOUND;
}

/* Matches the first waiting frame with the listed frame that is due. */
static void
accept (TkFollower *follower)
{
  const TkSegment *segment = tk_follower_segment (follower);
  const TkListedFrame *listed = tk_frame_list_get (segment->frame_list, follower->next);
  g_autoptr (TkArrival) arrival = tk_follower_pop (follower);
  const TkFrames *frame = &arrival->frames;
  TkOutcome *outcome = &follower->outcome;

  tk_follower_enter_segment (follower);
  follower->located = follower->located || follower->options.clock || outcome->whole ||
      is_unique (follower, arrival);
  find_place_again (follower, arrival);
  follower->last_unmatched_time = TK_NO_TIME;
  if (!frame->hidden || tk_segment_list_is_padding (follower->list, position (follower)))
    note_time (follower, listed->time, frame->time.start);
  tk_follower_tell_place (follower, frame,
      has_format (segment, arrival) ? position (follower) : TK_NO_PLACE, listed->time);
  if (!has_format (segment, arrival)) {
    set_next (
        follower, may_lack_sets (follower, segment, frame) ? TK_FRAME_MISSING : TK_FRAME_ALTERED);
    return;
  }
  g_strlcpy (follower->last_format, segment->frame_list->format, sizeof follower->last_format);

  const TkFrameState state =
      follower->options.clock ? compare_showing (follower, segment, frame) : TK_FRAME_FOUND;
  outcome->unproved |= !g_str_equal (segment->frame_list->format, frame->format);
  g_ptr_array_add (follower->held, g_steal_pointer (&arrival));
  set_next (follower, state);
}

/* Matches all of @segment at once, if the first of the waiting frames have its digest. */
static gboolean
accept_whole (TkFollower *follower, const TkSegment *segment)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (TkSource));
  const guint count = count_listed (segment);

  for (const GList *link = follower->waiting.head;
       link && parts->len < count && has_format (segment, link->data); link = link->next)
    g_array_append_val (parts, ((TkArrival *) link->data)->source);
  if (parts->len < count || !tk_comparer_proves (follower->comparer, segment, parts))
    return FALSE;

  follower->outcome.whole = TRUE;
  for (guint i = 0; i < count; i++)
    accept (follower);
  return TRUE;
}

void
tk_follow_leave_frame (TkFollower *follower)
{
  g_autoptr (TkArrival) arrival = tk_follower_pop (follower);
  const TkPeriod time = arrival->frames.time;
  const gboolean is_new = time.start == TK_NO_TIME || time.start != follower->last_unmatched_time;

  tk_follower_tell_place (follower, &arrival->frames, TK_NO_PLACE, TK_NO_TIME);
  tk_unmatched_include (
      &follower->unmatched, &(TkUnmatched){ 1, is_new, arrival->source.size, time });
  follower->last_unmatched_time = time.start;
}

/* Takes each unmatched frame for an altered copy of the next listed one, up to the place @end. */
static void
pair_unmatched (TkFollower *follower, TkPlace end)
{
  TkUnmatched *unmatched = &follower->unmatched;

  while (unmatched->units > 0 && position (follower) < end && tk_follower_segment (follower)) {
    if (count_listed (tk_follower_segment (follower)) == 0) {
      tk_follower_close (follower);
      continue;
    }
    tk_period_include (&follower->outcome.altered_time, unmatched->time);
    set_next (follower, TK_FRAME_ALTERED);
    unmatched->frames = MIN (unmatched->frames, unmatched->units - 1);
    if (--unmatched->units == 0)
      *unmatched = (TkUnmatched){ .time = TK_NO_PERIOD };
  }
}

/* The place that is @count listed frames before @place, but not before the follower. */
static TkPlace
step_back (const TkFollower *follower, TkPlace place, guint64 count)
{
  guint64 number = TK_PLACE_SEGMENT (place), frame = place % TK_MAX_LISTED_FRAMES;

  while (count > frame && number > follower->outcome.number) {
    count -= frame;
    frame = count_listed (tk_segment_list_at (follower->list, --number));
  }
  return MAX (TK_PLACE (number, frame - MIN (frame, count)), position (follower));
}

/* Moves on to @place, where the first waiting frame belongs. The listed frames on the way count as
 * altered for as long as there are unmatched frames, and then as missing. Unmatched ones that are
 * left were added. */
static void
go_to (TkFollower *follower, TkPlace place)
{
  follower->lacks_records = tk_follower_lacks_records (follower, TK_PLACE_SEGMENT (place));
  if (follower->lacks_records)
    tk_follower_report_unmatched (follower);
  if (!follower->located)
    skip_to (follower, step_back (follower, place, follower->unmatched.units));
  pair_unmatched (follower, place);
  skip_to (follower, place);

  follower->outcome.added += MAX (follower->unmatched.frames, follower->unmatched.units > 0);
  follower->unmatched = (TkUnmatched){ .time = TK_NO_PERIOD };
}

/* Looks @arrival up from the place @from on. In a file, its time chooses between frames that are
 * alike. In a call, jitter would make that choice wrong. */
static TkPlace
find (TkFollower *follower, TkArrival *arrival, TkPlace from)
{
  /* Before the first record the tree is unknown, so no mark can be worked out. */
  if (follower->list->end == 0)
    return TK_NO_PLACE;

  const TkMark *mark = tk_comparer_mark (follower->comparer, arrival);
  const gint64 due =
      follower->options.clock ? tk_follower_predict (follower, arrival->frames.time.start) : -1;
  const gboolean may_start =
      !follower->located && due <= follower->list->time.start + TK_NEAR_START;

  return tk_segment_list_find (
      follower->list, mark, from, due == TK_NO_TIME || may_start ? TK_NO_TIME : due - TK_NEAR);
}

/* A clip may start with frames that are like many others, so this looks ahead for a unique one,
 * whose time gives the shift. Returns whether to go on, with the shift or without. */
static gboolean
look_ahead (TkFollower *follower, gboolean must_decide)
{
  TkFileClock *clock = follower->options.clock;

  for (const GList *link = g_queue_peek_nth_link (&follower->waiting, follower->unknown); link;
       link = link->next, follower->unknown++) {
    TkArrival *arrival = link->data;
    const TkPlace place = tk_segment_list_find_unique (
        follower->list, tk_comparer_mark (follower->comparer, arrival));
    const gint64 listed =
        place == TK_NO_PLACE ? TK_NO_TIME : tk_segment_list_time (follower->list, place);

    if (listed != TK_NO_TIME && arrival->frames.time.start != TK_NO_TIME) {
      follower->has_shift = TRUE;
      follower->shift = arrival->frames.time.start - listed;
      *clock = clock->known ? *clock : (TkFileClock){ TRUE, follower->shift };
      return TRUE;
    }
  }
  return must_decide || follower->waiting.length >= MAX_LOOKAHEAD;
}

/* The frame after the first waiting one. Spare units are passed over, since muxers move them. */
static TkArrival *
peek_next (const TkFollower *follower)
{
  const GList *link = follower->waiting.head->next;

  for (guint passed = 0; link && ((TkArrival *) link->data)->frames.spare; link = link->next)
    if (++passed == MAX_SPARES_IN_A_ROW)
      return NULL;
  return link ? link->data : NULL;
}

/* Whether @next belongs before @place. The frame before it has then been moved here, and following
 * that would skip frames that are still coming. */
static gboolean
is_out_of_turn (TkFollower *follower, TkArrival *next, TkPlace place)
{
  return next && next->frames.sample_size == 0 && find (follower, next, place + 1) == TK_NO_PLACE &&
      find (follower, next, position (follower)) < place;
}

static gboolean
step_in_file (TkFollower *follower, TkPlace place, gboolean must_decide)
{
  TkArrival *next = peek_next (follower);

  if (place != TK_NO_PLACE && !next && follower->waiting.length <= MAX_SPARES_IN_A_ROW &&
      !must_decide)
    return FALSE;
  if (place == TK_NO_PLACE || is_out_of_turn (follower, next, place))
    tk_follow_leave_frame (follower);
  else if (place != position (follower) || follower->unmatched.units > 0)
    go_to (follower, place);
  else
    accept (follower);
  return TRUE;
}

/* The first waiting frame is not listed, and its record may still come. This looks at the frames
 * behind it, and returns the place of the first that is listed; follower->unknown counts those
 * before that one.
 *
 * If unique frames are among them, the records have passed the unknown frames, and @reach gets the
 * segment of those. Otherwise it gets the end of the list. */
static TkPlace
find_later_frame (TkFollower *follower, guint64 *reach)
{
  const TkSegmentList *list = follower->list;
  TkPlace first = TK_NO_PLACE, last = TK_NO_PLACE;
  guint unique_frames = 0, looked = 0;

  if (follower->unknown_until != list->end)
    follower->unknown = 0;
  follower->unknown_until = list->end;

  for (const GList *link = g_queue_peek_nth_link (&follower->waiting, follower->unknown);
       link && ((TkArrival *) link->data)->frames.sample_size == 0 && looked < MAX_LOOKAHEAD;
       link = link->next) {
    const TkPlace place = find (follower, link->data, position (follower));

    first = first == TK_NO_PLACE ? place : first;
    follower->unknown += first == TK_NO_PLACE;
    looked += first != TK_NO_PLACE;
    if (place == TK_NO_PLACE || place == last || !is_unique (follower, link->data))
      continue;
    last = place;
    if (++unique_frames == UNIQUE_FRAMES) {
      *reach = TK_PLACE_SEGMENT (place);
      return first;
    }
  }
  *reach = list->end;
  return first;
}

/* Whether a frame with @time would be in the segments that are known. */
static gboolean
is_due (const TkFollower *follower, gint64 time)
{
  const TkSegmentList *list = follower->list;
  const gint64 due = tk_follower_predict (follower, time);

  if (!tk_follower_segment (follower) || tk_follower_may_have_joined_late (follower) ||
      (follower->located && tk_follower_lacks_records (follower, list->end)))
    return FALSE;
  return list->has_last || due == TK_NO_TIME || due + TK_NEAR_START < list->time.end;
}

/* Whether the follower may have run ahead of the first waiting frame, and has passed its like. */
static gboolean
may_be_overtaken (TkFollower *follower)
{
  const TkSegment *segment = tk_follower_segment (follower);

  if (follower->lead.size == 0)
    return FALSE;

  const TkMark *mark = tk_comparer_mark (follower->comparer, follower->waiting.head->data);
  for (guint i = 0; i < follower->next; i++)
    if (memcmp (mark, &tk_frame_list_get (segment->frame_list, i)->mark, sizeof *mark) == 0)
      return TRUE;
  return tk_lead_has_passed (&follower->lead, mark);
}

/* The first segment after the open one, and up to @place, that follows lost records; or 0. */
static guint64
find_lost_records (const TkFollower *follower, TkPlace place)
{
  for (guint64 number = follower->outcome.number + 1; number <= TK_PLACE_SEGMENT (place); number++)
    if (tk_segment_list_get (follower->list, number)->unlisted_size > 0)
      return number;
  return 0;
}

static gboolean
step_live (TkFollower *follower, TkPlace place, gboolean must_decide)
{
  const TkSegmentList *list = follower->list;
  guint64 reach;

  if (place == position (follower)) {
    accept (follower);
    return TRUE;
  }
  if (place != TK_NO_PLACE) {
    const guint64 after_loss = find_lost_records (follower, place);

    go_to (follower, after_loss > 0 ? TK_PLACE (after_loss, 0) : place);
    return TRUE;
  }
  if ((tk_follower_segment (follower) || list->complete || must_decide) &&
      may_be_overtaken (follower)) {
    tk_follow_leave_frame (follower);
    follower->unmatched.is_excused = TRUE;
    tk_follower_report_unmatched (follower);
    return TRUE;
  }

  place = find_later_frame (follower, &reach);
  if (place != TK_NO_PLACE && (reach < list->end || list->complete || must_decide)) {
    while (follower->unknown > 0)
      tk_follow_leave_frame (follower);
    if ((reach == list->end && !is_due (follower, follower->last_unmatched_time)) ||
        tk_follower_lacks_records (follower, reach))
      tk_follower_report_unmatched (follower);
    go_to (follower, place);
    return TRUE;
  }
  if (!must_decide)
    return FALSE;

  tk_follow_leave_frame (follower);
  if (is_due (follower, follower->last_unmatched_time))
    pair_unmatched (follower, TK_NO_PLACE);
  tk_follower_report_unmatched (follower);
  return TRUE;
}

/* Whether @arrival is a spare unit of the recording, but not the one that is due at @place. */
static gboolean
is_stray_spare (TkFollower *follower, TkArrival *arrival, TkPlace place)
{
  if (!arrival->frames.spare || place == position (follower) || !follower->located)
    return FALSE;

  const TkPlace known = tk_segment_list_find (
      follower->list, tk_comparer_mark (follower->comparer, arrival), 0, TK_NO_TIME);
  return known != TK_NO_PLACE &&
      tk_segment_list_at (follower->list, TK_PLACE_SEGMENT (known))->frame_list->has_marks &&
      tk_segment_list_can_spare (follower->list, known);
}

gboolean
tk_follow_frames (TkFollower *follower, gboolean must_decide)
{
  const TkSegment *segment = tk_follower_segment (follower);
  const gboolean in_file = follower->options.clock != NULL;
  const gboolean is_lost = in_file && !follower->located;

  if (is_lost && !follower->has_shift && !look_ahead (follower, must_decide))
    return FALSE;

  if (segment && !is_lost && follower->next == 0 && follower->unmatched.units == 0 &&
      !follower->tried) {
    if (follower->waiting.length < count_listed (segment) && !must_decide)
      return FALSE;
    follower->tried = TRUE;
    if (count_listed (segment) > 0 && accept_whole (follower, segment))
      return TRUE;
  }

  TkArrival *first = g_queue_peek_head (&follower->waiting);
  const TkPlace place = find (follower, first, position (follower));
  if (is_stray_spare (follower, first, place)) {
    tk_arrival_unref (tk_follower_pop (follower));
    follower->outcome.spared++;
    return TRUE;
  }
  return (in_file ? step_in_file : step_live) (follower, place, must_decide);
}

void
tk_follow_last_unmatched (TkFollower *follower)
{
  if (!follower->options.may_be_torn || follower->unmatched.frames > 1)
    pair_unmatched (follower, TK_NO_PLACE);
  tk_follower_report_unmatched (follower);
}
