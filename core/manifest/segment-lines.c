/* The rules for the lines that say what a recording holds. */
#include "manifest/rules-private.h"

static const TkSegment *
last_segment (const TkManifest *manifest)
{
  const GArray *segments = manifest->segments;

  return segments->len > 0 ? &g_array_index (segments, TkSegment, segments->len - 1) : NULL;
}

static guint64
next_offset (const TkRules *rules, guint track)
{
  const TkSegment *before = last_segment (rules->manifest);

  if (rules->tracks)
    return tk_tracks_offset (rules->tracks, track);
  return before ? before->offset + before->size : 0;
}

void
tk_rules_take_segment (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const TkSegment *before = last_segment (manifest);
  const TkSegment segment = tk_fields_segment (fields, rules->tracks != NULL);

  if (!tk_rules_well_typed (rules, fields))
    return;

  /* One that is out of place is kept, so that its bytes are still checked. */
  if (segment.index != (before ? before->index + 1 : 0))
    TK_FAULT (rules, "lists segment %" PRIu64 " out of turn", segment.index);
  else if (segment.offset != next_offset (rules, segment.track))
    TK_FAULT (rules, "starts segment %" PRIu64 " at the wrong offset", segment.index);

  if (segment.index != manifest->segments->len)
    g_hash_table_insert (rules->displaced, GSIZE_TO_POINTER (segment.index),
        GUINT_TO_POINTER (manifest->segments->len));
  g_array_append_val (manifest->segments, segment);
  rules->size += segment.size;
  if (rules->tracks) {
    tk_tracks_add (rules->tracks, &segment);
    manifest->tracks = tk_tracks_count (rules->tracks);
  }
  g_clear_pointer (&manifest->in_flight.changed, g_array_unref);
}

static TkSegment *
find_segment (const TkRules *rules, guint64 index)
{
  GArray *segments = rules->manifest->segments;
  gpointer moved;
  const guint64 position =
      g_hash_table_lookup_extended (rules->displaced, GSIZE_TO_POINTER (index), NULL, &moved)
      ? GPOINTER_TO_UINT (moved)
      : index;

  if (position >= segments->len || g_array_index (segments, TkSegment, position).index != index)
    return NULL;
  return &g_array_index (segments, TkSegment, position);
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

void
tk_rules_take_rewrite (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const guint64 index = tk_fields_integer (fields, "index");
  const TkDigest digest = tk_fields_digest (fields, "digest");
  const TkDigest rest = tk_fields_digest (fields, "rest");
  g_autoptr (GArray) changed = tk_fields_ranges (fields, "changed");
  TkSegment *segment = find_segment (rules, index);

  if (!tk_rules_well_typed (rules, fields))
    return;
  if (rules->tracks) {
    TK_FAULT (rules, "is a rewrite, which frames cannot have");
    return;
  }
  if (!segment) {
    TK_FAULT (rules, "rewrites segment %" PRIu64 ", which is not listed", index);
    return;
  }
  if (!holds_ranges (segment, changed)) {
    TK_FAULT (rules, "changes bytes outside segment %" PRIu64, index);
    return;
  }

  const TkFormerDigest former = {
    (guint) (segment - &g_array_index (manifest->segments, TkSegment, 0)), segment->digest
  };
  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++)
    if (former.position < manifest->reach[voucher].segments)
      g_array_append_val (manifest->reach[voucher].rewritten, former);

  segment->digest = digest;
  segment->rewrites++;
  tk_ranges_merge (changed);
  g_clear_pointer (&manifest->in_flight.changed, g_array_unref);
  manifest->in_flight = (TkRewrite){ index, digest, g_steal_pointer (&changed), rest };
}

static gboolean
is_header (const TkManifest *manifest, guint64 segments)
{
  for (guint64 i = 0; i < segments; i++)
    if (g_array_index (manifest->segments, TkSegment, i).time.start != TK_NO_TIME)
      return FALSE;
  return TRUE;
}

void
tk_rules_take_excerpt (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const TkExcerpt excerpt = { tk_fields_integer (fields, "header"),
    tk_fields_integer (fields, "first"), tk_fields_integer (fields, "last") };

  if (!json_is_true (json_object_get (fields->object, "critical")))
    tk_fields_reject (fields, "critical");
  if (!tk_rules_well_typed (rules, fields))
    return;

  if (manifest->is_excerpt) {
    TK_FAULT (rules, "is a second excerpt");
  } else if (excerpt.header > excerpt.first || excerpt.first > excerpt.last ||
      excerpt.last >= manifest->segments->len) {
    TK_FAULT (rules, "is an excerpt of segments that are not listed");
  } else if (!is_header (manifest, excerpt.header)) {
    TK_FAULT (rules, "takes picture or sound for the header of an excerpt");
  } else {
    manifest->is_excerpt = TRUE;
    manifest->excerpt = excerpt;
  }
}
