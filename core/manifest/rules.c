#include "manifest/rules.h"

TkRules *
tk_rules_new (TkManifest *manifest)
{
  return TK_NEW (TkRules, manifest, .displaced = tk_map_of_integers_new (g_free),
      .keys = tk_map_of_strings_new (NULL, NULL));
}

void
tk_rules_free (TkRules *rules)
{
  tk_remarks_clear (&rules->faults);
  tk_totals_clear (&rules->totals);
  g_tree_unref (rules->displaced);
  g_tree_unref (rules->keys);
  g_free (rules->recent);
  g_free (rules);
}

/* What is sound in a damaged header is still used. */
static void
take_header (TkRules *rules, TkLine *line)
{
  TkManifest *manifest = rules->manifest;

  rules->has_header = TRUE;
  if (!line->recording)
    return;
  manifest->covers = line->covers;
  if (line->covers == TK_COVERS_SET)
    manifest->parts = rules->totals.parts = tk_parts_new ();
  manifest->shape_guessed = !line->shape.sponge;
  if (line->shape.sponge)
    manifest->shape = line->shape;
  manifest->membership = line->membership;
  manifest->source = line->source;
  manifest->sealed_later = line->sealed_later;
  manifest->recording = g_strdup (line->recording);
  manifest->created = g_strdup (line->created);
  manifest->has_link = line->has_link;
  manifest->link = line->link;
  manifest->has_token = line->has_token;
  if (line->is_in_stream && line->covers == TK_COVERS_FRAMES)
    manifest->receipts = tk_map_of_digests_new ();
  manifest->certificates = g_steal_pointer (&line->certificates);
  if (line->fields) {
    g_array_unref (manifest->fields);
    manifest->fields = g_steal_pointer (&line->fields);
  }
}

/* One that is out of place is kept, so that its bytes are still checked. */
static void
take_segment (TkRules *rules, TkLine *line)
{
  TkManifest *manifest = rules->manifest;
  const TkSegment *segment = &line->segment;
  const guint position = manifest->segments->len;
  const guint64 next =
      position > 0 ? tk_segment_at (manifest->segments, position - 1)->index + 1 : 0;
  const guint64 offset = rules->totals.offsets[segment->track];

  if (!manifest->has_holes && segment->index != next)
    FAULT (rules, "lists segment %" PRIu64 " out of turn", segment->index);
  else if (manifest->has_holes ? segment->offset < offset : segment->offset != offset)
    FAULT (rules, "starts segment %" PRIu64 " at the wrong offset", segment->index);

  if (segment->index != position) {
    guint64 *entry = g_memdup2 ((guint64[]){ segment->index, position }, 2 * sizeof *entry);

    g_tree_replace (rules->displaced, entry, entry);
  }
  tk_totals_add (&rules->totals, segment);
  g_array_append_vals (manifest->segments, segment, 1);
  tk_line_read_breaks (line, manifest->breaks);
  line->segment.frame_list = NULL;
  manifest->tracks = rules->totals.tracks;
  manifest->end.segments++;
  manifest->end.is_rewriting = FALSE;
}

static gboolean
holds_ranges (const TkSegment *segment, const GArray *ranges)
{
  for (guint i = 0; i < ranges->len; i++) {
    const TkRange range = g_array_index (ranges, TkRange, i);

    if (range.offset < segment->offset ||
        range.offset + range.size > segment->offset + segment->size)
      return FALSE;
  }
  return TRUE;
}

static void
take_rewrite (TkRules *rules, TkLine *line)
{
  TkManifest *manifest = rules->manifest;
  const guint64 index = line->rewrite.index, *moved = g_tree_lookup (rules->displaced, &index);
  const guint64 position = moved ? moved[1] : index;
  TkSegment *segment =
      position < manifest->segments->len ? tk_segment_at (manifest->segments, position) : NULL;

  if (manifest->covers == TK_COVERS_FRAMES) {
    FAULT (rules, "is a rewrite, which frames cannot have");
  } else if (!segment || segment->index != index) {
    FAULT (rules, "rewrites segment %" PRIu64 ", which is not listed", index);
  } else if (!holds_ranges (segment, line->rewrite.changed)) {
    FAULT (rules, "changes bytes outside segment %" PRIu64, index);
  } else {
    const TkListedRewrite listed = { line->rewrite, (guint) position, segment->digest };

    tk_ranges_merge (g_steal_pointer (&line->rewrite.changed));
    g_array_append_val (manifest->rewrites, listed);
    segment->digest = line->rewrite.digest;
    segment->rewrites++;
    manifest->end.rewrites++;
    manifest->end.is_rewriting = TRUE;
  }
}

static void
take_seal (TkRules *rules, TkLine *line)
{
  rules->manifest->seal = line->seal;
  rules->manifest->sealed = rules->manifest->end.sealed = TRUE;
  rules->manifest->end.is_rewriting = FALSE;
}

static void
take_part (TkRules *rules, TkLine *line)
{
  if (!tk_parts_add (
          rules->manifest->parts, line->part.index, line->part.name, rules->parsed->number))
    FAULT (rules, "lists part %" PRIu64 " again", line->part.index);
}

static void
take_close (TkRules *rules, TkLine *line)
{
  TkPart *part = tk_parts_find (rules->manifest->parts, line->part.index);

  if (!part || part->closed)
    FAULT (rules, "closes part %" PRIu64 ", which is not open", line->part.index);
  else
    *part = (TkPart){ part->index, part->name, part->rotated, rules->parsed->number,
      line->part.size, line->part.top, line->part.receipt };
}

static void
take_marker (TkRules *rules, TkLine *line)
{
  line->marker.line = rules->parsed->number;
  if (rules->manifest->markers->len < TK_MAX_MARKERS)
    g_array_append_val (rules->manifest->markers, line->marker);
  else
    FAULT (rules, "is past the limit of %d markers", TK_MAX_MARKERS);
}

static void
take_playlist (TkRules *rules, TkLine *line)
{
  g_array_append_val (rules->manifest->playlists, line->playlist);
}

static void
take_excerpt (TkRules *rules, TkLine *line)
{
  TkManifest *manifest = rules->manifest;
  const TkExcerpt excerpt = line->excerpt;

  if (manifest->is_excerpt) {
    FAULT (rules, "is a second excerpt");
  } else if (excerpt.header > excerpt.first || excerpt.first > excerpt.last ||
      excerpt.last >= manifest->segments->len) {
    FAULT (rules, "is an excerpt of segments that are not listed");
  } else if (tk_segments_time (manifest->segments, 0, (guint) excerpt.header).start != TK_NO_TIME) {
    FAULT (rules, "takes picture or sound for the header of an excerpt");
  } else {
    manifest->is_excerpt = TRUE;
    manifest->excerpt = excerpt;
  }
}

static void
add_notice (TkRules *rules, TkLine *line)
{
  line->notice.line = rules->parsed->number;
  line->notice.receipt = rules->parsed->receipt;
  g_array_append_val (rules->manifest->notices, line->notice);
  line->notice = (TkNotice){ 0 };
}

static void
take_redaction (TkRules *rules, TkLine *line)
{
  TkManifest *manifest = rules->manifest;

  if (manifest->is_excerpt) {
    FAULT (rules, "redacts an excerpt, or a copy that is redacted already");
  } else if (!tk_cuts_apply (line->notice.cuts, manifest->segments)) {
    FAULT (rules, "cuts segments that are not listed, or the header, or all");
  } else {
    manifest->is_excerpt = TRUE;
    manifest->cuts = line->notice.cuts;
    add_notice (rules, line);
  }
}

static void
take_retirement (TkRules *rules, TkLine *line)
{
  for (guint i = 0; i < line->notice.parts->len; i++) {
    const guint64 index = g_array_index (line->notice.parts, guint64, i);
    const TkPart *part = tk_parts_find (rules->manifest->parts, index);

    if (!part || !part->closed) {
      FAULT (rules, "retires part %" PRIu64 ", which is not closed", index);
      return;
    }
  }
  add_notice (rules, line);
}

static void
take_unknown (TkRules *rules, TkLine *line)
{
  tk_remarks_add (&rules->manifest->notes,
      "line %" PRIu64 " has the unknown type \"%.64s\", and was not checked", rules->parsed->number,
      line->type_name);
}

/* Returns whether the recorder may still have been at work. */
static gboolean
admit (TkRules *rules, const TkLine *line)
{
  const TkManifest *manifest = rules->manifest;
  const char *end = manifest->sealed  ? "seal"
      : manifest->cuts                ? "redaction"
      : manifest->is_excerpt          ? "excerpt"
      : manifest->timestamps->len > 0 ? "timestamp"
                                      : NULL;

  if (end)
    FAULT (rules, "is a %s after the %s", line->type_name, end);
  return !end;
}

/* Returns whether a claim may come at this place. */
static gboolean
admit_claim (TkRules *rules, const TkLine *line)
{
  TkManifest *manifest = rules->manifest;

  if (!admit (rules, line))
    return FALSE;
  manifest->receipt = rules->parsed->receipt;
  manifest->end.claims++;

  /* Segments have been read as those of a file by now, which a header must not gainsay. */
  if (line->type == TK_LINE_HEADER && (rules->has_header || manifest->segments->len > 0)) {
    FAULT (rules, "is a %s header", rules->has_header ? "second" : "late");
    return FALSE;
  }
  return TRUE;
}

void
tk_rules_take_line (TkRules *rules, const TkParsedLine *parsed, gboolean is_chained)
{
  static void (*const take[]) (TkRules *rules, TkLine *line) = {
    [TK_LINE_SEGMENT] = take_segment,
    [TK_LINE_REWRITE] = take_rewrite,
    [TK_LINE_SEAL] = take_seal,
    [TK_LINE_PART] = take_part,
    [TK_LINE_CLOSE] = take_close,
    [TK_LINE_SIGNATURE] = tk_rules_take_signature,
    [TK_LINE_LATE_SIGNATURE] = tk_rules_take_signature,
    [TK_LINE_ENDORSEMENT] = tk_rules_take_endorsement,
    [TK_LINE_TIMESTAMP] = tk_rules_take_timestamp,
    [TK_LINE_FULL_TIMESTAMP] = tk_rules_take_timestamp,
    [TK_LINE_MARKER] = take_marker,
    [TK_LINE_PLAYLIST] = take_playlist,
    [TK_LINE_REDACTION] = take_redaction,
    [TK_LINE_RETIREMENT] = take_retirement,
    [TK_LINE_EXCERPT] = take_excerpt,
    [TK_LINE_UNKNOWN] = take_unknown,
  };
  TkManifest *manifest = rules->manifest;
  g_auto (TkLine) line = { NULL };

  manifest->end.line = parsed->number;
  if (manifest->refusal)
    return;
  rules->parsed = parsed;
  rules->point = is_chained ? manifest->end : (TkPoint){ 0 };
  tk_line_read (&line, parsed->object, manifest->covers);
  if (!rules->has_line && line.type != TK_LINE_HEADER)
    FAULT (rules, "should be the header");
  rules->has_line = TRUE;
  if (line.type == TK_LINE_MARKER || line.type == TK_LINE_PLAYLIST
          ? !admit (rules, &line)
          : line.type <= TK_LINE_CLOSE && !admit_claim (rules, &line))
    return;

  if (line.type == TK_LINE_HEADER)
    take_header (rules, &line);
  if (line.refusal)
    manifest->refusal = g_steal_pointer (&line.refusal);
  else if (line.bad)
    FAULT (rules, "has no valid \"%s\"", line.bad);
  else if (take[line.type])
    take[line.type](rules, &line);
  tk_rules_remember_line (rules);
  if (manifest->receipts)
    g_tree_insert (manifest->receipts, g_memdup2 (&parsed->receipt, sizeof (TkDigest)), manifest);
}

gboolean
tk_rules_finish (TkRules *rules, GError **error)
{
  TkManifest *manifest = rules->manifest;
  const char *unit = manifest->parts ? "parts" : "segments";
  TkSeal sums;

  if (!manifest->refusal)
    tk_remarks_extend (&manifest->faults, &rules->faults);
  if (manifest->refusal || !manifest->sealed || manifest->has_holes)
    return TRUE;
  if (!tk_totals_finish (&rules->totals,
          manifest->covers == TK_COVERS_FILE ? manifest->segments : NULL, &sums, error))
    return FALSE;

  if (manifest->parts && !tk_parts_are_closed (manifest->parts))
    tk_remarks_add (&manifest->faults, "the seal comes while a part is open");
  else if (manifest->seal.segments != sums.segments)
    tk_remarks_add (&manifest->faults, "the seal is of %" PRIu64 " %s, but %" PRIu64 " are listed",
        manifest->seal.segments, unit, sums.segments);
  else if (manifest->seal.size != sums.size)
    tk_remarks_add (&manifest->faults, "the seal has another size than that of the %s", unit);

  manifest->top_agrees = tk_digest_equal (&sums.top, &manifest->seal.top);
  if (!manifest->top_agrees)
    tk_remarks_add (&manifest->faults, "the seal's top is not that of the listed %s", unit);
  return TRUE;
}
