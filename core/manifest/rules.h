/* What each type of line means in version 1, and the rules that the lines must keep. The chain is
 * the same in every version, and is reader.c's business. */
#pragma once

#include "manifest/manifest.h"
#include "manifest/parser.h"

typedef struct _TkRules TkRules;

/* Fills in @manifest, which stays the caller's like @evidence. */
TkRules *tk_rules_new (TkManifest *manifest, const TkEvidence *evidence);

/* Returns which of the evidence speaks for the lines before this one, or TK_VOUCHERS for none.
 * None does unless @is_chained all the way from the first line. */
TkVoucher tk_rules_take_line (TkRules *rules, const TkParsedLine *line, gboolean is_chained);

/* Whether @line shows that its file is a manifest, however damaged. */
gboolean tk_rules_recognise (const json_t *line);

/* Adds what was wrong to the manifest's faults. */
gboolean tk_rules_finish (TkRules *rules, GError **error);

void tk_rules_free (TkRules *rules);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRules, tk_rules_free)
