#include "manifest/reader.h"

#include "base/names.h"
#include "manifest/embedded/embedded.h"
#include "manifest/line.h"
#include "manifest/parser.h"

#include <inttypes.h>

/* A file that shows no line of a manifest among this many is not read to its end. */
#define MAX_FOREIGN_LINES 100

typedef struct {
  TkManifest *manifest;
  TkRules *rules;
  const TkDigest *sought;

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
  const gboolean whole =
      tk_line_follows (object, reader->good_lines > 0 ? &reader->previous : NULL);

  if (!whole && reader->manifest->origin == TK_ORIGIN_STREAM) {
    reader->manifest->has_holes = TRUE;
    return;
  }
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
  reader->recognised = reader->recognised || tk_line_is_ours (line->object);

  tk_rules_take_line (reader->rules, line, reader->broken_links == 0);
  if (reader->sought && reader->broken_links == 0 && !manifest->has_holes &&
      tk_digest_equal (reader->sought, &line->receipt))
    manifest->sought = manifest->end;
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

/* It goes before the other notes, so that it is shown even where there are many. */
static void
note_reformatting (TkManifest *manifest)
{
  TkRemarks notes = { { NULL } };

  tk_remarks_add (&notes,
      "no line chains to the one before it, so the manifest may have been reformatted; receipts "
      "are hashes of the lines as they were written");
  tk_remarks_extend (&notes, &manifest->notes);
  tk_remarks_clear (&manifest->notes);
  manifest->notes = notes;
}

TkManifest *
tk_manifest_read (TkInput *input, const TkDigest *sought, guint threads, GError **error)
{
  g_autoptr (TkManifest) manifest = tk_manifest_new ();
  g_autoptr (TkRules) rules = tk_rules_new (manifest);
  g_autoptr (TkParser) parser = tk_parser_new (input, threads);
  g_autoptr (GError) failure = NULL;
  Reader reader = { manifest, rules, sought };

  manifest->origin = input->origin;
  for (const TkParsedLine *line; (line = tk_parser_next (parser, &failure));) {
    take_line (&reader, line);
    if (!reader.recognised && (line->too_long || reader.lines == MAX_FOREIGN_LINES))
      break;
  }
  /* The last item of an array has no comma, and so looks like a line of ours. */
  if (!failure && (!reader.recognised || (reader.is_list && reader.good_lines == 1)))
    tk_fail (&failure, TK_ERROR_INVALID, "%s", explain_foreign (&reader));

  settle_unparsed (&reader, TRUE);
  if (reader.broken_links > 0 && reader.broken_links + 1 == reader.good_lines)
    note_reformatting (manifest);
  manifest->last_line = reader.previous;
  manifest->file_size = input->stream ? input->size : (guint64) lseek (input->fd, 0, SEEK_CUR);

  if (!failure && tk_rules_finish (rules, &failure))
    return g_steal_pointer (&manifest);
  tk_fail_to (
      error, (TkError) failure->code, "use the manifest", input->path, "%s", failure->message);
  return NULL;
}

TkInput *
tk_manifest_open (const char *path, TkMeter *meter, GError **error)
{
  const TkPresence presence = tk_path_look (path);
  TkInput *inside =
      presence == TK_PATH_PRESENT ? NULL : tk_manifest_open_instead (path, TRUE, meter);

  if (!inside && presence != TK_PATH_ABSENT)
    return tk_input_open (path, meter, error);

  g_autofree char *name = g_filename_display_name (path);
  if (!inside)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "There is no manifest at \"%s\"", name);
  return inside;
}

TkManifest *
tk_manifest_load (const char *path, GError **error)
{
  g_autoptr (TkInput) input = tk_manifest_open (path, NULL, error);

  return input ? tk_manifest_read (input, NULL, 1, error) : NULL;
}

/* A crash may have come between a marker's value and its line, so only a seal rules that out. */
gboolean
tk_manifest_disclose (TkManifest *manifest, TkInput *values, GError **error)
{
  g_autoptr (GPtrArray) wanted = tk_manifest_list_values (manifest);
  const gboolean lists_all = manifest->sealed && !manifest->has_holes;

  return tk_values_read (values, manifest->recording ? manifest->recording : "", wanted,
      lists_all ? &manifest->faults : &manifest->notes, &manifest->notes, error);
}

gboolean
tk_link_find (const char *given, TkLink *link, GError **error)
{
  *link = (TkLink){ 0 };
  if (tk_digest_from_typed (&link->receipt, given))
    return TRUE;

  g_autoptr (TkAddress) address = tk_address_new (given);
  g_autofree char *path = tk_manifest_given_by (address->path);
  g_autoptr (TkManifest) earlier = tk_manifest_load (path, error);
  if (!earlier)
    return FALSE;
  if (!earlier->recording || earlier->refusal)
    return tk_fail_to (error, TK_ERROR_INVALID, "link to", path, "It has no header that is of use");
  link->receipt = earlier->receipt;
  g_strlcpy (link->recording, earlier->recording, sizeof link->recording);
  return TRUE;
}

gboolean
tk_manifest_peek (const char *path, TkMembership *membership)
{
  g_autoptr (TkInput) input = tk_path_exists (path) ? tk_input_open (path, NULL, NULL)
                                                    : tk_manifest_open_instead (path, FALSE, NULL);
  g_autoptr (json_t) first = input ? tk_parse_first_line (input) : NULL;
  g_auto (TkLine) line = { NULL };

  tk_line_read (&line, first, TK_COVERS_FILE);
  *membership = line.membership;
  return line.type == TK_LINE_HEADER;
}
