#include "manifest/getters.h"

#include "evidence/crypto.h"
#include "frames/anchor.h"
#include "frames/formats.h"

/* It is only a hint, so a bad one is none. */
static guint64
get_anchor (const TkLine *line)
{
  return get_integer (&(TkLine){ line->json }, "anchor") & TK_ANCHOR_MASK;
}

static void
refuse (TkLine *line, const char *what, const char *name)
{
  line->refusal = g_strdup_printf ("%s \"%.64s\"", what, name);
}

static void
read_tree (TkLine *line)
{
  const char *tree = get_string (line, "tree");

  if (!tk_shape_parse (&line->shape, tree, NULL))
    line->shape.sponge = NULL;
  if (*tree && !tk_shape_find_sponge (tree))
    refuse (line, "the sponge of the tree", tree);
  else
    require (line, "tree", line->shape.sponge && g_str_equal (tree, line->shape.name));
}

/* An ill-typed one is none, as it is to a reader that does not know the field. */
static TkPin
get_pin (const TkLine *header)
{
  TkLine source = { field (header, "source") };
  const TkPin pin = { get_integer (&source, "size"), get_digest (&source, "digest") };

  return source.bad ? (TkPin){ 0 } : pin;
}

static void
read_header (TkLine *line)
{
  const char *format = get_string (line, "format");
  require (line, "format", *format);
  const guint64 version = get_integer (line, "version");
  const gboolean has_other_version = !line->bad && version != TK_FORMAT_VERSION;
  const char *covers = get_string (line, "covers");
  TkCovers known = TK_COVERS_SET;

  require (line, "covers", *covers);
  while (known > TK_COVERS_FILE && !g_str_equal (covers, tk_covers_name (known)))
    known--;
  if (*format && !g_str_equal (format, TK_FORMAT_NAME))
    refuse (line, "the format", format);
  else if (has_other_version)
    line->refusal = g_strdup_printf ("version %" G_GUINT64_FORMAT " of the format", version);
  else if (*covers && !g_str_equal (covers, tk_covers_name (known)))
    refuse (line, "a manifest that covers", covers);
  if (line->refusal)
    return;

  line->covers = known;
  read_tree (line);
  line->sealed_later = json_is_true (field (line, "sealed_later"));
  line->is_in_stream = json_is_true (field (line, "in_stream"));
  line->source = get_pin (line);
  line->recording = get_uuid (line, "recording");
  line->created = get_date (line, "created");
  tk_line_read_context (line);
}

/* A header without both fields, well typed, is that of a recording which stands alone. */
static TkMembership
get_membership (const json_t *header)
{
  TkLine line = { header };
  TkMembership membership = { .index = get_integer (&line, "part") };

  g_strlcpy (membership.set, get_uuid (&line, "set"), sizeof membership.set);
  return line.bad ? (TkMembership){ 0 } : membership;
}

static void
read_frames (TkLine *line, const TkSegment *segment)
{
  const char *flags = get_string (line, "flags");
  const json_t *times = field (line, "times");
  const gsize count = strlen (flags);
  const json_t *spare = field (line, "spare");
  const char *spares = json_string_length (spare) == count ? json_string_value (spare) : NULL;
  gsize size = 0;
  g_autofree TkMark *marks = field (line, "marks")
      ? (TkMark *) tk_base64_decode (get_string (line, "marks"), &size)
      : NULL;

  require (line, "marks", !field (line, "marks") || (marks && size == count * sizeof *marks));
  require (line, "flags",
      count == segment->frames && count <= TK_MAX_LISTED_FRAMES && strspn (flags, "0123") == count);
  require (
      line, "times", segment->time.start == TK_NO_TIME ? !times : json_array_size (times) == count);

  for (gsize i = 0; i < count && !line->bad; i++) {
    const json_t *time = json_array_get (times, i);

    tk_frame_list_add (segment->frame_list, marks ? &marks[i] : NULL,
        !time || json_is_null (time)
            ? TK_NO_TIME
            : segment->time.start + (gint64) integer_in (line, "times", time),
        ((guint) flags[i] - '0') | (spares && spares[i] == '1' ? TK_FRAME_SPARE : 0));
  }
}

/* NULL where they are absent or ill-typed. */
static TkTraits *
get_traits (const TkLine *segment)
{
  TkLine listed = { field (segment, "traits") };
  TkTraits traits = { { 0 } };

  for (TkTrait trait = 0; trait < TK_TRAITS; trait++) {
    const char *name = tk_trait_names[trait];
    const guint64 value = field (&listed, name) ? get_integer (&listed, name) : 0;

    require (&listed, name, value <= G_MAXUINT32);
    traits.values[trait] = (guint32) value;
  }
  return json_is_object (listed.json) && !listed.bad ? g_memdup2 (&traits, sizeof traits) : NULL;
}

static void
read_frame_list (TkLine *line, TkSegment *segment)
{
  const guint64 track = get_integer (line, "track");

  segment->track = (guint8) track;
  segment->frames = get_integer (line, "frames");
  require (line, "track", track < TK_MAX_TRACKS);
  require (line, "frames", segment->frames > 0);

  const char *orientation = field (line, "orientation") ? get_string (line, "orientation") : NULL;
  TkFrameList *list = segment->frame_list =
      tk_frame_list_new (get_string (line, "format"), orientation);

  require (line, "format", tk_format_is_legal (list->format));
  require (line, "orientation", !orientation || tk_format_is_legal (orientation));
  list->traits = get_traits (line);
  if (field (line, "delay_us"))
    list->delay = (gint64) get_integer (line, "delay_us");
  else
    list->delay = -(gint64) get_integer (&(TkLine){ line->json }, "skip_us");
  if (tk_frame_list_is_of_samples (list))
    list->anchor = get_anchor (line);
  else if (field (line, "flags"))
    read_frames (line, segment);
}

static void
read_segment (TkLine *line)
{
  TkSegment *segment = &line->segment;

  segment->index = get_integer (line, "index");
  segment->offset = get_integer (line, "offset");
  segment->size = get_integer (line, "size");
  segment->lost = line->covers == TK_COVERS_FRAMES && json_is_null (field (line, "digest"));
  if (!segment->lost)
    segment->digest = get_digest (line, "digest");
  segment->time = TK_NO_PERIOD;
  if (field (line, "start_us") || field (line, "end_us")) {
    segment->time.start = (gint64) get_integer (line, "start_us");
    segment->time.end = (gint64) get_integer (line, "end_us");
  }
  segment->clock = get_clock (line);
  segment->entry = json_is_true (field (line, "entry"));
  require (line, "size", segment->size >= 1 && segment->size <= TK_MAX_SEGMENT_SIZE);

  if (line->covers == TK_COVERS_FRAMES)
    read_frame_list (line, segment);
  else
    segment->anchor = get_anchor (line);
}

static void
read_rewrite (TkLine *line)
{
  const json_t *changed = field (line, "changed");

  line->rewrite.index = get_integer (line, "index");
  line->rewrite.digest = get_digest (line, "digest");
  line->rewrite.rest = get_digest (line, "rest");
  line->rewrite.changed = g_array_new (FALSE, FALSE, sizeof (TkRange));
  require (line, "changed", json_is_array (changed));

  for (gsize i = 0; i < json_array_size (changed); i++) {
    const json_t *pair = json_array_get (changed, i);
    const TkRange range = { integer_in (line, "changed", json_array_get (pair, 0)),
      integer_in (line, "changed", json_array_get (pair, 1)) };

    require (line, "changed", json_array_size (pair) == 2);
    g_array_append_val (line->rewrite.changed, range);
  }
}

static void
read_seal (TkLine *line)
{
  const char *ending = get_string (line, "ending");

  line->seal.stopped = g_str_equal (ending, "stopped");
  line->seal.segments = get_integer (line, line->covers == TK_COVERS_SET ? "parts" : "segments");
  line->seal.size = get_integer (line, "size");
  line->seal.top = get_digest (line, "top");
  line->seal.clock = get_clock (line);
  require (line, "ending", line->seal.stopped || g_str_equal (ending, "eos"));
}

static void
read_part (TkLine *line)
{
  line->part.index = get_integer (line, "index");
  line->part.name = g_uri_unescape_string (get_string (line, "name"), NULL);
  require (line, "name", line->part.name && *line->part.name && *line->part.name != '/');
}

static void
read_playlist (TkLine *line)
{
  line->playlist = get_digest (line, "digest");
}

static void
read_close (TkLine *line)
{
  line->part.index = get_integer (line, "index");
  line->part.size = get_integer (line, "size");
  line->part.top = get_digest (line, "top");
  line->part.receipt = get_digest (line, "receipt");
}

static void
read_signature (TkLine *line)
{
  line->algorithm = get_string (line, "algorithm");
  line->key = get_string (line, "key");
  line->value = get_string (line, "value");
  line->receipt = get_digest (line, line->type == TK_LINE_LATE_SIGNATURE ? "receipt" : "prev");
}

static void
read_timestamp (TkLine *line)
{
  line->receipt = get_digest (line, line->type == TK_LINE_TIMESTAMP ? "receipt" : "prev");
  line->token = get_string (line, "token");
}

static void
read_excerpt (TkLine *line)
{
  line->excerpt.header = get_integer (line, "header");
  line->excerpt.first = get_integer (line, "first");
  line->excerpt.last = get_integer (line, "last");
  require (line, "critical", json_is_true (field (line, "critical")));
}

static void
read_unknown (TkLine *line)
{
  const json_t *critical = field (line, "critical");

  require (line, "type", *line->type_name);
  require (line, "critical", !critical || json_is_boolean (critical));
  if (!line->bad && json_is_true (critical))
    refuse (line, "a critical line of the type", line->type_name);
}

#define IN_SETS (1 << TK_COVERS_SET)
#define IN_RECORDINGS (1 << TK_COVERS_FILE | 1 << TK_COVERS_FRAMES)
#define IN_ALL (IN_SETS | IN_RECORDINGS)

static const struct {
  const char *name;
  void (*read) (TkLine *line);
  guint known_in; /* a bit for each TkCovers */
} types[] = {
  [TK_LINE_HEADER] = { "header", read_header, IN_ALL },
  [TK_LINE_SEGMENT] = { "segment", read_segment, IN_RECORDINGS },
  [TK_LINE_REWRITE] = { "rewrite", read_rewrite, IN_RECORDINGS },
  [TK_LINE_SEAL] = { "seal", read_seal, IN_ALL },
  [TK_LINE_PART] = { "part", read_part, IN_SETS },
  [TK_LINE_CLOSE] = { "close", read_close, IN_SETS },
  [TK_LINE_SIGNATURE] = { "signature", read_signature, IN_ALL },
  [TK_LINE_LATE_SIGNATURE] = { "late_signature", read_signature, IN_ALL },
  [TK_LINE_ENDORSEMENT] = { "endorsement", read_signature, IN_ALL },
  [TK_LINE_TIMESTAMP] = { "timestamp", read_timestamp, IN_ALL },
  [TK_LINE_FULL_TIMESTAMP] = { "full_timestamp", read_timestamp, IN_ALL },
  [TK_LINE_MARKER] = { "marker", tk_line_read_marker, IN_ALL },
  [TK_LINE_PLAYLIST] = { "playlist", read_playlist, IN_SETS },
  [TK_LINE_REDACTION] = { "cuts", tk_line_read_redaction, IN_RECORDINGS },
  [TK_LINE_RETIREMENT] = { "retirement", tk_line_read_retirement, IN_SETS },
  [TK_LINE_EXCERPT] = { "excerpt", read_excerpt, 1 << TK_COVERS_FILE },
  [TK_LINE_UNKNOWN] = { NULL, read_unknown },
};

static TkLineType
find_type (const char *name, guint known_in)
{
  TkLineType type = 0;

  while (type < TK_LINE_UNKNOWN &&
      !(types[type].known_in & known_in && g_str_equal (name, types[type].name)))
    type++;
  return type;
}

void
tk_line_read (TkLine *line, const json_t *json, TkCovers covers)
{
  *line = (TkLine){ json };
  line->type_name = get_string (line, "type");
  line->type = find_type (line->type_name, 1 << covers);
  if (line->type == TK_LINE_HEADER)
    line->membership = get_membership (json);
  else
    line->covers = covers;
  types[line->type].read (line);
}

void
tk_line_read_identity (TkLine *line)
{
  line->recording = get_uuid (line, "recording");
  if (line->type == TK_LINE_SEGMENT)
    read_tree (line);
}

/* They have no say in the verdict, so a bad one is none. */
void
tk_line_read_breaks (const TkLine *line, GArray *breaks)
{
  for (TkBreakKind kind = 0; kind < TK_BREAK_KINDS; kind++) {
    const char *name = tk_break_field (kind);
    const json_t *pairs = field (line, name);

    for (gsize i = 0; i < MIN (json_array_size (pairs), TK_MAX_LISTED_BREAKS); i++) {
      const json_t *pair = json_array_get (pairs, i);
      TkLine apart = { line->json };
      const TkBreak found = { kind, (gint64) integer_in (&apart, name, json_array_get (pair, 0)),
        (gint64) integer_in (&apart, name, json_array_get (pair, 1)) };

      if (!apart.bad && json_array_size (pair) == 2 && found.length > 0 &&
          found.length <= TK_MAX_INTEGER - found.time)
        g_array_append_val (breaks, found);
    }
  }
}

void
tk_line_clear (TkLine *line)
{
  g_free (line->refusal);
  g_free (line->part.name);
  g_clear_pointer (&line->fields, g_array_unref);
  g_strfreev (line->certificates);
  tk_notice_clear (&line->notice);
  tk_frame_list_unref (line->segment.frame_list);
  g_clear_pointer (&line->rewrite.changed, g_array_unref);
}

gboolean
tk_line_is_ours (const json_t *json)
{
  TkLine line = { json };

  return g_str_equal (get_string (&line, "format"), TK_FORMAT_NAME) ||
      (find_type (get_string (&line, "type"), IN_ALL) != TK_LINE_UNKNOWN && field (&line, "prev"));
}

gboolean
tk_line_has_type (const json_t *json, const char *name)
{
  return g_str_equal (get_string (&(TkLine){ json }, "type"), name);
}

gboolean
tk_line_follows (const json_t *json, const TkDigest *previous)
{
  TkLine line = { json };
  const TkDigest prev = get_digest (&line, "prev");

  return previous ? !line.bad && tk_digest_equal (&prev, previous) : !field (&line, "prev");
}
