#include "manifest/attestations.h"

#include "manifest/rules-private.h"

/* Of each kind. Those that vouch for nothing cannot crowd out the others, which get as many again.
 */
#define MAX_LISTED 16

gboolean
tk_signature_is_valid (const json_t *line, TkKey **last_key)
{
  TkFields fields = { line, NULL };

  if (!g_str_equal (tk_fields_string (&fields, "type"), "signature"))
    return FALSE;

  const char *algorithm = tk_fields_string (&fields, "algorithm");
  const char *key = tk_fields_string (&fields, "key");
  const char *value = tk_fields_string (&fields, "value");
  const TkDigest previous = tk_fields_digest (&fields, "prev");
  if (fields.bad)
    return FALSE;

  if (!*last_key || !g_str_equal (key, tk_key_base64 (*last_key))) {
    tk_key_free (*last_key);
    *last_key = tk_key_from_base64 (key);
  }
  return *last_key && g_str_equal (algorithm, tk_key_algorithm (*last_key)) &&
      tk_key_verify (*last_key, &previous, value);
}

static gboolean
has_room (const GPtrArray *list, gboolean vouches)
{
  return list->len < (vouches ? 2 : 1) * MAX_LISTED;
}

static TkSigner *
find_signer (const TkManifest *manifest, const char *key)
{
  for (guint i = 0; i < manifest->signers->len; i++)
    if (g_str_equal (((TkSigner *) manifest->signers->pdata[i])->key, key))
      return manifest->signers->pdata[i];
  return NULL;
}

static TkSigner *
add_signer (TkManifest *manifest, const TkTrust *trust, const char *key)
{
  g_autoptr (TkKey) parsed = tk_key_from_base64 (key);
  const char *name = parsed ? tk_trust_find (trust, parsed) : NULL;

  if (!parsed || !has_room (manifest->signers, name != NULL))
    return NULL;

  TkSigner *signer = g_new0 (TkSigner, 1);
  *signer = (TkSigner){ g_strdup (key), tk_key_fingerprint (parsed), g_strdup (name) };
  g_ptr_array_add (manifest->signers, signer);
  return signer;
}

/* This and the next add to the manifest's lists, and return whether the line vouches. */
static gboolean
list_signer (TkManifest *manifest, const TkEvidence *evidence, const char *key)
{
  TkSigner *signer = find_signer (manifest, key);

  if (!signer)
    signer = add_signer (manifest, evidence->trust, key);
  if (!signer || !signer->name || !evidence->trust)
    return FALSE;
  signer->sealed = manifest->sealed;
  signer->segments = manifest->segments->len;
  return TRUE;
}

static gboolean
list_stamp (TkManifest *manifest, TkStamp *stamp)
{
  const gboolean vouches = stamp->authority != NULL;

  if (has_room (manifest->stamps, vouches))
    g_ptr_array_add (manifest->stamps, stamp);
  else
    tk_stamp_free (stamp);
  return vouches;
}

void
tk_rules_take_signature (TkRules *rules, TkFields *fields)
{
  const char *algorithm = tk_fields_string (fields, "algorithm");
  const char *key = tk_fields_string (fields, "key");

  tk_fields_string (fields, "value");
  tk_fields_digest (fields, "prev");
  if (!tk_rules_well_typed (rules, fields))
    return;

  if (!tk_algorithm_is_known (algorithm))
    tk_remarks_add (&rules->manifest->notes,
        "line %" PRIu64 " is a signature of the unknown algorithm \"%.64s\", and was not checked",
        rules->line->number, algorithm);
  else if (!rules->line->is_valid_signature)
    TK_FAULT (rules, "is a wrong signature");
  else if (list_signer (rules->manifest, &rules->speaking, key))
    rules->voucher = TK_BY_KEY;
}

void
tk_rules_take_timestamp (TkRules *rules, TkFields *fields)
{
  TkManifest *manifest = rules->manifest;
  const TkDigest receipt = tk_fields_digest (fields, "receipt");
  const char *token = tk_fields_string (fields, "token");

  if (!tk_rules_well_typed (rules, fields))
    return;

  TkStamp *stamp = tk_digest_equal (&receipt, &manifest->receipt)
      ? tk_stamp_read (token, &receipt, rules->speaking.authorities)
      : NULL;
  if (!stamp)
    TK_FAULT (rules, "is not a timestamp of the lines before it");
  else if (list_stamp (manifest, stamp))
    rules->voucher = TK_BY_TIME;
}
