/* X.509 certificates: those that a signer puts into a manifest, and those that a user trusts. */
#pragma once

#include "evidence/crypto.h"
#include "evidence/key.h"

/* A header with this many still fits a datagram. */
#define TK_MAX_CERTIFICATES 8
#define TK_MAX_CERTIFICATE_SIZE 4096

typedef STACK_OF (X509) TkCertificates;

/* From files in PEM, DER or PKCS #7, each of which must have one. */
TkCertificates *tk_certificates_load (const char *const *paths, GError **error);
void tk_certificates_free (TkCertificates *certificates);

/* As a header has them: in base64, with that of @key first. @origin names them in an error. */
GStrv tk_certificates_encode (
    const TkCertificates *certificates, const TkKey *key, const char *origin, GError **error);

/* The reverse. NULL unless all are certificates, and the first is for @key. */
TkCertificates *tk_certificates_decode (char *const *texts, const TkKey *key);

/* Why @certificate may not sign a recording, or NULL. Its dates are not looked at. */
const char *tk_certificate_find_misuse (X509 *certificate);

/* Why no verifier will accept the certificate of @key now, or NULL. */
char *tk_key_find_certificate_fault (const TkKey *key);

/* What a report says of a certificate. */
typedef struct {
  char *subject, *issuer, *serial;
  gint64 valid_from, valid_until; /* in seconds since 1970 */
  TkHex fingerprint;              /* the SHA-256 of all of it */
} TkCertificateFacts;

TkCertificateFacts *tk_certificate_describe (const X509 *certificate);
void tk_certificate_facts_free (TkCertificateFacts *facts);

/* Whether the subject has all that @wanted names, such as "CN=Room 2, O=Clinic", in any order and
 * any case. Text without a "=" is a common name. */
gboolean tk_certificate_has_subject (const X509 *certificate, const char *wanted);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkCertificates, tk_certificates_free)
