/* Widens what a user asks for to whole segments, so that a player can start again after each cut.
 */
#include "record/excerpt.h"

#include "base/words.h"

/* How much an excerpt may take in unasked, to start at a keyframe. Encoders default to 250 frames.
 */
#define MAX_LEAD (10 * G_TIME_SPAN_SECOND)

/* Segments that play one after another: those of a track, or of a file after its header. */
typedef struct {
  int track;
  GArray *segments; /* copies */
  gboolean starts_anywhere;
} Lane;

static void
clear_lane (gpointer lane)
{
  g_array_unref (((Lane *) lane)->segments);
}

static GArray *
list_lanes (const GArray *segments, gboolean starts_anywhere)
{
  GArray *lanes = g_array_new (FALSE, FALSE, sizeof (Lane));
  GArray *of_track[TK_MAX_TRACKS] = { NULL };

  g_array_set_clear_func (lanes, clear_lane);
  for (guint i = tk_segments_count_header (segments); i < segments->len; i++) {
    const TkSegment *segment = tk_segment_at (segments, i);

    if (!of_track[segment->track]) {
      const Lane lane = { segment->frame_list ? segment->track : TK_ALL_TRACKS,
        g_array_new (FALSE, FALSE, sizeof (TkSegment)), starts_anywhere };

      of_track[segment->track] = lane.segments;
      g_array_append_val (lanes, lane);
    }
    g_array_append_vals (of_track[segment->track], segment, 1);
  }
  return lanes;
}

/* It is true of both ends of the lane. */
static gboolean
can_part_before (const Lane *lane, guint place)
{
  if (place == 0 || place == lane->segments->len)
    return TRUE;

  const TkSegment *segment = tk_segment_at (lane->segments, place);
  return segment->frame_list ? tk_frame_list_is_entry (segment->frame_list, 0)
                             : segment->entry || lane->starts_anywhere;
}

/* Returns whether any segment lies in @period. */
static gboolean
find_overlap (const Lane *lane, TkPeriod period, guint *first, guint *last)
{
  *first = lane->segments->len;
  for (guint i = 0; i < lane->segments->len; i++) {
    if (tk_period_overlaps (tk_segment_at (lane->segments, i)->time, period)) {
      *first = MIN (*first, i);
      *last = i;
    }
  }
  return *first < lane->segments->len;
}

static void
add_run (TkCut *cut, const Lane *lane, guint first, guint last)
{
  const TkSegmentRun run = { tk_segment_at (lane->segments, first)->index,
    tk_segment_at (lane->segments, last)->index, lane->track };

  g_array_append_val (cut->runs, run);
}

/* A cut also starts where a player can, or a cluster or a fragment before it would be torn. */
static void
cut_out (TkCut *cut, const Lane *lane, const TkWish *wish)
{
  guint first = 0, last = lane->segments->len - 1;

  if (wish->track == TK_ALL_TRACKS ? !find_overlap (lane, wish->period, &first, &last)
                                   : wish->track != lane->track)
    return;
  while (!can_part_before (lane, first))
    first--;
  while (!can_part_before (lane, last + 1))
    last++;
  add_run (cut, lane, first, last);
}

/* Marks what is kept of @lane for @period. Returns when that starts, or TK_NO_TIME for nothing. */
static gint64
keep (const Lane *lane, TkPeriod period, guint8 *is_kept)
{
  const TkSegment *segments = tk_segment_at (lane->segments, 0);
  guint first, last = 0;

  if (!find_overlap (lane, period, &first, &last))
    return TK_NO_TIME;
  first += tk_start_only_overhangs (segments, first, last, period);
  last -= tk_end_only_overhangs (segments, first, last, period);
  while (!can_part_before (lane, first))
    first--;
  memset (is_kept + first, TRUE, last + 1 - first);
  return tk_period_overlaps (segments[first].time, period) ? period.start
                                                           : MAX (segments[first].time.start, 0);
}

/* A file may end within a cluster or a fragment, but nothing may follow there. */
static void
cut_the_rest (TkCut *cut, const Lane *lane, guint8 *is_kept)
{
  const guint count = lane->segments->len;
  guint end = count;

  while (lane->track == TK_ALL_TRACKS && end > 0 && !is_kept[end - 1])
    end--;
  for (guint i = 1; i < end; i++)
    is_kept[i] |= is_kept[i - 1] && !can_part_before (lane, i);
  for (guint first = 0, next = 0; first < count; first = next + 1) {
    for (next = first; next < count && !is_kept[next];)
      next++;
    if (next > first)
      add_run (cut, lane, first, next - 1);
  }
}

static gboolean
refuse_time (const TkEdit *edit, const TkInput *input, const GArray *segments, GError **error)
{
  const TkPeriod whole = tk_segments_time (segments, 0, segments->len);

  return tk_edit_refuse (error, edit, input, "No segment lies in %s; it runs from %s to %s",
      edit->count > 1 ? "one of those times" : "that time", tk_words_time (whole.start).text,
      tk_words_time (whole.end).text);
}

static gboolean
cut_around (const TkEdit *edit, const TkInput *input, const GArray *segments, const GArray *lanes,
    GArray *cuts, GError **error)
{
  TkCut *cut = tk_cuts_add (cuts, edit->wishes[0].reason);
  g_autofree guint8 *is_met = g_malloc0 (edit->count);

  for (guint number = 0; number < lanes->len; number++) {
    const Lane *lane = &g_array_index (lanes, Lane, number);
    g_autofree guint8 *is_kept = g_malloc0 (lane->segments->len);

    for (gsize i = 0; i < edit->count; i++) {
      const gint64 start = keep (lane, edit->wishes[i].period, is_kept);

      is_met[i] |= start != TK_NO_TIME;
      if (start != TK_NO_TIME && edit->wishes[i].period.start - start > MAX_LEAD)
        return tk_edit_refuse (error, edit, input,
            "It could start no later than at %s and still play; ask for that start, if all of it "
            "may be handed on",
            tk_words_time (start).text);
    }
    cut_the_rest (cut, lane, is_kept);
  }
  return !memchr (is_met, FALSE, edit->count) || refuse_time (edit, input, segments, error);
}

static gboolean
cut_each (const TkEdit *edit, const TkInput *input, const GArray *segments, const GArray *lanes,
    GArray *cuts, GError **error)
{
  for (const TkWish *wish = edit->wishes; wish < edit->wishes + edit->count; wish++) {
    TkCut *cut = tk_cuts_add (cuts, wish->reason);

    for (guint number = 0; number < lanes->len; number++)
      cut_out (cut, &g_array_index (lanes, Lane, number), wish);
    if (cut->runs->len == 0)
      return wish->track == TK_ALL_TRACKS
          ? refuse_time (edit, input, segments, error)
          : tk_edit_refuse (error, edit, input, "Its manifest lists no track %d", wish->track);
  }
  return TRUE;
}

GArray *
tk_edit_find_cuts (const TkEdit *edit, const TkInput *input, const GArray *segments,
    gboolean starts_anywhere, GError **error)
{
  g_autoptr (GArray) lanes = list_lanes (segments, starts_anywhere);
  g_autoptr (GArray) cuts = tk_cuts_new ();

  return (edit->keeps ? cut_around : cut_each) (edit, input, segments, lanes, cuts, error)
      ? g_steal_pointer (&cuts)
      : NULL;
}
