/* RFC 3161 tokens over receipts. The message imprint is the SHA-256 of a receipt's 32 bytes. */
#pragma once

#include "base/digest.h"

/* The certificates that a token's own must be, or lead to. */
typedef struct _TkAuthorities TkAuthorities;

TkAuthorities *tk_authorities_load (const char *path, GError **error);
void tk_authorities_free (TkAuthorities *authorities);

/* What a token says. */
typedef struct {
  char *time;      /* RFC 3339, UTC */
  char *authority; /* once its signature has been checked; else NULL */
  char *doubt;     /* why that check failed, or NULL */
} TkStamp;

/* Fails unless @token, in base64, is one over @receipt. @authorities may be NULL. Certificates are
 * taken as of the token's time, so that it outlives them. */
TkStamp *tk_stamp_read (const char *token, const TkDigest *receipt, TkAuthorities *authorities);
void tk_stamp_free (TkStamp *stamp);

/* A TimeStampReq in DER, with a fresh nonce. */
GBytes *tk_stamp_request (const TkDigest *receipt, GError **error);

/* The token of a TimeStampResp, in base64. It must have the nonce of @request, unless that is NULL.
 */
char *tk_stamp_unwrap (GBytes *reply, GBytes *request, const TkDigest *receipt, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkAuthorities, tk_authorities_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkStamp, tk_stamp_free)
