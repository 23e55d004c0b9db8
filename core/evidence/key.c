#include "evidence/key.h"

#include "evidence/crypto.h"

#define CONTEXT "treekeccak-signature-v1"

typedef struct {
  guint8 context[sizeof CONTEXT - 1];
  TkDigest receipt;
} Statement;

static Statement
make_statement (const TkDigest *receipt)
{
  Statement statement = { .receipt = *receipt };

  memcpy (statement.context, CONTEXT, sizeof statement.context);
  return statement;
}

static gboolean
is_p256 (EVP_PKEY *pair)
{
  char group[32];

  return EVP_PKEY_is_a (pair, "EC") && EVP_PKEY_get_group_name (pair, group, sizeof group, NULL) &&
      g_str_equal (group, SN_X9_62_prime256v1);
}

TkKey *
tk_key_adopt (EVP_PKEY *pair)
{
  g_autoptr (TkKey) key = g_atomic_rc_box_new0 (TkKey);
  guint8 *der = NULL;

  key->pair = pair;
  if (pair && EVP_PKEY_is_a (pair, "ED25519")) {
    key->algorithm = TK_ED25519;
  } else if (pair && is_p256 (pair)) {
    key->algorithm = TK_ECDSA_P256;
    key->digest_name = "SHA256";
  }

  const int size = key->algorithm ? i2d_PUBKEY (pair, &der) : 0;
  ERR_clear_error ();
  if (size <= 0)
    return NULL;
  key->base64 = g_base64_encode (der, (gsize) size);
  SHA256 (der, (gsize) size, key->fingerprint.bytes);
  OPENSSL_free (der);
  return g_steal_pointer (&key);
}

TkKey *
tk_key_from_base64 (const char *text)
{
  gsize size;
  g_autofree guint8 *der = tk_base64_decode (text, &size);
  const guint8 *end = der;
  g_autoptr (TkKey) key = der ? tk_key_adopt (d2i_PUBKEY (NULL, &end, (long) size)) : NULL;

  return key && end == der + size ? g_steal_pointer (&key) : NULL;
}

static void
clear (gpointer key)
{
  EVP_PKEY_free (((TkKey *) key)->pair);
  g_free (((TkKey *) key)->base64);
}

TkKey *
tk_key_ref (TkKey *key)
{
  return key ? g_atomic_rc_box_acquire (key) : NULL;
}

void
tk_key_unref (TkKey *key)
{
  if (key)
    g_atomic_rc_box_release_full (key, clear);
}

gboolean
tk_algorithm_is_known (const char *algorithm)
{
  return g_str_equal (algorithm, TK_ED25519) || g_str_equal (algorithm, TK_ECDSA_P256);
}

char *
tk_key_sign (const TkKey *key, const TkDigest *receipt, GError **error)
{
  const Statement statement = make_statement (receipt);
  g_autoptr (EVP_MD_CTX) context = EVP_MD_CTX_new ();
  guint8 signature[80];
  gsize size = sizeof signature;

  if (context &&
      EVP_DigestSignInit_ex (context, NULL, key->digest_name, NULL, NULL, key->pair, NULL) == 1 &&
      EVP_DigestSign (context, signature, &size, statement.context, sizeof statement) == 1)
    return g_base64_encode (signature, size);

  ERR_clear_error ();
  tk_fail (error, TK_ERROR_INVALID, "OpenSSL cannot sign with %s", key->algorithm);
  return NULL;
}

gboolean
tk_key_verify (const TkKey *key, const TkDigest *receipt, const char *signature)
{
  const Statement statement = make_statement (receipt);
  g_autoptr (EVP_MD_CTX) context = EVP_MD_CTX_new ();
  gsize size;
  g_autofree guint8 *bytes = tk_base64_decode (signature, &size);

  const gboolean valid = context && bytes &&
      EVP_DigestVerifyInit_ex (context, NULL, key->digest_name, NULL, NULL, key->pair, NULL) == 1 &&
      EVP_DigestVerify (context, bytes, size, statement.context, sizeof statement) == 1;
  ERR_clear_error ();
  return valid;
}
