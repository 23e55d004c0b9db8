/* The options that verify, inspect and excerpt share. */
#pragma once

#include "command.h"
#include "verify/checker.h"

/* As typed, and then as loaded. */
typedef struct {
  GStrv hashes;
  GStrv trust_paths;
  GStrv ca_paths;

  TkDigest expected;
  TkTrust *trust;
  TkAuthorities *authorities;
} TkEvidenceOptions;

/* clang-format off */
#define TK_EVIDENCE_ENTRIES(options) \
  { "expect", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).hashes, \
      "A receipt or top that was kept elsewhere", "HASH" }, \
  { "trust", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).trust_paths, \
      "Public keys or certificates, or a folder of them; may be repeated", "PATH" }, \
  { "ca", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).ca_paths, \
      "Require a timestamp that leads to one of these certificates", "FILE" }
/* clang-format on */

/* These two say what is wrong, and then return FALSE. @evidence borrows from @options. */
gboolean tk_evidence_options_load (
    const TkCommand *command, TkEvidenceOptions *options, TkEvidence *evidence);
gboolean tk_period_options_parse (
    const TkCommand *command, const char *from, const char *to, TkPeriod *period);

void tk_evidence_options_clear (TkEvidenceOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkEvidenceOptions, tk_evidence_options_clear)
