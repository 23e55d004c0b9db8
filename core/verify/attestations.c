/* Weighs the signatures and the timestamps of a manifest. */
#include "verify/weigh.h"

/* Of signers and of stamps. Those that vouch get twice as many, so that none crowd them out. */
#define MAX_LISTED 16

#define NOW (g_get_real_time () / G_USEC_PER_SEC)

typedef struct {
  TkWeighing *weighing;
  const TkManifest *manifest;
  const TkEvidence *evidence;
  GPtrArray *stamps; /* a TkStamp for each of the manifest's timestamps, or NULL in its place */
} Scales;

static void
clear_signer (gpointer data)
{
  TkSigner *signer = data;

  g_free (signer->key);
  g_free (signer->name);
  tk_certificate_facts_free (signer->certificate);
  g_free (signer->doubt);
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

  return created ? g_date_time_to_unix (created) : NOW;
}

static void
find_lapse (TkSigner *signer, const TkTrusted *trusted, gint64 created)
{
  if (trusted->valid_until < created)
    signer->lapse = TK_LAPSE_EXPIRED_BEFORE;
  else if (trusted->valid_until < NOW)
    signer->lapse = TK_LAPSE_EXPIRED_SINCE;
  else if (trusted->valid_from > created)
    signer->lapse = TK_LAPSE_NOT_YET_VALID;
  signer->lapse_date =
      signer->lapse == TK_LAPSE_NOT_YET_VALID ? trusted->valid_from : trusted->valid_until;
}

#define timestamp_at(scales, i) (&g_array_index ((scales)->manifest->timestamps, TkAttestation, i))

/* They are read from the last back, since one that is over all lines dates those before it. */
static void
read_stamps (const Scales *scales)
{
  TkStampTrust trust = { scales->evidence->authorities, scales->evidence->revocations, NOW };

  for (guint i = scales->stamps->len; i-- > 0;) {
    const TkAttestation *timestamp = timestamp_at (scales, i);
    const TkStamp *stamp = scales->stamps->pdata[i] = tk_stamp_read (
        timestamp->text, &timestamp->stamped, timestamp->point.line > 0 ? &trust : NULL);

    if (stamp && stamp->authority && stamp->is_of_all)
      trust.existed_by = MIN (trust.existed_by, stamp->seconds);
  }
}

static void
list_stamps (const Scales *scales)
{
  TkWeighing *weighing = scales->weighing;

  for (guint i = 0; i < scales->stamps->len; i++) {
    g_autoptr (TkStamp) stamp = scales->stamps->pdata[i];

    if (stamp && stamp->authority)
      weighing->reach[TK_BY_TIME] = timestamp_at (scales, i)->point;
    if (stamp && weighing->stamps->len < (stamp->authority ? 2 : 1) * MAX_LISTED)
      g_ptr_array_add (weighing->stamps, g_steal_pointer (&stamp));
  }
}

/* A timestamp of the seal alone says nothing of when the signature after it was made. */
static void
find_time_of_signature (const Scales *scales, const TkAttestation *signature, TkSigner *signer)
{
  signer->judged_at = NOW;
  for (guint i = 0; i < scales->stamps->len; i++) {
    const TkStamp *stamp = scales->stamps->pdata[i];

    if (stamp && stamp->authority && stamp->is_of_all &&
        timestamp_at (scales, i)->line > signature->line &&
        (!signer->is_stamped || stamp->seconds < signer->judged_at)) {
      signer->judged_at = stamp->seconds;
      signer->is_stamped = TRUE;
    }
  }
}

/* Those who redact and retire often have their certificates from the same issuer as the recorders.
 */
static void
judge_certificate (
    const Scales *scales, const TkAttestation *signature, const TkKey *key, TkSigner *signer)
{
  const TkEvidence *evidence = scales->evidence;
  g_autoptr (TkCertificates) chain = tk_certificates_decode (scales->manifest->certificates, key);

  if (!chain)
    return;
  signer->certificate = tk_certificate_describe (sk_X509_value (chain, 0));
  if (signer->name || !evidence->issuers || signature->point.line == 0)
    return;

  find_time_of_signature (scales, signature, signer);
  signer->doubt =
      tk_trust_find (evidence->redactors, key) || tk_trust_find (evidence->retirers, key)
      ? g_strdup ("its key is that of a redactor or a retirer")
      : tk_issuers_find_doubt (evidence->issuers, chain, signer->judged_at, &signer->caveat);
  if (!signer->doubt)
    signer->name = g_strdup (signer->certificate->subject);
}

static void
weigh_signature (const Scales *scales, const TkAttestation *signature, gint64 created)
{
  TkWeighing *weighing = scales->weighing;
  g_autoptr (TkKey) key = tk_key_from_base64 (signature->text);

  if (!key)
    return;

  const TkTrusted *trusted =
      signature->point.line > 0 ? tk_trust_find_at (scales->evidence->trust, key, created) : NULL;
  TkSigner signer = { g_strdup (signature->text), tk_digest_hex (&key->fingerprint),
    trusted ? g_strdup (trusted->name) : NULL, signature->point };

  if (trusted)
    find_lapse (&signer, trusted, created);
  judge_certificate (scales, signature, key, &signer);
  if (weighing->signers->len >= (signer.name ? 2 : 1) * MAX_LISTED) {
    clear_signer (&signer);
    return;
  }
  g_ptr_array_add (weighing->signers, g_atomic_rc_box_dup (sizeof signer, &signer));
  if (signer.name && signature->point.line > weighing->reach[TK_BY_KEY].line)
    weighing->reach[TK_BY_KEY] = signature->point;
}

void
tk_weigh_attestations (TkWeighing *weighing, const TkManifest *manifest, const TkEvidence *evidence)
{
  g_autoptr (GPtrArray) stamps = g_ptr_array_new ();
  const Scales scales = { weighing, manifest, evidence, stamps };
  const gint64 created = find_creation (manifest);

  g_ptr_array_set_size (stamps, (int) manifest->timestamps->len);
  read_stamps (&scales);
  for (guint i = 0; i < manifest->signatures->len; i++)
    weigh_signature (&scales, &g_array_index (manifest->signatures, TkAttestation, i), created);
  list_stamps (&scales);
}
