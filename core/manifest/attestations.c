#include "manifest/attestations.h"

#include "manifest/fields.h"

/* Of each kind. Those that vouch for nothing cannot crowd out the others. */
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

gboolean
tk_attest_signer (TkManifest *manifest, const TkEvidence *evidence, const char *key)
{
  for (guint i = 0; i < manifest->signers->len; i++) {
    const TkSigner *known = manifest->signers->pdata[i];

    if (g_str_equal (known->key, key))
      return known->name != NULL;
  }

  g_autoptr (TkKey) parsed = tk_key_from_base64 (key);
  const char *name = parsed ? tk_trust_find (evidence->trust, parsed) : NULL;

  if (parsed && has_room (manifest->signers, name != NULL)) {
    const TkSigner signer = { g_strdup (key), tk_key_fingerprint (parsed), g_strdup (name) };

    g_ptr_array_add (manifest->signers, g_memdup2 (&signer, sizeof signer));
  }
  return name != NULL;
}

gboolean
tk_attest_stamp (TkManifest *manifest, TkStamp *stamp)
{
  const gboolean vouches = stamp->authority != NULL;

  if (has_room (manifest->stamps, vouches))
    g_ptr_array_add (manifest->stamps, stamp);
  else
    tk_stamp_free (stamp);
  return vouches;
}
