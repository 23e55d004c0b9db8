/* The options that verify, inspect, excerpt and export share. */
#pragma once

#include "command.h"

typedef struct {
  char *expect;
  GStrv trust_paths, issuers, signers, revocations, redactors, retirers, required;
  char *ca_path, *follows, *values;
  gboolean takes_excerpts, wants_sha256;
  char *from, *to, *segments;
  TkHashOptions hashing;
} TkVerifierOptions;

/* clang-format off */
#define TK_EVIDENCE_ENTRIES(options) \
  { "expect", 0, 0, G_OPTION_ARG_FILENAME, &(options).expect, \
      "A receipt or top that was kept elsewhere", "HASH" }, \
  { "trust", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).trust_paths, \
      "Public keys or certificates, or a folder of them; may be repeated", "PATH" }, \
  { "issuer", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).issuers, \
      "Trust a signer whose certificate leads to one of these; may be repeated", "FILE" }, \
  { "signer", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).signers, \
      "But only one with this subject; may be repeated", "SUBJECT" }, \
  { "crl", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).revocations, \
      "Check revocation by this list; may be repeated", "FILE" }, \
  { "redactor", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).redactors, \
      "The keys that may cut spans or tracks out; may be repeated", "PATH" }, \
  { "retirer", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).retirers, \
      "The keys that may delete parts of a set; may be repeated", "PATH" }, \
  { "require", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options).required, \
      "Require this field; may be repeated", "NAME=VALUE" }, \
  { "follows", 0, 0, G_OPTION_ARG_FILENAME, &(options).follows, \
      "Require a link to this earlier recording, or to its receipt", "PATH" }, \
  { "values", 0, 0, G_OPTION_ARG_FILENAME, &(options).values, \
      "The values of fields and markers, if not beside the manifest", "FILE" }, \
  { "ca", 0, 0, G_OPTION_ARG_FILENAME, &(options).ca_path, \
      "Require a timestamp that leads to one of these certificates", "FILE" }
/* clang-format on */

/* Returns NULL after saying what is wrong. */
TkVerifier *tk_verifier_options_apply (const TkCommand *command, const TkVerifierOptions *options);

void tk_verifier_options_clear (TkVerifierOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkVerifierOptions, tk_verifier_options_clear)
