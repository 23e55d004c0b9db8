#include "evidence/certificate.h"

#include "base/words.h"

#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ASN1_OBJECT, ASN1_OBJECT_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (PKCS7, PKCS7_free)

static void
take_block (const char *label, const guint8 *der, long size, gpointer certificates)
{
  const guint8 *as_bundle = der;
  g_autoptr (X509) certificate = d2i_X509 (NULL, &der, size);
  g_autoptr (PKCS7) bundle = certificate ? NULL : d2i_PKCS7 (NULL, &as_bundle, size);

  if (certificate)
    X509_add_cert (certificates, certificate, X509_ADD_FLAG_UP_REF);
  else if (bundle && PKCS7_type_is_signed (bundle) && bundle->d.sign)
    X509_add_certs (certificates, bundle->d.sign->cert, X509_ADD_FLAG_UP_REF);
}

TkCertificates *
tk_certificates_load (const char *const *paths, GError **error)
{
  g_autoptr (TkCertificates) certificates = sk_X509_new_null ();

  for (; *paths; paths++) {
    const int before = sk_X509_num (certificates);
    g_autofree char *name = g_filename_display_name (*paths);

    if (!tk_crypto_read_blocks (*paths, take_block, certificates, error))
      return NULL;
    if (sk_X509_num (certificates) == before) {
      tk_fail (error, TK_ERROR_INVALID, "There is no certificate in \"%s\"", name);
      return NULL;
    }
  }
  return g_steal_pointer (&certificates);
}

void
tk_certificates_free (TkCertificates *certificates)
{
  sk_X509_pop_free (certificates, X509_free);
}

static gboolean
is_for (const X509 *certificate, const TkKey *key)
{
  const EVP_PKEY *own = X509_get0_pubkey (certificate);
  const gboolean is_equal = own && EVP_PKEY_eq (own, key->pair) == 1;

  ERR_clear_error ();
  return is_equal;
}

/* A key that was certified anew has several, of which the one that lasts longest is wanted. */
static int
find_own (const TkCertificates *certificates, const TkKey *key)
{
  int best = -1;

  for (int i = 0; i < sk_X509_num (certificates); i++)
    if (is_for (sk_X509_value (certificates, i), key) &&
        (best < 0 ||
            ASN1_TIME_compare (X509_get0_notAfter (sk_X509_value (certificates, i)),
                X509_get0_notAfter (sk_X509_value (certificates, best))) > 0))
      best = i;
  return best;
}

GStrv
tk_certificates_encode (
    const TkCertificates *certificates, const TkKey *key, const char *origin, GError **error)
{
  const int count = sk_X509_num (certificates), own = find_own (certificates, key);
  g_auto (GStrv) texts = g_new0 (char *, TK_MAX_CERTIFICATES + 1);
  const char *fault = own < 0 ? "No certificate in it is for the key"
      : count > TK_MAX_CERTIFICATES
      ? "It has more than " G_STRINGIFY (TK_MAX_CERTIFICATES) " certificates"
      : NULL;

  for (int i = 0; !fault && i < count; i++) {
    guint8 *der = NULL;
    const int size = i2d_X509 (sk_X509_value (certificates, i == 0 ? own : i - (i <= own)), &der);

    if (size <= 0 || size > TK_MAX_CERTIFICATE_SIZE)
      fault = "A certificate in it has more than " G_STRINGIFY (TK_MAX_CERTIFICATE_SIZE) " bytes";
    else
      texts[i] = g_base64_encode (der, (gsize) size);
    OPENSSL_free (der);
  }
  if (fault)
    tk_fail_to (error, TK_ERROR_INVALID, "sign with", origin, "%s", fault);
  return fault ? NULL : g_steal_pointer (&texts);
}

TkCertificates *
tk_certificates_decode (char *const *texts, const TkKey *key)
{
  g_autoptr (TkCertificates) certificates = sk_X509_new_null ();

  for (; texts && *texts; texts++) {
    gsize size;
    g_autofree guint8 *der = tk_base64_decode (*texts, &size);
    const guint8 *end = der;
    g_autoptr (X509) certificate = der ? d2i_X509 (NULL, &end, (long) size) : NULL;

    ERR_clear_error ();
    if (!certificate || end != der + size ||
        !X509_add_cert (certificates, certificate, X509_ADD_FLAG_UP_REF))
      return NULL;
  }
  return sk_X509_num (certificates) > 0 && is_for (sk_X509_value (certificates, 0), key)
      ? g_steal_pointer (&certificates)
      : NULL;
}

static gboolean
has_signing_purpose (const EXTENDED_KEY_USAGE *purposes)
{
  static const char *const fitting[] = {
    "2.5.29.37.0",             /* any */
    "1.3.6.1.5.5.7.3.4",       /* the protection of mail, which most personal certificates have */
    "1.3.6.1.5.5.7.3.36",      /* the signing of documents, by RFC 9336 */
    "1.3.6.1.4.1.311.10.3.12", /* the same by Microsoft */
    "1.2.840.113583.1.1.5",    /* and by Adobe */
    NULL,
  };
  char number[64];

  for (int i = 0; i < sk_ASN1_OBJECT_num (purposes); i++)
    if (OBJ_obj2txt (number, sizeof number, sk_ASN1_OBJECT_value (purposes, i), TRUE) > 0 &&
        g_strv_contains (fitting, number))
      return TRUE;
  return FALSE;
}

const char *
tk_certificate_find_misuse (X509 *certificate)
{
  g_autoptr (EXTENDED_KEY_USAGE) purposes =
      X509_get_ext_d2i (certificate, NID_ext_key_usage, NULL, NULL);

  if (!(X509_get_key_usage (certificate) & (KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION)))
    return "its key usage does not allow signatures";
  return X509_get_extension_flags (certificate) & EXFLAG_XKUSAGE && !has_signing_purpose (purposes)
      ? "its extended key usage does not allow the signing of documents"
      : NULL;
}

char *
tk_key_find_certificate_fault (const TkKey *key)
{
  g_autoptr (TkCertificates) chain = key ? tk_certificates_decode (key->certificates, key) : NULL;

  if (!chain)
    return NULL;

  X509 *own = sk_X509_value (chain, 0);
  const gint64 now = g_get_real_time () / G_USEC_PER_SEC;
  const gint64 until = tk_crypto_date (X509_get0_notAfter (own), G_MAXINT64);
  const gint64 from = tk_crypto_date (X509_get0_notBefore (own), G_MININT64);

  if (until < now)
    return g_strconcat ("it expired on ", tk_words_date (until).text, NULL);
  return from > now ? g_strconcat ("it is not valid before ", tk_words_date (from).text, NULL)
                    : g_strdup (tk_certificate_find_misuse (own));
}

TkCertificateFacts *
tk_certificate_describe (const X509 *certificate)
{
  g_autoptr (BIGNUM) number = ASN1_INTEGER_to_BN (X509_get0_serialNumber (certificate), NULL);
  char *serial = number ? BN_bn2hex (number) : NULL;
  TkDigest fingerprint = { { 0 } };

  X509_digest (certificate, EVP_sha256 (), fingerprint.bytes, NULL);

  TkCertificateFacts *facts = TK_NEW (TkCertificateFacts,
      tk_crypto_name (X509_get_subject_name (certificate)),
      tk_crypto_name (X509_get_issuer_name (certificate)), g_strdup (serial ? serial : ""),
      tk_crypto_date (X509_get0_notBefore (certificate), G_MININT64),
      tk_crypto_date (X509_get0_notAfter (certificate), G_MAXINT64), tk_digest_hex (&fingerprint));
  OPENSSL_free (serial);
  return facts;
}

void
tk_certificate_facts_free (TkCertificateFacts *facts)
{
  if (!facts)
    return;
  g_free (facts->subject);
  g_free (facts->issuer);
  g_free (facts->serial);
  g_free (facts);
}

static char *
fold (const char *text, gssize size)
{
  g_autofree char *normal = g_utf8_normalize (text, size, G_NORMALIZE_NFC);

  return normal ? g_utf8_casefold (g_strstrip (normal), -1) : NULL;
}

static gboolean
has_attribute (const X509_NAME *name, const ASN1_OBJECT *type, const char *value)
{
  g_autofree char *wanted = fold (value, -1);
  gboolean is_there = FALSE;

  for (int at = -1;
       wanted && !is_there && (at = X509_NAME_get_index_by_OBJ (name, type, at)) >= 0;) {
    char *text = NULL;
    const int size = ASN1_STRING_to_UTF8 (
        (guint8 **) &text, X509_NAME_ENTRY_get_data (X509_NAME_get_entry (name, at)));
    /* A NUL inside would end the comparison early. */
    g_autofree char *found =
        size >= 0 && g_utf8_validate (text, size, NULL) ? fold (text, size) : NULL;

    is_there = g_strcmp0 (found, wanted) == 0;
    OPENSSL_free (text);
  }
  return is_there;
}

/* @pair is such as "O=Smith\, Jones". */
static gboolean
has_pair (const X509_NAME *name, const char *pair)
{
  g_auto (GStrv) sides = g_strsplit (pair, "=", 2);

  if (g_strv_length (sides) != 2)
    return FALSE;

  g_autofree char *upper = g_ascii_strup (g_strstrip (sides[0]), -1);
  g_autoptr (ASN1_OBJECT) type =
      OBJ_txt2obj (OBJ_sn2nid (upper) != NID_undef ? upper : sides[0], FALSE);
  g_autoptr (GRegex) escape = g_regex_new ("\\\\(.)", G_REGEX_RAW, 0, NULL);
  g_autofree char *value = g_regex_replace (escape, sides[1], -1, 0, "\\1", 0, NULL);

  ERR_clear_error ();
  return type && has_attribute (name, type, value);
}

gboolean
tk_certificate_has_subject (const X509 *certificate, const char *wanted)
{
  const X509_NAME *name = X509_get_subject_name (certificate);

  if (!strchr (wanted, '='))
    return has_attribute (name, OBJ_nid2obj (NID_commonName), wanted);

  /* The openssl program takes a subject with slashes, and prints one with commas. */
  g_auto (GStrv) pairs = *wanted == '/'
      ? g_regex_split_simple ("(?<!\\\\)/", wanted + 1, G_REGEX_RAW, 0)
      : g_regex_split_simple ("(?<!\\\\)[,+](?=\\s*[\\w.]+\\s*=)", wanted, G_REGEX_RAW, 0);
  for (char **pair = pairs; *pair; pair++)
    if (!has_pair (name, *pair))
      return FALSE;
  return TRUE;
}
