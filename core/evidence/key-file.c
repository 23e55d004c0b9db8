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
  char text[PEM_BUFSIZE]; /* ends in a NUL, and may hold more of them */
  gsize size;             /* 0 where none was given */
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

/* What does not fit libcrypto's buffer is left out, as the openssl program leaves it out. */
static void
read_first_line (Passphrase *passphrase, FILE *file)
{
  gboolean has_ended = FALSE;

  for (gsize i = 0; i < sizeof passphrase->text - 1; i++) {
    const int byte = getc (file);

    if (byte == EOF || byte == '\n')
      return;
    has_ended |= byte == '\r';
    if (!has_ended)
      passphrase->text[passphrase->size++] = (char) byte;
  }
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
    passphrase->size = strlen (passphrase->text);
    return TRUE;
  }

  FILE *file = open_secret (path);
  if (file)
    read_first_line (passphrase, file);

  const char *fault = !file || ferror (file) ? g_strerror (errno)
      : passphrase->size == 0                ? "Its first line is empty"
                                             : NULL;
  if (file)
    (void) fclose (file);
  return !fault || tk_fail (error, TK_ERROR_INVALID, "Cannot use the passphrase file: %s", fault);
}

#define UNTYPED(what) \
  "The passphrase " what ", which nobody types; save it as UTF-8 without a byte-order mark"

/* Why @passphrase cannot be what its owner typed, or NULL. */
static const char *
find_untyped (const Passphrase *passphrase)
{
  static const char *const marks[] = { "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff" };

  for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
    if (g_str_has_prefix (passphrase->text, marks[i]))
      return UNTYPED ("starts with a byte-order mark");
  return strlen (passphrase->text) < passphrase->size ? UNTYPED ("holds a NUL byte") : NULL;
}

static int
give_passphrase (char *buffer, int size, int writing, void *data)
{
  Passphrase *passphrase = data;

  passphrase->asked = TRUE;
  if (passphrase->size == 0 || passphrase->size > (gsize) size)
    return -1;
  memcpy (buffer, passphrase->text, passphrase->size);
  return (int) passphrase->size;
}

/* The openssl program and our first release end a passphrase at a NUL, so there are keys that only
 * the bytes before it open. They are tried first, since a key from a pipe can be read only once. */
static EVP_PKEY *
decrypt (FILE *file, Passphrase *passphrase)
{
  const gsize whole = passphrase->size;

  passphrase->size = strlen (passphrase->text);
  EVP_PKEY *pair = PEM_read_PrivateKey (file, NULL, give_passphrase, passphrase);
  const gboolean has_more = passphrase->size < whole;

  passphrase->size = whole;
  return !pair && has_more && fseek (file, 0, SEEK_SET) == 0
      ? PEM_read_PrivateKey (file, NULL, give_passphrase, passphrase)
      : pair;
}

static TkKey *
read_private_key (FILE *file, Passphrase *passphrase, const char **fault)
{
  EVP_PKEY *pair = decrypt (file, passphrase);
  const char *untyped = find_untyped (passphrase);

  if (pair)
    *fault = "It is neither Ed25519 nor ECDSA P-256";
  else if (!passphrase->asked)
    *fault = "It is not a private key in PEM form";
  else if (passphrase->size > 0)
    *fault = untyped ? untyped : "The passphrase is wrong";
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
  g_auto (Passphrase) passphrase = { .size = 0 };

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
tk_key_create (const char *algorithm, const char *private_path, const char *public_path,
    const char *passphrase_file, gboolean *encrypted, GError **error)
{
  g_auto (Passphrase) passphrase = { .size = 0 };

  if (!find_passphrase (&passphrase, passphrase_file, error))
    return NULL;

  const char *untyped = find_untyped (&passphrase);
  if (untyped) {
    tk_fail (error, TK_ERROR_INVALID, "Cannot make a key: %s", untyped);
    return NULL;
  }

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
  *encrypted = passphrase.size > 0;
  return tk_sync_directory_of (private_path, error) ? g_steal_pointer (&key) : NULL;
}
