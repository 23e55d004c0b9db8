/* Who has signed and stamped a manifest, and what that proves. */
#include "report/teller.h"

static char *
word_reach (const TkTeller *teller, TkEvidenceKind kind)
{
  const TkPoint *reach = &teller->weighing->reach[kind];
  const GArray *unvouched = teller->result->spans[TK_SPANS_NOT_VOUCHED];
  gboolean has_rewritten = FALSE;

  for (guint i = 0; i < unvouched->len; i++)
    has_rewritten |= tk_span_at (unvouched, i)->kind == TK_SPAN_REWRITTEN;
  if (reach->sealed && !teller->manifest->has_holes)
    return g_strdup ("the whole recording");
  if (is_latest (teller->result, kind))
    return g_strdup ("all that the manifest lists");
  if (reach->segments == 0)
    return g_strdup (teller->manifest->parts ? "the start of the set" : "the header alone");
  return g_strdup_printf ("the first %s%s", tk_words_amount (reach->segments, "segment").text,
      has_rewritten ? ", but for those that were rewritten later" : "");
}

static void
tell_certificate (const TkTeller *teller, const TkSigner *signer)
{
  const TkCertificateFacts *facts = signer->certificate;
  const char *when = signer->is_stamped
      ? "the time of the timestamp over its signature"
      : "the present, since no trusted timestamp covers its signature";

  say (teller, "subject", "%s", facts->subject);
  say (teller, "issuer", "%s", facts->issuer);
  say (teller, "serial", "%s", facts->serial);
  say (teller, "valid", "%s to %s", tk_words_date (facts->valid_from).text,
      tk_words_date (facts->valid_until).text);
  say (teller, "fingerprint", "%s", facts->fingerprint.text);
  if (signer->judged_at == 0)
    tk_advise (
        teller, "issuers", "certificate", "is the manifest's own word, and vouches for nothing");
  else
    say (teller, "certificate", "is %s as of %s, which is %s%s%s",
        signer->doubt ? "refused" : "good", tk_words_date (signer->judged_at).text, when,
        signer->doubt ? ": " : "", signer->doubt ? signer->doubt : "");
}

static void
tell_lapse_of_token (const TkTeller *teller)
{
  const TkManifest *manifest = teller->manifest;
  TkPoint reach = teller->weighing->reach[TK_BY_KEY];

  for (guint i = 0; i < manifest->signatures->len; i++)
    if (g_array_index (manifest->signatures, TkAttestation, i).point.line > reach.line)
      reach = g_array_index (manifest->signatures, TkAttestation, i).point;
  if (!manifest->has_token || manifest->faults.total > 0 || reach.claims == manifest->end.claims)
    return;

  const TkSpan rest = tk_span_of_segments (manifest, reach.segments, manifest->segments->len);
  g_autoptr (GString) what = g_string_new (NULL);
  if (reach.segments < manifest->segments->len)
    tk_word_append_place (what, &rest, NULL);
  say (teller, "unsigned", "the recorder's key was in a token, which has not signed %s%s%s",
      what->str, what->len > 0 && manifest->sealed ? " or " : "",
      manifest->sealed    ? "the seal"
          : what->len > 0 ? ""
                          : "the last lines");
}

static void
tell_signers (const TkTeller *teller)
{
  const TkVouched vouched = teller->weighing->vouched[TK_BY_KEY];

  for (guint i = 0; i < teller->weighing->signers->len; i++) {
    const TkSigner *signer = teller->weighing->signers->pdata[i];

    if (signer->name && signer->reach.sealed)
      say (teller, "signed by", "%s, the trusted key %s", signer->name, signer->fingerprint.text);
    else if (signer->name)
      say (teller, "signed by", "%s, the trusted key %s, for %s and no seal", signer->name,
          signer->fingerprint.text,
          teller->manifest->parts ? "some parts"
                                  : tk_words_amount (signer->reach.segments, "segment").text);
    else
      say (teller, "signed by", "the key %s (%s, so it vouches for nothing)",
          signer->fingerprint.text,
          vouched == TK_VOUCHED_NOT_ASKED ? "from the manifest itself"
              : teller->manifest->faults.total > 0
              ? "not a trusted one, or past a break in the chain"
              : "not a trusted one");
    if (signer->certificate)
      tell_certificate (teller, signer);
  }
  tell_lapse_of_token (teller);
  if (vouched == TK_VOUCHED_NOTHING) {
    say (teller, "trust", "no trusted key has signed a line in the chain");
  } else if (vouched != TK_VOUCHED_NOT_ASKED) {
    g_autofree char *reach = word_reach (teller, TK_BY_KEY);

    say (teller, "trust", "a trusted signature covers %s", reach);
  }
}

static void
tell_stamps (const TkTeller *teller)
{
  for (guint i = 0; i < teller->weighing->stamps->len; i++) {
    const TkStamp *stamp = teller->weighing->stamps->pdata[i];

    if (stamp->authority)
      say (teller, "stamped", "%s%s, by %s", tk_words_date (stamp->seconds).text,
          stamp->is_of_all ? ", with its signatures" : "", stamp->authority);
    else if (!stamp->doubt && teller->weighing->vouched[TK_BY_TIME] == TK_VOUCHED_NOT_ASKED)
      tk_advise (teller, "authorities", "stamped", "%s, which vouches for nothing",
          tk_words_date (stamp->seconds).text);
    else
      say (teller, "stamped", "%s, which vouches for nothing: %s",
          tk_words_date (stamp->seconds).text,
          stamp->doubt ? stamp->doubt : "the chain breaks before it");
  }
  if (teller->weighing->vouched[TK_BY_TIME] == TK_VOUCHED_NOTHING)
    say (teller, "time", "no timestamp in the chain is from the given authority");
}

void
tk_tell_evidence (const TkTeller *teller)
{
  const TkResult *result = teller->result;

  if (result->content != result->verdict && !tk_result_is_inspection (result))
    say (teller, "content", "%s, if the manifest is taken at its word",
        tk_verdict_get_name (result->content));
  if (result->weighing->vouched[TK_BY_HASH] == TK_VOUCHED_NOTHING)
    say (teller, "expected", "the hash is neither the top nor the receipt of a line in the chain%s",
        teller->manifest->sealed ? "" : ", so this is another recording, or its end was cut off");
  else if (result->weighing->vouched[TK_BY_HASH] == TK_VOUCHED_PART && !teller->manifest->sealed &&
      !teller->manifest->has_holes)
    say (teller, "expected", "the manifest reaches that receipt, so nothing before it was cut off");
  tell_signers (teller);
  tell_stamps (teller);
}

void
tk_tell_proved (const TkTeller *teller)
{
  static const char *const claims[TK_EVIDENCE_KINDS] = {
    [TK_BY_HASH] = "the hash that was kept elsewhere pins",
    [TK_BY_KEY] = "the holder of a trusted key has signed",
    [TK_BY_TIME] = "the timestamp dates",
  };
  const TkResult *result = teller->result;

  if (!proves_anything (result) || tk_result_is_inspection (result))
    return;
  say (teller, "proved", "each part that is called intact %s",
      result->is_container ? "has the very frames that the manifest lists, at their times"
                           : "is, bit for bit, what the manifest lists");
  if (result->weighing->vouched[TK_BY_HASH] == TK_VOUCHED_CONTENT)
    say (teller, "proved", "%s its content", claims[TK_BY_HASH]);
  for (int kind = 0; kind < TK_EVIDENCE_KINDS; kind++) {
    g_autofree char *reach = word_reach (teller, kind);

    if (vouches_for_lines (result, kind))
      say (teller, "proved", "%s %s", claims[kind], reach);
  }
}
