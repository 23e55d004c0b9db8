/* RFC 3161 tokens over receipts. */
#pragma once

#include "evidence/revocation.h"

/* What a token is over. */
typedef struct {
  TkDigest receipt;
  gboolean is_of_all; /* that of the very last line, and not that of the last claim */
} TkStamped;

typedef struct {
  TkCertificates *authorities; /* that a token's own certificate must be, or lead to; or NULL */
  const TkRevocations *revocations; /* or NULL */
  gint64 existed_by; /* when the token is known to have been there: now, or by a later token */
} TkStampTrust;

/* What a token says. */
typedef struct {
  gint64 seconds; /* since 1970 */
  gboolean is_of_all;
  char *authority; /* once its signature has been checked; else NULL */
  char *doubt;     /* why that check failed, or NULL */
} TkStamp;

/* Fails unless @token, in base64, is one over @stamped. @trust may be NULL. The dates of
 * certificates are taken as of the token's time, so that it outlives them. */
TkStamp *tk_stamp_read (const char *token, const TkStamped *stamped, const TkStampTrust *trust);
void tk_stamp_free (TkStamp *stamp);

/* A TimeStampReq in DER, with a fresh nonce. */
GBytes *tk_stamp_request (const TkStamped *stamped, GError **error);

/* The token of a TimeStampResp, in base64. It must have the nonce of @request, unless that is NULL.
 */
char *tk_stamp_unwrap (GBytes *reply, GBytes *request, const TkStamped *stamped, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkStamp, tk_stamp_free)
