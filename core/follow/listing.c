#include "follow/listing.h"

#include <string.h>

/* Sorted rather than hashed, since silence and still pictures give thousands of equal marks. */
typedef struct {
  TkMark mark;
  TkPlace place;
} Entry;

static const TkMark no_mark;

static void
clear_listed (gpointer data)
{
  tk_roster_unref (((TkListed *) data)->segment.roster);
}

TkListing *
tk_listing_new (void)
{
  TkListing *listing = g_new0 (TkListing, 1);

  listing->time = TK_NO_PERIOD;
  listing->listed = g_array_new (FALSE, FALSE, sizeof (TkListed));
  listing->index = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_array_set_clear_func (listing->listed, clear_listed);
  return listing;
}

void
tk_listing_free (TkListing *listing)
{
  if (!listing)
    return;
  g_array_unref (listing->listed);
  g_array_unref (listing->index);
  g_free (listing);
}

void
tk_listing_add (TkListing *listing, const TkSegment *segment, gint64 now)
{
  const TkListed listed = { *segment, segment->offset != listing->offset, now };

  tk_roster_ref (segment->roster);
  g_array_append_val (listing->listed, listed);
  listing->end++;
  listing->offset = segment->offset + segment->size;
  tk_period_include (&listing->time, segment->time);
}

static guint64
first_number (const TkListing *listing)
{
  return listing->end - listing->listed->len;
}

/* The index has to be made anew after it, so this is done in large steps. */
void
tk_listing_forget (TkListing *listing, guint64 number)
{
  const guint count = (guint) (number - first_number (listing));

  if (count == 0 || count < listing->listed->len / 2)
    return;
  g_array_remove_range (listing->listed, 0, count);
  listing->indexed = 0;
}

const TkListed *
tk_listing_get (const TkListing *listing, guint64 number)
{
  return number < listing->end
      ? &g_array_index (listing->listed, TkListed, number - first_number (listing))
      : NULL;
}

gint64
tk_listing_time (const TkListing *listing, TkPlace place)
{
  const TkSegment *segment = &tk_listing_get (listing, TK_PLACE_SEGMENT (place))->segment;

  return segment->roster->frames
      ? tk_roster_frame (segment->roster, place % TK_MAX_LISTED_FRAMES)->time
      : segment->time.start;
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const Entry *left = a, *right = b;
  const int order = memcmp (&left->mark, &right->mark, sizeof left->mark);

  return order ? order : (left->place > right->place) - (left->place < right->place);
}

static TkMark
mark_of_anchor (guint64 anchor)
{
  TkMark mark = { .bytes[sizeof anchor] = 1 };

  memcpy (mark.bytes, &anchor, sizeof anchor);
  return mark;
}

static void
make_index (TkListing *listing)
{
  g_array_set_size (listing->index, 0);
  for (guint64 number = first_number (listing); number < listing->end; number++) {
    const TkRoster *roster = tk_listing_get (listing, number)->segment.roster;

    if (!roster->frames)
      g_array_append_vals (
          listing->index, &(Entry){ mark_of_anchor (roster->anchor), TK_PLACE (number, 0) }, 1);
    for (guint i = 0; roster->frames && i < roster->frames->len; i++)
      g_array_append_vals (
          listing->index, &(Entry){ tk_roster_frame (roster, i)->mark, TK_PLACE (number, i) }, 1);
  }
  g_array_sort (listing->index, compare_entries);
  listing->indexed = listing->end;
}

/* The first entry that is not before @wanted. */
static guint
seek (TkListing *listing, Entry wanted)
{
  if (listing->indexed != listing->end)
    make_index (listing);

  guint low = 0, high = listing->index->len;
  while (low < high) {
    const guint middle = low + (high - low) / 2;

    if (compare_entries (&g_array_index (listing->index, Entry, middle), &wanted) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static TkPlace
place_at (const TkListing *listing, guint entry)
{
  return g_array_index (listing->index, Entry, entry).place;
}

static gboolean
is_before (const TkListing *listing, TkPlace place, gint64 time)
{
  const gint64 own = tk_listing_time (listing, place);

  return own != TK_NO_TIME && own < time;
}

/* Reordered frames keep times from being quite sorted, which only makes the choice less good. */
static TkPlace
find (TkListing *listing, TkMark mark, TkPlace from, gint64 not_before)
{
  const guint first = seek (listing, (Entry){ mark, from });
  const guint end = seek (listing, (Entry){ mark, TK_NO_PLACE });
  guint low = first, high = end;

  if (first == end)
    return TK_NO_PLACE;
  while (low < high && is_before (listing, place_at (listing, low), not_before)) {
    const guint middle = low + (high - low) / 2;

    if (is_before (listing, place_at (listing, middle), not_before))
      low = middle + 1;
    else
      high = middle;
  }
  return place_at (listing, low < end ? low : first);
}

TkPlace
tk_listing_find (TkListing *listing, const TkMark *mark, TkPlace from, gint64 not_before)
{
  const TkPlace marked = find (listing, *mark, from, not_before);
  const TkPlace unmarked = find (listing, no_mark, from, not_before);

  return MIN (marked, unmarked);
}

TkPlace
tk_listing_find_anchor (TkListing *listing, guint64 anchor, TkPlace from, gint64 not_before)
{
  return find (listing, mark_of_anchor (anchor), from, not_before);
}

TkPlace
tk_listing_find_unique (TkListing *listing, const TkMark *mark)
{
  const guint first = seek (listing, (Entry){ *mark, 0 });

  return seek (listing, (Entry){ *mark, TK_NO_PLACE }) == first + 1 ? place_at (listing, first)
                                                                    : TK_NO_PLACE;
}
