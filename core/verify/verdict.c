#include "verify/verdict.h"

#include "verify/gaps.h"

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
  if (state == TK_SEGMENT_OMITTED)
    tk_spans_add_segment (report->not_covered, TK_SPAN_OMITTED, segment);
  if (state == TK_SEGMENT_SKIPPED || state == TK_SEGMENT_OMITTED)
    return;
  tk_spans_add_segment (report->checked, TK_SPAN_CHECKED, segment);
  report->checked_segments++;

  if (state == TK_SEGMENT_INTACT || state == TK_SEGMENT_SHIFTED)
    report->intact_segments++;
  else if (state == TK_SEGMENT_REWRITING)
    add_rewriting (report, segment);
  else if (state == TK_SEGMENT_DIFFERS)
    tk_spans_add_segment (report->damaged, TK_SPAN_DIFFERS, segment);
  else if (state == TK_SEGMENT_NOT_AS_SIGNED)
    tk_spans_add_segment (report->damaged, TK_SPAN_NOT_AS_SIGNED, segment);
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

    if (findings->shifts && tk_state_is_mismatch (state)) {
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
  if (findings->with_end)
    tk_spans_add_bytes (
        report->damaged, TK_SPAN_APPENDED, MAX (end, sealed_size), report->file_size);
}

static void
find_spans_of_excerpt (TkReport *report, const TkFindings *findings)
{
  const TkManifest *manifest = report->manifest;
  guint64 size = 0;

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

    add_segment (report, segment, findings->states[i]);
    size += tk_manifest_holds (manifest, i) ? segment->size : 0;
  }
  if (findings->with_end)
    tk_spans_add_bytes (report->damaged, TK_SPAN_APPENDED, size, report->file_size);
}

/* A rewrite after a trusted signature has been checked against what was signed, but for the ranges
 * of one that was in flight then. */
static void
find_unvouched (TkReport *report)
{
  const TkManifest *manifest = report->manifest;
  g_autofree guint8 *changed = g_malloc0 (manifest->segments->len + 1);
  guint64 vouched = manifest->segments->len;

  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++) {
    const TkReach *reach = &manifest->reach[voucher];

    if (report->vouched[voucher] != TK_VOUCHED_PART)
      continue;
    vouched = MIN (vouched, reach->segments);
    for (guint i = 0; i < reach->rewritten->len; i++) {
      const guint position = g_array_index (reach->rewritten, TkFormerDigest, i).position;

      changed[position] |=
          voucher != TK_BY_KEY || (reach->in_flight.changed && reach->in_flight.index == position);
    }
  }

  for (guint i = 0; i < manifest->segments->len; i++)
    if ((changed[i] || i >= vouched) && tk_manifest_holds (manifest, i))
      tk_spans_add_segment (report->not_vouched, changed[i] ? TK_SPAN_REWRITTEN : TK_SPAN_LATER,
          &g_array_index (manifest->segments, TkSegment, i));
}

/* The vouched lines alone can fault no segment that the whole manifest passes, unless a later line
 * rewrote it. That is excused, or under a key has been found. So all that is left to ask is whether
 * they reach the seal. */
static TkVerdict
judge_voucher (TkReport *report, TkVoucher voucher, const TkEvidence *evidence)
{
  const TkManifest *manifest = report->manifest;
  const TkReach *reach = &manifest->reach[voucher];

  if (reach->line > 0) {
    report->vouched[voucher] = reach->sealed ? TK_VOUCHED_ALL : TK_VOUCHED_PART;
    return reach->sealed ? TK_VERDICT_INTACT : TK_VERDICT_INCOMPLETE;
  }
  if (voucher == TK_BY_HASH && tk_manifest_has_top (manifest, evidence->expected)) {
    report->vouched[voucher] = TK_VOUCHED_CONTENT;
    return TK_VERDICT_INTACT;
  }

  if (voucher == TK_BY_TIME && *manifest->membership.set && manifest->stamps->len == 0) {
    if (!report->error)
      g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
          "\"%s\" is a part of a set, and has no timestamp of its own; check the whole set for "
          "that",
          report->path);
    return TK_VERDICT_UNREADABLE;
  }

  /* A recorder may have crashed before its first signature. */
  const gboolean lists_nothing =
      manifest->segments->len == 0 && (!manifest->parts || tk_parts_count (manifest->parts) == 0);
  report->vouched[voucher] = TK_VOUCHED_NOTHING;
  return voucher == TK_BY_KEY && lists_nothing ? TK_VERDICT_INCOMPLETE : TK_VERDICT_MODIFIED;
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
conclude (TkReport *report, TkVerdict verdict, const TkEvidence *evidence)
{
  const TkManifest *manifest = report->manifest;

  if (!manifest->sealed)
    verdict = tk_verdict_worse (verdict, TK_VERDICT_INCOMPLETE);
  if (report->error)
    verdict = tk_verdict_worse (verdict, TK_VERDICT_UNREADABLE);
  if (manifest->faults.total > 0)
    verdict = TK_VERDICT_MODIFIED;
  report->content = verdict;

  if (report->damaged->len > 0)
    verdict = TK_VERDICT_MODIFIED;
  for (int voucher = 0; voucher < TK_VOUCHERS && !manifest->refusal; voucher++)
    if (tk_evidence_has (evidence, voucher))
      verdict = tk_verdict_worse (verdict, judge_voucher (report, voucher, evidence));
  find_unvouched (report);
  if (manifest->covers == TK_COVERS_FRAMES)
    tk_report_find_gaps (report);
  report->verdict = verdict;
}

void
tk_report_judge (TkReport *report, const TkFindings *findings, const TkEvidence *evidence)
{
  if (findings->states && report->manifest->is_excerpt)
    find_spans_of_excerpt (report, findings);
  else if (findings->states)
    find_spans (report, findings);

  /* A wrong guess at the tree, or at the kind of file, would put damage everywhere. */
  const gboolean foreign = !report->error && !report->is_container && is_foreign_to_frames (report);
  if (foreign)
    g_set_error (&report->error, TK_ERROR, TK_ERROR_INVALID,
        "The manifest covers frames, and the file neither holds just those, nor is a container "
        "that can be read");
  if (foreign || (report->manifest->shape_guessed && report->intact_segments == 0)) {
    g_array_set_size (report->checked, 0);
    g_array_set_size (report->damaged, 0);
  }

  TkVerdict verdict = report->not_covered->len > 0 ? TK_VERDICT_INCOMPLETE : TK_VERDICT_INTACT;
  for (guint i = 0; i < report->damaged->len; i++)
    if (g_array_index (report->damaged, TkSpan, i).kind != TK_SPAN_NOT_AS_SIGNED)
      verdict = TK_VERDICT_MODIFIED;
  conclude (
      report, findings->states || report->is_container ? verdict : TK_VERDICT_UNREADABLE, evidence);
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
tk_report_judge_set (TkReport *report, gboolean surveyed, const TkEvidence *evidence)
{
  TkVerdict content = surveyed ? TK_VERDICT_INTACT : TK_VERDICT_UNREADABLE;
  TkVerdict verdict = TK_VERDICT_INTACT;

  if (report->not_covered->len > 0)
    content = tk_verdict_worse (content, TK_VERDICT_INCOMPLETE);
  for (guint i = 0; i < report->parts->len; i++) {
    TkPartFinding *part = &g_array_index (report->parts, TkPartFinding, i);
    const TkVerdict place = judge_place (part->state, report->manifest->sealed);

    part->verdict = tk_verdict_worse (part->checked ? part->verdict : TK_VERDICT_INTACT, place);
    verdict = tk_verdict_worse (verdict, part->verdict);
    content = tk_verdict_worse (
        content, tk_verdict_worse (part->checked ? part->content : TK_VERDICT_INTACT, place));
  }
  conclude (report, content, evidence);
  report->verdict = tk_verdict_worse (report->verdict, verdict);
}

void
tk_report_judge_lines (TkReport *report, const TkEvidence *evidence)
{
  conclude (report, TK_VERDICT_INTACT, evidence);
}
