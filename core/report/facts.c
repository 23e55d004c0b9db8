/* The details of a result as labelled sentences, for every form in which people read it. */
#include "base/names.h"
#include "report/teller.h"

/* By how many seconds honest clocks may differ. */
#define CLOCK_SLACK 60

void
tk_advise (const TkTeller *teller, const char *remedy, const char *label, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *sentence = g_strdup_vprintf (format, arguments), *safe = tk_escape (sentence);
  va_end (arguments);
  teller->tell (label, safe, remedy, teller->data);
}

/* Of several doubts about a container, the last says what to do. */
static const char *
find_remedy (const GArray *spans, guint position)
{
  const TkSpanKind kind = tk_span_at (spans, position)->kind;

  if (kind == TK_SPAN_OMITTED || kind == TK_SPAN_RUN)
    return kind == TK_SPAN_RUN ? "run" : "excerpt";
  for (guint i = position + 1; i < MIN (spans->len, TK_MAX_FACTS); i++)
    if (tk_span_at (spans, i)->kind == kind)
      return NULL;
  return kind == TK_SPAN_UNACCOUNTED || kind == TK_SPAN_MISFLAGGED || kind == TK_SPAN_UNSTATED
      ? "export"
      : NULL;
}

static void
tell_spans (const TkTeller *teller, const char *label, const GArray *spans)
{
  for (guint i = 0; i < MIN (spans->len, TK_MAX_FACTS); i++) {
    const TkSpan *span = tk_span_at (spans, i);
    g_autofree char *text = tk_word_span (span);

    if (span->kind != TK_SPAN_REDACTED)
      tk_advise (teller, find_remedy (spans, i), label, "%s", text);
  }
  if (spans->len > TK_MAX_FACTS)
    tk_advise (teller, "spans", label, "and %u more", spans->len - TK_MAX_FACTS);
}

/* Rotation and retirement may have taken thousands. The summary counts them. */
static void
tell_parts (const TkTeller *teller)
{
  for (guint i = 0; i < teller->result->parts->len; i++) {
    const TkPartFinding part = tk_part_as_told (teller->result, i);
    g_autofree char *text =
        part.state == TK_PART_ROTATED || tk_part_is_retired (&part) ? NULL : tk_word_part (&part);

    if (text)
      say (teller, part.verdict == TK_VERDICT_MODIFIED ? "damaged" : "note", "%s", text);
  }
}

static void
tell_remarks (const TkTeller *teller, const char *label, const TkRemarks *remarks)
{
  for (char *const *sentence = remarks->sentences; *sentence; sentence++)
    say (teller, label, "%s", *sentence);
  if (remarks->total > TK_MAX_REMARKS)
    say (teller, label, "and %s more", tk_words_count (remarks->total - TK_MAX_REMARKS).text);
}

static void
note_lapse (const TkSigner *signer, TkRemarks *notes)
{
  static const char *const words[][2] = {
    [TK_LAPSE_NOT_YET_VALID] = { "was not valid before", "and the manifest is dated earlier" },
    [TK_LAPSE_EXPIRED_BEFORE] = { "had expired on", "before the date of the manifest" },
    [TK_LAPSE_EXPIRED_SINCE] = { "expired on", "after the date that the manifest gives itself" },
  };

  if (signer->lapse == TK_LAPSE_NONE)
    return;

  tk_remarks_add (notes, "the certificate %s %s %s, %s; its key is trusted all the same",
      signer->name, words[signer->lapse][0], tk_words_date (signer->lapse_date).text,
      words[signer->lapse][1]);
}

static void
note_clock_ahead (const TkResult *result, TkRemarks *notes)
{
  const gint64 end = result->clock.last.wall / G_USEC_PER_SEC;

  for (guint i = 0; i < result->weighing->stamps->len; i++) {
    const TkStamp *stamp = result->weighing->stamps->pdata[i];

    if (stamp->authority && end > stamp->seconds + CLOCK_SLACK) {
      tk_remarks_add (notes,
          "the recorder's clock is wrong: it claims that the recording lasted until %s, and an "
          "authority had stamped it at %s",
          tk_words_date (end).text, tk_words_date (stamp->seconds).text);
      return;
    }
  }
}

/* Whether all damage is of the kinds that a call is not accused of, and some of it is a loss. */
static gboolean
may_be_loss (const TkResult *result)
{
  const GArray *damaged = result->spans[TK_SPANS_DAMAGED];
  TkVerdict live = TK_VERDICT_INTACT;

  for (guint i = 0; i < damaged->len; i++)
    live = tk_verdict_worse (live, tk_span_meanings[tk_span_at (damaged, i)->kind].live_verdict);
  return live == TK_VERDICT_INCOMPLETE && result->manifest->faults.total == 0;
}

/* The clock matters to whoever names a time, or is told one to look at. */
void
tk_facts_list_notes (const TkResult *result, TkRemarks *notes)
{
  const gint64 start = tk_manifest_time (result->manifest).start;

  /* These come first, so that the lines of a manifest cannot crowd them out. */
  for (guint i = 0; i < result->weighing->signers->len; i++)
    note_lapse (result->weighing->signers->pdata[i], notes);
  note_clock_ahead (result, notes);
  tk_remarks_extend (notes, &result->manifest->notes);
  tk_remarks_extend (notes, &result->notes);
  if (may_be_loss (result))
    tk_remarks_add (notes,
        "frames are missing, but none was found to differ or to be added; a file cannot tell a cut "
        "from loss on the way, as when a receiver misses packets or joins late");
  if (start >= G_TIME_SPAN_SECOND / 10 &&
      (result->partial || result->task == TK_TASK_EXCERPT ||
          tk_result_first (result, TK_SPANS_DAMAGED)))
    tk_remarks_add (notes,
        "times here are the recorder's, by which the recording starts at %s; a player may show "
        "that as 0:00.0",
        tk_words_time (start).text);
}

static void
tell_findings (const TkTeller *teller)
{
  const TkResult *result = teller->result;
  TkRemarks notes = { { NULL } };

  tell_parts (teller);
  tk_tell_notices (teller);
  tell_spans (teller, "damaged", result->spans[TK_SPANS_DAMAGED]);
  tell_spans (teller, "not covered", result->spans[TK_SPANS_NOT_COVERED]);
  tell_spans (teller, "not vouched", result->spans[TK_SPANS_NOT_VOUCHED]);
  tell_spans (teller, "gap", result->spans[TK_SPANS_GAPS]);
  tell_spans (teller, "other run", result->spans[TK_SPANS_OTHER_RUNS]);
  tell_remarks (teller, "manifest", &teller->manifest->faults);
  tk_facts_list_notes (result, &notes);
  tell_remarks (teller, "note", &notes);
  tk_remarks_clear (&notes);
}

static void
tell_identity (const TkTeller *teller)
{
  const TkManifest *manifest = teller->manifest;
  const TkVouched by_hash = teller->weighing->vouched[TK_BY_HASH];
  const gboolean is_vouched = vouches_for_lines (teller->result, TK_BY_HASH) ||
      vouches_for_lines (teller->result, TK_BY_KEY);
  g_autofree char *usual = tk_manifest_of_file (teller->result->path);

  if (manifest->origin != TK_ORIGIN_OWN)
    say (teller, "against", "the %s",
        manifest->origin == TK_ORIGIN_CARRIER ? "manifest inside the file"
                                              : "records in its video");
  else if (!tk_result_is_inspection (teller->result) && !manifest->parts &&
      !g_str_equal (usual, teller->result->manifest_path))
    say (teller, "against", "%s", teller->result->manifest_path);
  if (manifest->recording)
    say (teller, "recording", "%.64s, %s %.64s%s", manifest->recording,
        manifest->sealed_later ? "sealed later, at" : "created", manifest->created,
        is_vouched ? "" : " (not vouched for)");
  if (*manifest->membership.set)
    say (teller, "part", "%" PRIu64 " of the set %s", manifest->membership.index,
        manifest->membership.set);
  if (tk_result_is_inspection (teller->result) && !manifest->shape_guessed)
    say (teller, "covers", "%s, with the tree %s", tk_covers_name (manifest->covers),
        manifest->shape.name);
  if (manifest->sealed)
    say (teller, "top", "%s%s", tk_digest_hex (&manifest->seal.top).text,
        by_hash == TK_VOUCHED_CONTENT ? " (as expected)" : "");
  if (manifest->end.claims > 0)
    say (teller, "receipt", "%s%s", tk_digest_hex (&manifest->receipt).text,
        is_latest (teller->result, TK_BY_HASH) ? " (as expected)" : "");
  if (*teller->result->sha256.text)
    say (teller, "SHA-256", "%s", teller->result->sha256.text);
  if (manifest->sealed && manifest->seal.stopped)
    say (teller, "ending", "the recorder was stopped in order, before the end of its stream%s",
        manifest->covers == TK_COVERS_FRAMES ? "" : "; a plain MP4 does not play then");
}

static const char *
word_unchecked (const TkResult *result)
{
  if (result->is_container)
    return "the rest of the file, which was not judged";
  if (result->manifest->parts)
    return "the rest of its files and their headers, which were not read";
  return tk_result_first (result, TK_SPANS_CHECKED) &&
          tk_result_first (result, TK_SPANS_CHECKED)->first_segment > 0
      ? "the rest of the file, which was not read; without its header none of it may play"
      : "the rest of the file, which was not read";
}

static void
tell_withheld (const TkTeller *teller)
{
  guint withheld = 0;

  for (guint i = 0; i < teller->manifest->markers->len; i++)
    withheld += !g_array_index (teller->manifest->markers, TkMarker, i).value.text;
  if (withheld > 0)
    say (teller, "left open", "the text of %s, which is withheld",
        tk_words_amount (withheld, "marker").text);
}

static void
tell_left_open (const TkTeller *teller)
{
  const TkResult *result = teller->result;
  const TkManifest *manifest = teller->manifest;
  const TkVouched by_hash = result->weighing->vouched[TK_BY_HASH];
  const gboolean by_key = vouches_for_lines (result, TK_BY_KEY);

  if (!proves_anything (result))
    return;
  if (manifest->sealed_later)
    say (teller, "left open",
        "what befell the file before it was sealed, which was after its recording");
  if (result->partial)
    say (teller, "left open", "%s", word_unchecked (result));
  if (manifest->is_excerpt || result->is_clip)
    say (teller, "left open", "the rest of the recording, which this %s does not hold",
        result->is_clip      ? "clip"
            : manifest->cuts ? "redacted copy"
                             : "excerpt");
  tell_withheld (teller);
  for (guint i = 0; i < result->weighing->signers->len; i++)
    if (((const TkSigner *) result->weighing->signers->pdata[i])->caveat)
      say (teller, "left open", "%s",
          ((const TkSigner *) result->weighing->signers->pdata[i])->caveat);
  if (result->lacks_traits)
    say (teller, "left open",
        "the shape of its pixels, its colours, its interlacing and where its channels go, which %s",
        by_hash == TK_VOUCHED_CONTENT ? "a top does not pin" : "this manifest did not record");
  if (result->is_container)
    say (teller, "left open",
        "the container's titles and tags, its default track, and its hints for a display with a "
        "high dynamic range");
  if (result->lacks_track)
    say (teller, "left open", "how the tracks of one file line up with those of another");
  if (by_hash == TK_VOUCHED_NOT_ASKED && !by_key)
    tk_advise (teller, "trust", "left open",
        "forgery: whoever can edit the file can write it a new manifest");
  if (by_hash == TK_VOUCHED_NOT_ASKED && by_key)
    say (teller, "left open",
        "whoever holds the key can sign another recording in the place of this one%s",
        result->weighing->required->len > 0 ? ", with the same claims" : "");
  if (by_hash == TK_VOUCHED_CONTENT && !by_key)
    say (teller, "left open", "the times%s and the identity, which a top does not pin",
        result->is_container ? ", the orientation" : "");
  if (*manifest->membership.set && !result->within_set)
    say (teller, "left open", "the other parts of its set, which a check of their folder takes in");
  if (by_hash == TK_VOUCHED_PART)
    say (teller, "left open",
        "all that came after the expected receipt, unless that was the recorder's last");
  else if (!manifest->sealed ||
      (by_hash == TK_VOUCHED_NOT_ASKED && result->weighing->vouched[TK_BY_KEY] == TK_VOUCHED_PART))
    say (teller, "left open",
        "a deliberate cut: it looks like a crash, unless a witness kept the last receipt");
}

static const char *
word_meaning (const TkResult *result)
{
  if (result->verdict == TK_VERDICT_UNREADABLE)
    return "it could not be checked";
  if (tk_result_is_only_untrusted (result))
    return "its signature is good, but the key is not a trusted one, so it cannot be shown to be "
           "genuine";
  if (result->verdict == TK_VERDICT_MODIFIED && tk_result_is_only_other (result))
    return "it is not the recording that was asked for";
  if (result->verdict == TK_VERDICT_MODIFIED && may_be_loss (result))
    return "frames are missing from it, which were either cut out or lost on the way";
  if (result->verdict == TK_VERDICT_MODIFIED)
    return result->content == TK_VERDICT_MODIFIED || tk_result_first (result, TK_SPANS_DAMAGED)
        ? "it has been changed or damaged since it was recorded"
        : "it cannot be shown to be genuine";
  if (tk_result_is_inspection (result))
    return "only its manifest was read";
  if (result->verdict == TK_VERDICT_INCOMPLETE && tk_weighing_find_unmet (result->weighing))
    return "it cannot be shown to be the recording that was asked for";
  if (result->verdict == TK_VERDICT_INCOMPLETE && result->intact_segments == 0 &&
      result->parts->len == 0)
    return "none of it is covered by its manifest, so nothing is known of it";
  if (result->verdict == TK_VERDICT_INCOMPLETE && tk_result_has (result, TK_SPAN_UNACCOUNTED))
    return "no frame was found to differ, but its container may make a player show something else";
  if (result->verdict == TK_VERDICT_INCOMPLETE)
    return tk_result_first (result, TK_SPANS_NOT_VOUCHED)
        ? "some of it is not vouched for, and could have been added or changed later"
        : "nothing that was checked has changed, but that may not be the whole recording";
  if (tk_result_is_unvouched (result))
    return "it matches its manifest, but nothing was given to show that the manifest is genuine";
  if (!result->partial && result->manifest->cuts)
    return "what it holds is as it was sealed, and a trusted redactor has cut out the rest";
  if (g_tree_nnodes (result->weighing->retired) > 0)
    return "the parts that are there are as they were recorded, and others were deleted by policy";
  if (result->manifest->sealed_later)
    return "what was checked is as it was when it was sealed, which was after its recording";
  if (result->partial || result->manifest->is_excerpt || result->is_clip)
    return "the span that was checked is exactly as it was recorded";
  return result->is_container ? "its picture and sound are exactly as they were recorded"
                              : "it is exactly as it was recorded";
}

static void
tell_meaning (const TkTeller *teller)
{
  const char *remedy = tk_result_is_unvouched (teller->result) ? "trust"
      : tk_result_is_only_untrusted (teller->result)           ? "signer"
                                                               : NULL;

  tk_advise (teller, remedy, "meaning", "%s", word_meaning (teller->result));
}

void
tk_facts_tell (const TkResult *result, TkTopic topic, TkFactFunc tell, gpointer data)
{
  static void (*const topics[]) (const TkTeller *teller) = {
    [TK_TOPIC_MEANING] = tell_meaning,
    [TK_TOPIC_FINDINGS] = tell_findings,
    [TK_TOPIC_IDENTITY] = tell_identity,
    [TK_TOPIC_EVIDENCE] = tk_tell_evidence,
    [TK_TOPIC_PROVED] = tk_tell_proved,
    [TK_TOPIC_LEFT_OPEN] = tell_left_open,
    [TK_TOPIC_CONTEXT] = tk_tell_context,
  };

  if (topic == TK_TOPIC_MEANING ||
      (result->manifest && (topic == TK_TOPIC_FINDINGS || !result->manifest->refusal)))
    topics[topic](&(TkTeller){ result, result->manifest, result->weighing, tell, data });
}
