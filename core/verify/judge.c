#include "verify/judge.h"

static void
lower (TkVerdict *verdict, TkVerdict limit)
{
  *verdict = tk_verdict_worse (*verdict, limit);
}

/* A part whose token was pulled may have no signature at all. */
static gboolean
stops_early (const TkWeighing *weighing, TkEvidenceKind kind)
{
  return weighing->vouched[kind] == TK_VOUCHED_PART ||
      (weighing->vouched[kind] == TK_VOUCHED_NOTHING && kind == TK_BY_KEY && weighing->may_lapse);
}

/* A segment that was rewritten after a trusted signature has been compared with what was signed. So
 * under a key, only a rewrite that was in flight at that signature leaves anything open. */
static void
add_unvouched (TkResult *result)
{
  const TkManifest *manifest = result->manifest;
  g_autofree guint8 *changed = g_malloc0 (manifest->segments->len + 1);
  guint vouched = manifest->segments->len;

  for (int kind = 0; kind < TK_EVIDENCE_KINDS; kind++) {
    const TkPoint *reach = &result->weighing->reach[kind];
    const TkRewrite *in_flight = tk_manifest_in_flight (manifest, reach);
    const gboolean is_held_to_signed = kind == TK_BY_KEY && !result->weighing->may_lapse;

    if (!stops_early (result->weighing, kind))
      continue;
    vouched = MIN (vouched, reach->segments);
    for (guint i = reach->rewrites; i < manifest->rewrites->len; i++) {
      const guint position = g_array_index (manifest->rewrites, TkListedRewrite, i).position;

      changed[position] |= position < reach->segments &&
          (!is_held_to_signed || (in_flight && in_flight->index == position));
    }
  }

  for (guint i = 0; i < manifest->segments->len; i++)
    if ((changed[i] || i >= vouched) && tk_manifest_holds (manifest, i))
      tk_result_add_segment (result, changed[i] ? TK_SPAN_REWRITTEN : TK_SPAN_LATER,
          tk_segment_at (manifest->segments, i));
}

/* Some spans are only there because of the evidence, and say nothing of the content. */
static void
judge_spans (TkResult *result, const GArray *spans)
{
  for (guint i = 0; i < spans->len; i++) {
    const TkSpanKind kind = tk_span_at (spans, i)->kind;
    const gboolean is_of_evidence =
        kind == TK_SPAN_NOT_AS_SIGNED || tk_span_meanings[kind].group == TK_SPANS_NOT_VOUCHED;

    if (kind != TK_SPAN_REDACTED || !tk_weighing_trusts_redaction (result->weighing) ||
        result->checked_segments == 0)
      lower (is_of_evidence ? &result->verdict : &result->content, tk_span_meanings[kind].verdict);
  }
}

static void
judge_part (TkResult *result, TkPartFinding *part)
{
  const TkPartMeaning *meaning = &tk_part_meanings[part->state];
  const TkVerdict place = result->manifest->sealed ? meaning->verdict : meaning->unsealed_verdict;

  lower (&part->verdict, place);
  lower (&result->verdict, part->verdict);
  lower (&result->content, tk_verdict_worse (part->content, place));
}

static TkVerdict
judge_evidence (const TkResult *result, TkEvidenceKind kind)
{
  const TkManifest *manifest = result->manifest;
  const TkVouched vouched = result->weighing->vouched[kind];

  if (stops_early (result->weighing, kind))
    return TK_VERDICT_INCOMPLETE;
  if (vouched != TK_VOUCHED_NOTHING)
    return TK_VERDICT_INTACT;

  /* A recorder may have crashed before its first signature. */
  const gboolean lists_nothing = manifest->segments->len == 0 &&
      (!manifest->parts || g_tree_nnodes (manifest->parts->by_index) == 0);
  return kind == TK_BY_KEY && lists_nothing ? TK_VERDICT_INCOMPLETE : TK_VERDICT_MODIFIED;
}

void
tk_judge (TkResult *result)
{
  result->verdict = result->content = TK_VERDICT_INTACT;
  if (result->error || (!result->compared && !tk_result_is_inspection (result)))
    lower (&result->content, TK_VERDICT_UNREADABLE);
  if (!result->manifest->sealed || result->manifest->has_holes)
    lower (&result->content, TK_VERDICT_INCOMPLETE);
  if (result->manifest->faults.total > 0)
    lower (&result->content, TK_VERDICT_MODIFIED);

  add_unvouched (result);
  for (gsize group = 0; group < G_N_ELEMENTS (result->spans); group++)
    judge_spans (result, result->spans[group]);
  for (guint i = 0; i < result->parts->len; i++)
    judge_part (result, &g_array_index (result->parts, TkPartFinding, i));
  for (int kind = 0; kind < TK_EVIDENCE_KINDS; kind++)
    lower (&result->verdict, judge_evidence (result, kind));
  lower (&result->verdict, result->content);

  const TkRequirement *unmet = tk_weighing_find_unmet (result->weighing);
  if (unmet)
    lower (&result->verdict, tk_requirement_meanings[unmet->state].verdict);

  if (result->weighing->needs_set)
    lower (&result->verdict, TK_VERDICT_UNREADABLE);
  if (result->weighing->needs_set && !result->error)
    tk_fail (&result->error, TK_ERROR_INVALID,
        "\"%s\" is a part of a set, and has no timestamp of its own; check the whole set for that",
        result->path);
}

static void
add_absent_tracks (TkResult *result, const guint8 *is_absent)
{
  const TkManifest *manifest = result->manifest;

  for (guint track = 0; track < TK_MAX_TRACKS; track++) {
    for (guint i = 0; is_absent[track] && i < manifest->segments->len; i++) {
      const TkSegment *segment = tk_segment_at (manifest->segments, i);

      if (segment->track == track)
        tk_result_add_segment (result,
            !manifest->sealed || manifest->seal.stopped        ? TK_SPAN_UNSTORED
                : tk_frame_list_is_aside (segment->frame_list) ? TK_SPAN_ABSENT_TRACK
                                                               : TK_SPAN_MISSING_TRACK,
            segment);
    }
  }
  g_array_set_size (result->spans[TK_SPANS_NOT_VOUCHED], 0);
  tk_judge (result);
}

void
tk_judge_together (const GPtrArray *results)
{
  guint8 is_absent[TK_MAX_TRACKS];

  memset (is_absent, TRUE, sizeof is_absent);
  for (guint i = 0; i < results->len; i++) {
    const TkResult *result = results->pdata[i];

    /* A file that cannot be read may hold any track, and has the worse verdict for that. */
    for (guint track = 0; track < TK_MAX_TRACKS; track++)
      is_absent[track] &= result->lacks_track ? result->lacks_track[track] : !result->error;
  }
  for (guint i = 0; i < results->len; i++) {
    TkResult *result = results->pdata[i];

    if (result->lacks_track && result->checked_segments > 0)
      add_absent_tracks (result, is_absent);
  }
}

TkVerdict
tk_judge_live (guint64 kinds, guint64 faults, gboolean is_whole)
{
  TkVerdict verdict = faults > 0 ? TK_VERDICT_MODIFIED
      : is_whole                 ? TK_VERDICT_INTACT
                                 : TK_VERDICT_INCOMPLETE;

  G_STATIC_ASSERT (TK_SPAN_KINDS <= 64);
  for (TkSpanKind kind = 0; kind < TK_SPAN_KINDS; kind++)
    if (kinds >> kind & 1)
      lower (&verdict, tk_span_meanings[kind].live_verdict);
  return verdict;
}
