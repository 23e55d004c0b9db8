#include "facts.h"

#include "manifest/names.h"
#include "text.h"
#include "wording-spans.h"
#include "wording.h"

#include <inttypes.h>

/* Spans shown under one label. The JSON form has them all. */
#define MAX_SPANS 20

typedef struct {
  const TkReport *report;
  const TkManifest *manifest;
  TkFactFunction tell;
  gpointer data;
} Teller;

static void say (const Teller *teller, const char *label, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

static void
say (const Teller *teller, const char *label, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *sentence = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  teller->tell (label, sentence, teller->data);
}

static void
tell_spans (const Teller *teller, const char *label, const GArray *spans)
{
  for (guint i = 0; i < MIN (spans->len, MAX_SPANS); i++) {
    g_autofree char *text = tk_word_span (&g_array_index (spans, TkSpan, i));

    say (teller, label, "%s", text);
  }
  if (spans->len > MAX_SPANS)
    say (teller, label, "and %u more, which --json lists", spans->len - MAX_SPANS);
}

/* Rotation may have taken thousands, and the summary counts them. */
static void
tell_parts (const Teller *teller, const GArray *parts)
{
  for (guint i = 0; i < parts->len; i++) {
    const TkPartFinding *part = &g_array_index (parts, TkPartFinding, i);
    g_autofree char *text = part->state == TK_PART_ROTATED ? NULL : tk_word_part (part);

    if (text)
      say (teller, part->verdict == TK_VERDICT_MODIFIED ? "damaged" : "note", "%s", text);
  }
}

static void
tell_remarks (const Teller *teller, const char *label, const TkRemarks *remarks)
{
  const guint kept = remarks->sentences ? remarks->sentences->len : 0;

  for (guint i = 0; i < kept; i++)
    say (teller, label, "%s", (const char *) remarks->sentences->pdata[i]);
  if (remarks->total > kept)
    say (teller, label, "and %s more", tk_text_count (remarks->total - kept).text);
}

static void
tell_findings (const Teller *teller)
{
  const TkReport *report = teller->report;

  tell_parts (teller, report->parts);
  tell_spans (teller, "damaged", report->damaged);
  tell_spans (teller, "not covered", report->not_covered);
  tell_spans (teller, "not vouched", report->not_vouched);
  tell_spans (teller, "gap", report->gaps);
  tell_remarks (teller, "manifest", &teller->manifest->faults);
  tell_remarks (teller, "note", &teller->manifest->notes);
}

/* Whether lines of the manifest, and so its header, are vouched for. */
static gboolean
vouches_for_lines (const TkReport *report, TkVoucher voucher)
{
  return report->vouched[voucher] == TK_VOUCHED_PART || report->vouched[voucher] == TK_VOUCHED_ALL;
}

static void
tell_identity (const Teller *teller)
{
  const TkManifest *manifest = teller->manifest;
  const TkVouched by_hash = teller->report->vouched[TK_BY_HASH];
  const gboolean is_vouched = vouches_for_lines (teller->report, TK_BY_HASH) ||
      vouches_for_lines (teller->report, TK_BY_KEY);
  g_autofree char *usual = tk_manifest_of_file (teller->report->path);

  if (!teller->report->inspected && !manifest->parts &&
      !g_str_equal (usual, teller->report->manifest_path))
    say (teller, "against", "%s", teller->report->manifest_path);
  if (manifest->recording)
    say (teller, "recording", "%.64s, %s %.64s%s", manifest->recording,
        manifest->sealed_later ? "sealed later, at" : "created", manifest->created,
        is_vouched ? "" : " (not vouched for)");
  if (*manifest->membership.set)
    say (teller, "part", "%" PRIu64 " of the set %s", manifest->membership.index,
        manifest->membership.set);
  if (teller->report->inspected && !manifest->shape_guessed)
    say (teller, "covers", "%s, with the tree %s", tk_covers_name (manifest->covers),
        manifest->shape.name);
  if (manifest->sealed)
    say (teller, "top", "%s%s", tk_digest_hex (&manifest->seal.top).text,
        by_hash == TK_VOUCHED_CONTENT ? " (as expected)" : "");
  if (manifest->has_receipt)
    say (teller, "receipt", "%s%s", tk_digest_hex (&manifest->receipt).text,
        manifest->reach[TK_BY_HASH].is_latest ? " (as expected)" : "");
  if (manifest->sealed && manifest->seal.stopped)
    say (teller, "ending", "the recorder was stopped in order, before the end of its stream%s",
        manifest->covers == TK_COVERS_FRAMES ? "" : "; a plain MP4 does not play then");
}

static char *
word_reach (const Teller *teller, TkVoucher voucher)
{
  const TkReach *reach = &teller->manifest->reach[voucher];

  if (reach->sealed)
    return g_strdup ("the whole recording");
  if (reach->is_latest)
    return g_strdup ("all that the manifest lists");
  if (reach->segments == 0)
    return g_strdup (teller->manifest->parts ? "the start of the set" : "the header alone");
  return g_strdup_printf ("the first %s%s", tk_text_amount (reach->segments, "segment").text,
      tk_report_has_unvouched_rewrite (teller->report) ? ", but for those that were rewritten later"
                                                       : "");
}

static void
tell_signers (const Teller *teller)
{
  const TkVouched vouched = teller->report->vouched[TK_BY_KEY];

  for (guint i = 0; i < teller->manifest->signers->len; i++) {
    const TkSigner *signer = teller->manifest->signers->pdata[i];

    if (signer->name && signer->sealed)
      say (teller, "signed by", "%s, the trusted key %s", signer->name, signer->fingerprint.text);
    else if (signer->name)
      say (teller, "signed by", "%s, the trusted key %s, for %s and no seal", signer->name,
          signer->fingerprint.text,
          teller->manifest->parts ? "some parts"
                                  : tk_text_amount (signer->segments, "segment").text);
    else
      say (teller, "signed by", "the key %s (%s, so it vouches for nothing)",
          signer->fingerprint.text,
          vouched == TK_VOUCHED_NOT_ASKED ? "from the manifest itself"
              : teller->manifest->faults.total > 0
              ? "not a trusted one, or past a break in the chain"
              : "not a trusted one");
  }
  if (vouched == TK_VOUCHED_NOTHING) {
    say (teller, "trust", "no trusted key has signed a line in the chain");
  } else if (vouched != TK_VOUCHED_NOT_ASKED) {
    g_autofree char *reach = word_reach (teller, TK_BY_KEY);

    say (teller, "trust", "a trusted signature covers %s", reach);
  }
}

static void
tell_stamps (const Teller *teller)
{
  for (guint i = 0; i < teller->manifest->stamps->len; i++) {
    const TkStamp *stamp = teller->manifest->stamps->pdata[i];

    if (stamp->authority)
      say (teller, "stamped", "%s, by %s", stamp->time, stamp->authority);
    else
      say (teller, "stamped", "%s, which vouches for nothing: %s", stamp->time,
          stamp->doubt ? stamp->doubt
              : teller->report->vouched[TK_BY_TIME] == TK_VOUCHED_NOT_ASKED
              ? "check it with --ca"
              : "the chain breaks before it");
  }
  if (teller->report->vouched[TK_BY_TIME] == TK_VOUCHED_NOTHING)
    say (teller, "time", "no timestamp in the chain is from the given authority");
}

static void
tell_vouchers (const Teller *teller)
{
  const TkReport *report = teller->report;

  if (report->content != report->verdict && !report->inspected)
    say (teller, "content", "%s, if the manifest is taken at its word",
        tk_verdict_name (report->content));
  if (report->vouched[TK_BY_HASH] == TK_VOUCHED_NOTHING)
    say (teller, "expected", "the hash is neither the top nor the receipt of a line in the chain%s",
        teller->manifest->sealed ? "" : ", so this is another recording, or its end was cut off");
  else if (report->vouched[TK_BY_HASH] == TK_VOUCHED_PART && !teller->manifest->sealed)
    say (teller, "expected", "the manifest reaches that receipt, so nothing before it was cut off");
  tell_signers (teller);
  tell_stamps (teller);
}

static gboolean
proves_anything (const TkReport *report)
{
  return report->verdict == TK_VERDICT_INTACT || report->verdict == TK_VERDICT_INCOMPLETE;
}

static void
tell_proved (const Teller *teller)
{
  static const char *const claims[TK_VOUCHERS] = {
    [TK_BY_HASH] = "the hash that was kept elsewhere pins",
    [TK_BY_KEY] = "the holder of a trusted key has signed",
    [TK_BY_TIME] = "the timestamp dates",
  };
  const TkReport *report = teller->report;

  if (!proves_anything (report))
    return;
  say (teller, "proved", "each part that is called intact %s",
      report->is_container ? "has the very frames that the manifest lists, at their times"
                           : "is, bit for bit, what the manifest lists");
  if (report->vouched[TK_BY_HASH] == TK_VOUCHED_CONTENT)
    say (teller, "proved", "%s its content", claims[TK_BY_HASH]);
  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++) {
    g_autofree char *reach = word_reach (teller, voucher);

    if (vouches_for_lines (report, voucher))
      say (teller, "proved", "%s %s", claims[voucher], reach);
  }
}

static const char *
word_unchecked (const TkReport *report)
{
  if (report->is_container)
    return "the rest of the file, which was not judged";
  if (tk_report_is_of_set (report))
    return "the rest of its files and their headers, which were not read";
  return report->checked->len > 0 && g_array_index (report->checked, TkSpan, 0).first_segment > 0
      ? "the rest of the file, which was not read; without its header none of it may play"
      : "the rest of the file, which was not read";
}

static void
tell_left_open (const Teller *teller)
{
  const TkReport *report = teller->report;
  const TkManifest *manifest = teller->manifest;
  const TkVouched by_hash = report->vouched[TK_BY_HASH];
  const gboolean by_key = vouches_for_lines (report, TK_BY_KEY);

  if (!proves_anything (report))
    return;
  if (manifest->sealed_later)
    say (teller, "left open",
        "what befell the file before it was sealed, which was after its recording");
  if (report->partial)
    say (teller, "left open", "%s", word_unchecked (report));
  if (manifest->is_excerpt || report->is_clip)
    say (teller, "left open", "the rest of the recording, which this %s does not hold",
        report->is_clip ? "clip" : "excerpt");
  if (report->is_container)
    say (teller, "left open",
        "all else in the container, such as its tags, colours and aspect ratio");
  if (by_hash == TK_VOUCHED_NOT_ASKED && !by_key)
    say (teller, "left open",
        "forgery: whoever can edit the file can write it a new manifest, so "
        "check a signature with --trust, or a receipt that was kept elsewhere with --expect");
  if (by_hash == TK_VOUCHED_NOT_ASKED && by_key)
    say (teller, "left open",
        "whoever holds the key can sign another recording in the place of this one");
  if (by_hash == TK_VOUCHED_CONTENT && !by_key)
    say (teller, "left open", "the times and the identity, which a top does not pin");
  if (*manifest->membership.set && !report->within_set)
    say (teller, "left open", "the other parts of its set, which a check of their folder takes in");
  if (by_hash == TK_VOUCHED_PART)
    say (teller, "left open",
        "all that came after the expected receipt, unless that was the recorder's last");
  else if (!manifest->sealed ||
      (by_hash == TK_VOUCHED_NOT_ASKED && report->vouched[TK_BY_KEY] == TK_VOUCHED_PART))
    say (teller, "left open",
        "a deliberate cut: it looks like a crash, unless a witness kept the last receipt");
}

void
tk_facts_tell (const TkReport *report, TkTopic topic, TkFactFunction tell, gpointer data)
{
  static void (*const topics[]) (const Teller *teller) = {
    [TK_TOPIC_FINDINGS] = tell_findings,
    [TK_TOPIC_IDENTITY] = tell_identity,
    [TK_TOPIC_VOUCHERS] = tell_vouchers,
    [TK_TOPIC_PROVED] = tell_proved,
    [TK_TOPIC_LEFT_OPEN] = tell_left_open,
  };

  if (topic == TK_TOPIC_FINDINGS || !report->manifest->refusal)
    topics[topic](&(Teller){ report, report->manifest, tell, data });
}
