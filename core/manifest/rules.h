/* The rules that the lines of a whole manifest must keep in version 1. The chain is the same in
 * every version, and is followed in reader.c. */
#pragma once

#include "manifest/manifest.h"
#include "manifest/parser.h"

typedef struct _TkRules TkRules;

/* Fills in @manifest, which stays the caller's. */
TkRules *tk_rules_new (TkManifest *manifest);
void tk_rules_free (TkRules *rules);

/* @is_chained: the chain is whole from the first line to this one. */
void tk_rules_take_line (TkRules *rules, const TkParsedLine *parsed, gboolean is_chained);

/* Checks the seal, and adds all that was wrong to the manifest's faults. */
gboolean tk_rules_finish (TkRules *rules, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRules, tk_rules_free)
