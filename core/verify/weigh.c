#include "verify/weigh.h"

/* Of signers and of stamps. Those that vouch get twice as many, so that none crowd them out. */
#define MAX_LISTED 16

static void
clear_signer (gpointer signer)
{
  g_free (((TkSigner *) signer)->key);
  g_free (((TkSigner *) signer)->name);
}

void
tk_signer_unref (TkSigner *signer)
{
  g_atomic_rc_box_release_full (signer, clear_signer);
}

/* In seconds since 1970. A manifest that gives no time is held to the present. */
static gint64
find_creation (const TkManifest *manifest)
{
  g_autoptr (GDateTime) created =
      manifest->created ? g_date_time_new_from_iso8601 (manifest->created, NULL) : NULL;

  return created ? g_date_time_to_unix (created) : g_get_real_time () / G_USEC_PER_SEC;
}

static void
find_lapse (TkSigner *signer, const TkTrusted *trusted, gint64 created)
{
  if (trusted->valid_until < created)
    signer->lapse = TK_LAPSE_EXPIRED_BEFORE;
  else if (trusted->valid_until < g_get_real_time () / G_USEC_PER_SEC)
    signer->lapse = TK_LAPSE_EXPIRED_SINCE;
  else if (trusted->valid_from > created)
    signer->lapse = TK_LAPSE_NOT_YET_VALID;
  signer->lapse_date =
      signer->lapse == TK_LAPSE_NOT_YET_VALID ? trusted->valid_from : trusted->valid_until;
}

static void
weigh_signature (
    TkWeighing *weighing, const TkAttestation *signature, const TkTrust *trust, gint64 created)
{
  g_autoptr (TkKey) key = tk_key_from_base64 (signature->text);
  const TkTrusted *trusted =
      key && signature->point.line > 0 ? tk_trust_find_at (trust, key, created) : NULL;
  const char *name = trusted ? trusted->name : NULL;

  if (!key || weighing->signers->len >= (name ? 2 : 1) * MAX_LISTED)
    return;

  TkSigner signer = { g_strdup (signature->text), tk_digest_hex (&key->fingerprint),
    g_strdup (name), signature->point };
  if (trusted)
    find_lapse (&signer, trusted, created);
  g_ptr_array_add (weighing->signers, g_atomic_rc_box_dup (sizeof signer, &signer));
  if (name && signature->point.line > weighing->reach[TK_BY_KEY].line)
    weighing->reach[TK_BY_KEY] = signature->point;
}

static void
weigh_timestamp (TkWeighing *weighing, const TkAttestation *timestamp, const TkDigest *receipt,
    TkAuthorities *authorities)
{
  g_autoptr (TkStamp) stamp =
      tk_stamp_read (timestamp->text, receipt, timestamp->point.line > 0 ? authorities : NULL);

  if (stamp && stamp->authority)
    weighing->reach[TK_BY_TIME] = timestamp->point;
  if (stamp && weighing->stamps->len < (stamp->authority ? 2 : 1) * MAX_LISTED)
    g_ptr_array_add (weighing->stamps, g_steal_pointer (&stamp));
}

TkWeighing *
tk_weigh (const TkManifest *manifest, const TkEvidence *evidence)
{
  TkWeighing *weighing = g_new0 (TkWeighing, 1);
  const gint64 created = find_creation (manifest);

  weighing->signers = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_signer_unref);
  weighing->stamps = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_stamp_free);
  weighing->reach[TK_BY_HASH] = manifest->sought;
  for (guint i = 0; i < manifest->signatures->len; i++)
    weigh_signature (weighing, &g_array_index (manifest->signatures, TkAttestation, i),
        evidence->trust, created);
  for (guint i = 0; i < manifest->timestamps->len; i++)
    weigh_timestamp (weighing, &g_array_index (manifest->timestamps, TkAttestation, i),
        &manifest->receipt, evidence->authorities);
  if (manifest->refusal)
    return weighing;

  weighing->needs_set =
      evidence->authorities && *manifest->membership.set && manifest->timestamps->len == 0;
  const gboolean is_asked[] = { !!evidence->expected, !!evidence->trust,
    evidence->authorities && !weighing->needs_set };
  for (int kind = 0; kind < TK_EVIDENCE_KINDS; kind++) {
    const TkPoint *reach = &weighing->reach[kind];

    if (is_asked[kind])
      weighing->vouched[kind] = reach->line == 0 ? TK_VOUCHED_NOTHING
          : reach->sealed                        ? TK_VOUCHED_ALL
                                                 : TK_VOUCHED_PART;
  }
  if (evidence->expected && manifest->sought.line == 0 && manifest->top_agrees &&
      tk_digest_equal (evidence->expected, &manifest->seal.top))
    weighing->vouched[TK_BY_HASH] = TK_VOUCHED_CONTENT;
  return weighing;
}

void
tk_weighing_free (TkWeighing *weighing)
{
  g_ptr_array_unref (weighing->signers);
  g_ptr_array_unref (weighing->stamps);
  g_free (weighing);
}

gboolean
tk_weighing_is_rotated (const TkWeighing *weighing, const TkPart *part)
{
  return part->rotated &&
      (weighing->vouched[TK_BY_KEY] == TK_VOUCHED_NOT_ASKED ||
          part->rotated <= weighing->reach[TK_BY_KEY].line);
}
