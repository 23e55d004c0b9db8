/* Whether a signer's certificate leads to an issuer that the user trusts. */
#pragma once

#include "evidence/revocation.h"

typedef struct {
  TkCertificates *roots;
  char *const *subjects;            /* of which the signer's must have one; or NULL for any */
  const TkRevocations *revocations; /* or NULL */
} TkIssuers;

/* Why @chain was not good for signing at @when, in seconds since 1970; or NULL where it was.
 * @caveat then gets what that leaves open, or NULL. */
char *tk_issuers_find_doubt (
    const TkIssuers *issuers, TkCertificates *chain, gint64 when, const char **caveat);
