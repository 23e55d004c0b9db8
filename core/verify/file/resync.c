/* Finds segments again after bytes were cut out of a file or put into it. */
#include "frames/anchor.h"
#include "verify/file/compare.h"

#define CHUNK_SIZE ((gsize) 1 << 20)
#define MAX_BATCH 256

/* Repeating content has an anchor in many places, and each try hashes a segment. */
#define MAX_TRIES 4

/* A bit for each start of an anchor saves nearly all looks into the table. */
#define FILTER_BITS 20

/* Neighbouring segments that are not found yet, and the part of the file that is left for them. */
typedef struct {
  guint first, end;
  guint64 low, high;
} Gap;

typedef struct {
  const TkSegment *segments;
  TkFileComparison *file;

  GTree *anchored; /* from the anchor of a mismatch to its TkSegment */
  guint8 *tries;   /* for each segment */
  guint8 filter[(1 << FILTER_BITS) / 8];
  guint8 chunk[CHUNK_SIZE];
} Search;

static gboolean
fits (const TkSegment *segment, gint64 shift, const Gap *gap)
{
  const gint64 start = (gint64) segment->offset + shift;

  return start >= (gint64) gap->low && (guint64) start + segment->size <= gap->high;
}

/* Goes from the segment @from by @step for as long as they match at @shift, and returns how many
 * did. Most tries fail at once, so the batches start small. */
static guint
follow (Search *search, const Gap *gap, guint from, int step, gint64 shift)
{
  TkMessage messages[MAX_BATCH];
  guint matched = 0;

  for (guint batch = 1;; batch = MIN (2 * batch, MAX_BATCH)) {
    guint count = 0;

    for (guint i = from + matched * (guint) step; count < batch && i >= gap->first &&
         i < gap->end && fits (&search->segments[i], shift, gap);
         i += (guint) step)
      messages[count++].source = tk_input_source (search->file->input,
          search->segments[i].offset + (guint64) shift, search->segments[i].size);
    if (count == 0 || !tk_backend_hash (search->file->backend, messages, count, NULL))
      return matched;

    for (guint done = 0; done < count; done++, matched++) {
      const guint i = from + matched * (guint) step;

      if (messages[done].failure ||
          !tk_digest_equal (&messages[done].digest, &search->segments[i].digest))
        return matched;
      search->file->states[i] = TK_SEGMENT_SHIFTED;
      search->file->shifts[i] = shift;
    }
  }
}

static gsize
filter_bit (guint64 anchor)
{
  return anchor >> (TK_ANCHOR_BITS - FILTER_BITS);
}

/* Tries the segment whose anchor was seen in the window at @window. Where it is there, so are its
 * neighbours up to the next damage, and @gap shrinks to what follows them. */
static gboolean
try_anchor (Search *search, Gap *gap, guint64 anchor, guint64 window)
{
  const TkSegment *segment = g_tree_lookup (search->anchored, &anchor);

  if (!segment)
    return FALSE;

  const guint i = (guint) (segment - search->segments);
  const gint64 shift = (gint64) (window - tk_anchor_offset (segment->size) - segment->offset);
  if (i < gap->first || i >= gap->end || shift == 0 || !fits (segment, shift, gap) ||
      search->tries[i] == MAX_TRIES)
    return FALSE;

  search->tries[i]++;
  const guint matched = follow (search, gap, i, 1, shift);
  if (matched == 0)
    return FALSE;
  follow (search, gap, i - 1, -1, shift);

  const TkSegment *last = &segment[matched - 1];
  gap->first = i + matched;
  gap->low = last->offset + last->size + (guint64) shift;
  return TRUE;
}

/* Looks at each window in the chunk of @size bytes from @start. Returns whether @gap shrank. */
static gboolean
scan_chunk (Search *search, Gap *gap, guint64 start, gsize size)
{
  const guint8 *bytes = search->chunk;
  const guint64 oldest_weight = tk_anchor_leaving_factor ();
  guint64 sum = 0;

  for (gsize i = 0; i < TK_ANCHOR_WINDOW; i++)
    sum = tk_anchor_add_byte (sum, bytes[i]);

  for (gsize at = 0;; at++) {
    const guint64 anchor = tk_anchor_from_sum (sum);
    const gsize bit = filter_bit (anchor);

    if ((search->filter[bit / 8] >> bit % 8 & 1) && try_anchor (search, gap, anchor, start + at))
      return TRUE;
    if (at + TK_ANCHOR_WINDOW == size)
      return FALSE;
    sum = tk_anchor_add_byte (sum - bytes[at] * oldest_weight, bytes[at + TK_ANCHOR_WINDOW]);
  }
}

static void
scan (Search *search, Gap gap)
{
  const TkSource file = tk_input_source (search->file->input, 0, gap.high);

  for (guint64 start = gap.low; gap.first < gap.end && start + TK_ANCHOR_WINDOW <= gap.high;) {
    const gsize size = MIN (CHUNK_SIZE, gap.high - start);

    if (tk_source_read (&file, start, size, search->chunk) != 0)
      return;
    start = scan_chunk (search, &gap, start, size) ? gap.low : start + size - TK_ANCHOR_WINDOW + 1;
  }
}

/* A sealed file ends with its last segment. That takes no anchor, and spares most of the scan. */
static void
follow_from_end (Search *search, Gap *gap, guint64 sealed_size)
{
  const gint64 shift = (gint64) (gap->high - sealed_size);
  const guint matched = shift != 0 ? follow (search, gap, gap->end - 1, -1, shift) : 0;

  gap->end -= matched;
  if (matched > 0)
    gap->high = search->segments[gap->end].offset + (guint64) shift;
}

static void
list_anchors (Search *search, guint count)
{
  for (guint i = count; i-- > 0;) {
    const TkSegment *segment = &search->segments[i];
    const gsize bit = filter_bit (segment->anchor);

    if (tk_state_is_mismatch (search->file->states[i]) && segment->anchor != TK_NO_ANCHOR) {
      g_tree_replace (search->anchored, (gpointer) &segment->anchor, (gpointer) segment);
      search->filter[bit / 8] |= 1 << bit % 8;
    }
  }
}

void
tk_file_resync (TkFileComparison *file)
{
  const TkManifest *manifest = file->manifest;
  const guint count = manifest->segments->len;
  g_autofree Search *search = g_new0 (Search, 1);
  g_autofree guint8 *tries = g_malloc0 (count);
  g_autoptr (GTree) anchored = tk_map_of_integers_new (NULL);

  search->segments = tk_segment_at (manifest->segments, 0);
  search->file = file;
  search->anchored = anchored;
  search->tries = tries;
  file->shifts = g_new0 (gint64, count);
  list_anchors (search, count);

  for (guint first = 0, end; first < count; first = end + 1) {
    for (end = first; end < count && tk_state_is_mismatch (file->states[end]);)
      end++;

    Gap gap = { first, end, search->segments[first].offset,
      end < count ? search->segments[end].offset : file->input->size };

    /* One segment between two that are in place has nowhere else to be. */
    if (end == first || (end == first + 1 && end < count))
      continue;
    if (end == count && manifest->sealed)
      follow_from_end (search, &gap, manifest->seal.size);
    scan (search, gap);
  }
}
