/* Which frames of a track a player needs. Muxers drop the others: pictures before the first at
 * which decoding can start, what is hidden at either end, and an encoder's padding of sound. */
#include "verify/follow/segment-list.h"

/* Encoders pad sound at both ends, by no more than this, and some containers hide that. */
#define MAX_PADDING (120 * G_TIME_SPAN_MILLISECOND)
#define MAX_PADDING_PACKETS 2

static const TkFrameList *
list_at (const TkSegmentList *list, TkPlace place)
{
  return tk_segment_list_at (list, TK_PLACE_SEGMENT (place))->frame_list;
}

/* A segment of samples counts as one frame, which is shown. */
static guint
flags_at (const TkSegmentList *list, TkPlace place)
{
  const TkFrameList *own = list_at (list, place);

  return own->frames ? tk_frame_list_get (own, place % TK_MAX_LISTED_FRAMES)->flags
                     : TK_FRAME_ENTRY;
}

TkPlace
tk_segment_list_step (const TkSegmentList *list, TkPlace place)
{
  return place % TK_MAX_LISTED_FRAMES + 1 < list_at (list, place)->count
      ? place + 1
      : TK_PLACE (TK_PLACE_SEGMENT (place) + 1, 0);
}

gboolean
tk_segment_list_is_padding (const TkSegmentList *list, TkPlace place)
{
  const gint64 time = tk_segment_list_time (list, place);

  if (!tk_frame_list_is_of_sound (list_at (list, place)) || !list_at (list, place)->frames)
    return FALSE;
  if (time == TK_NO_TIME)
    return TK_PLACE_SEGMENT (place) == 0;

  /* In a clip, the frames before its start are hidden, and its own first ones pad it. */
  const gboolean is_clip =
      list->shown.start != TK_NO_TIME && list->shown.start - list->time.start >= 2 * MAX_PADDING;
  return time >= list->time.end - MAX_PADDING ||
      (is_clip ? ABS (time - list->shown.start) : time - list->time.start) < MAX_PADDING;
}

void
tk_segment_list_find_needed (TkSegmentList *list, gboolean has_unmarked_padding)
{
  const TkPlace end = TK_PLACE (list->end, 0);
  TkPlace entry = TK_NO_PLACE;
  guint64 count = 0, seen = 0;

  for (TkPlace place = 0; place < end; place = tk_segment_list_step (list, place), count++) {
    const gint64 time = tk_segment_list_time (list, place);

    if (!(flags_at (list, place) & TK_FRAME_HIDDEN))
      tk_period_include (&list->shown, (TkPeriod){ time, time });
  }
  for (TkPlace place = 0; place < end; place = tk_segment_list_step (list, place), seen++) {
    const guint flags = flags_at (list, place);
    const gboolean is_padding = has_unmarked_padding &&
        MIN (seen, count - 1 - seen) < MAX_PADDING_PACKETS &&
        tk_segment_list_is_padding (list, place);

    entry = flags & TK_FRAME_ENTRY ? place : entry;
    if (entry == TK_NO_PLACE || flags & TK_FRAME_HIDDEN || is_padding)
      continue;
    if (list->needed_end == TK_NO_PLACE)
      list->needed_from = entry;
    list->needed_end = place + 1;
  }
}

gboolean
tk_segment_list_can_spare (const TkSegmentList *list, TkPlace place)
{
  return place < list->needed_from || place >= list->needed_end ||
      flags_at (list, place) & TK_FRAME_SPARE;
}

TkPlace
tk_segment_list_find_next_needed (const TkSegmentList *list, TkPlace place)
{
  for (; TK_PLACE_SEGMENT (place) < list->end; place = tk_segment_list_step (list, place))
    if (!tk_segment_list_can_spare (list, place))
      return place;
  return TK_NO_PLACE;
}
