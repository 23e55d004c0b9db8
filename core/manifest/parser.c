#include "manifest/parser.h"

#include "base/lines.h"
#include "evidence/key.h"
#include "hash/workers.h"
#include "manifest/line.h"

#define MAX_NESTING 16

/* Parsed JSON takes up to eighty times the size of its text. */
#define BATCH_SIZE ((gsize) 256 * 1024)
#define BATCH_LINES 1024
#define TASK_LINES 32

typedef struct {
  TkParsedLine parsed;
  gsize start; /* in the batch's text */
  gsize size;
  GError *error;
} Entry;

struct _TkParser {
  TkLines *lines;
  guint threads;
  TkShake **shakes; /* these two are for each worker, and made as needed */
  TkKey **keys;

  GString *text;
  gsize count;
  gsize next;
  Entry entries[BATCH_LINES];
};

TkParser *
tk_parser_new (TkInput *input, guint threads)
{
  return TK_NEW (TkParser, .lines = tk_lines_new (input), .threads = threads,
      .shakes = g_new0 (TkShake *, threads), .keys = g_new0 (TkKey *, threads),
      .text = g_string_new (NULL));
}

void
tk_parser_feed (TkParser *parser, const char *text, gsize size)
{
  tk_lines_feed (parser->lines, text, size);
}

static void
clear_entry (Entry *entry)
{
  json_decref (entry->parsed.object);
  g_clear_error (&entry->error);
  memset (entry, 0, sizeof *entry);
}

void
tk_parser_free (TkParser *parser)
{
  if (!parser)
    return;
  for (gsize i = 0; i < parser->count; i++)
    clear_entry (&parser->entries[i]);
  for (guint i = 0; i < parser->threads; i++) {
    tk_shake_free (parser->shakes[i]);
    tk_key_unref (parser->keys[i]);
  }
  g_free (parser->keys);
  g_free (parser->shakes);
  g_string_free (parser->text, TRUE);
  tk_lines_free (parser->lines);
  g_free (parser);
}

/* Counts on the text, so that Jansson never recurses far. */
static gboolean
nests_too_deep (const char *text, gsize size)
{
  gboolean in_string = FALSE;
  int depth = 0;

  /* Nearly every line is one flat object. */
  if ((text[0] != '{' && text[0] != '[') ||
      (!memchr (text, '[', size) && !memchr (text + 1, '{', size - 1)))
    return FALSE;

  for (gsize i = 0; i < size && depth >= 0 && depth <= MAX_NESTING; i++) {
    if (text[i] == '"')
      in_string = !in_string;
    else if (in_string)
      i += text[i] == '\\';
    else
      depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
  }
  return depth > MAX_NESTING;
}

/* For what is sound JSON and yet not for us. */
static const char *
name_fault (const json_error_t *problem)
{
  if (json_error_code (problem) == json_error_duplicate_key)
    return "has a duplicate key";
  if (json_error_code (problem) == json_error_numeric_overflow)
    return "has a number that is too large";
  if (json_error_code (problem) == json_error_null_byte_in_key ||
      g_str_has_prefix (problem->text, "invalid Unicode"))
    return "has an illegal character";
  return NULL;
}

static void
parse (TkParsedLine *line, const char *text, gsize size)
{
  const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
  json_error_t problem;

  if (line->too_long || nests_too_deep (text, size)) {
    line->fault = line->too_long
        ? "is past the limit of 1 MiB"
        : "is past the limit of " G_STRINGIFY (MAX_NESTING) " levels of nesting";
    return;
  }

  /* Jansson would let one pass after a number. */
  if (memchr (text, 0, size))
    return;

  line->object = json_loadb (text, size, flags | JSON_REJECT_DUPLICATES, &problem);
  line->fault = line->object ? NULL : name_fault (&problem);
  if (line->fault) {
    /* A line with a duplicate key is still used, so that its segment is checked. But it may also be
     * a torn line that has run together with the next. */
    line->object = json_loadb (text, size, flags, &problem);
    if (!line->object && !name_fault (&problem))
      line->fault = NULL;
  }
}

static void
look_for_reformatting (TkParsedLine *line, const char *text, gsize size)
{
  line->names_format =
      memmem (text, size, "\"" TK_FORMAT_NAME "\"", sizeof TK_FORMAT_NAME + 1) != NULL;
  line->ends_list_item = size >= 2 && memcmp (text + size - 2, "},", 2) == 0;
}

/* Whether @json is a signature that is right for its own key and "prev". @last_key saves reading
 * the same key again. */
static gboolean
is_valid_signature (const json_t *json, TkKey **last_key)
{
  g_auto (TkLine) line = { NULL };

  if (tk_line_has_type (json, "signature") || tk_line_has_type (json, "late_signature"))
    tk_line_read (&line, json, TK_COVERS_FILE);
  if (!line.key || line.bad)
    return FALSE;

  if (!*last_key || !g_str_equal (line.key, (*last_key)->base64)) {
    tk_key_unref (*last_key);
    *last_key = tk_key_from_base64 (line.key);
  }
  return *last_key && g_str_equal (line.algorithm, (*last_key)->algorithm->name) &&
      tk_key_verify (*last_key, TK_DOMAIN_RECORDING, &line.receipt, line.value);
}

static void
parse_entries (gpointer data, gsize index, guint worker)
{
  TkParser *parser = data;

  if (!parser->shakes[worker])
    parser->shakes[worker] = tk_shake_new ();

  for (gsize i = index * TASK_LINES; i < MIN ((index + 1) * TASK_LINES, parser->count); i++) {
    Entry *entry = &parser->entries[i];
    TkParsedLine *line = &entry->parsed;
    const char *text = parser->text->str + entry->start;

    parse (line, text, entry->size);
    if (!json_is_object (line->object))
      look_for_reformatting (line, text, entry->size);
    if (line->object) {
      line->is_valid_signature = is_valid_signature (line->object, &parser->keys[worker]);
      tk_shake_update (parser->shakes[worker], text, entry->size);
      tk_shake_finish (parser->shakes[worker], &line->receipt, &entry->error);
    }
  }
}

static gboolean
read_batch (TkParser *parser, GError **error)
{
  g_autoptr (GError) failure = NULL;
  TkTextLine line;

  g_string_truncate (parser->text, 0);
  parser->count = parser->next = 0;

  while (parser->count < BATCH_LINES && parser->text->len < BATCH_SIZE &&
      tk_lines_next (parser->lines, &line, &failure)) {
    if (!line.too_long)
      tk_text_line_trim (&line);
    if (line.size > 0) {
      parser->entries[parser->count++] = (Entry){
        .parsed = { .number = line.number, .too_long = line.too_long },
        .start = parser->text->len,
        .size = line.size,
      };
      g_string_append_len (parser->text, line.text, (gssize) line.size);
    }
  }

  if (!tk_pass_on (error, failure))
    return FALSE;
  tk_workers_run (
      parser->threads, (parser->count + TASK_LINES - 1) / TASK_LINES, parse_entries, parser);
  return parser->count > 0;
}

const TkParsedLine *
tk_parser_next (TkParser *parser, GError **error)
{
  if (parser->next > 0)
    clear_entry (&parser->entries[parser->next - 1]);
  if (parser->next == parser->count && !read_batch (parser, error))
    return NULL;

  Entry *entry = &parser->entries[parser->next++];
  return tk_pass_on (error, entry->error) ? &entry->parsed : NULL;
}

json_t *
tk_parse_first_line (TkInput *input)
{
  g_autoptr (TkLines) lines = tk_lines_new (input);
  TkTextLine line = { 0 };

  while (line.size == 0 && tk_lines_next (lines, &line, NULL))
    tk_text_line_trim (&line);

  TkParsedLine parsed = { .too_long = line.too_long };
  if (line.size > 0)
    parse (&parsed, line.text, line.size);
  if (!json_is_object (parsed.object))
    g_clear_pointer (&parsed.object, json_decref);
  return parsed.object;
}
