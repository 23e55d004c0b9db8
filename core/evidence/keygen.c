#include "evidence/key.h"

#include "base/output.h"
#include "evidence/passphrase.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/pkcs12.h>
#include <unistd.h>

/* libcrypto's own count of 2,048 is no hurdle for a guesser. This takes some 0.1 s. */
#define PBKDF2_ROUNDS 600000
#define RSA_BITS ((size_t) 3072)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509_SIG, X509_SIG_free)

static gboolean
encode_private (BIO *text, const EVP_PKEY *pair, const TkPassphrase *passphrase)
{
  g_autoptr (PKCS8_PRIV_KEY_INFO) plain = EVP_PKEY2PKCS8 (pair);

  if (!plain || passphrase->size == 0)
    return plain && PEM_write_bio_PKCS8_PRIV_KEY_INFO (text, plain);

  g_autoptr (X509_SIG) sealed = PKCS8_encrypt (-1, EVP_aes_256_cbc (), passphrase->text,
      (int) passphrase->size, NULL, 16, PBKDF2_ROUNDS, plain);
  return sealed && PEM_write_bio_PKCS8 (text, sealed);
}

static gboolean
write_new_file (const char *path, BIO *text, GError **error)
{
  const int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  char *bytes;
  const long size = BIO_get_mem_data (text, &bytes);

  if (fd >= 0)
    errno = ENOSPC; /* which a short write does not set */

  const gboolean ok = fd >= 0 && write (fd, bytes, (gsize) size) == size && fsync (fd) == 0;
  if (!ok)
    tk_fail_to (error, TK_ERROR_WRITE, "write to", path, "%s",
        errno == EEXIST ? "It exists, and a key is never replaced" : g_strerror (errno));
  if (fd >= 0 && !ok)
    unlink (path);
  if (fd >= 0)
    close (fd);
  return ok;
}

TkKey *
tk_key_create (const TkAlgorithm *algorithm, const char *private_path, const char *public_path,
    const char *passphrase_file, gboolean *encrypted, GError **error)
{
  g_auto (TkPassphrase) passphrase = { .size = 0 };

  if (!tk_passphrase_find (&passphrase, passphrase_file, error))
    return NULL;

  const char *untyped = tk_passphrase_find_untyped (&passphrase);
  if (untyped) {
    tk_fail (error, TK_ERROR_INVALID, "Cannot make a key: %s", untyped);
    return NULL;
  }

  EVP_PKEY *pair = g_str_equal (algorithm->type, "RSA")
      ? EVP_PKEY_Q_keygen (NULL, NULL, algorithm->type, RSA_BITS)
      : EVP_PKEY_Q_keygen (NULL, NULL, algorithm->type, algorithm->group);
  g_autoptr (TkKey) key = tk_key_adopt (pair);
  g_autoptr (BIO) private_text = BIO_new (BIO_s_secmem ());
  g_autoptr (BIO) public_text = BIO_new (BIO_s_mem ());

  if (!key || !encode_private (private_text, pair, &passphrase) ||
      !PEM_write_bio_PUBKEY (public_text, pair)) {
    tk_fail (error, TK_ERROR_INVALID, "OpenSSL cannot make a key for %s", algorithm->name);
    return NULL;
  }
  if (!write_new_file (public_path, public_text, error))
    return NULL;
  if (!write_new_file (private_path, private_text, error)) {
    unlink (public_path);
    return NULL;
  }
  *encrypted = passphrase.size > 0;
  return tk_sync_directory_of (private_path, error) ? g_steal_pointer (&key) : NULL;
}
