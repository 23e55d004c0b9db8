/* Writes a manifest: makes each line, chains it to the one before, signs it and syncs it. */
#pragma once

#include "evidence/key.h"
#include "hash/shape.h"
#include "manifest/records.h"
#include "output.h"

typedef struct _TkLedger TkLedger;

/* @output and @key stay the caller's, and either may be NULL. Without an output the lines are made
 * all the same, for their receipts. After an error, nothing more may be added. */
TkLedger *tk_ledger_new (TkOutput *output, const TkKey *key);
void tk_ledger_free (TkLedger *ledger);

typedef struct {
  const TkShape *shape;
  TkCovers covers;
  const TkMembership *part; /* or NULL */
  gboolean sealed_later;    /* the file was there before its manifest */
} TkHeader;

gboolean tk_ledger_add_header (TkLedger *ledger, const TkHeader *header, GError **error);

/* The UUID in the header. */
const char *tk_ledger_recording (const TkLedger *ledger);

/* Fills in the segment's index and offset. */
gboolean tk_ledger_add_segment (TkLedger *ledger, TkSegment *segment, GError **error);

gboolean tk_ledger_add_rewrite (TkLedger *ledger, const TkRewrite *rewrite, GError **error);

/* For a set. It can be sealed only when each of its parts is closed. */
gboolean tk_ledger_add_part (TkLedger *ledger, guint64 index, const char *name, GError **error);
gboolean tk_ledger_add_close (
    TkLedger *ledger, guint64 index, const TkSeal *seal, const TkDigest *receipt, GError **error);
gboolean tk_ledger_can_seal (const TkLedger *ledger);

/* Fills in all of @seal but its ending. */
gboolean tk_ledger_add_seal (TkLedger *ledger, TkSeal *seal, GError **error);

/* Goes on with a manifest of @size bytes, whose last good line has the receipt @last_line. Only the
 * two kinds of line below can be added to it. */
TkLedger *tk_ledger_resume (TkOutput *output, guint64 size, const TkDigest *last_line);
gboolean tk_ledger_add_timestamp (
    TkLedger *ledger, const TkDigest *receipt, const char *token, GError **error);
gboolean tk_ledger_add_excerpt (TkLedger *ledger, const TkExcerpt *excerpt, GError **error);

/* The receipt of the line last added, which is not that of its signature. */
const TkDigest *tk_ledger_receipt (const TkLedger *ledger);

/* That line and its signature, as they were written. */
const char *tk_ledger_latest (const TkLedger *ledger);

/* The listed segment that holds @offset, or NULL. Valid until a segment is added. */
const TkSegment *tk_ledger_find (const TkLedger *ledger, guint64 offset);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkLedger, tk_ledger_free)
