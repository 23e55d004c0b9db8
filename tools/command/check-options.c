#include "check-options.h"

#include "base/digest.h"
#include "base/period.h"
#include "base/words.h"

TkVerifier *
tk_verifier_options_apply (const TkCommand *command, const TkVerifierOptions *options)
{
  const char *expect = options->expect;
  guint64 indices[2] = { G_MAXUINT64, G_MAXUINT64 };
  gint64 start = -1, end = -1;
  g_autoptr (GError) error = NULL;
  TkVerifier *verifier = NULL;

  if (expect && !tk_digest_from_typed (&(TkDigest){ { 0 } }, expect))
    tk_complain_of_usage (command, "--expect takes 64 hex digits, and not \"%s\"", expect);
  else if (options->from && !tk_words_parse_time (options->from, &start))
    tk_complain_of_usage (
        command, "--from takes a time such as 12:02.5, and not \"%s\"", options->from);
  else if (options->to && !tk_words_parse_time (options->to, &end))
    tk_complain_of_usage (
        command, "--to takes a time such as 12:02.5, and not \"%s\"", options->to);
  else if (options->to && MAX (start, 0) >= end)
    tk_complain_of_usage (command, "--to must be later than --from");
  else if (options->segments && !tk_words_parse_range (options->segments, indices))
    tk_complain_of_usage (
        command, "--segments takes 7, 7-9 or 7-, and not \"%s\"", options->segments);
  else if (options->signers && !options->issuers)
    tk_complain_of_usage (command, "--signer needs --issuer");
  else if (options->revocations && !options->issuers && !options->ca_path)
    tk_complain_of_usage (command, "--crl needs --issuer or --ca");
  else
    verifier = g_initable_new (TK_TYPE_VERIFIER, NULL, &error, "expect", expect, "trust",
        options->trust_paths, "issuers", options->issuers, "signers", options->signers,
        "revocations", options->revocations, "redactors", options->redactors, "retirers",
        options->retirers, "require", options->required, "follows", options->follows, "values",
        options->values, "sha256", options->wants_sha256, "authorities", options->ca_path,
        "accept-excerpts", options->takes_excerpts, "start", start, "end", end, "first-segment",
        indices[0], "last-segment", indices[1], TK_HASH_PROPERTIES (options->hashing));

  if (error)
    tk_complain_of_error (error);
  return verifier;
}

void
tk_verifier_options_clear (TkVerifierOptions *options)
{
  g_free (options->expect);
  g_strfreev (options->trust_paths);
  g_strfreev (options->issuers);
  g_strfreev (options->signers);
  g_strfreev (options->revocations);
  g_strfreev (options->redactors);
  g_strfreev (options->retirers);
  g_strfreev (options->required);
  g_free (options->follows);
  g_free (options->values);
  g_free (options->ca_path);
  g_free (options->from);
  g_free (options->to);
  g_free (options->segments);
}
