/* Keys in a token or an HSM, through PKCS #11. A token may be slow, or hang, or be pulled out, so
 * only a thread of its own ever waits for it without a limit. */
#pragma once

#include "evidence/key.h"
#include "evidence/passphrase.h"

static inline gboolean
tk_is_token_uri (const char *key)
{
  return g_ascii_strncasecmp (key, "pkcs11:", strlen ("pkcs11:")) == 0;
}

TkKey *tk_token_open (const char *uri, TkPassphrase *pin, GError **error);

/* A signature that a token has been asked for. */
typedef struct _TkSigning TkSigning;

TkSigning *tk_signing_start (TkKey *key, TkDomain domain, const TkDigest *receipt);

/* Whether the token has answered by @deadline, on the monotonic clock. */
gboolean tk_signing_wait (TkSigning *signing, gint64 deadline);

/* The signature, which stays that of @signing. Fails if the token has not answered, or has failed.
 */
const char *tk_signing_get (TkSigning *signing, GError **error);

/* If its turn has not come yet, the token is not asked at all. */
void tk_signing_free (TkSigning *signing);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSigning, tk_signing_free)
