#include "verify/verdict.h"

static void
add_rewriting (TkReport *report, const TkSegment *segment)
{
  const GArray *changed = report->manifest->in_flight.changed;

  for (guint i = 0; i < changed->len; i++) {
    const TkSpan span = { TK_SPAN_REWRITING, segment->index, segment->index,
      g_array_index (changed, TkRange, i), segment->time };

    g_array_append_val (report->not_covered, span);
  }
}

static void
add_segment (TkReport *report, const TkSegment *segment, TkSegmentState state)
{
  if (state == TK_SEGMENT_SKIPPED)
    return;
  tk_spans_add_segment (report->checked, TK_SPAN_CHECKED, segment);
  report->checked_segments++;

  if (state == TK_SEGMENT_INTACT)
    report->intact_segments++;
  else if (state == TK_SEGMENT_REWRITING)
    add_rewriting (report, segment);
  else if (state == TK_SEGMENT_DIFFERS)
    tk_spans_add_segment (report->damaged, TK_SPAN_DIFFERS, segment);
  else if (state == TK_SEGMENT_MISSING)
    tk_spans_add_segment (report->damaged, TK_SPAN_MISSING, segment);
  else
    tk_spans_add_segment (report->not_covered, TK_SPAN_UNREADABLE, segment);
}

static void
add_unlisted (TkReport *report, guint64 start, guint64 end)
{
  if (!report->partial)
    tk_spans_add_bytes (report->not_covered, TK_SPAN_UNLISTED, start, MIN (end, report->file_size));
}

static void
find_spans (TkReport *report, const guint8 *states)
{
  const TkManifest *manifest = report->manifest;
  const guint64 sealed_size = manifest->sealed ? manifest->seal.size : report->file_size;
  guint64 end = 0;

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

    add_unlisted (report, end, segment->offset);
    add_segment (report, segment, states[i]);
    end = MAX (end, segment->offset + segment->size);
  }

  add_unlisted (report, end, sealed_size);
  if (!report->partial)
    tk_spans_add_bytes (
        report->damaged, TK_SPAN_APPENDED, MAX (end, sealed_size), report->file_size);
}

static void
find_unvouched (TkReport *report)
{
  const TkManifest *manifest = report->manifest;
  const GArray *rewritten = manifest->vouched.rewritten;
  g_autofree guint8 *changed = g_malloc0 (manifest->segments->len + 1);

  for (guint i = 0; i < rewritten->len; i++)
    changed[g_array_index (rewritten, guint64, i)] = TRUE;

  for (guint i = 0; i < manifest->segments->len; i++)
    if (changed[i] || i >= manifest->vouched.segments)
      tk_spans_add_segment (report->not_vouched, changed[i] ? TK_SPAN_REWRITTEN : TK_SPAN_LATER,
          &g_array_index (manifest->segments, TkSegment, i));
}

/* The vouched lines alone can fault no segment that the whole manifest passes, unless a later line
 * rewrote it, which is excused. So all that is left to ask is whether they reach the seal. */
static TkVerdict
judge_vouched (TkReport *report, const TkDigest *expected)
{
  const TkManifest *manifest = report->manifest;

  if (manifest->vouched.sealed) {
    report->vouched = TK_VOUCHED_ALL;
  } else if (manifest->vouched.found) {
    report->vouched = TK_VOUCHED_PART;
    find_unvouched (report);
    return TK_VERDICT_INCOMPLETE;
  } else if (manifest->top_agrees && tk_digest_equal (expected, &manifest->seal.top)) {
    report->vouched = TK_VOUCHED_CONTENT;
  } else {
    report->vouched = TK_VOUCHED_NOTHING;
    return TK_VERDICT_MODIFIED;
  }
  return TK_VERDICT_INTACT;
}

static gboolean
is_foreign_to_frames (const TkReport *report)
{
  const GArray *segments = report->manifest->segments;

  if (report->manifest->covers != TK_COVERS_FRAMES || report->intact_segments > 0 ||
      segments->len == 0)
    return FALSE;

  const TkSegment *last = &g_array_index (segments, TkSegment, segments->len - 1);
  return report->file_size != last->offset + last->size;
}

void
tk_report_judge (TkReport *report, const guint8 *states, const TkDigest *expected)
{
  const TkManifest *manifest = report->manifest;
  TkVerdict verdict = manifest->sealed ? TK_VERDICT_INTACT : TK_VERDICT_INCOMPLETE;

  if (states)
    find_spans (report, states);

  /* A wrong guess at the tree, or at the kind of file, would put damage everywhere. */
  const gboolean foreign = !report->error && is_foreign_to_frames (report);
  if (foreign)
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "The manifest covers frames, and can be checked only against a file that holds just those, "
        "without a container or padding");
  if (foreign || (manifest->shape_guessed && report->intact_segments == 0)) {
    g_array_set_size (report->checked, 0);
    g_array_set_size (report->damaged, 0);
  }

  if (!states || report->error)
    verdict = TK_VERDICT_UNREADABLE;
  if (manifest->faults.total > 0 || report->damaged->len > 0)
    verdict = TK_VERDICT_MODIFIED;
  if (expected && !manifest->refusal)
    verdict = tk_verdict_worse (verdict, judge_vouched (report, expected));
  report->verdict = verdict;
}
