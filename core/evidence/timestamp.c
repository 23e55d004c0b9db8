#include "evidence/timestamp.h"

#include <openssl/cms.h>
#include <openssl/rand.h>

static void
free_sequence (ASN1_SEQUENCE_ANY *sequence)
{
  sk_ASN1_TYPE_pop_free (sequence, ASN1_TYPE_free);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ASN1_INTEGER, ASN1_INTEGER_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ASN1_SEQUENCE_ANY, free_sequence)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CMS_ContentInfo, CMS_ContentInfo_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TS_MSG_IMPRINT, TS_MSG_IMPRINT_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TS_REQ, TS_REQ_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TS_STATUS_INFO, TS_STATUS_INFO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TS_TST_INFO, TS_TST_INFO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509_STORE, X509_STORE_free)

#define PREFIX_OF_ALL "treekeccak-full-timestamp-v1"

static TS_MSG_IMPRINT *
imprint_of (const TkStamped *stamped)
{
  g_autoptr (TS_MSG_IMPRINT) imprint = TS_MSG_IMPRINT_new ();
  g_autoptr (GString) message = g_string_new (stamped->is_of_all ? PREFIX_OF_ALL : "");
  guint8 hash[SHA256_DIGEST_LENGTH];

  g_string_append_len (message, (const char *) stamped->receipt.bytes, TK_DIGEST_SIZE);
  return imprint && SHA256 ((const guint8 *) message->str, message->len, hash) &&
          X509_ALGOR_set0 (
              TS_MSG_IMPRINT_get_algo (imprint), OBJ_nid2obj (NID_sha256), V_ASN1_NULL, NULL) &&
          TS_MSG_IMPRINT_set_msg (imprint, hash, sizeof hash)
      ? g_steal_pointer (&imprint)
      : NULL;
}

static gboolean
is_over (TS_TST_INFO *info, const TkStamped *stamped)
{
  g_autoptr (TS_MSG_IMPRINT) wanted = imprint_of (stamped);
  TS_MSG_IMPRINT *found = TS_TST_INFO_get_msg_imprint (info);

  return wanted && TS_TST_INFO_get_version (info) == 1 &&
      OBJ_obj2nid (TS_MSG_IMPRINT_get_algo (found)->algorithm) == NID_sha256 &&
      ASN1_OCTET_STRING_cmp (TS_MSG_IMPRINT_get_msg (found), TS_MSG_IMPRINT_get_msg (wanted)) == 0;
}

/* A token is read as CMS. libcrypto's own functions for timestamps read it as PKCS #7, which knows
 * neither RSA-PSS nor a signer that is named by its key identifier. */
static CMS_ContentInfo *
parse_token (const guint8 *der, long size)
{
  const guint8 *end = der;
  g_autoptr (CMS_ContentInfo) token = d2i_CMS_ContentInfo (NULL, &end, size);

  return token && end == der + size && OBJ_obj2nid (CMS_get0_type (token)) == NID_pkcs7_signed &&
          OBJ_obj2nid (CMS_get0_eContentType (token)) == NID_id_smime_ct_TSTInfo
      ? g_steal_pointer (&token)
      : NULL;
}

static TS_TST_INFO *
parse_info (CMS_ContentInfo *token)
{
  const ASN1_OCTET_STRING *content = *CMS_get0_content (token);
  const guint8 *der = content ? ASN1_STRING_get0_data (content) : NULL;

  return der ? d2i_TS_TST_INFO (NULL, &der, ASN1_STRING_length (content)) : NULL;
}

/* The store holds the time of the token, so each check has a store of its own. */
static X509_STORE *
make_store (const TkCertificates *authorities, time_t when)
{
  g_autoptr (X509_STORE) store = X509_STORE_new ();

  if (!store || !X509_STORE_set_flags (store, X509_V_FLAG_PARTIAL_CHAIN) ||
      !X509_STORE_set_purpose (store, X509_PURPOSE_TIMESTAMP_SIGN) ||
      !X509_STORE_set_trust (store, X509_TRUST_TSA))
    return NULL;
  for (int i = 0; i < sk_X509_num (authorities); i++)
    X509_STORE_add_cert (store, sk_X509_value (authorities, i));
  X509_VERIFY_PARAM_set_time (X509_STORE_get0_param (store), when);
  return g_steal_pointer (&store);
}

/* Whoever has stolen an authority's key can put any time into a token, so that time is no help. */
static char *
find_revocation (
    CMS_ContentInfo *token, X509 *certificate, X509_STORE *store, const TkStampTrust *trust)
{
  g_autoptr (TkCertificates) carried = CMS_get1_certs (token);
  g_autoptr (X509_STORE_CTX) context = X509_STORE_CTX_new ();

  if (!context || !X509_STORE_CTX_init (context, store, certificate, carried) ||
      X509_verify_cert (context) != 1)
    return tk_crypto_take_error ("its certificate leads to none of the given ones");
  return tk_revocations_ask (trust->revocations, X509_STORE_CTX_get0_chain (context),
      trust->authorities, trust->existed_by)
      .revoked;
}

/* RFC 3161 wants one signer, whose certificate is named in a signed attribute. CMS_CADES checks
 * that attribute, but passes over a signer that has no signed attributes at all. */
static void
check_signature (TkStamp *stamp, CMS_ContentInfo *token, const TkStampTrust *trust)
{
  TkCertificates *authorities = trust->authorities;
  g_autoptr (X509_STORE) store = make_store (authorities, stamp->seconds);
  STACK_OF (CMS_SignerInfo) *signers = CMS_get0_SignerInfos (token);
  CMS_SignerInfo *signer = sk_CMS_SignerInfo_value (signers, 0);
  X509 *certificate = NULL;

  if (sk_CMS_SignerInfo_num (signers) != 1) {
    stamp->doubt = g_strdup ("it does not have exactly one signer");
  } else if (CMS_signed_get_attr_count (signer) <= 0) {
    stamp->doubt = g_strdup ("its signature does not cover the name of its signing certificate");
  } else if (store &&
      CMS_verify (token, authorities, store, NULL, NULL, CMS_BINARY | CMS_CADES) == 1) {
    CMS_SignerInfo_get0_algs (signer, NULL, &certificate, NULL, NULL);
    stamp->doubt = trust->revocations ? find_revocation (token, certificate, store, trust) : NULL;
    stamp->authority = stamp->doubt ? NULL : tk_crypto_name (X509_get_subject_name (certificate));
  } else {
    stamp->doubt = tk_crypto_take_error ("its signature is wrong");
  }
}

TkStamp *
tk_stamp_read (const char *token, const TkStamped *stamped, const TkStampTrust *trust)
{
  gsize size;
  g_autofree guint8 *der = tk_base64_decode (token, &size);
  g_autoptr (CMS_ContentInfo) parsed = der ? parse_token (der, (long) size) : NULL;
  g_autoptr (TS_TST_INFO) info = parsed ? parse_info (parsed) : NULL;
  const gint64 seconds = info ? tk_crypto_date (TS_TST_INFO_get_time (info), -1) : -1;
  const gboolean sound = seconds >= 0 && is_over (info, stamped);

  ERR_clear_error ();
  if (!sound)
    return NULL;

  TkStamp *stamp = TK_NEW (TkStamp, seconds, stamped->is_of_all);
  if (trust && trust->authorities)
    check_signature (stamp, parsed, trust);
  return stamp;
}

void
tk_stamp_free (TkStamp *stamp)
{
  g_free (stamp->authority);
  g_free (stamp->doubt);
  g_free (stamp);
}

GBytes *
tk_stamp_request (const TkStamped *stamped, GError **error)
{
  g_autoptr (TS_MSG_IMPRINT) imprint = imprint_of (stamped);
  g_autoptr (ASN1_INTEGER) nonce = ASN1_INTEGER_new ();
  g_autoptr (TS_REQ) request = TS_REQ_new ();
  guint8 *der = NULL;
  guint64 random;

  const gboolean made = imprint && nonce && request &&
      RAND_bytes ((guint8 *) &random, sizeof random) == 1 &&
      ASN1_INTEGER_set_uint64 (nonce, random) && TS_REQ_set_version (request, 1) &&
      TS_REQ_set_msg_imprint (request, imprint) && TS_REQ_set_nonce (request, nonce) &&
      TS_REQ_set_cert_req (request, TRUE);
  const int size = made ? i2d_TS_REQ (request, &der) : 0;

  GBytes *bytes = size > 0 ? g_bytes_new (der, (gsize) size) : NULL;
  OPENSSL_free (der);
  if (!bytes)
    tk_fail (error, TK_ERROR_INVALID, "OpenSSL cannot make a timestamp request");
  return bytes;
}

static gboolean
has_nonce_of (const TS_TST_INFO *info, GBytes *request)
{
  const guint8 *der = g_bytes_get_data (request, NULL);
  g_autoptr (TS_REQ) parsed = d2i_TS_REQ (NULL, &der, (long) g_bytes_get_size (request));
  const ASN1_INTEGER *nonce = TS_TST_INFO_get_nonce (info);

  return parsed && nonce && ASN1_INTEGER_cmp (nonce, TS_REQ_get_nonce (parsed)) == 0;
}

/* The encoding of the member at @position, if that is a sequence itself. */
static const guint8 *
find_member (const ASN1_SEQUENCE_ANY *sequence, int position, long *size)
{
  const ASN1_TYPE *member = sk_ASN1_TYPE_value (sequence, position);

  if (!member || ASN1_TYPE_get (member) != V_ASN1_SEQUENCE)
    return NULL;
  *size = ASN1_STRING_length (member->value.sequence);
  return ASN1_STRING_get0_data (member->value.sequence);
}

static TS_STATUS_INFO *
parse_status (const ASN1_SEQUENCE_ANY *response)
{
  long size = 0;
  const guint8 *der = find_member (response, 0, &size);

  return der ? d2i_TS_STATUS_INFO (NULL, &der, size) : NULL;
}

static gboolean
is_granted (const TS_STATUS_INFO *status)
{
  const long code = ASN1_INTEGER_get (TS_STATUS_INFO_get0_status (status));

  return code == TS_STATUS_GRANTED || code == TS_STATUS_GRANTED_WITH_MODS;
}

static void
set_refusal (GError **error, const TS_STATUS_INFO *status)
{
  const STACK_OF (ASN1_UTF8STRING) *texts = TS_STATUS_INFO_get0_text (status);
  const ASN1_UTF8STRING *text = sk_ASN1_UTF8STRING_value (texts, 0);

  tk_fail (error, TK_ERROR_INVALID, "The authority refused the request%s%.*s", text ? ": " : "",
      text ? MIN (ASN1_STRING_length (text), 200) : 0,
      text ? (const char *) ASN1_STRING_get0_data (text) : "");
}

/* A response is a status and then a token. The token keeps its bytes, since encoding it anew would
 * sort the attributes that were signed. */
char *
tk_stamp_unwrap (GBytes *reply, GBytes *request, const TkStamped *stamped, GError **error)
{
  const guint8 *bytes = g_bytes_get_data (reply, NULL);
  g_autoptr (ASN1_SEQUENCE_ANY) response =
      bytes ? d2i_ASN1_SEQUENCE_ANY (NULL, &bytes, (long) g_bytes_get_size (reply)) : NULL;
  g_autoptr (TS_STATUS_INFO) status = parse_status (response);
  long size = 0;
  const guint8 *der = find_member (response, 1, &size);
  g_autoptr (CMS_ContentInfo) token = der ? parse_token (der, size) : NULL;
  g_autoptr (TS_TST_INFO) info = token ? parse_info (token) : NULL;

  ERR_clear_error ();
  if (status && !is_granted (status))
    set_refusal (error, status);
  else if (!status || !info)
    tk_fail (error, TK_ERROR_INVALID, "The reply is not an RFC 3161 response");
  else if (!is_over (info, stamped))
    tk_fail (error, TK_ERROR_INVALID, "The reply is for another receipt than this manifest's");
  else if (request && !has_nonce_of (info, request))
    tk_fail (error, TK_ERROR_INVALID, "The reply answers another request");
  else
    return g_base64_encode (der, (gsize) size);
  return NULL;
}
