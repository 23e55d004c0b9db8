/* Signatures over receipts, through libcrypto: Ed25519, and ECDSA on P-256 with SHA-256. */
#pragma once

#include "base/digest.h"

#include <openssl/types.h>

#define TK_ED25519 "ed25519"
#define TK_ECDSA_P256 "ecdsa-p256-sha256"

/* A key never changes, so threads may share it. */
typedef struct {
  EVP_PKEY *pair;
  const char *algorithm;
  const char *digest_name; /* NULL for Ed25519, which hashes by itself */
  char *base64;            /* the public half, as a signature line has it */
  TkDigest fingerprint;    /* the SHA-256 of that in DER */
} TkKey;

/* Takes @pair. NULL if that is, or is for another algorithm. */
TkKey *tk_key_adopt (EVP_PKEY *pair);

/* Reads the "key" of a signature line. NULL unless it is a public key for a known algorithm. */
TkKey *tk_key_from_base64 (const char *text);

/* Both take NULL. */
TkKey *tk_key_ref (TkKey *key);
void tk_key_unref (TkKey *key);

gboolean tk_algorithm_is_known (const char *algorithm);

/* Signatures are in base64. */
char *tk_key_sign (const TkKey *key, const TkDigest *receipt, GError **error);
gboolean tk_key_verify (const TkKey *key, const TkDigest *receipt, const char *signature);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkKey, tk_key_unref)

/* In key-file.c. Private keys in PEM files.
 *
 * A passphrase is the first line of @passphrase_file. Where that is NULL, it is taken from the file
 * that TREEKECCAK_PASSPHRASE_FILE names, or else from TREEKECCAK_PASSPHRASE. It is never asked for.
 */
TkKey *tk_key_load (const char *path, const char *passphrase_file, GError **error);

/* Makes a key, and writes both halves or neither. Nothing is overwritten. The private half is
 * encrypted if there is a passphrase, and @encrypted says so. A passphrase with a NUL or a
 * byte-order mark is refused. */
TkKey *tk_key_create (const char *algorithm, const char *private_path, const char *public_path,
    const char *passphrase_file, gboolean *encrypted, GError **error);

/* In trust.c. The public keys that a verifier was told to trust. A certificate stands for its key
 * and gives it a name: its issuer is not looked at, and its dates are only handed on. */
typedef struct _TkTrust TkTrust;

/* Takes the keys and certificates in PEM or DER files, or in the files of folders. Fails where a
 * path gives no key that could have signed a manifest. */
TkTrust *tk_trust_load (const char *const *paths, GError **error);
void tk_trust_free (TkTrust *trust);

/* A key as one file or certificate gives it. Its dates are in seconds since 1970. */
typedef struct {
  TkKey *key;
  char *name;
  gint64 valid_from, valid_until; /* G_MININT64 and G_MAXINT64 for a bare key */
} TkTrusted;

/* How @key is trusted, or NULL. Of several certificates for it, this is the first that was valid at
 * the time @when and still is, or else the one that comes nearest to that. @trust may be NULL. */
const TkTrusted *tk_trust_find_at (const TkTrust *trust, const TkKey *key, gint64 when);

/* The name of @key if it is trusted, or NULL. @trust may be NULL. */
const char *tk_trust_find (const TkTrust *trust, const TkKey *key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkTrust, tk_trust_free)
