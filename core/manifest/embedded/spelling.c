#include "manifest/embedded/embedded.h"

#include "base/error.h"
#include "base/lines.h"
#include "evidence/key.h"

#include <inttypes.h>
#include <string.h>

/* Anyone can add these lines, so they may have no field that a reader would ignore. The others lie
 * before the seal, and are its signer's. */
static const gsize members[TK_LINE_UNKNOWN] = {
  [TK_LINE_SIGNATURE] = 5,
  [TK_LINE_LATE_SIGNATURE] = 6,
  [TK_LINE_ENDORSEMENT] = 5,
  [TK_LINE_TIMESTAMP] = 4,
  [TK_LINE_FULL_TIMESTAMP] = 3,
  [TK_LINE_REDACTION] = 5,
  [TK_LINE_EXCERPT] = 6,
};

static gboolean
is_all_known (const json_t *json, TkCovers covers)
{
  const json_t *cuts = json_object_get (json, "cuts");
  g_auto (TkLine) line = { NULL };

  tk_line_read (&line, json, covers);
  for (gsize i = 0; i < json_array_size (cuts); i++)
    if (json_object_size (json_array_get (cuts, i)) != 2)
      return FALSE;
  return line.type != TK_LINE_UNKNOWN && !line.bad &&
      (!members[line.type] || json_object_size (json) == members[line.type]) &&
      (!line.algorithm || tk_algorithm_find (line.algorithm));
}

json_t *
tk_line_parse_strictly (const char *text, gsize size, TkCovers covers, TkDigest *receipt)
{
  g_autoptr (json_t) json =
      size < TK_MAX_LINE_SIZE ? json_loadb (text, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
  g_autoptr (GString) again = g_string_sized_new (json ? size : 0);
  g_autoptr (TkShake) shake = tk_shake_new ();

  if (!json_is_object (json) ||
      json_dump_callback (json, tk_json_append, again, JSON_COMPACT | JSON_ENSURE_ASCII) ||
      again->len != size || memcmp (again->str, text, size) != 0 || !is_all_known (json, covers))
    return NULL;

  tk_shake_update (shake, text, size);
  return tk_shake_finish (shake, receipt, NULL) ? g_steal_pointer (&json) : NULL;
}

static gboolean
is_torn (const TkTextLine *line)
{
  g_autoptr (json_t) json = json_loadb (line->text, line->size, 0, NULL);

  return !json;
}

GBytes *
tk_manifest_spell (TkInput *input, TkDigest *last, GError **error)
{
  g_autoptr (TkLines) lines = tk_lines_new (input);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GError) failure = NULL;
  TkCovers covers = TK_COVERS_FILE;

  for (TkTextLine line; !failure && tk_lines_next (lines, &line, &failure);) {
    TkDigest receipt;

    tk_text_line_trim (&line);
    g_autoptr (json_t) json = tk_line_parse_strictly (line.text, line.size, covers, &receipt);
    if (!json && is_torn (&line))
      continue;
    if (!json || !tk_line_follows (json, text->len > 0 ? last : NULL)) {
      tk_fail (&failure, TK_ERROR_INVALID, "Line %" PRIu64 " of the manifest %s", line.number,
          json ? "does not chain to the line before it"
               : "has something that this version would not have written");
    } else if (text->len > TK_MAX_CARRIED_SIZE) {
      tk_fail (&failure, TK_ERROR_INVALID, "The manifest is past the limit of 256 MiB");
    } else {
      if (g_strcmp0 (json_string_value (json_object_get (json, "covers")), "frames") == 0 &&
          text->len == 0)
        covers = TK_COVERS_FRAMES;
      *last = receipt;
      g_string_append_c (g_string_append_len (text, line.text, (gssize) line.size), '\n');
    }
  }
  return tk_pass_on (error, failure) ? g_string_free_to_bytes (g_steal_pointer (&text)) : NULL;
}

GBytes *
tk_manifest_spell_values (const TkManifest *manifest)
{
  g_autoptr (GPtrArray) values = tk_manifest_list_values (manifest);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < values->len; i++)
    if (((const TkValue *) values->pdata[i])->text)
      tk_value_append_line (values->pdata[i], manifest->recording, text);
  return g_string_free_to_bytes (text);
}
