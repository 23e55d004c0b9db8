/* Parses the lines of a manifest and follows their chain. */
#include "lines.h"
#include "manifest/fields.h"
#include "manifest/rules.h"

#include <inttypes.h>
#include <string.h>

#define MAX_NESTING 16

/* A file that shows no line of a manifest among this many is not read to its end. */
#define MAX_FOREIGN_LINES 100

typedef struct {
  TkManifest *manifest;
  TkRules *rules;
  TkShake *shake;
  const TkDigest *expected;

  gboolean recognised;
  gboolean names_format; /* somewhere in a line that does not parse */
  guint64 lines;         /* that are not blank */
  guint64 good_lines;
  guint64 broken_links;
  TkDigest previous;

  /* Lines that do not parse, since the last that did. */
  guint64 first_unparsed;
  guint64 unparsed;
} Reader;

/* Counts on the text, so that the parser never recurses far. */
static gboolean
nests_too_deep (const TkLine *line)
{
  gboolean in_string = FALSE;
  int depth = 0;

  if (line->text[0] != '{' && line->text[0] != '[')
    return FALSE;

  for (gsize i = 0; i < line->size && depth >= 0 && depth <= MAX_NESTING; i++) {
    const char c = line->text[i];

    if (c == '"')
      in_string = !in_string;
    else if (in_string)
      i += c == '\\';
    else
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > MAX_NESTING;
}

/* For what is sound JSON and yet not for us, which no crash leaves behind. */
static const char *
name_fault (const json_error_t *problem)
{
  if (json_error_code (problem) == json_error_duplicate_key)
    return "a duplicate key";
  if (json_error_code (problem) == json_error_numeric_overflow)
    return "a number that is too large";
  if (json_error_code (problem) == json_error_null_byte_in_key ||
      g_str_has_prefix (problem->text, "invalid Unicode"))
    return "an illegal character";
  return NULL;
}

/* A line with such a fault is still used where it can be, so that its segment is checked. */
static json_t *
parse (Reader *reader, const TkLine *line)
{
  const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
  json_error_t problem;
  json_t *object = json_loadb (line->text, line->size, flags | JSON_REJECT_DUPLICATES, &problem);
  const char *fault = object ? NULL : name_fault (&problem);

  if (!fault)
    return object;

  /* A torn line and the one written after it may have run together. */
  object = json_loadb (line->text, line->size, flags, &problem);
  if (object || name_fault (&problem))
    tk_remarks_add (&reader->manifest->faults, "line %" PRIu64 " has %s", line->number, fault);
  return object;
}

static void
settle_unparsed (Reader *reader, gboolean torn)
{
  TkManifest *manifest = reader->manifest;

  if (reader->unparsed == 0)
    return;

  g_autofree char *more = reader->unparsed > 1
      ? g_strdup_printf (" (and %" PRIu64 " more after it)", reader->unparsed - 1)
      : g_strdup ("");
  tk_remarks_add (torn ? &manifest->notes : &manifest->faults, "line %" PRIu64 "%s %s",
      reader->first_unparsed, more,
      torn ? "is torn, as by a crash, and was skipped" : "is damaged, and the chain breaks there");
  reader->unparsed = 0;
}

static void
follow_link (Reader *reader, guint64 number, const json_t *object)
{
  TkFields fields = { object, NULL };
  const TkDigest prev = tk_fields_digest (&fields, "prev");
  const gboolean whole = reader->good_lines == 0
      ? !tk_fields_have (&fields, "prev")
      : !fields.bad && tk_digest_equal (&prev, &reader->previous);

  if (!whole && reader->unparsed == 0)
    tk_remarks_add (
        &reader->manifest->faults, "line %" PRIu64 " does not chain to the line before it", number);
  reader->broken_links += !whole;
  settle_unparsed (reader, whole);
}

static gboolean
take_line (Reader *reader, const TkLine *line, GError **error)
{
  TkManifest *manifest = reader->manifest;
  g_autoptr (json_t) object = parse (reader, line);

  if (!object) {
    if (reader->unparsed++ == 0)
      reader->first_unparsed = line->number;
    if (!reader->recognised && memmem (line->text, line->size, "\"" TK_FORMAT_NAME "\"", 12))
      reader->names_format = TRUE;
    return TRUE;
  }

  follow_link (reader, line->number, object);
  tk_shake_update (reader->shake, line->text, line->size);
  if (!tk_shake_finish (reader->shake, &reader->previous, error))
    return FALSE;

  reader->good_lines++;
  reader->recognised = reader->recognised || tk_rules_recognise (object);
  tk_rules_take_line (reader->rules, line->number, object, &reader->previous);

  if (reader->expected && reader->broken_links == 0 &&
      tk_digest_equal (reader->expected, &reader->previous)) {
    manifest->vouched.found = TRUE;
    manifest->vouched.sealed = manifest->sealed;
    manifest->vouched.segments = manifest->segments->len;
  }
  return TRUE;
}

static gboolean
take_lines (Reader *reader, TkLines *lines, GError **error)
{
  GError *failure = NULL;
  TkLine line;

  while (!failure && (reader->recognised || reader->lines < MAX_FOREIGN_LINES) &&
      tk_lines_next (lines, &line, &failure)) {
    tk_line_trim (&line);
    if (line.size == 0 && !line.too_long)
      continue;

    reader->lines++;
    if (line.too_long || nests_too_deep (&line))
      tk_remarks_add (&reader->manifest->faults, "line %" PRIu64 " is past the limit of %s",
          line.number, line.too_long ? "1 MiB" : G_STRINGIFY (MAX_NESTING) " levels of nesting");
    else
      take_line (reader, &line, &failure);
    if (line.too_long && !reader->recognised)
      break;
  }

  if (failure)
    g_propagate_error (error, failure);
  return !failure;
}

static const char *
explain_foreign (const Reader *reader)
{
  if (reader->lines == 0)
    return "It is empty";
  if (!reader->names_format)
    return "It is not a TreeKeccak manifest";
  if (reader->lines == 1)
    return "Its only line is torn, or it has been reformatted into one line";
  return "It has been reformatted, as by a JSON pretty-printer; receipts are hashes of the lines "
         "as they were written, so use the original";
}

TkManifest *
tk_manifest_read (int fd, const TkDigest *expected, GError **error)
{
  g_autoptr (TkManifest) manifest = tk_manifest_new ();
  g_autoptr (TkRules) rules = tk_rules_new (manifest);
  g_autoptr (TkShake) shake = tk_shake_new ();
  g_autoptr (TkLines) lines = tk_lines_new (fd);
  Reader reader = { .manifest = manifest, .rules = rules, .shake = shake, .expected = expected };

  if (!take_lines (&reader, lines, error))
    return NULL;
  if (!reader.recognised) {
    g_set_error_literal (error, TK_ERROR, TK_ERROR_INVALID, explain_foreign (&reader));
    return NULL;
  }

  settle_unparsed (&reader, TRUE);
  if (reader.broken_links > 0 && reader.broken_links + 1 == reader.good_lines)
    tk_remarks_add (&manifest->notes,
        "no line chains to the one before it, so the manifest may have been reformatted; receipts "
        "are hashes of the lines as they were written");

  manifest->file_size = tk_lines_consumed (lines);
  return tk_rules_finish (rules, error) ? g_steal_pointer (&manifest) : NULL;
}
