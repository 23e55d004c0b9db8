/* Following pictures and units, which are known again by their marks.
 *
 * A frame is taken for the first listed one with its mark that is still to come. So a stream from
 * which frames are only missing never has a stray, however many of its frames are alike.
 */
#include "follow/follower-private.h"

#include "frames/opaque.h"

/* Encoders pad sound at both ends, and some containers hide that. */
#define MAX_PADDING 100000

/* How far into a file a frame is looked for that tells where it starts. */
#define MAX_LOOKAHEAD 500

/* A single frame may be the only silent one among the records at hand, and yet be of another. */
#define LANDMARKS 2

static guint
count_listed (const TkSegment *segment)
{
  return segment->roster->frames ? segment->roster->frames->len : 0;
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
is_padding (const TkFollower *follower, const TkSegment *segment, gint64 time)
{
  const TkPeriod all = follower->listing->time;

  return tk_roster_is_of_sound (segment->roster) &&
      (time == TK_NO_TIME ? follower->outcome.number == 0
                          : time < all.start + MAX_PADDING || time >= all.end - MAX_PADDING);
}

static gboolean
has_format (const TkSegment *segment, const TkArrival *arrival)
{
  return g_str_equal (segment->roster->format, arrival->frames.format) ||
      tk_opaque_formats_may_agree (segment->roster->format, arrival->frames.format);
}

static gboolean
is_landmark (TkFollower *follower, TkArrival *arrival)
{
  return tk_listing_find_unique (
             follower->listing, tk_comparer_mark (follower->comparer, arrival)) != TK_NO_PLACE;
}

/* Silence that has no record passes for any other silence, so finding that says nothing of where
 * the stream is. */
static void
regain_sight (TkFollower *follower, TkArrival *arrival)
{
  if (!tk_follower_was_blind (follower, follower->outcome.number))
    return;
  follower->landmarks = is_landmark (follower, arrival) ? follower->landmarks + 1 : 0;
  follower->blind = follower->landmarks < LANDMARKS;
  follower->landmarks %= LANDMARKS;
}

/* Live, silence is taken for the earliest that is left, which makes it seem later than it is. */
static void
note_time (TkFollower *follower, gint64 listed, gint64 found)
{
  const gboolean keeps_least = !follower->options.clock && follower->has_shift && !follower->blind;
  const gint64 least = keeps_least ? follower->shift : G_MAXINT64;

  tk_follower_note_time (follower, listed, found);
  follower->shift = MIN (follower->shift, least);
}

/* Where FFmpeg cannot say that sound starts late, it stretches the first packet. */
static gint64
time_of_first (const TkFollower *follower, const TkRoster *roster, gint64 time)
{
  const TkArrival *next = follower->waiting.head ? follower->waiting.head->data : NULL;

  if (!next || time == TK_NO_TIME || !tk_roster_is_of_sound (roster) || roster->frames->len < 2)
    return time;

  const gint64 length = tk_roster_frame (roster, 1)->time - tk_roster_frame (roster, 0)->time;
  const gint64 stretch = next->frames.time.start - time - length;
  return stretch > 0 && stretch <= TK_NEAR_START ? time + stretch : time;
}

/* When the sender changes its parameter sets, the new ones can be lost like any packet. */
static gboolean
may_lack_sets (const TkFollower *follower, const TkSegment *segment, const TkFrames *frame)
{
  return frame->undecodable ||
      (!follower->options.clock && *follower->last_format &&
          !g_str_equal (follower->last_format, segment->roster->format));
}

/* The first waiting frame is the next listed one. */
static void
accept (TkFollower *follower)
{
  const TkSegment *segment = tk_follower_segment (follower);
  const TkListedFrame *listed = tk_roster_frame (segment->roster, follower->next);
  g_autoptr (TkArrival) arrival = tk_follower_pop (follower);
  const TkFrames *frame = &arrival->frames;
  TkOutcome *outcome = &follower->outcome;

  follower->located = follower->located || follower->options.clock || outcome->whole ||
      is_landmark (follower, arrival);
  regain_sight (follower, arrival);
  follower->last_stray_time = TK_NO_TIME;
  note_time (follower, listed->time,
      position (follower) == 0 ? time_of_first (follower, segment->roster, frame->time.start)
                               : frame->time.start);
  if (!has_format (segment, arrival)) {
    set_next (
        follower, may_lack_sets (follower, segment, frame) ? TK_FRAME_MISSING : TK_FRAME_ALTERED);
    return;
  }
  g_strlcpy (follower->last_format, segment->roster->format, sizeof follower->last_format);

  const gboolean is_concealed = follower->options.clock &&
      !frame->hidden != !(listed->flags & TK_FRAME_HIDDEN) &&
      !is_padding (follower, segment, listed->time);

  outcome->unproved |= !g_str_equal (segment->roster->format, frame->format);
  if (follower->options.clock && g_strcmp0 (segment->roster->orientation, frame->orientation) != 0)
    *(frame->orientation ? &outcome->turned : &outcome->unturned) = TRUE;
  g_ptr_array_add (follower->held, g_steal_pointer (&arrival));
  set_next (follower, is_concealed ? TK_FRAME_CONCEALED : TK_FRAME_FOUND);
}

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

static void
stray (TkFollower *follower)
{
  g_autoptr (TkArrival) arrival = tk_follower_pop (follower);
  const TkPeriod time = arrival->frames.time;
  const gboolean is_new = time.start == TK_NO_TIME || time.start != follower->last_stray_time;

  tk_strays_include (&follower->strays, &(TkStrays){ 1, is_new, arrival->source.size, time });
  follower->last_stray_time = time.start;
}

/* Takes strays for the listed frames before @end, altered, for as long as there are both. */
static void
pair_strays (TkFollower *follower, TkPlace end)
{
  TkStrays *strays = &follower->strays;

  while (strays->units > 0 && position (follower) < end && tk_follower_segment (follower)) {
    if (count_listed (tk_follower_segment (follower)) == 0) {
      tk_follower_close (follower);
      continue;
    }
    tk_period_include (&follower->outcome.altered_time, strays->time);
    set_next (follower, TK_FRAME_ALTERED);
    strays->frames = MIN (strays->frames, strays->units - 1);
    if (--strays->units == 0)
      *strays = (TkStrays){ .time = TK_NO_PERIOD };
  }
}

/* @count listed frames before @place, or where the follower is. */
static TkPlace
step_back (const TkFollower *follower, TkPlace place, guint64 count)
{
  guint64 number = TK_PLACE_SEGMENT (place), frame = place % TK_MAX_LISTED_FRAMES;

  while (count > frame && number > follower->outcome.number) {
    count -= frame;
    frame = count_listed (&tk_listing_get (follower->listing, --number)->segment);
  }
  return MAX (TK_PLACE (number, frame - MIN (frame, count)), position (follower));
}

/* Goes to @place, where the next frame belongs, and accounts for the strays on the way. */
static void
go_to (TkFollower *follower, TkPlace place)
{
  follower->blind = tk_follower_was_blind (follower, TK_PLACE_SEGMENT (place));
  if (follower->blind)
    tk_follower_report_strays (follower);
  if (!follower->located)
    skip_to (follower, step_back (follower, place, follower->strays.units));
  pair_strays (follower, place);
  skip_to (follower, place);

  follower->outcome.added += MAX (follower->strays.frames, follower->strays.units > 0);
  follower->strays = (TkStrays){ .time = TK_NO_PERIOD };
}

/* In a file, times choose between frames that are alike. Live, jitter would lead them astray. */
static TkPlace
find (TkFollower *follower, TkArrival *arrival, TkPlace from)
{
  /* Nor may the tree be known yet. */
  if (follower->listing->end == 0)
    return TK_NO_PLACE;

  const TkMark *mark = tk_comparer_mark (follower->comparer, arrival);
  const gint64 due =
      follower->options.clock ? tk_follower_predict (follower, arrival->frames.time.start) : -1;
  const gboolean may_start =
      !follower->located && due <= follower->listing->time.start + TK_NEAR_START;

  return tk_listing_find (
      follower->listing, mark, from, due == TK_NO_TIME || may_start ? TK_NO_TIME : due - TK_NEAR);
}

/* A clip may start with frames that are like many others. Returns whether enough has been seen. */
static gboolean
look_ahead (TkFollower *follower, gboolean hurry)
{
  TkFileClock *clock = follower->options.clock;

  for (const GList *link = g_queue_peek_nth_link (&follower->waiting, follower->unknown); link;
       link = link->next, follower->unknown++) {
    TkArrival *arrival = link->data;
    const TkPlace place =
        tk_listing_find_unique (follower->listing, tk_comparer_mark (follower->comparer, arrival));
    const gint64 listed =
        place == TK_NO_PLACE ? TK_NO_TIME : tk_listing_time (follower->listing, place);

    if (listed != TK_NO_TIME && arrival->frames.time.start != TK_NO_TIME) {
      follower->has_shift = TRUE;
      follower->shift = arrival->frames.time.start - listed;
      *clock = clock->known ? *clock : (TkFileClock){ TRUE, follower->shift };
      return TRUE;
    }
  }
  return hurry || follower->waiting.length >= MAX_LOOKAHEAD;
}

/* One frame from later on must not take the follower past those that are still coming. */
static gboolean
is_out_of_turn (TkFollower *follower, TkPlace place)
{
  TkArrival *next = g_queue_peek_nth (&follower->waiting, 1);

  return next && next->frames.sample_size == 0 && find (follower, next, place + 1) == TK_NO_PLACE &&
      find (follower, next, position (follower)) < place;
}

static gboolean
step_in_file (TkFollower *follower, TkPlace place, gboolean hurry)
{
  if (place != TK_NO_PLACE && follower->waiting.length < 2 && !hurry)
    return FALSE;
  if (place == TK_NO_PLACE || is_out_of_turn (follower, place))
    stray (follower);
  else if (place != position (follower) || follower->strays.units > 0)
    go_to (follower, place);
  else
    accept (follower);
  return TRUE;
}

/* The first waiting frame is unknown, and its record may be yet to come. It is not, if landmarks
 * that follow it are listed: @reach is then their segment, and else the end of the listing. Returns
 * the place of the first frame that is listed, which has follower->unknown before it. */
static TkPlace
find_later_frame (TkFollower *follower, guint64 *reach)
{
  const TkListing *listing = follower->listing;
  TkPlace first = TK_NO_PLACE, last = TK_NO_PLACE;
  guint landmarks = 0, looked = 0;

  if (follower->unknown_until != listing->end)
    follower->unknown = 0;
  follower->unknown_until = listing->end;

  for (const GList *link = g_queue_peek_nth_link (&follower->waiting, follower->unknown);
       link && ((TkArrival *) link->data)->frames.sample_size == 0 && looked < MAX_LOOKAHEAD;
       link = link->next) {
    const TkPlace place = find (follower, link->data, position (follower));

    first = first == TK_NO_PLACE ? place : first;
    follower->unknown += first == TK_NO_PLACE;
    looked += first != TK_NO_PLACE;
    if (place == TK_NO_PLACE || place == last || !is_landmark (follower, link->data))
      continue;
    last = place;
    if (++landmarks == LANDMARKS) {
      *reach = TK_PLACE_SEGMENT (place);
      return first;
    }
  }
  *reach = listing->end;
  return first;
}

/* Whether a frame with @time would be in the segments that are known. */
static gboolean
is_due (const TkFollower *follower, gint64 time)
{
  const TkListing *listing = follower->listing;
  const gint64 due = tk_follower_predict (follower, time);

  if (!tk_follower_segment (follower) || tk_follower_may_have_joined_late (follower) ||
      (follower->located && tk_follower_was_blind (follower, listing->end)))
    return FALSE;
  return listing->has_last || due == TK_NO_TIME || due + TK_NEAR_START < listing->time.end;
}

static gboolean
step_live (TkFollower *follower, TkPlace place, gboolean hurry)
{
  const TkListing *listing = follower->listing;
  guint64 reach;

  if (place == position (follower)) {
    accept (follower);
    return TRUE;
  }
  if (place != TK_NO_PLACE) {
    go_to (follower, place);
    return TRUE;
  }

  place = find_later_frame (follower, &reach);
  if (place != TK_NO_PLACE && (reach < listing->end || listing->complete || hurry)) {
    while (follower->unknown > 0)
      stray (follower);
    if ((reach == listing->end && !is_due (follower, follower->last_stray_time)) ||
        tk_follower_was_blind (follower, reach))
      tk_follower_report_strays (follower);
    go_to (follower, place);
    return TRUE;
  }
  if (!hurry)
    return FALSE;

  stray (follower);
  if (is_due (follower, follower->last_stray_time))
    pair_strays (follower, TK_NO_PLACE);
  tk_follower_report_strays (follower);
  return TRUE;
}

gboolean
tk_follow_frames (TkFollower *follower, gboolean hurry)
{
  const TkSegment *segment = tk_follower_segment (follower);
  const gboolean in_file = follower->options.clock != NULL;
  const gboolean is_lost = in_file && !follower->located;

  if (is_lost && !follower->has_shift && !look_ahead (follower, hurry))
    return FALSE;

  if (segment && !is_lost && follower->next == 0 && follower->strays.units == 0 &&
      !follower->tried) {
    if (follower->waiting.length < count_listed (segment) && !hurry)
      return FALSE;
    follower->tried = TRUE;
    if (count_listed (segment) > 0 && accept_whole (follower, segment))
      return TRUE;
  }

  const TkPlace place =
      find (follower, g_queue_peek_head (&follower->waiting), position (follower));
  return (in_file ? step_in_file : step_live) (follower, place, hurry);
}

void
tk_follow_last_strays (TkFollower *follower)
{
  if (!follower->options.may_be_torn || follower->strays.frames > 1)
    pair_strays (follower, TK_NO_PLACE);
  tk_follower_report_strays (follower);
}
