#include "context/values.h"

#include "base/json.h"
#include "base/lines.h"
#include "base/maps.h"
#include "evidence/crypto.h"

#include <inttypes.h>

#define PREFIX "treekeccak-value-v1"

static gboolean
compute_commitment (const TkValue *value, TkDigest *commitment, GError **error)
{
  g_autoptr (TkShake) shake = tk_shake_new ();
  const char *name = value->name ? value->name : "";

  tk_shake_update (shake, PREFIX, strlen (PREFIX));
  tk_shake_update (shake, value->salt, sizeof value->salt);
  tk_shake_update_le64 (shake, strlen (name));
  tk_shake_update (shake, name, strlen (name));
  tk_shake_update (shake, value->text, strlen (value->text));
  return tk_shake_finish (shake, commitment, error);
}

gboolean
tk_value_commit (TkValue *value, GError **error)
{
  return tk_random_fill (value->salt, sizeof value->salt, error) &&
      compute_commitment (value, &value->commitment, error);
}

void
tk_value_clear (TkValue *value)
{
  g_clear_pointer (&value->name, g_free);
  g_clear_pointer (&value->text, g_free);
}

void
tk_value_append_line (const TkValue *value, const char *recording, GString *lines)
{
  g_autofree char *salt = g_base64_encode (value->salt, sizeof value->salt);
  g_autoptr (json_t) line =
      json_pack ("{ss ss* ss ss ss}", "type", value->name ? "field" : "marker", "name", value->name,
          "value", value->text, "salt", salt, "recording", recording);

  json_dump_callback (line, tk_json_append, lines, JSON_COMPACT | JSON_ENSURE_ASCII);
  g_string_append_c (lines, '\n');
}

/* @places maps a commitment in hex to a GPtrArray of the values that have it. */
static gboolean
disclose (json_t *line, GTree *places, GError **error)
{
  const char *salt = NULL;
  TkValue found = { NULL };
  gboolean fits = FALSE;
  gsize size = 0;

  json_unpack (line, "{ss ss s?s}", "value", &found.text, "salt", &salt, "name", &found.name);
  g_autofree guint8 *bytes = salt ? tk_base64_decode (salt, &size) : NULL;
  if (!bytes || size != sizeof found.salt || tk_text_find_fault (found.text))
    return FALSE;
  memcpy (found.salt, bytes, size);

  const GPtrArray *values = compute_commitment (&found, &found.commitment, error)
      ? g_tree_lookup (places, tk_digest_hex (&found.commitment).text)
      : NULL;
  for (guint i = 0; values && i < values->len; i++) {
    TkValue *value = values->pdata[i];

    if (g_strcmp0 (value->name, found.name) != 0)
      continue;
    if (value->text)
      return TRUE;
    value->text = g_strdup (found.text);
    memcpy (value->salt, found.salt, sizeof found.salt);
    fits = TRUE;
  }
  return fits;
}

static GTree *
map_commitments (const GPtrArray *wanted)
{
  GTree *places = tk_map_of_strings_new (g_free, (GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < wanted->len; i++) {
    const TkHex hex = tk_digest_hex (&((TkValue *) wanted->pdata[i])->commitment);

    if (!g_tree_lookup (places, hex.text))
      g_tree_insert (places, g_strdup (hex.text), g_ptr_array_new ());
    g_ptr_array_add (g_tree_lookup (places, hex.text), wanted->pdata[i]);
  }
  return places;
}

gboolean
tk_values_read (TkInput *input, const char *recording, const GPtrArray *wanted, TkRemarks *misfits,
    TkRemarks *notes, GError **error)
{
  g_autoptr (GTree) places = map_commitments (wanted);
  g_autoptr (TkLines) lines = tk_lines_new (input);
  g_autoptr (GError) failure = NULL;
  guint64 foreign = 0;

  for (TkTextLine text; !failure && tk_lines_next (lines, &text, &failure);) {
    tk_text_line_trim (&text);

    g_autoptr (json_t) line = json_loadb (text.text, text.size, JSON_REJECT_DUPLICATES, NULL);
    const char *own = json_string_value (json_object_get (line, "recording"));

    if (text.size > 0 && !own)
      tk_remarks_add (
          notes, "line %" PRIu64 " of the values cannot be read, and was skipped", text.number);
    else if (own && g_ascii_strcasecmp (own, recording) != 0)
      foreign++;
    else if (own && !disclose (line, places, &failure))
      tk_remarks_add (misfits,
          "line %" PRIu64 " of the values fits no field or marker of the manifest", text.number);
  }
  if (foreign > 0)
    tk_remarks_add (
        notes, "\"%s\" has values of another recording, which were skipped", input->path);
  return tk_pass_on (error, failure);
}
