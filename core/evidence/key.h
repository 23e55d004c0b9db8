/* Signatures over receipts, through libcrypto. */
#pragma once

#include "base/digest.h"

#include <openssl/types.h>

#define TK_ED25519 "ed25519"
#define TK_OTHER_ALGORITHMS "ecdsa-p256-sha256, ecdsa-p384-sha384 or rsa-pss-sha256"
#define TK_KINDS_OF_KEY "Ed25519, ECDSA P-256 or P-384, or RSA of 2048 to 4096 bits"

typedef struct {
  const char *name;   /* as a signature line has it */
  const char *type;   /* the rest are libcrypto's names */
  const char *group;  /* or NULL */
  const char *digest; /* NULL for Ed25519, which hashes by itself */
} TkAlgorithm;

/* NULL for one that is not known. */
const TkAlgorithm *tk_algorithm_find (const char *name);

/* What a signature says. One that was made in one domain is worthless in the others. */
typedef enum {
  TK_DOMAIN_RECORDING, /* it vouches for all lines up to the receipt */
  TK_DOMAIN_REDACTION, /* these two vouch for one notice, and for no content */
  TK_DOMAIN_RETIREMENT,
} TkDomain;

/* A key never changes once it is loaded, so threads may share it. */
typedef struct {
  EVP_PKEY *pair; /* only the public half, where the other is in a token */
  const TkAlgorithm *algorithm;
  char *base64;         /* the public half, as a signature line has it */
  TkDigest fingerprint; /* the SHA-256 of that in DER */

  GStrv certificates; /* its own and then its issuers', each as DER in base64; or NULL */
  EVP_PKEY *token;    /* the handle of the private half in a token; or NULL */
  GThreadPool *calls; /* to that token, one at a time */
} TkKey;

/* Takes @pair. NULL if that is, or is for another algorithm. */
TkKey *tk_key_adopt (EVP_PKEY *pair);

/* Reads the "key" of a signature line. NULL unless it is a public key for a known algorithm. */
TkKey *tk_key_from_base64 (const char *text);

/* Both take NULL. */
TkKey *tk_key_ref (TkKey *key);
void tk_key_unref (TkKey *key);

/* Signatures are in base64. A token may take any time for one, so see token.h. */
char *tk_key_sign (const TkKey *key, TkDomain domain, const TkDigest *receipt, GError **error);
gboolean tk_key_verify (
    const TkKey *key, TkDomain domain, const TkDigest *receipt, const char *signature);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkKey, tk_key_unref)

/* Where a private key comes from. Only the first is needed. */
typedef struct {
  char *key; /* a file in PEM, DER or PKCS #12; or a "pkcs11:" URI */
  char *passphrase_file;
  char *certificate; /* a file with the key's certificate, and any of its issuers' */
} TkKeySource;

/* In key-file.c. Without a key in @source it gives NULL, and an error only if more is named. */
TkKey *tk_key_load (const TkKeySource *source, GError **error);
void tk_key_source_clear (TkKeySource *source);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkKeySource, tk_key_source_clear)

/* In keygen.c. Makes a key, and writes both halves or neither. Nothing is overwritten. The private
 * half is encrypted if there is a passphrase, and @encrypted says so. A passphrase with a NUL or a
 * byte-order mark is refused. */
TkKey *tk_key_create (const TkAlgorithm *algorithm, const char *private_path,
    const char *public_path, const char *passphrase_file, gboolean *encrypted, GError **error);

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
