#include "manifest/sequel.h"

#include "base/lines.h"
#include "base/words.h"
#include "manifest/reader.h"

#include <unistd.h>

gboolean
tk_manifest_check_sound (
    const TkManifest *manifest, const char *path, const char *action, GError **error)
{
  if (manifest->faults.total > 0)
    return tk_fail_to (
        error, TK_ERROR_INVALID, action, path, "It has been altered or damaged; verify says how");
  return !manifest->refusal ||
      tk_fail_to (error, TK_ERROR_INVALID, "use the manifest", path,
          "This version of TreeKeccak does not know %s", manifest->refusal);
}

TkManifest *
tk_manifest_load_sound (const char *path, const char *action, GError **error)
{
  g_autoptr (TkManifest) manifest = tk_manifest_load (path, error);

  if (manifest && manifest->origin != TK_ORIGIN_OWN)
    tk_fail_to (error, TK_ERROR_INVALID, action, path,
        "There is no such file, and the manifest inside the recording must be extracted first");
  else if (manifest && tk_manifest_check_sound (manifest, path, action, error))
    return g_steal_pointer (&manifest);
  return NULL;
}

/* A line of ours would not be one in any other file. */
static gboolean
is_utf8 (const TkOutput *output, const char *action, GError **error)
{
  guint8 start[4];

  return pread (output->fd, start, sizeof start, 0) != sizeof start ||
      !tk_text_find_utf16 (start, sizeof start) ||
      tk_fail_to (error, TK_ERROR_INVALID, action, output->path,
          "It has been saved as UTF-16; convert it to UTF-8 first");
}

TkSequel *
tk_sequel_open (const char *path, const char *action, GError **error)
{
  g_autoptr (TkOutput) output =
      tk_output_claim (path, TK_OUTPUT_DURABLE | TK_OUTPUT_CREATE_LATE, error);
  g_autoptr (TkManifest) manifest = output ? tk_manifest_load_sound (path, action, error) : NULL;

  if (!manifest || !is_utf8 (output, action, error))
    return NULL;

  TkChain *chain = tk_chain_resume (output, manifest->file_size, &manifest->last_line);
  return TK_NEW (TkSequel, g_steal_pointer (&output), g_steal_pointer (&manifest), chain);
}

TkSequel *
tk_sequel_copy (TkInput *manifest, TkOutput *output, GError **error)
{
  g_autoptr (TkLines) lines = tk_lines_new (manifest);
  g_autoptr (GString) text = g_string_new (NULL);

  for (TkTextLine line; tk_lines_next (lines, &line, error);)
    g_string_append_c (g_string_append_len (text, line.text, (gssize) line.size), '\n');

  TkManifest *copy = !*error && tk_output_write (output, 0, text->str, text->len, error)
      ? tk_manifest_load (output->path, error)
      : NULL;
  return copy
      ? TK_NEW (TkSequel, NULL, copy, tk_chain_resume (output, copy->file_size, &copy->last_line))
      : NULL;
}

void
tk_sequel_free (TkSequel *sequel)
{
  tk_chain_free (sequel->chain);
  tk_manifest_free (sequel->manifest);
  tk_output_free (sequel->output);
  g_free (sequel);
}

gboolean
tk_sequel_add_timestamp (
    TkSequel *sequel, const TkStamped *stamped, const char *token, GError **error)
{
  const TkHex receipt = tk_digest_hex (&stamped->receipt);

  return tk_chain_add (sequel->chain,
      json_pack ("{ss ss* ss}", "type", stamped->is_of_all ? "full_timestamp" : "timestamp",
          "receipt", stamped->is_of_all ? NULL : receipt.text, "token", token),
      TK_WAIT_NOT, error);
}

gboolean
tk_sequel_add_excerpt (TkSequel *sequel, const TkExcerpt *excerpt, GError **error)
{
  return tk_chain_add (sequel->chain,
      json_pack ("{ss sb sI sI sI}", "type", "excerpt", "critical", TRUE, "header",
          (json_int_t) excerpt->header, "first", (json_int_t) excerpt->first, "last",
          (json_int_t) excerpt->last),
      TK_WAIT_NOT, error);
}

static json_t *
pack_cut (const TkCut *cut)
{
  json_t *runs = json_array ();

  for (guint i = 0; i < cut->runs->len; i++) {
    const TkSegmentRun run = g_array_index (cut->runs, TkSegmentRun, i);

    if (json_array_append_new (runs,
            json_pack ("[IIo*]", (json_int_t) run.first, (json_int_t) run.last,
                run.track == TK_ALL_TRACKS ? NULL : json_integer (run.track))))
      g_clear_pointer (&runs, json_decref);
  }
  return json_pack ("{ss so}", "reason", cut->reason, "segments", runs);
}

#define NOW tk_words_date (g_get_real_time () / G_USEC_PER_SEC).text

gboolean
tk_sequel_add_redaction (TkSequel *sequel, const GArray *cuts, TkKey *key, GError **error)
{
  json_t *list = json_array ();

  for (guint i = 0; i < cuts->len; i++)
    if (json_array_append_new (list, pack_cut (&g_array_index (cuts, TkCut, i))))
      g_clear_pointer (&list, json_decref);
  return tk_chain_add_notice (sequel->chain,
      json_pack ("{ss sb ss so}", "type", "cuts", "critical", TRUE, "time", NOW, "cuts", list), key,
      TK_DOMAIN_REDACTION, error);
}

gboolean
tk_chain_add_retirement (TkChain *chain, const guint64 *parts, guint count, const char *reason,
    TkKey *key, GError **error)
{
  json_t *list = json_array ();

  for (guint i = 0; i < count; i++)
    if (json_array_append_new (list, json_integer ((json_int_t) parts[i])))
      g_clear_pointer (&list, json_decref);
  return tk_chain_add_notice (chain,
      json_pack ("{ss sb ss ss so}", "type", "retirement", "critical", TRUE, "time", NOW, "reason",
          reason, "parts", list),
      key, TK_DOMAIN_RETIREMENT, error);
}
