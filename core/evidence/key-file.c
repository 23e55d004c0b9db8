/* Reads private keys, with their certificates. */
#include "evidence/certificate.h"
#include "evidence/passphrase.h"
#include "evidence/token.h"

#include <errno.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>

#define MAX_FILE_SIZE (1 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PKCS12, PKCS12_free)

/* The openssl program and our first release end a passphrase at a NUL, so there are keys that only
 * the bytes before it open. */
static EVP_PKEY *
read_pem (BIO *file, TkPassphrase *passphrase)
{
  const gsize whole = passphrase->size;

  passphrase->size = strlen (passphrase->text);
  EVP_PKEY *pair = PEM_read_bio_PrivateKey (file, NULL, tk_passphrase_give, passphrase);
  const gboolean has_more = passphrase->size < whole;

  passphrase->size = whole;
  return !pair && has_more && BIO_reset (file) == 1
      ? PEM_read_bio_PrivateKey (file, NULL, tk_passphrase_give, passphrase)
      : pair;
}

/* Older Windows encrypts the certificates with RC2, which only the legacy provider has. That must
 * not be loaded for the host program too. Keys refer to this context, so it is never freed. */
static gpointer
make_legacy_context (gpointer unused)
{
  OSSL_LIB_CTX *context = OSSL_LIB_CTX_new ();

  OSSL_PROVIDER_load (context, "default");
  OSSL_PROVIDER_load (context, "legacy");
  return context;
}

static EVP_PKEY *
read_bundle (BIO *file, TkPassphrase *passphrase, TkCertificates *certificates)
{
  static GOnce once = G_ONCE_INIT;
  g_autoptr (PKCS12) bundle = d2i_PKCS12_bio (file, NULL);
  EVP_PKEY *pair = NULL;
  X509 *own = NULL;

  if (!bundle)
    return NULL;

  OSSL_LIB_CTX *usual = OSSL_LIB_CTX_set0_default (g_once (&once, make_legacy_context, NULL));
  /* A passphrase in the environment may be meant for another key. */
  const gboolean is_open = PKCS12_parse (bundle, passphrase->text, &pair, &own, &certificates) ||
      PKCS12_parse (bundle, NULL, &pair, &own, &certificates);
  OSSL_LIB_CTX_set0_default (usual);

  passphrase->asked = !is_open;
  if (own)
    sk_X509_unshift (certificates, own);
  return pair;
}

static EVP_PKEY *
decode (const char *bytes, int size, TkPassphrase *passphrase, TkCertificates *certificates)
{
  g_autoptr (BIO) file = BIO_new_mem_buf (bytes, size);
  EVP_PKEY *pair = file ? read_pem (file, passphrase) : NULL;

  if (!pair && BIO_reset (file) == 1)
    pair = d2i_PrivateKey_bio (file, NULL);
  if (!pair && BIO_reset (file) == 1)
    pair = d2i_PKCS8PrivateKey_bio (file, NULL, tk_passphrase_give, passphrase);
  if (!pair && BIO_reset (file) == 1)
    pair = read_bundle (file, passphrase, certificates);
  return pair;
}

static const char *
explain_lack (const TkPassphrase *passphrase)
{
  const char *untyped = tk_passphrase_find_untyped (passphrase);

  if (!passphrase->asked)
    return "It is not a private key in PEM, DER or PKCS #12";
  if (passphrase->size > 0)
    return untyped ? untyped : "The passphrase is wrong";
  return "It is encrypted; name a passphrase file, or set TREEKECCAK_PASSPHRASE";
}

/* It is read once, since it may come through a pipe. */
static TkKey *
read_file (const char *path, TkPassphrase *passphrase, TkCertificates *certificates, GError **error)
{
  g_autofree char *bytes = g_malloc (MAX_FILE_SIZE);
  FILE *file = tk_secret_open (path);
  const gsize size = file ? fread (bytes, 1, MAX_FILE_SIZE, file) : 0;
  const char *fault = !file || ferror (file) ? g_strerror (errno)
      : size == MAX_FILE_SIZE                ? "It is past the limit of 1 MiB"
                                             : NULL;
  EVP_PKEY *pair = fault ? NULL : decode (bytes, (int) size, passphrase, certificates);

  if (!fault)
    fault = pair ? "It is not " TK_KINDS_OF_KEY : explain_lack (passphrase);
  if (file)
    (void) fclose (file);
  OPENSSL_cleanse (bytes, size);

  TkKey *key = tk_key_adopt (pair);
  if (!key)
    tk_fail_to (error, TK_ERROR_INVALID, "sign with", path, "%s", fault);
  return key;
}

/* An error must not repeat such a path. */
static gboolean
looks_like_key (const char *path)
{
  return !g_file_test (path, G_FILE_TEST_EXISTS) &&
      g_regex_match_simple ("PRIVATE KEY|\\AM[A-Za-z0-9+/=\\s]{60,}\\z", path, G_REGEX_RAW, 0);
}

TkKey *
tk_key_load (const TkKeySource *source, GError **error)
{
  g_auto (TkPassphrase) passphrase = { .size = 0 };

  if (!source->key && (source->passphrase_file || source->certificate))
    tk_fail (error, TK_ERROR_INVALID, "There is a %s but no key, so nothing would be signed",
        source->certificate ? "certificate" : "passphrase file");
  if (!source->key)
    return NULL;
  if (looks_like_key (source->key)) {
    tk_fail (error, TK_ERROR_INVALID,
        "Cannot sign: a key is given as the path of its file, and not as its text");
    return NULL;
  }
  if (!tk_passphrase_find (&passphrase, source->passphrase_file, error))
    return NULL;

  g_autoptr (TkCertificates) bundled = sk_X509_new_null ();
  g_autoptr (TkKey) key = tk_is_token_uri (source->key)
      ? tk_token_open (source->key, &passphrase, error)
      : read_file (source->key, &passphrase, bundled, error);
  if (!key || (!source->certificate && sk_X509_num (bundled) <= 0))
    return g_steal_pointer (&key);

  g_autoptr (TkCertificates) named = source->certificate
      ? tk_certificates_load ((const char *[]){ source->certificate, NULL }, error)
      : NULL;
  if (!source->certificate || named)
    key->certificates = tk_certificates_encode (
        named ? named : bundled, key, named ? source->certificate : source->key, error);
  return key->certificates ? g_steal_pointer (&key) : NULL;
}

void
tk_key_source_clear (TkKeySource *source)
{
  g_clear_pointer (&source->key, g_free);
  g_clear_pointer (&source->passphrase_file, g_free);
  g_clear_pointer (&source->certificate, g_free);
}
