/* Signatures over receipts, through libcrypto: Ed25519, and ECDSA on P-256 with SHA-256. */
#pragma once

#include "base/digest.h"

#include <openssl/types.h>

#define TK_ED25519 "ed25519"
#define TK_ECDSA_P256 "ecdsa-p256-sha256"

typedef struct _TkKey TkKey;

/* Takes @pair. NULL if that is, or is for another algorithm. */
TkKey *tk_key_adopt (EVP_PKEY *pair);

/* Reads the "key" of a signature line. NULL unless it is a public key for a known algorithm. */
TkKey *tk_key_from_base64 (const char *text);

/* Both take NULL. A key never changes, so threads may share it. */
TkKey *tk_key_ref (TkKey *key);
void tk_key_unref (TkKey *key);

gboolean tk_algorithm_is_known (const char *algorithm);
const char *tk_key_algorithm (const TkKey *key);

/* The public half, as a signature line has it. */
const char *tk_key_base64 (const TkKey *key);

/* The SHA-256 of that in DER. */
TkHex tk_key_fingerprint (const TkKey *key);

/* Compares the public halves. */
gboolean tk_key_equal (const TkKey *a, const TkKey *b);

/* Signatures are in base64. */
char *tk_key_sign (const TkKey *key, const TkDigest *receipt, GError **error);
gboolean tk_key_verify (const TkKey *key, const TkDigest *receipt, const char *signature);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkKey, tk_key_unref)
