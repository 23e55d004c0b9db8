/* What was kept away from a recording, and how far into its manifest each of those things reaches.
 */
#pragma once

#include "evidence/timestamp.h"
#include "evidence/trust.h"
#include "manifest/records.h"

/* Each may be NULL. */
typedef struct {
  const TkDigest *expected; /* a receipt or a top */
  const TkTrust *trust;
  TkAuthorities *authorities;
} TkEvidence;

typedef enum {
  TK_BY_HASH,
  TK_BY_KEY,
  TK_BY_TIME,
  TK_VOUCHERS,
} TkVoucher;

static inline gboolean
tk_evidence_has (const TkEvidence *evidence, TkVoucher voucher)
{
  const void *const given[TK_VOUCHERS] = { evidence->expected, evidence->trust,
    evidence->authorities };

  return given[voucher] != NULL;
}

/* The digest that a segment had before a rewrite. */
typedef struct {
  guint position; /* in the list */
  TkDigest digest;
} TkFormerDigest;

/* The manifest as of the last line that a voucher reaches, where the chain is whole that far. */
typedef struct {
  guint64 line;       /* its number; 0 if there is none */
  gboolean is_latest; /* no record follows it */
  gboolean sealed;
  guint64 segments;
  TkRewrite in_flight;
  GArray *rewritten; /* of TkFormerDigest, for those segments, in the order of the later lines */
} TkReach;

typedef struct {
  char *key; /* in base64 */
  TkHex fingerprint;
  char *name; /* under which it is trusted, or NULL */

  /* As of its last signature that is trusted. */
  gboolean sealed;
  guint64 segments;
} TkSigner;
