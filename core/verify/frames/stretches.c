#include "verify/frames/compare.h"
#include "verify/frames/runs.h"

/* No codec shows a frame before one that was decoded more than this many units earlier. */
#define MAX_REORDERING 256

/* In microseconds, for frames that were listed without a time. */
#define USUAL_STEP 20000

static const TkSegment *
segment_at (const TkProvedTrack *track, TkPlace place)
{
  return tk_segment_list_at (track->finding->list, TK_PLACE_SEGMENT (place));
}

static TkPlace
find_next_needed (const TkProvedTrack *track, const TkPacketFinding *packet)
{
  const TkSegmentList *list = track->finding->list;

  return tk_segment_list_find_next_needed (list, tk_segment_list_step (list, packet->last));
}

static gboolean
is_vouched (const TkResult *result, const TkSegment *segment)
{
  const GArray *spans = result->spans[TK_SPANS_NOT_VOUCHED];

  for (guint i = 0; i < spans->len; i++)
    if (segment->index >= tk_span_at (spans, i)->first_segment &&
        segment->index <= tk_span_at (spans, i)->last_segment)
      return FALSE;
  return TRUE;
}

static gboolean
is_proved (const TkProvedTrack *track, const TkPacketFinding *packet, const TkResult *result)
{
  const gboolean has_marks = result->weighing->vouched[TK_BY_HASH] != TK_VOUCHED_CONTENT;

  if (packet->first == TK_NO_PLACE)
    return FALSE;
  for (guint64 number = TK_PLACE_SEGMENT (packet->first); number <= TK_PLACE_SEGMENT (packet->last);
       number++) {
    const TkOutcome *outcome = &g_array_index (track->finding->outcomes, TkOutcome, number);
    const TkSegment *segment = tk_segment_list_at (track->finding->list, number);

    if (outcome->differs || outcome->unproved || segment->lost || !(outcome->whole || has_marks) ||
        !is_vouched (result, segment))
      return FALSE;
  }
  return TRUE;
}

/* Whether the picture in @packet has more units, which are not in @next either. */
static gboolean
is_torn (const TkProvedTrack *track, const TkPacketFinding *packet, const TkPacketFinding *next)
{
  const TkPlace due = find_next_needed (track, packet);

  return !track->is_sound && due != TK_NO_PLACE && (!next || next->first > due) &&
      packet->time != TK_NO_TIME &&
      tk_segment_list_time (track->finding->list, due) == packet->time;
}

/* Frames are reordered, so it is the earliest of those that come after @packet. */
static gint64
find_first_lacking (const TkProvedTrack *track, const TkPacketFinding *packet)
{
  const TkSegmentList *list = track->finding->list;
  TkPlace place = find_next_needed (track, packet);
  TkPeriod times = TK_NO_PERIOD;

  if (place == TK_NO_PLACE)
    return G_MAXINT64;
  for (guint i = 0; i < MAX_REORDERING && TK_PLACE_SEGMENT (place) < list->end; i++) {
    const gint64 time = tk_segment_list_time (list, place);

    tk_period_include (&times, (TkPeriod){ time, time });
    place = tk_segment_list_step (list, place);
  }
  return times.start != TK_NO_TIME ? times.start : packet->time;
}

/* Whether @packet is hidden although the manifest does not say so, and is no padding. */
static gboolean
is_cut_off (const TkProvedTrack *track, const TkPacketFinding *packet)
{
  const TkFrameList *list = segment_at (track, packet->first)->frame_list;

  return packet->is_hidden && !tk_segment_list_is_padding (track->finding->list, packet->first) &&
      !(tk_frame_list_get (list, packet->first % TK_MAX_LISTED_FRAMES)->flags & TK_FRAME_HIDDEN);
}

/* Whether the packet @number goes on from the one before it. @shown is the earliest time so far. A
 * container can hide the frames before that, and an encoder's padding, but none in between. */
static gboolean
goes_on (const TkProvedTrack *track, guint number, gint64 shown)
{
  const TkPacketFinding *packet = tk_proved_packet (track, number), *before = packet - 1;
  const gboolean has_samples = !segment_at (track, packet->first)->frame_list->frames;

  return (!has_samples || packet->number == before->number + 1) &&
      packet->first <= find_next_needed (track, before) &&
      (!packet->is_hidden || packet->time < shown ||
          tk_segment_list_is_padding (track->finding->list, packet->first));
}

/* Returns where it ends. */
static guint
add_stretch (TkProvedTrack *track, guint from)
{
  TkStretch stretch = { from, from, G_MAXINT64 };
  gboolean is_cut = tk_proved_packet (track, from)->first >
      tk_segment_list_find_next_needed (track->finding->list, 0);

  do {
    const TkPacketFinding *packet = tk_proved_packet (track, stretch.to++);

    is_cut |= is_cut_off (track, packet);
    stretch.start = packet->is_hidden ? stretch.start : MIN (stretch.start, packet->time);
  } while (stretch.to < track->packets->len && goes_on (track, stretch.to, stretch.start));

  stretch.end = find_first_lacking (track, tk_proved_packet (track, stretch.to - 1));
  if (stretch.start < stretch.end) {
    stretch.start = is_cut ? stretch.start : G_MININT64;
    g_array_append_val (track->stretches, stretch);
  }
  return stretch.to;
}

void
tk_proved_track_init (TkProvedTrack *track, const TkTrackFinding *finding, const TkResult *result)
{
  const TkFrameList *first = tk_segment_list_at (finding->list, 0)->frame_list;
  g_autoptr (GArray) proved = g_array_new (FALSE, FALSE, sizeof (TkPacketFinding));
  gint64 time = -USUAL_STEP;

  *track = (TkProvedTrack){ finding, tk_frame_list_is_of_sound (first),
    tk_frame_list_is_aside (first), g_array_new (FALSE, FALSE, sizeof (TkPacketFinding)),
    g_array_new (FALSE, FALSE, sizeof (TkStretch)) };
  for (guint i = 0; i < finding->packets->len; i++)
    if (is_proved (track, &g_array_index (finding->packets, TkPacketFinding, i), result))
      g_array_append_vals (proved, &g_array_index (finding->packets, TkPacketFinding, i), 1);

  for (guint i = 0; i < proved->len; i++) {
    const TkPacketFinding *found = &g_array_index (proved, TkPacketFinding, i);
    TkPacketFinding packet = *found;

    packet.time = time = packet.time != TK_NO_TIME ? packet.time : time + USUAL_STEP;
    if (!is_torn (track, found, i + 1 < proved->len ? found + 1 : NULL))
      g_array_append_val (track->packets, packet);
  }
  for (guint from = 0; from < track->packets->len;)
    from = add_stretch (track, from);
}

void
tk_proved_track_clear (TkProvedTrack *track)
{
  g_array_unref (track->packets);
  g_array_unref (track->stretches);
}

gint64
tk_proved_track_end (const TkProvedTrack *track, const TkStretch *stretch)
{
  const TkPacketFinding *last = tk_proved_packet (track, stretch->to - 1);

  return stretch->end != G_MAXINT64
      ? stretch->end
      : MAX (segment_at (track, last->last)->time.end, last->time + 1);
}
