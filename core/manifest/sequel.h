/* Adds lines to a manifest whose recorder has ended: timestamps, and what was left out or deleted.
 */
#pragma once

#include "evidence/timestamp.h"
#include "manifest/chain.h"
#include "manifest/manifest.h"

typedef struct {
  TkOutput *output;     /* or NULL where it is not this one's to close */
  TkManifest *manifest; /* as it was before any line was added */
  TkChain *chain;
} TkSequel;

/* Fails for a manifest with a fault, or one that is refused. @action is a verb for that error. */
gboolean tk_manifest_check_sound (
    const TkManifest *manifest, const char *path, const char *action, GError **error);
TkManifest *tk_manifest_load_sound (const char *path, const char *action, GError **error);

/* The same, with a lock that keeps a recorder and any other sequel out until this one is freed. */
TkSequel *tk_sequel_open (const char *path, const char *action, GError **error);

/* Copies a manifest to @output, and goes on with that. Read back from the copy, it is what a
 * recorder that is still running had written by then. */
TkSequel *tk_sequel_copy (TkInput *manifest, TkOutput *output, GError **error);
void tk_sequel_free (TkSequel *sequel);

gboolean tk_sequel_add_timestamp (
    TkSequel *sequel, const TkStamped *stamped, const char *token, GError **error);
gboolean tk_sequel_add_excerpt (TkSequel *sequel, const TkExcerpt *excerpt, GError **error);

/* @cuts is an array of TkCut. */
gboolean tk_sequel_add_redaction (TkSequel *sequel, const GArray *cuts, TkKey *key, GError **error);
gboolean tk_chain_add_retirement (TkChain *chain, const guint64 *parts, guint count,
    const char *reason, TkKey *key, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSequel, tk_sequel_free)
