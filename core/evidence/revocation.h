/* Certificate revocation lists that the user has given. Nothing is ever fetched. */
#pragma once

#include "evidence/certificate.h"

typedef STACK_OF (X509_CRL) TkRevocations;

/* From files in PEM or DER, each of which must have one. */
TkRevocations *tk_revocations_load (const char *const *paths, GError **error);
void tk_revocations_free (TkRevocations *revocations);

/* What the lists say of a chain. A list covers a certificate where it is by its issuer, is meant
 * for it, and was not out of date at the time in question. */
typedef struct {
  char *revoked; /* says which certificate was revoked by then, or is NULL; the caller frees it */
  gboolean covers_signer;
  gboolean covers_issuers;
  gboolean
      is_too_new; /* all that cover the signer came after its expiry, and may have dropped it */
} TkRevocationAnswer;

/* The chain @shortest has been verified, and ends in its anchor. @when is in seconds since 1970. */
TkRevocationAnswer tk_revocations_ask (const TkRevocations *revocations, TkCertificates *shortest,
    const TkCertificates *given, gint64 when);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRevocations, tk_revocations_free)
