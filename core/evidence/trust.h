/* The public keys that a verifier was told to trust. A certificate stands for its key and gives it
 * a name: its dates and its issuer are not looked at. */
#pragma once

#include "evidence/key.h"

typedef struct _TkTrust TkTrust;

TkTrust *tk_trust_new (void);
void tk_trust_free (TkTrust *trust);

/* Adds the keys and certificates in a PEM or DER file, or in the files of a folder. Fails where
 * that gives no key that could have signed a manifest. */
gboolean tk_trust_add (TkTrust *trust, const char *path, GError **error);

/* The name of @key if it is trusted, or NULL. @trust may be NULL. */
const char *tk_trust_find (const TkTrust *trust, const TkKey *key);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkTrust, tk_trust_free)
