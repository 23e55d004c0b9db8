#include "manifest/parser.h"

#include "evidence/key.h"
#include "evidence/timestamp.h"
#include "manifest/line.h"
#include "manifest/parts.h"

#include <inttypes.h>

struct _TkRules {
  TkManifest *manifest;
  TkRemarks faults; /* kept apart, since they do not count in a manifest that is refused */
  TkTotals totals;
  gboolean has_line, has_header;
  GTree *displaced; /* from a segment's index to its position, where a lost line moved it */
  GTree *keys;      /* from a key to its position among the signatures */

  /* The line at hand. Its point is all zeros past a break in the chain. */
  const TkParsedLine *parsed;
  TkPoint point;
};

#define FAULT(rules, format, ...) \
  tk_remarks_add (                \
      &(rules)->faults, "line %" PRIu64 " " format, (rules)->parsed->number, ##__VA_ARGS__)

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
  g_free (rules);
}

/* What is sound in a damaged header is still used. */
static void
take_header (TkRules *rules, const TkLine *line)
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
}

/* One that is out of place is kept, so that its bytes are still checked. */
static void
take_segment (TkRules *rules, TkLine *line)
{
  TkManifest *manifest = rules->manifest;
  const TkSegment *segment = &line->segment;
  const guint position = manifest->segments->len;

  if (segment->index !=
      (position > 0 ? tk_segment_at (manifest->segments, position - 1)->index + 1 : 0))
    FAULT (rules, "lists segment %" PRIu64 " out of turn", segment->index);
  else if (segment->offset != rules->totals.offsets[segment->track])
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
take_signature (TkRules *rules, TkLine *line)
{
  GArray *signatures = rules->manifest->signatures;
  gpointer position;

  if (!tk_algorithm_is_known (line->algorithm)) {
    tk_remarks_add (&rules->manifest->notes,
        "line %" PRIu64 " is a signature of the unknown algorithm \"%.64s\", and was not checked",
        rules->parsed->number, line->algorithm);
  } else if (!rules->parsed->is_valid_signature) {
    FAULT (rules, "is a wrong signature");
  } else if (!g_tree_lookup_extended (rules->keys, line->key, NULL, &position)) {
    const TkAttestation first = { g_strdup (line->key), rules->point };

    g_tree_insert (rules->keys, first.text, GUINT_TO_POINTER (signatures->len));
    g_array_append_val (signatures, first);
  } else if (rules->point.line > 0) {
    g_array_index (signatures, TkAttestation, GPOINTER_TO_UINT (position)).point = rules->point;
  }
}

static void
take_timestamp (TkRules *rules, TkLine *line)
{
  g_autoptr (TkStamp) stamp = tk_digest_equal (&line->receipt, &rules->manifest->receipt)
      ? tk_stamp_read (line->token, &line->receipt, NULL)
      : NULL;

  if (stamp)
    g_array_append_vals (
        rules->manifest->timestamps, &(TkAttestation){ g_strdup (line->token), rules->point }, 1);
  else
    FAULT (rules, "is not a timestamp of the lines before it");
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
take_unknown (TkRules *rules, TkLine *line)
{
  tk_remarks_add (&rules->manifest->notes,
      "line %" PRIu64 " has the unknown type \"%.64s\", and was not checked", rules->parsed->number,
      line->type_name);
}

/* Returns whether a claim may come at this place. */
static gboolean
admit_claim (TkRules *rules, const TkLine *line)
{
  TkManifest *manifest = rules->manifest;

  if (manifest->sealed || manifest->is_excerpt || manifest->timestamps->len > 0) {
    FAULT (rules, "is a %s after the %s", line->type_name,
        manifest->sealed           ? "seal"
            : manifest->is_excerpt ? "excerpt"
                                   : "timestamp");
    return FALSE;
  }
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
  static void (*const take[]) (TkRules *rules, TkLine *line) = { NULL, take_segment, take_rewrite,
    take_seal, take_part, take_close, take_signature, take_timestamp, take_excerpt, take_unknown };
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
  if (line.type <= TK_LINE_CLOSE && !admit_claim (rules, &line))
    return;

  if (line.type == TK_LINE_HEADER)
    take_header (rules, &line);
  if (line.refusal)
    manifest->refusal = g_steal_pointer (&line.refusal);
  else if (line.bad)
    FAULT (rules, "has no valid \"%s\"", line.bad);
  else if (take[line.type])
    take[line.type](rules, &line);
}

gboolean
tk_rules_finish (TkRules *rules, GError **error)
{
  TkManifest *manifest = rules->manifest;
  const char *unit = manifest->parts ? "parts" : "segments";
  TkSeal sums;

  if (!manifest->refusal)
    tk_remarks_extend (&manifest->faults, &rules->faults);
  if (manifest->refusal || !manifest->sealed)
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
