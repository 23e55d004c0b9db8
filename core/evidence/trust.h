/* The public keys that a verifier was told to trust. A certificate stands for its key and gives it
 * a name: its dates and its issuer are not looked at. */
#pragma once

#include "evidence/key.h"

typedef struct _TkTrust TkTrust;

/* Takes the keys and certificates in PEM or DER files, or in the files of folders. Fails where a
 * path gives no key that could have signed a manifest. */
TkTrust *tk_trust_load (const char *const *paths, GError **error);
void tk_trust_free (TkTrust *trust);

/* The name of @key if it is trusted, or NULL. @trust may be NULL. */
const char *tk_trust_find (const TkTrust *trust, const TkKey *key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkTrust, tk_trust_free)
