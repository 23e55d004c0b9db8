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

  if (state == TK_SEGMENT_INTACT || state == TK_SEGMENT_SHIFTED)
    report->intact_segments++;
  else if (state == TK_SEGMENT_REWRITING)
    add_rewriting (report, segment);
  else if (state == TK_SEGMENT_DIFFERS)
    tk_spans_add_segment (report->damaged, TK_SPAN_DIFFERS, segment);
  else if (state == TK_SEGMENT_MISSING)
    tk_spans_add_segment (report->damaged, TK_SPAN_MISSING, segment);
  else
    tk_spans_add_segment (
        report->not_covered, state == TK_SEGMENT_LOST ? TK_SPAN_LOST : TK_SPAN_UNREADABLE, segment);
}

static void
add_unlisted (TkReport *report, guint64 start, guint64 end)
{
  if (!report->partial)
    tk_spans_add_bytes (report->not_covered, TK_SPAN_UNLISTED, start, MIN (end, report->file_size));
}

/* @next lies @change bytes further off its place than the last segment that was found. */
static void
add_shift (TkReport *report, const TkSegment *next, gint64 change)
{
  GArray *spans = report->damaged;
  const TkSpanKind kind = change < 0 ? TK_SPAN_CUT : TK_SPAN_INSERTED;
  TkSpan *last = spans->len > 0 ? &g_array_index (spans, TkSpan, spans->len - 1) : NULL;

  if (last && last->kind == TK_SPAN_DIFFERS && last->last_segment + 1 == next->index) {
    last->kind = kind;
    last->change = change;
    return;
  }

  const TkSpan between = { kind, TK_NO_SEGMENT, TK_NO_SEGMENT,
    { next->offset, (guint64) ABS (change) }, { next->time.start, next->time.start }, change };
  g_array_append_val (spans, between);
}

/* The place after the last segment that was found off its own. */
static guint
end_of_shifted (const TkManifest *manifest, const TkFindings *findings)
{
  guint end = findings->shifts ? manifest->segments->len : 0;

  while (end > 0 && findings->states[end - 1] != TK_SEGMENT_SHIFTED)
    end--;
  return end;
}

static void
find_spans (TkReport *report, const TkFindings *findings)
{
  const TkManifest *manifest = report->manifest;
  const guint shifted_end = end_of_shifted (manifest, findings);
  guint64 end = 0;
  gint64 shift = 0;

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);
    TkSegmentState state = findings->states[i];

    if (tk_state_is_mismatch (state)) {
      const gboolean is_past_end =
          segment->offset + segment->size + (guint64) shift > report->file_size;

      state = i >= shifted_end && is_past_end ? TK_SEGMENT_MISSING : TK_SEGMENT_DIFFERS;
    } else if (findings->shifts && findings->shifts[i] != shift) {
      add_shift (report, segment, findings->shifts[i] - shift);
      shift = findings->shifts[i];
    }
    add_unlisted (report, end, segment->offset);
    add_segment (report, segment, state);
    end = MAX (end, segment->offset + segment->size);
  }

  const guint64 sealed_size =
      manifest->sealed ? manifest->seal.size + (guint64) shift : report->file_size;
  end += (guint64) shift;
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
  } else if (tk_manifest_has_top (manifest, expected)) {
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

/* @verdict is that on the content. */
static void
conclude (TkReport *report, TkVerdict verdict, const TkDigest *expected)
{
  const TkManifest *manifest = report->manifest;

  if (!manifest->sealed)
    verdict = tk_verdict_worse (verdict, TK_VERDICT_INCOMPLETE);
  if (report->error)
    verdict = tk_verdict_worse (verdict, TK_VERDICT_UNREADABLE);
  if (manifest->faults.total > 0)
    verdict = TK_VERDICT_MODIFIED;
  if (expected && !manifest->refusal)
    verdict = tk_verdict_worse (verdict, judge_vouched (report, expected));
  report->verdict = verdict;
}

void
tk_report_judge (TkReport *report, const TkFindings *findings, const TkDigest *expected)
{
  if (findings->states)
    find_spans (report, findings);

  /* A wrong guess at the tree, or at the kind of file, would put damage everywhere. */
  const gboolean foreign = !report->error && is_foreign_to_frames (report);
  if (foreign)
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "The manifest covers frames, and can be checked only against a file that holds just those, "
        "without a container or padding");
  if (foreign || (report->manifest->shape_guessed && report->intact_segments == 0)) {
    g_array_set_size (report->checked, 0);
    g_array_set_size (report->damaged, 0);
  }

  TkVerdict verdict = report->not_covered->len > 0 ? TK_VERDICT_INCOMPLETE : TK_VERDICT_INTACT;
  if (report->damaged->len > 0)
    verdict = TK_VERDICT_MODIFIED;
  conclude (report, findings->states ? verdict : TK_VERDICT_UNREADABLE, expected);
}

static TkVerdict
judge_place (TkPartState state, gboolean sealed)
{
  if (state <= TK_PART_ROTATED)
    return TK_VERDICT_INTACT;
  if (state == TK_PART_NO_MANIFEST)
    return TK_VERDICT_UNREADABLE;
  return state <= TK_PART_UNLISTED && !sealed ? TK_VERDICT_INCOMPLETE : TK_VERDICT_MODIFIED;
}

void
tk_report_judge_set (TkReport *report, gboolean surveyed, const TkDigest *expected)
{
  TkVerdict verdict = surveyed ? TK_VERDICT_INTACT : TK_VERDICT_UNREADABLE;

  for (guint i = 0; i < report->parts->len; i++) {
    TkPartFinding *part = &g_array_index (report->parts, TkPartFinding, i);

    part->verdict = tk_verdict_worse (part->checked ? part->verdict : TK_VERDICT_INTACT,
        judge_place (part->state, report->manifest->sealed));
    verdict = tk_verdict_worse (verdict, part->verdict);
  }
  conclude (report, verdict, expected);
}
