#include "evidence/issuers.h"

#include "base/words.h"

/* This level refuses SHA-1, and RSA of fewer than 2048 bits, anywhere in the chain. */
#define SECURITY_LEVEL 2

static char *
explain (const X509_STORE_CTX *context)
{
  const X509 *culprit = X509_STORE_CTX_get_current_cert (context);
  const int code = X509_STORE_CTX_get_error (context);
  g_autofree char *subject =
      culprit ? tk_crypto_name (X509_get_subject_name (culprit)) : g_strdup ("its chain");

  ERR_clear_error ();
  switch (culprit ? code : X509_V_ERR_UNSPECIFIED) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return g_strdup_printf ("%s expired on %s", subject,
          tk_words_date (tk_crypto_date (X509_get0_notAfter (culprit), G_MININT64)).text);
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return g_strdup_printf ("%s is not valid before %s", subject,
          tk_words_date (tk_crypto_date (X509_get0_notBefore (culprit), G_MININT64)).text);
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
      return g_strdup_printf ("its chain ends at %s, and not at a given issuer", subject);
    default:
      return g_strdup_printf (
          "%s fails with \"%s\"", subject, X509_verify_cert_error_string (code));
  }
}

static gboolean
is_named (const TkIssuers *issuers, const X509 *certificate)
{
  for (char *const *subject = issuers->subjects; subject && *subject; subject++)
    if (tk_certificate_has_subject (certificate, *subject))
      return TRUE;
  return !issuers->subjects;
}

static char *
find_revocation (const TkIssuers *issuers, TkCertificates *chain, gint64 when, const char **caveat)
{
  if (!issuers->revocations) {
    *caveat = "whether the signer's certificate has been revoked";
    return NULL;
  }

  const TkRevocationAnswer answer =
      tk_revocations_ask (issuers->revocations, chain, issuers->roots, when);
  if (answer.revoked)
    return answer.revoked;
  if (!answer.covers_signer)
    return g_strdup ("no given revocation list is by its issuer and current at that time");
  if (answer.is_too_new)
    *caveat = "whether the signer's certificate had been revoked, since the given lists were made "
              "after it expired, and may have dropped it";
  else if (!answer.covers_issuers)
    *caveat = "whether an issuer in the signer's chain has been revoked, since no given list "
              "covers it";
  return NULL;
}

char *
tk_issuers_find_doubt (
    const TkIssuers *issuers, TkCertificates *chain, gint64 when, const char **caveat)
{
  g_autoptr (X509_STORE_CTX) context = X509_STORE_CTX_new ();
  X509 *own = sk_X509_value (chain, 0);

  *caveat = NULL;
  if (!context || !X509_STORE_CTX_init (context, NULL, own, chain))
    return tk_crypto_take_error ("OpenSSL cannot check it");
  X509_STORE_CTX_set0_trusted_stack (context, issuers->roots);
  X509_STORE_CTX_set_flags (context, X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_CTX_set_time (context, 0, when);
  X509_VERIFY_PARAM_set_auth_level (X509_STORE_CTX_get0_param (context), SECURITY_LEVEL);

  if (X509_verify_cert (context) != 1)
    return explain (context);
  if (tk_certificate_find_misuse (own))
    return g_strdup (tk_certificate_find_misuse (own));
  if (!is_named (issuers, own))
    return g_strdup ("its subject is not the one that was asked for");
  return find_revocation (issuers, X509_STORE_CTX_get0_chain (context), when, caveat);
}
