#include "verify/follow/segment-list.h"

/* The index is sorted rather than hashed, since silence and still pictures give thousands of equal
 * marks. It has an entry for each frame, so that holds just enough of the mark to spare most
 * comparisons a look at the whole. */
typedef struct {
  guint64 head : 24;
  TkPlace place : 40;
} Entry;

static const TkMark no_mark;

static void
clear_listed (gpointer data)
{
  tk_frame_list_unref (((TkListedSegment *) data)->segment.frame_list);
}

TkSegmentList *
tk_segment_list_new (void)
{
  TkSegmentList *list = g_new0 (TkSegmentList, 1);

  list->time = list->shown = TK_NO_PERIOD;
  list->needed_end = TK_NO_PLACE;
  list->listed = g_array_new (FALSE, FALSE, sizeof (TkListedSegment));
  list->index = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_array_set_clear_func (list->listed, clear_listed);
  return list;
}

void
tk_segment_list_free (TkSegmentList *list)
{
  if (!list)
    return;
  g_array_unref (list->listed);
  g_array_unref (list->index);
  g_free (list);
}

void
tk_segment_list_add (TkSegmentList *list, const TkSegment *segment, gint64 now)
{
  const TkListedSegment listed = { *segment, segment->offset - list->offset, now };

  g_atomic_rc_box_acquire (segment->frame_list);
  g_array_append_val (list->listed, listed);
  list->end++;
  list->offset = segment->offset + segment->size;
  tk_period_include (&list->time, segment->time);
}

static guint64
first_number (const TkSegmentList *list)
{
  return list->end - list->listed->len;
}

/* The index has to be made anew after it, so this is done in large steps. */
void
tk_segment_list_forget (TkSegmentList *list, guint64 number)
{
  const guint count = (guint) (number - first_number (list));

  if (count == 0 || count < list->listed->len / 2)
    return;
  g_array_remove_range (list->listed, 0, count);
  list->indexed = 0;
}

const TkListedSegment *
tk_segment_list_get (const TkSegmentList *list, guint64 number)
{
  return number < list->end
      ? &g_array_index (list->listed, TkListedSegment, number - first_number (list))
      : NULL;
}

gint64
tk_segment_list_time (const TkSegmentList *list, TkPlace place)
{
  const TkSegment *segment = &tk_segment_list_get (list, TK_PLACE_SEGMENT (place))->segment;

  return segment->frame_list->frames
      ? tk_frame_list_get (segment->frame_list, place % TK_MAX_LISTED_FRAMES)->time
      : segment->time.start;
}

static TkMark
mark_of_anchor (guint64 anchor)
{
  TkMark mark = { .bytes[sizeof anchor] = 1 };

  memcpy (mark.bytes, &anchor, sizeof anchor);
  return mark;
}

static TkMark
mark_at (const TkSegmentList *list, TkPlace place)
{
  const TkFrameList *own = tk_segment_list_at (list, TK_PLACE_SEGMENT (place))->frame_list;

  return own->frames ? tk_frame_list_get (own, place % TK_MAX_LISTED_FRAMES)->mark
                     : mark_of_anchor (own->anchor);
}

/* By mark, and then by place. */
static int
compare_to (const TkSegmentList *list, Entry entry, TkMark mark, TkPlace place)
{
  const TkMark own = mark_at (list, entry.place);
  const int order = memcmp (&own, &mark, sizeof mark);

  return order ? order : (entry.place > place) - (entry.place < place);
}

static int
compare_entries (gconstpointer a, gconstpointer b, gpointer list)
{
  const Entry *left = a, *right = b;

  return left->head != right->head
      ? (int) left->head - (int) right->head
      : compare_to (list, *left, mark_at (list, right->place), right->place);
}

static void
make_index (TkSegmentList *list)
{
  g_array_set_size (list->index, 0);
  for (TkPlace place = TK_PLACE (first_number (list), 0); place < TK_PLACE (list->end, 0);
       place = tk_segment_list_step (list, place)) {
    const TkMark mark = mark_at (list, place);
    const Entry entry = { mark.bytes[0] << 16 | mark.bytes[1] << 8 | mark.bytes[2], place };

    g_array_append_val (list->index, entry);
  }
  g_array_sort_with_data (list->index, compare_entries, list);
  list->indexed = list->end;
}

/* The first entry that is not before @mark at @place. */
static guint
seek (TkSegmentList *list, TkMark mark, TkPlace place)
{
  if (list->indexed != list->end)
    make_index (list);

  guint low = 0, high = list->index->len;
  while (low < high) {
    const guint middle = low + (high - low) / 2;

    if (compare_to (list, g_array_index (list->index, Entry, middle), mark, place) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static TkPlace
place_at (const TkSegmentList *list, guint entry)
{
  return g_array_index (list->index, Entry, entry).place;
}

static gboolean
is_before (const TkSegmentList *list, TkPlace place, gint64 time)
{
  const gint64 own = tk_segment_list_time (list, place);

  return own != TK_NO_TIME && own < time;
}

/* Reordered frames keep times from being quite sorted, which only makes the choice less good. */
static TkPlace
find (TkSegmentList *list, TkMark mark, TkPlace from, gint64 not_before)
{
  const guint first = seek (list, mark, from);
  const guint end = seek (list, mark, TK_NO_PLACE);
  guint low = first, high = end;

  if (first == end)
    return TK_NO_PLACE;
  while (low < high && is_before (list, place_at (list, low), not_before)) {
    const guint middle = low + (high - low) / 2;

    if (is_before (list, place_at (list, middle), not_before))
      low = middle + 1;
    else
      high = middle;
  }
  return place_at (list, low < end ? low : first);
}

TkPlace
tk_segment_list_find (TkSegmentList *list, const TkMark *mark, TkPlace from, gint64 not_before)
{
  const TkPlace marked = find (list, *mark, from, not_before);
  const TkPlace unmarked = find (list, no_mark, from, not_before);

  return MIN (marked, unmarked);
}

TkPlace
tk_segment_list_find_anchor (TkSegmentList *list, guint64 anchor, TkPlace from, gint64 not_before)
{
  return find (list, mark_of_anchor (anchor), from, not_before);
}

TkPlace
tk_segment_list_find_unique (TkSegmentList *list, const TkMark *mark)
{
  const guint first = seek (list, *mark, 0);

  return seek (list, *mark, TK_NO_PLACE) == first + 1 ? place_at (list, first) : TK_NO_PLACE;
}
