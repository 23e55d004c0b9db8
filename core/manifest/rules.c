#include "manifest/membership.h"
#include "manifest/rules-private.h"
#include "table-keys.h"

TkRules *
tk_rules_new (TkManifest *manifest, const TkEvidence *evidence)
{
  TkRules *rules = g_new0 (TkRules, 1);

  rules->manifest = manifest;
  rules->evidence = evidence;
  rules->displaced = g_hash_table_new (tk_direct_hash, NULL);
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
  g_free (rules);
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

  /* Segments have been read as those of a file by now, which a header must not gainsay. */
  if (rules->has_header || manifest->segments->len > 0) {
    TK_FAULT (rules, "is a %s header", rules->has_header ? "second" : "late");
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
  manifest->sealed_later = json_is_true (json_object_get (fields->object, "sealed_later"));
  manifest->recording = g_strdup (tk_fields_uuid (fields, "recording"));
  manifest->created = g_strdup (tk_fields_date (fields, "created"));
  tk_rules_well_typed (rules, fields);
}

static void
take_part (TkRules *rules, TkFields *fields)
{
  const guint64 index = tk_fields_integer (fields, "index");
  g_autofree char *name = g_uri_unescape_string (tk_fields_string (fields, "name"), NULL);

  if (!name || !*name || *name == '/')
    tk_fields_reject (fields, "name");
  if (tk_rules_well_typed (rules, fields) &&
      !tk_parts_add (rules->manifest->parts, index, name, rules->line->number))
    TK_FAULT (rules, "lists part %" PRIu64 " again", index);
}

static void
take_close (TkRules *rules, TkFields *fields)
{
  const guint64 index = tk_fields_integer (fields, "index");
  const guint64 size = tk_fields_integer (fields, "size");
  const TkDigest top = tk_fields_digest (fields, "top");
  const TkDigest receipt = tk_fields_digest (fields, "receipt");
  TkPart *part = tk_parts_find (rules->manifest->parts, index);

  if (!tk_rules_well_typed (rules, fields))
    return;
  if (!part || part->closed) {
    TK_FAULT (rules, "closes part %" PRIu64 ", which is not open", index);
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

  manifest->seal = tk_fields_seal (fields, manifest->parts ? "parts" : "segments");
  if (!tk_rules_well_typed (rules, fields))
    return;

  manifest->sealed = TRUE;
  g_clear_pointer (&manifest->in_flight.changed, g_array_unref);
}

static void
take_unknown (TkRules *rules, TkFields *fields, const char *type)
{
  const json_t *critical = json_object_get (fields->object, "critical");

  if (!*type)
    tk_fields_reject (fields, "type");
  if (critical && !json_is_boolean (critical))
    tk_fields_reject (fields, "critical");
  if (!tk_rules_well_typed (rules, fields))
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
    { "segment", tk_rules_take_segment, TRUE, IN_RECORDINGS },
    { "signature", tk_rules_take_signature, FALSE, IN_ALL },
    { "rewrite", tk_rules_take_rewrite, TRUE, IN_RECORDINGS },
    { "header", take_header, TRUE, IN_ALL },
    { "seal", take_seal, TRUE, IN_ALL },
    { "part", take_part, TRUE, IN_SETS },
    { "close", take_close, TRUE, IN_SETS },
    { "timestamp", tk_rules_take_timestamp, FALSE, IN_ALL },
    { "excerpt", tk_rules_take_excerpt, FALSE, 1 << TK_COVERS_FILE },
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
    TK_FAULT (rules, "is a %s after the %s", type->name,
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
    TK_FAULT (rules, "should be the header");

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
