#include "evidence/key.h"

#include "base/output.h"
#include "evidence/crypto.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/pkcs12.h>
#include <unistd.h>

/* libcrypto's own count of 2,048 is no hurdle for a guesser. This takes some 0.1 s. */
#define PBKDF2_ROUNDS 600000

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509_SIG, X509_SIG_free)

typedef struct {
  char text[PEM_BUFSIZE];
  gboolean given;
  gboolean asked;
} Passphrase;

static void
passphrase_clear (Passphrase *passphrase)
{
  OPENSSL_cleanse (passphrase->text, sizeof passphrase->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Passphrase, passphrase_clear)

/* Unbuffered, so that no copy of a secret is left in freed memory. */
static FILE *
open_secret (const char *path)
{
  FILE *file = fopen (path, "re");

  if (file)
    (void) setvbuf (file, NULL, _IONBF, 0);
  return file;
}

/* The path is not repeated, since someone may have put the passphrase itself there. */
static gboolean
find_passphrase (Passphrase *passphrase, const char *path, GError **error)
{
  const char *from_environment = g_getenv ("TREEKECCAK_PASSPHRASE");

  if (!path)
    path = g_getenv ("TREEKECCAK_PASSPHRASE_FILE");
  if (!path) {
    g_strlcpy (passphrase->text, from_environment ? from_environment : "", sizeof passphrase->text);
    passphrase->given = *passphrase->text != 0;
    return TRUE;
  }

  FILE *file = open_secret (path);
  const char *fault = file ? "Its first line is empty" : g_strerror (errno);

  if (file && fgets (passphrase->text, sizeof passphrase->text, file))
    passphrase->text[strcspn (passphrase->text, "\r\n")] = 0;
  if (file)
    (void) fclose (file);
  passphrase->given = *passphrase->text != 0;
  if (!passphrase->given)
    tk_fail (error, TK_ERROR_INVALID, "Cannot use the passphrase file: %s", fault);
  return passphrase->given;
}

static int
give_passphrase (char *buffer, int size, int writing, void *data)
{
  Passphrase *passphrase = data;
  const int length = (int) strlen (passphrase->text);

  passphrase->asked = TRUE;
  if (!passphrase->given || length > size)
    return -1;
  memcpy (buffer, passphrase->text, (gsize) length);
  return length;
}

static TkKey *
read_private_key (FILE *file, Passphrase *passphrase, const char **fault)
{
  EVP_PKEY *pair = PEM_read_PrivateKey (file, NULL, give_passphrase, passphrase);

  if (pair)
    *fault = "It is neither Ed25519 nor ECDSA P-256";
  else if (!passphrase->asked)
    *fault = "It is not a private key in PEM form";
  else if (passphrase->given)
    *fault = "The passphrase is wrong";
  else
    *fault = "It is encrypted; name a passphrase file, or set TREEKECCAK_PASSPHRASE";
  return tk_key_adopt (pair);
}

/* An error must not repeat such a path. */
static gboolean
looks_like_key (const char *path)
{
  return !g_file_test (path, G_FILE_TEST_EXISTS) &&
      g_regex_match_simple ("PRIVATE KEY|\\AM[A-Za-z0-9+/=\\s]{60,}\\z", path, G_REGEX_RAW, 0);
}

TkKey *
tk_key_load (const char *path, const char *passphrase_file, GError **error)
{
  g_auto (Passphrase) passphrase = { .given = FALSE };

  if (looks_like_key (path)) {
    tk_fail (error, TK_ERROR_INVALID,
        "Cannot sign: a key is given as the path of its file, and not as its text");
    return NULL;
  }
  if (!find_passphrase (&passphrase, passphrase_file, error))
    return NULL;

  FILE *file = open_secret (path);
  const char *fault = g_strerror (errno);
  TkKey *key = file ? read_private_key (file, &passphrase, &fault) : NULL;

  if (file)
    (void) fclose (file);
  if (!key)
    tk_fail_to (error, TK_ERROR_INVALID, "sign with", path, "%s", fault);
  return key;
}

static gboolean
encode_private (BIO *text, const EVP_PKEY *pair, const Passphrase *passphrase)
{
  g_autoptr (PKCS8_PRIV_KEY_INFO) plain = EVP_PKEY2PKCS8 (pair);

  if (!plain || !passphrase->given)
    return plain && PEM_write_bio_PKCS8_PRIV_KEY_INFO (text, plain);

  g_autoptr (X509_SIG) sealed = PKCS8_encrypt (-1, EVP_aes_256_cbc (), passphrase->text,
      (int) strlen (passphrase->text), NULL, 16, PBKDF2_ROUNDS, plain);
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
tk_key_create (const char *algorithm, const char *private_path, const char *public_path,
    const char *passphrase_file, gboolean *encrypted, GError **error)
{
  g_auto (Passphrase) passphrase = { .given = FALSE };

  if (!find_passphrase (&passphrase, passphrase_file, error))
    return NULL;

  EVP_PKEY *pair = g_str_equal (algorithm, TK_ED25519)
      ? EVP_PKEY_Q_keygen (NULL, NULL, "ED25519")
      : EVP_PKEY_Q_keygen (NULL, NULL, "EC", "P-256");
  g_autoptr (TkKey) key = tk_key_adopt (pair);
  g_autoptr (BIO) private_text = BIO_new (BIO_s_secmem ());
  g_autoptr (BIO) public_text = BIO_new (BIO_s_mem ());

  if (!key || !encode_private (private_text, pair, &passphrase) ||
      !PEM_write_bio_PUBKEY (public_text, pair)) {
    tk_fail (error, TK_ERROR_INVALID, "OpenSSL cannot make a key for %s", algorithm);
    return NULL;
  }
  if (!write_new_file (public_path, public_text, error))
    return NULL;
  if (!write_new_file (private_path, private_text, error)) {
    unlink (public_path);
    return NULL;
  }
  *encrypted = passphrase.given;
  return tk_sync_directory_of (private_path, error) ? g_steal_pointer (&key) : NULL;
}
