#include "manifest/rules.h"

#include "manifest/anchor.h"
#include "manifest/attestations.h"
#include "manifest/fields.h"
#include "manifest/membership.h"
#include "manifest/tracks.h"
#include "table-keys.h"

#include <inttypes.h>
#include <string.h>

struct _TkRules {
  TkManifest *manifest;
  const TkEvidence *evidence;
  TkRemarks faults; /* kept apart, since they do not count in a manifest that is refused */
  guint64 lines;
  const TkParsedLine *line; /* at hand */
  TkEvidence speaking;      /* what may speak for it */
  TkVoucher voucher;        /* and what does */
  gboolean has_header;
  TkTracks *tracks; /* where frames are covered */
  guint64 size;     /* of the segments together */

  /* Where a segment is in the list, for those that a lost line has moved from their index. */
  GHashTable *displaced;
  GHashTable *formats; /* the strings in the manifest's chunk */
};

#define FAULT(rules, format, ...) \
  tk_remarks_add (                \
      &(rules)->faults, "line %" PRIu64 " " format, (rules)->line->number, ##__VA_ARGS__)

TkRules *
tk_rules_new (TkManifest *manifest, const TkEvidence *evidence)
{
  TkRules *rules = g_new0 (TkRules, 1);

  rules->manifest = manifest;
  rules->evidence = evidence;
  rules->displaced = g_hash_table_new (tk_direct_hash, NULL);
  rules->formats = g_hash_table_new (tk_str_hash, g_str_equal);
  return rules;
}

void
tk_rules_free (TkRules *rules)
{
  if (!rules)
    return;
  tk_remarks_clear (&rules->faults);
  tk_tracks_free (rules->tracks);
  g_hash_table_unref (rules->displaced);
  g_hash_table_unref (rules->formats);
  g_free (rules);
}

static gboolean
well_typed (TkRules *rules, const TkFields *fields)
{
  if (fields->bad)
    FAULT (rules, "has no valid \"%s\"", fields->bad);
  return !fields->bad;
}

static void
refuse (TkRules *rules, const char *what, const char *name)
{
  rules->manifest->refusal = g_strdup_printf ("%s \"%.64s\"", what, name);
}

static void
take_tree (TkRules *rules, TkFields *fields)
{
  const char *tree = tk_fields_string (fields, "tree");
  TkManifest *manifest = rules->manifest;
  TkShape shape;

  if (tk_shape_parse (&shape, tree, NULL)) {
    manifest->shape = shape;
    manifest->shape_guessed = FALSE;
  }

  if (*tree && !tk_shape_find_sponge (tree))
    refuse (rules, "the sponge of the tree", tree);
  else if (manifest->shape_guessed || !g_str_equal (tree, manifest->shape.name))
    tk_fields_reject (fields, "tree");
}

static void
take_header (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;

  if (rules->has_header) {
    FAULT (rules, "is a second header");
    return;
  }
  rules->has_header = TRUE;

  const char *format = tk_fields_string (fields, "format");
  if (!*format) {
    tk_fields_reject (fields, "format");
  } else if (!g_str_equal (format, TK_FORMAT_NAME)) {
    refuse (rules, "the format", format);
    return;
  }

  const guint64 version = tk_fields_integer (fields, "version");
  if (!fields->bad && version != TK_FORMAT_VERSION) {
    manifest->refusal = g_strdup_printf ("version %" PRIu64 " of the format", version);
    return;
  }

  const char *covers = tk_fields_string (fields, "covers");
  if (!*covers) {
    tk_fields_reject (fields, "covers");
  } else if (g_str_equal (covers, tk_covers_name (TK_COVERS_FRAMES))) {
    manifest->covers = TK_COVERS_FRAMES;
    rules->tracks = tk_tracks_new ();
  } else if (g_str_equal (covers, tk_covers_name (TK_COVERS_SET))) {
    manifest->covers = TK_COVERS_SET;
    manifest->parts = tk_parts_new ();
  } else if (!g_str_equal (covers, tk_covers_name (TK_COVERS_FILE))) {
    refuse (rules, "a manifest that covers", covers);
    return;
  }

  take_tree (rules, fields);
  manifest->membership = tk_membership_from_header (fields->object);
  manifest->recording = g_strdup (tk_fields_uuid (fields, "recording"));
  manifest->created = g_strdup (tk_fields_date (fields, "created"));
  well_typed (rules, fields);
}

static const TkSegment *
last_segment (const TkManifest *manifest)
{
  const GArray *segments = manifest->segments;

  return segments->len > 0 ? &g_array_index (segments, TkSegment, segments->len - 1) : NULL;
}

static const char *
keep_format (const TkRules *rules, const char *format)
{
  char *kept = g_hash_table_lookup (rules->formats, format);

  if (!kept) {
    kept = g_string_chunk_insert (rules->manifest->formats, format);
    g_hash_table_add (rules->formats, kept);
  }
  return kept;
}

static void
take_frames (const TkRules *rules, TkFields *fields, TkSegment *segment)
{
  const guint64 track = tk_fields_integer (fields, "track");
  const char *format = tk_fields_string (fields, "format");

  segment->track = (guint8) track;
  segment->frames = tk_fields_integer (fields, "frames");
  if (track >= TK_MAX_TRACKS)
    tk_fields_reject (fields, "track");
  if (segment->frames == 0)
    tk_fields_reject (fields, "frames");
  if (tk_format_is_legal (format))
    segment->format = keep_format (rules, format);
  else
    tk_fields_reject (fields, "format");
}

static guint64
next_offset (const TkRules *rules, guint track)
{
  const TkSegment *before = last_segment (rules->manifest);

  if (rules->tracks)
    return tk_tracks_offset (rules->tracks, track);
  return before ? before->offset + before->size : 0;
}

static void
take_segment (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const TkSegment *before = last_segment (manifest);
  TkSegment segment = { 0 };

  segment.index = tk_fields_integer (fields, "index");
  segment.offset = tk_fields_integer (fields, "offset");
  segment.size = tk_fields_integer (fields, "size");
  segment.lost = rules->tracks && json_is_null (json_object_get (fields->object, "digest"));
  if (!segment.lost)
    segment.digest = tk_fields_digest (fields, "digest");
  segment.time = tk_fields_period (fields);
  segment.entry = json_is_true (json_object_get (fields->object, "entry"));
  if (segment.size < 1 || segment.size > TK_MAX_SEGMENT_SIZE)
    tk_fields_reject (fields, "size");
  if (rules->tracks)
    take_frames (rules, fields, &segment);
  else /* It is only a hint, so a bad one is none. */
    segment.anchor =
        tk_fields_integer (&(TkFields){ fields->object, NULL }, "anchor") & TK_ANCHOR_MASK;
  if (!well_typed (rules, fields))
    return;

  /* One that is out of place is kept, so that its bytes are still checked. */
  if (segment.index != (before ? before->index + 1 : 0))
    FAULT (rules, "lists segment %" PRIu64 " out of turn", segment.index);
  else if (segment.offset != next_offset (rules, segment.track))
    FAULT (rules, "starts segment %" PRIu64 " at the wrong offset", segment.index);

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

static void
take_rewrite (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const guint64 index = tk_fields_integer (fields, "index");
  const TkDigest digest = tk_fields_digest (fields, "digest");
  const TkDigest rest = tk_fields_digest (fields, "rest");
  g_autoptr (GArray) changed = tk_fields_ranges (fields, "changed");
  TkSegment *segment = find_segment (rules, index);

  if (!well_typed (rules, fields))
    return;
  if (rules->tracks) {
    FAULT (rules, "is a rewrite, which frames cannot have");
    return;
  }
  if (!segment) {
    FAULT (rules, "rewrites segment %" PRIu64 ", which is not listed", index);
    return;
  }
  if (!holds_ranges (segment, changed)) {
    FAULT (rules, "changes bytes outside segment %" PRIu64, index);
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

static void
take_part (TkRules *rules, TkFields *fields)
{
  const guint64 index = tk_fields_integer (fields, "index");
  g_autofree char *name = g_uri_unescape_string (tk_fields_string (fields, "name"), NULL);

  if (!name || !*name || *name == '/')
    tk_fields_reject (fields, "name");
  if (well_typed (rules, fields) &&
      !tk_parts_add (rules->manifest->parts, index, name, rules->line->number))
    FAULT (rules, "lists part %" PRIu64 " again", index);
}

static void
take_close (TkRules *rules, TkFields *fields)
{
  const guint64 index = tk_fields_integer (fields, "index");
  const guint64 size = tk_fields_integer (fields, "size");
  const TkDigest top = tk_fields_digest (fields, "top");
  const TkDigest receipt = tk_fields_digest (fields, "receipt");
  TkPart *part = tk_parts_find (rules->manifest->parts, index);

  if (!well_typed (rules, fields))
    return;
  if (!part || part->closed) {
    FAULT (rules, "closes part %" PRIu64 ", which is not open", index);
    return;
  }
  part->closed = rules->line->number;
  part->size = size;
  part->top = top;
  part->receipt = receipt;
}

static void
take_seal (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const char *ending = tk_fields_string (fields, "ending");
  TkSeal *seal = &manifest->seal;

  seal->segments = tk_fields_integer (fields, manifest->parts ? "parts" : "segments");
  seal->size = tk_fields_integer (fields, "size");
  seal->top = tk_fields_digest (fields, "top");
  seal->stopped = g_str_equal (ending, "stopped");
  if (!seal->stopped && !g_str_equal (ending, "eos"))
    tk_fields_reject (fields, "ending");
  if (!well_typed (rules, fields))
    return;

  manifest->sealed = TRUE;
  g_clear_pointer (&manifest->in_flight.changed, g_array_unref);
}

static void
take_signature (TkRules *rules, TkFields *fields)
{
  const char *algorithm = tk_fields_string (fields, "algorithm");
  const char *key = tk_fields_string (fields, "key");

  tk_fields_string (fields, "value");
  tk_fields_digest (fields, "prev");
  if (!well_typed (rules, fields))
    return;

  if (!tk_algorithm_is_known (algorithm))
    tk_remarks_add (&rules->manifest->notes,
        "line %" PRIu64 " is a signature of the unknown algorithm \"%.64s\", and was not checked",
        rules->line->number, algorithm);
  else if (!rules->line->is_valid_signature)
    FAULT (rules, "is a wrong signature");
  else if (tk_attest_signer (rules->manifest, &rules->speaking, key))
    rules->voucher = TK_BY_KEY;
}

static void
take_timestamp (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const TkDigest receipt = tk_fields_digest (fields, "receipt");
  const char *token = tk_fields_string (fields, "token");

  if (!well_typed (rules, fields))
    return;

  TkStamp *stamp = tk_digest_equal (&receipt, &manifest->receipt)
      ? tk_stamp_read (token, &receipt, rules->speaking.authorities)
      : NULL;
  if (!stamp)
    FAULT (rules, "is not a timestamp of the lines before it");
  else if (tk_attest_stamp (manifest, stamp))
    rules->voucher = TK_BY_TIME;
}

static gboolean
is_header (const TkManifest *manifest, guint64 segments)
{
  for (guint64 i = 0; i < segments; i++)
    if (g_array_index (manifest->segments, TkSegment, i).time.start != TK_NO_TIME)
      return FALSE;
  return TRUE;
}

static void
take_excerpt (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const TkExcerpt excerpt = { tk_fields_integer (fields, "header"),
    tk_fields_integer (fields, "first"), tk_fields_integer (fields, "last") };

  if (!json_is_true (json_object_get (fields->object, "critical")))
    tk_fields_reject (fields, "critical");
  if (!well_typed (rules, fields))
    return;

  if (manifest->is_excerpt) {
    FAULT (rules, "is a second excerpt");
  } else if (excerpt.header > excerpt.first || excerpt.first > excerpt.last ||
      excerpt.last >= manifest->segments->len) {
    FAULT (rules, "is an excerpt of segments that are not listed");
  } else if (!is_header (manifest, excerpt.header)) {
    FAULT (rules, "takes picture or sound for the header of an excerpt");
  } else {
    manifest->is_excerpt = TRUE;
    manifest->excerpt = excerpt;
  }
}

static void
take_unknown (TkRules *rules, TkFields *fields, const char *type)
{
  const json_t *critical = json_object_get (fields->object, "critical");

  if (!*type)
    tk_fields_reject (fields, "type");
  if (critical && !json_is_boolean (critical))
    tk_fields_reject (fields, "critical");
  if (!well_typed (rules, fields))
    return;

  if (json_is_true (critical))
    refuse (rules, "a critical line of the type", type);
  else
    tk_remarks_add (&rules->manifest->notes,
        "line %" PRIu64 " has the unknown type \"%.64s\", and was not checked", rules->line->number,
        type);
}

typedef struct {
  const char *name;
  void (*take) (TkRules *rules, TkFields *fields);
  gboolean is_record; /* says something about the recording, so none may follow the seal */
  guint known_in;     /* a bit for each TkCovers */
} LineType;

#define IN_SETS (1 << TK_COVERS_SET)
#define IN_RECORDINGS (1 << TK_COVERS_FILE | 1 << TK_COVERS_FRAMES)
#define IN_ALL (IN_SETS | IN_RECORDINGS)

static const LineType *
find_type (const char *name)
{
  static const LineType types[] = {
    { "segment", take_segment, TRUE, IN_RECORDINGS },
    { "signature", take_signature, FALSE, IN_ALL },
    { "rewrite", take_rewrite, TRUE, IN_RECORDINGS },
    { "header", take_header, TRUE, IN_ALL },
    { "seal", take_seal, TRUE, IN_ALL },
    { "part", take_part, TRUE, IN_SETS },
    { "close", take_close, TRUE, IN_SETS },
    { "timestamp", take_timestamp, FALSE, IN_ALL },
    { "excerpt", take_excerpt, FALSE, 1 << TK_COVERS_FILE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_str_equal (name, types[i].name))
      return &types[i];
  return NULL;
}

gboolean
tk_rules_recognise (const json_t *line)
{
  TkFields fields = { line, NULL };

  return g_str_equal (tk_fields_string (&fields, "format"), TK_FORMAT_NAME) ||
      (find_type (tk_fields_string (&fields, "type")) && tk_fields_have (&fields, "prev"));
}

static void
take_record (TkRules *rules, const LineType *type, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;

  if (manifest->sealed || manifest->is_excerpt || manifest->stamps->len > 0) {
    FAULT (rules, "is a %s after the %s", type->name,
        manifest->sealed           ? "seal"
            : manifest->is_excerpt ? "excerpt"
                                   : "timestamp");
    return;
  }
  type->take (rules, fields);
  manifest->receipt = rules->line->receipt;
  manifest->has_receipt = TRUE;
  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++)
    manifest->reach[voucher].is_latest = FALSE;
}

TkVoucher
tk_rules_take_line (TkRules *rules, const TkParsedLine *line, gboolean is_chained)
{
  TkFields fields = { line->object, NULL };
  const char *name = tk_fields_string (&fields, "type");
  const LineType *type = find_type (name);

  if (rules->manifest->refusal)
    return TK_VOUCHERS;

  rules->line = line;
  rules->speaking = is_chained ? *rules->evidence : (TkEvidence){ NULL };
  rules->voucher = TK_VOUCHERS;
  if (rules->lines++ == 0 && !g_str_equal (name, "header"))
    FAULT (rules, "should be the header");

  if (!type || !(type->known_in & 1 << rules->manifest->covers))
    take_unknown (rules, &fields, name);
  else if (type->is_record)
    take_record (rules, type, &fields);
  else
    type->take (rules, &fields);
  return rules->voucher;
}

static gboolean
sum_up (TkRules *rules, TkSeal *sums, GError **error)
{
  const TkManifest *manifest = rules->manifest;

  if (manifest->parts)
    return tk_parts_sum_up (manifest->parts, sums, error);
  sums->segments = manifest->segments->len;
  sums->size = rules->size;
  return rules->tracks ? tk_tracks_top (rules->tracks, &sums->top, error)
                       : tk_segments_top (manifest->segments, &sums->top, error);
}

static gboolean
check_seal (TkRules *rules, GError **error)
{
  TkManifest *manifest = rules->manifest;
  const char *unit = manifest->parts ? "parts" : "segments";
  TkSeal sums;

  if (!sum_up (rules, &sums, error))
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

gboolean
tk_rules_finish (TkRules *rules, GError **error)
{
  TkManifest *manifest = rules->manifest;
  const GPtrArray *found = rules->faults.sentences;

  if (manifest->refusal)
    return TRUE;

  for (guint i = 0; found && i < found->len; i++)
    tk_remarks_add (&manifest->faults, "%s", (const char *) found->pdata[i]);
  manifest->faults.total += rules->faults.total - (found ? found->len : 0);
  /* Whoever has deleted a part could add a line that says it was rotated out. */
  if (manifest->parts && rules->evidence->trust)
    tk_parts_doubt_rotation (manifest->parts, manifest->reach[TK_BY_KEY].line);
  return !manifest->sealed || check_seal (rules, error);
}
