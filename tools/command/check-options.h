/* The options that verify, inspect, excerpt and export share. */
#pragma once

#include "command.h"

typedef struct {
  char *expect;
  GStrv trust_paths;
  char *ca_path;
  gboolean takes_excerpts;
  char *from, *to, *segments;
  TkHashOptions hashing;
} TkVerifierOptions;

/* clang-format off */
#define TK_EVIDENCE_ENTRIES(options) \
  { "expect", 0, 0, G_OPTION_ARG_FILENAME, &(options).expect, \
      "A receipt or top that was kept elsewhere", "HASH" }, \
  { "trust", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).trust_paths, \
      "Public keys or certificates, or a folder of them; may be repeated", "PATH" }, \
  { "ca", 0, 0, G_OPTION_ARG_FILENAME, &(options).ca_path, \
      "Require a timestamp that leads to one of these certificates", "FILE" }
/* clang-format on */

/* Returns NULL after saying what is wrong. */
TkVerifier *tk_verifier_options_apply (const TkCommand *command, const TkVerifierOptions *options);

void tk_verifier_options_clear (TkVerifierOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkVerifierOptions, tk_verifier_options_clear)
