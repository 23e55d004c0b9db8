/* Follows the chain through the lines of a manifest. */
#include "manifest/fields.h"
#include "manifest/parser.h"
#include "manifest/rules.h"

#include <inttypes.h>

/* A file that shows no line of a manifest among this many is not read to its end. */
#define MAX_FOREIGN_LINES 100

typedef struct {
  TkManifest *manifest;
  TkRules *rules;
  const TkEvidence *evidence;

  gboolean recognised;
  gboolean names_format; /* somewhere in a line that is no JSON object */
  gboolean is_list;      /* that line ends as an item of an array does */
  guint64 lines;         /* that are not blank */
  guint64 good_lines;
  guint64 broken_links;
  TkDigest previous;

  /* Lines that do not parse, since the last that did. */
  guint64 first_unparsed;
  guint64 unparsed;
} Reader;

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

static void
take_line (Reader *reader, const TkParsedLine *line)
{
  TkManifest *manifest = reader->manifest;

  reader->lines++;
  reader->names_format |= line->names_format;
  reader->is_list |= line->names_format && line->ends_list_item;
  if (line->fault)
    tk_remarks_add (&manifest->faults, "line %" PRIu64 " %s", line->number, line->fault);
  if (!line->object) {
    if (!line->fault && reader->unparsed++ == 0)
      reader->first_unparsed = line->number;
    return;
  }

  follow_link (reader, line->number, line->object);
  reader->previous = line->receipt;
  reader->good_lines++;
  reader->recognised = reader->recognised || tk_rules_recognise (line->object);

  const TkDigest *expected = reader->evidence->expected;
  const TkVoucher voucher = tk_rules_take_line (reader->rules, line, reader->broken_links == 0);
  if (voucher != TK_VOUCHERS)
    tk_manifest_vouch (manifest, voucher, line->number);
  if (expected && reader->broken_links == 0 && tk_digest_equal (expected, &line->receipt))
    tk_manifest_vouch (manifest, TK_BY_HASH, line->number);
}

static gboolean
take_lines (Reader *reader, TkParser *parser, GError **error)
{
  GError *failure = NULL;

  for (const TkParsedLine *line; (line = tk_parser_next (parser, &failure));) {
    take_line (reader, line);
    if (!reader->recognised && (line->too_long || reader->lines == MAX_FOREIGN_LINES))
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
  if (reader->lines == 1 && reader->unparsed == 1)
    return "Its only line is torn, or it has been reformatted into one line";
  return "It has been reformatted, as by a JSON pretty-printer or into an array; receipts are "
         "hashes of the lines as they were written, so use the original";
}

/* For what must be shown even where the list is full. */
static void
add_first (TkRemarks *remarks, const char *sentence)
{
  tk_remarks_add (remarks, "%s", sentence);
  g_ptr_array_remove_index (remarks->sentences, remarks->sentences->len - 1);
  g_ptr_array_insert (remarks->sentences, 0, g_strdup (sentence));
}

TkManifest *
tk_manifest_read (int fd, const TkEvidence *evidence, guint threads, GError **error)
{
  g_autoptr (TkManifest) manifest = tk_manifest_new ();
  g_autoptr (TkRules) rules = tk_rules_new (manifest, evidence);
  g_autoptr (TkParser) parser = tk_parser_new (fd, threads);
  Reader reader = { .manifest = manifest, .rules = rules, .evidence = evidence };

  if (!take_lines (&reader, parser, error))
    return NULL;
  /* The last item of an array has no comma, and so looks like a line of ours. */
  if (!reader.recognised || (reader.is_list && reader.good_lines == 1)) {
    g_set_error_literal (error, TK_ERROR, TK_ERROR_INVALID, explain_foreign (&reader));
    return NULL;
  }

  settle_unparsed (&reader, TRUE);
  if (reader.broken_links > 0 && reader.broken_links + 1 == reader.good_lines)
    add_first (&manifest->notes,
        "no line chains to the one before it, so the manifest may have been reformatted; receipts "
        "are hashes of the lines as they were written");

  manifest->last_line = reader.previous;
  manifest->file_size = tk_parser_consumed (parser);
  return tk_rules_finish (rules, error) ? g_steal_pointer (&manifest) : NULL;
}
