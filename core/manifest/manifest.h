/* A manifest as it was read, with whatever is wrong with it. */
#pragma once

#include "hash/shape.h"
#include "manifest/parts.h"
#include "manifest/roster.h"
#include "manifest/vouchers.h"

/* A list of sentences that a hostile file cannot make long. */
typedef struct {
  GPtrArray *sentences;
  guint64 total; /* with those that were not kept */
} TkRemarks;

typedef struct {
  guint64 file_size;

  TkRemarks faults; /* breaks in the chain, broken rules, wrong signatures */
  TkRemarks notes;  /* what was skipped */
  char *refusal;    /* names what this version does not know; nothing below counts then */

  TkCovers covers;
  guint tracks; /* with segments, where frames are covered */
  TkShape shape;
  gboolean shape_guessed; /* the header has been lost or damaged */
  char *recording;
  char *created;
  gboolean sealed_later;
  TkMembership membership;
  TkParts *parts; /* of a set, which has no segments; else NULL */

  /* Of TkSegment, as listed, with their current digests. They tile the file unless there are
   * faults. */
  GArray *segments;

  /* The last rewrite, if no segment or seal follows it. Else its "changed" is NULL. */
  TkRewrite in_flight;

  gboolean sealed;
  TkSeal seal;
  gboolean top_agrees; /* the seal's top is that of the segments */
  TkDigest receipt;    /* of the seal, or else of the last line that is not a signature */
  gboolean has_receipt;

  TkDigest last_line; /* the receipt that a new line would chain to */

  gboolean is_excerpt;
  TkExcerpt excerpt;

  GPtrArray *signers; /* of TkSigner, for the valid signatures */
  GPtrArray *stamps;  /* of TkStamp */
  TkReach reach[TK_VOUCHERS];
} TkManifest;

/* Fails only where no check is possible: an I/O error, an empty file, or not a manifest at all. */
TkManifest *tk_manifest_read (int fd, const TkEvidence *evidence, guint threads, GError **error);

/* Notes that @voucher reaches as far as the manifest has been read, which is to @line. */
void tk_manifest_vouch (TkManifest *manifest, TkVoucher voucher, guint64 line);

/* Whether its file holds the segment at @position, which an excerpt need not. */
gboolean tk_manifest_holds (const TkManifest *manifest, guint position);

/* Whether it is sealed with @top, which may be NULL, and the seal is true to its lines. */
gboolean tk_manifest_has_top (const TkManifest *manifest, const TkDigest *top);

TkManifest *tk_manifest_new (void);
void tk_manifest_free (TkManifest *manifest);

void tk_remarks_add (TkRemarks *remarks, const char *format, ...) G_GNUC_PRINTF (2, 3);
void tk_remarks_clear (TkRemarks *remarks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkManifest, tk_manifest_free)
