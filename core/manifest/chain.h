/* Appends lines to a manifest: chains each to the one before, signs it and syncs it. */
#pragma once

#include "base/json.h"
#include "base/output.h"
#include "evidence/key.h"

/* A late signature is over one of this many lines before it. */
#define TK_MAX_LATENESS 256

/* How long a line waits for a token. A key from a file always signs at once. */
typedef enum {
  TK_WAIT_NOT,     /* the token is not asked, since nobody sees the manifest before its last line */
  TK_WAIT_BRIEFLY, /* recording goes on, and a signature that is late follows when it has come */
  TK_WAIT_BRIEFLY_AT_END, /* the same for a last line, after which none can follow */
  TK_WAIT_LONG,           /* for the last line of a recording */
  TK_WAIT_OR_FAIL,
} TkWait;

typedef struct _TkChain TkChain;

/* @output and @key stay the caller's, and either may be NULL. Without an output the lines are made
 * all the same, for their receipts. */
TkChain *tk_chain_new (TkOutput *output, TkKey *key);

/* Goes on with a manifest of @size bytes, whose last good line has the receipt @last_line. */
TkChain *tk_chain_resume (TkOutput *output, guint64 size, const TkDigest *last_line);
void tk_chain_free (TkChain *chain);

/* Takes @fields, which is NULL where no memory was left for them. After an error, nothing more may
 * be added. */
gboolean tk_chain_add (TkChain *chain, json_t *fields, TkWait wait, GError **error);

/* Adds a notice, and its endorsement by @key. Neither is written unless the key has signed. */
gboolean tk_chain_add_notice (
    TkChain *chain, json_t *fields, TkKey *key, TkDomain domain, GError **error);

/* A signature over all lines so far, by a key that need not be the recorder's. */
gboolean tk_chain_add_signature (TkChain *chain, TkKey *key, GError **error);

/* The lines from now on gather in the text that this returns, and are written at the release. */
const GString *tk_chain_hold (TkChain *chain);
gboolean tk_chain_release (TkChain *chain, GError **error);

guint64 tk_chain_count_lines (const TkChain *chain);

/* The receipt of the line last added, which is not that of its signature. */
const TkDigest *tk_chain_receipt (const TkChain *chain);

/* That line and its signature, as they were written. NULL where it lacks one that it should have,
 * since a receiver would take it for a forgery. */
const char *tk_chain_latest (const TkChain *chain);

/* Why that line has no signature, for the first such line and for a last one; else NULL. */
const GError *tk_chain_warning (const TkChain *chain);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkChain, tk_chain_free)
