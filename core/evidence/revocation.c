/* Of several lists, libcrypto would pick the one that was current at the time in question. But only
 * a later one knows of a key that had been stolen by then. So it is shown each list alone. */
#include "evidence/revocation.h"

#include "base/words.h"

#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ASN1_GENERALIZEDTIME, ASN1_GENERALIZEDTIME_free)

/* What one list is to one certificate of a chain. */
typedef struct {
  gboolean is_foreign; /* it is not its issuer's, or not meant for it */
  gboolean is_stale;
  gboolean lists_it;
} Finding;

static void
take_block (const char *label, const guint8 *der, long size, gpointer revocations)
{
  X509_CRL *list = d2i_X509_CRL (NULL, &der, size);

  if (list)
    sk_X509_CRL_push (revocations, list);
}

TkRevocations *
tk_revocations_load (const char *const *paths, GError **error)
{
  g_autoptr (TkRevocations) revocations = sk_X509_CRL_new_null ();

  for (; *paths; paths++) {
    const int before = sk_X509_CRL_num (revocations);

    if (!tk_crypto_read_blocks (*paths, take_block, revocations, error) ||
        (sk_X509_CRL_num (revocations) == before &&
            !tk_fail_to (error, TK_ERROR_INVALID, "use", *paths, "It is no revocation list")))
      return NULL;
  }
  return g_steal_pointer (&revocations);
}

void
tk_revocations_free (TkRevocations *revocations)
{
  sk_X509_CRL_pop_free (revocations, X509_CRL_free);
}

static int
note_error (int is_sound, X509_STORE_CTX *context)
{
  const GArray *all = X509_STORE_CTX_get_app_data (context);
  const guint depth = (guint) X509_STORE_CTX_get_error_depth (context);
  const int code = X509_STORE_CTX_get_error (context);

  if (is_sound || depth >= all->len)
    return TRUE;

  Finding *finding = &g_array_index (all, Finding, depth);
  if (code == X509_V_ERR_CERT_REVOKED)
    finding->lists_it = TRUE;
  else if (code == X509_V_ERR_CRL_HAS_EXPIRED)
    finding->is_stale = TRUE;
  else if (code != X509_V_ERR_CRL_NOT_YET_VALID && code != X509_V_ERR_CERT_HAS_EXPIRED &&
      code != X509_V_ERR_CERT_NOT_YET_VALID)
    finding->is_foreign = TRUE;
  return TRUE;
}

/* Gives a Finding for each certificate but the anchor, which nobody can revoke. */
static GArray *
try_list (X509_CRL *list, TkCertificates *chain, gint64 when)
{
  const int count = sk_X509_num (chain) - 1;
  GArray *all = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (Finding)), (guint) count);
  g_autoptr (TkCertificates) anchor = sk_X509_new_null ();
  g_autoptr (TkRevocations) alone = sk_X509_CRL_new_null ();
  g_autoptr (X509_STORE_CTX) context = X509_STORE_CTX_new ();

  gboolean ok = context &&
      X509_add_cert (anchor, sk_X509_value (chain, count), X509_ADD_FLAG_UP_REF) &&
      sk_X509_CRL_push (alone, list) > 0 && X509_CRL_up_ref (list) &&
      X509_STORE_CTX_init (context, NULL, sk_X509_value (chain, 0), chain);
  if (ok) {
    X509_STORE_CTX_set0_trusted_stack (context, anchor);
    X509_STORE_CTX_set0_crls (context, alone);
    X509_STORE_CTX_set_flags (
        context, X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    X509_STORE_CTX_set_time (context, 0, when);
    X509_STORE_CTX_set_app_data (context, all);
    X509_STORE_CTX_set_verify_cb (context, note_error);
    ok = X509_verify_cert (context) == 1;
  }
  for (int i = 0; i < count; i++)
    g_array_index (all, Finding, i).is_foreign |= !ok ||
        X509_cmp (sk_X509_value (chain, i), sk_X509_value (X509_STORE_CTX_get0_chain (context), i));
  ERR_clear_error ();
  return all;
}

/* An entry may say that the key was not to be trusted from some time before it was revoked. */
static gint64
find_date (X509_CRL *list, X509 *certificate)
{
  X509_REVOKED *entry = NULL;

  if (X509_CRL_get0_by_cert (list, &entry, certificate) != 1)
    return G_MININT64;

  g_autoptr (ASN1_GENERALIZEDTIME) invalid =
      X509_REVOKED_get_ext_d2i (entry, NID_invalidity_date, NULL, NULL);
  return MIN (tk_crypto_date (X509_REVOKED_get0_revocationDate (entry), G_MININT64),
      tk_crypto_date (invalid, G_MAXINT64));
}

static X509 *
find_issuer (const TkCertificates *given, X509 *certificate)
{
  for (int i = 0; X509_self_signed (certificate, FALSE) != 1 && i < sk_X509_num (given); i++)
    if (X509_check_issued (sk_X509_value (given, i), certificate) == X509_V_OK &&
        X509_verify (certificate, X509_get0_pubkey (sk_X509_value (given, i))) == 1)
      return sk_X509_value (given, i);
  return NULL;
}

/* A chain ends at the first certificate that was given. Where its root was given too, as in a
 * bundle, that can still revoke it. */
static TkCertificates *
lengthen (TkCertificates *chain, const TkCertificates *given)
{
  TkCertificates *longer = X509_chain_up_ref (chain);

  for (X509 *issuer; longer && sk_X509_num (longer) < 2 * TK_MAX_CERTIFICATES &&
       (issuer = find_issuer (given, sk_X509_value (longer, sk_X509_num (longer) - 1)));)
    if (!X509_add_cert (longer, issuer, X509_ADD_FLAG_UP_REF))
      break;
  ERR_clear_error ();
  return longer;
}

TkRevocationAnswer
tk_revocations_ask (const TkRevocations *revocations, TkCertificates *shortest,
    const TkCertificates *given, gint64 when)
{
  g_autoptr (TkCertificates) longer = lengthen (shortest, given);
  TkCertificates *chain = longer ? longer : shortest;
  const int count = sk_X509_num (chain) - 1;
  g_autofree gboolean *is_covered = g_new0 (gboolean, count + 1);
  TkRevocationAnswer answer = { .covers_issuers = TRUE, .is_too_new = count > 0 };

  for (int number = 0; number < sk_X509_CRL_num (revocations); number++) {
    X509_CRL *list = sk_X509_CRL_value (revocations, number);
    g_autoptr (GArray) all = try_list (list, chain, when);

    for (int i = 0; i < count; i++) {
      const Finding finding = g_array_index (all, Finding, i);
      X509 *certificate = sk_X509_value (chain, i);
      const gboolean covers = !finding.is_foreign && !finding.is_stale;
      const gint64 date =
          !finding.is_foreign && finding.lists_it ? find_date (list, certificate) : G_MAXINT64;

      is_covered[i] |= covers;
      if (i == 0 && covers &&
          ASN1_TIME_compare (X509_CRL_get0_lastUpdate (list), X509_get0_notAfter (certificate)) <=
              0)
        answer.is_too_new = FALSE;
      if (date <= when && !answer.revoked) {
        g_autofree char *subject = tk_crypto_name (X509_get_subject_name (certificate));

        answer.revoked =
            g_strdup_printf ("%s is revoked as of %s", subject, tk_words_date (date).text);
      }
    }
  }

  answer.covers_signer = count == 0 || is_covered[0];
  for (int i = 1; i < count; i++)
    answer.covers_issuers &= is_covered[i];
  return answer;
}
