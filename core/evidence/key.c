#include "evidence/key.h"

#include "evidence/crypto.h"

#define MIN_RSA_BITS 2048
#define MAX_RSA_BITS 4096

static const TkAlgorithm algorithms[] = {
  { TK_ED25519, "ED25519" },
  { "ecdsa-p256-sha256", "EC", SN_X9_62_prime256v1, "SHA256" },
  { "ecdsa-p384-sha384", "EC", SN_secp384r1, "SHA384" },
  { "rsa-pss-sha256", "RSA", NULL, "SHA256" },
};

const TkAlgorithm *
tk_algorithm_find (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (algorithms); i++)
    if (g_str_equal (name, algorithms[i].name))
      return &algorithms[i];
  return NULL;
}

static gboolean
is_rsa (const TkAlgorithm *algorithm)
{
  return g_str_equal (algorithm->type, "RSA");
}

static gboolean
is_for (EVP_PKEY *pair, const TkAlgorithm *algorithm)
{
  char group[32];

  if (is_rsa (algorithm))
    return (EVP_PKEY_is_a (pair, "RSA") || EVP_PKEY_is_a (pair, "RSA-PSS")) &&
        EVP_PKEY_get_bits (pair) >= MIN_RSA_BITS && EVP_PKEY_get_bits (pair) <= MAX_RSA_BITS;
  return EVP_PKEY_is_a (pair, algorithm->type) &&
      (!algorithm->group ||
          (EVP_PKEY_get_group_name (pair, group, sizeof group, NULL) &&
              g_str_equal (group, algorithm->group)));
}

TkKey *
tk_key_adopt (EVP_PKEY *pair)
{
  g_autoptr (TkKey) key = g_atomic_rc_box_new0 (TkKey);
  guint8 *der = NULL;

  key->pair = pair;
  for (gsize i = 0; pair && !key->algorithm && i < G_N_ELEMENTS (algorithms); i++)
    key->algorithm = is_for (pair, &algorithms[i]) ? &algorithms[i] : NULL;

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

/* The last reference may be that of a call to the token, so this cannot wait for that thread. */
static void
clear (gpointer data)
{
  TkKey *key = data;

  if (key->calls)
    g_thread_pool_free (key->calls, FALSE, FALSE);
  EVP_PKEY_free (key->token);
  EVP_PKEY_free (key->pair);
  g_strfreev (key->certificates);
  g_free (key->base64);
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

static GByteArray *
make_statement (TkDomain domain, const TkDigest *receipt)
{
  static const char *const prefixes[] = {
    [TK_DOMAIN_RECORDING] = "treekeccak-signature-v1",
    [TK_DOMAIN_REDACTION] = "treekeccak-redaction-v1",
    [TK_DOMAIN_RETIREMENT] = "treekeccak-retirement-v1",
  };
  GByteArray *statement = g_byte_array_new ();

  g_byte_array_append (
      statement, (const guint8 *) prefixes[domain], (guint) strlen (prefixes[domain]));
  return g_byte_array_append (statement, receipt->bytes, TK_DIGEST_SIZE);
}

/* @init is EVP_DigestSignInit() or EVP_DigestVerifyInit(). */
static EVP_MD_CTX *
begin (const TkAlgorithm *algorithm, EVP_PKEY *pair,
    int (*init) (EVP_MD_CTX *, EVP_PKEY_CTX **, const EVP_MD *, ENGINE *, EVP_PKEY *))
{
  const EVP_MD *digest = algorithm->digest ? EVP_get_digestbyname (algorithm->digest) : NULL;
  g_autoptr (EVP_MD_CTX) context = EVP_MD_CTX_new ();
  EVP_PKEY_CTX *options;

  return context && init (context, &options, digest, NULL, pair) == 1 &&
          (!is_rsa (algorithm) ||
              (EVP_PKEY_CTX_set_rsa_padding (options, RSA_PKCS1_PSS_PADDING) > 0 &&
                  EVP_PKEY_CTX_set_rsa_pss_saltlen (options, EVP_MD_get_size (digest)) > 0 &&
                  EVP_PKEY_CTX_set_rsa_mgf1_md (options, digest) > 0))
      ? g_steal_pointer (&context)
      : NULL;
}

char *
tk_key_sign (const TkKey *key, TkDomain domain, const TkDigest *receipt, GError **error)
{
  g_autoptr (GByteArray) statement = make_statement (domain, receipt);
  g_autoptr (EVP_MD_CTX) context =
      begin (key->algorithm, key->token ? key->token : key->pair, EVP_DigestSignInit);
  guint8 signature[MAX_RSA_BITS / 8];
  gsize size = sizeof signature;

  if (context && EVP_DigestSign (context, signature, &size, statement->data, statement->len) == 1)
    return g_base64_encode (signature, size);

  g_autofree char *reason = tk_crypto_take_error ("it gives no reason");
  tk_fail (error, TK_ERROR_INVALID, "%s cannot sign with %s: %s",
      key->token ? "The token" : "OpenSSL", key->algorithm->name, reason);
  return NULL;
}

gboolean
tk_key_verify (const TkKey *key, TkDomain domain, const TkDigest *receipt, const char *signature)
{
  g_autoptr (GByteArray) statement = make_statement (domain, receipt);
  g_autoptr (EVP_MD_CTX) context = begin (key->algorithm, key->pair, EVP_DigestVerifyInit);
  gsize size;
  g_autofree guint8 *bytes = tk_base64_decode (signature, &size);

  const gboolean valid = context && bytes &&
      EVP_DigestVerify (context, bytes, size, statement->data, statement->len) == 1;
  ERR_clear_error ();
  return valid;
}
