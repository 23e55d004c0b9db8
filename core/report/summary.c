#include "base/words.h"
#include "report/report.h"

#include <inttypes.h>

gboolean
tk_result_is_unvouched (const TkResult *result)
{
  return result->verdict == TK_VERDICT_INTACT && !tk_result_is_inspection (result) &&
      result->weighing->vouched[TK_BY_HASH] == TK_VOUCHED_NOT_ASKED &&
      result->weighing->vouched[TK_BY_KEY] == TK_VOUCHED_NOT_ASKED;
}

static gboolean
lacks_required (const TkResult *result)
{
  const TkRequirement *unmet = tk_weighing_find_unmet (result->weighing);

  return unmet && tk_requirement_meanings[unmet->state].verdict == TK_VERDICT_MODIFIED;
}

gboolean
tk_result_is_only_untrusted (const TkResult *result)
{
  const TkWeighing *weighing = result->weighing;

  return result->verdict == TK_VERDICT_MODIFIED &&
      (result->content == TK_VERDICT_INTACT || result->content == TK_VERDICT_INCOMPLETE) &&
      !tk_result_first (result, TK_SPANS_DAMAGED) && weighing->signers->len > 0 &&
      weighing->vouched[TK_BY_KEY] == TK_VOUCHED_NOTHING &&
      weighing->vouched[TK_BY_HASH] != TK_VOUCHED_NOTHING &&
      weighing->vouched[TK_BY_TIME] != TK_VOUCHED_NOTHING && !lacks_required (result);
}

gboolean
tk_result_is_only_other (const TkResult *result)
{
  return lacks_required (result) && result->content != TK_VERDICT_MODIFIED &&
      !tk_result_first (result, TK_SPANS_DAMAGED) && !tk_word_manifest_fault (result);
}

char *
tk_word_requirement (const TkRequirement *requirement)
{
  return requirement ? g_strdup_printf ("the %s%s %s",
                           requirement->field ? "field " : "link to the recording before",
                           requirement->field ? requirement->field : "",
                           tk_requirement_meanings[requirement->state].sentence)
                     : NULL;
}

TkPartFinding
tk_part_as_told (const TkResult *result, guint position)
{
  TkPartFinding part = g_array_index (result->parts, TkPartFinding, position);

  if (part.verdict == TK_VERDICT_MODIFIED && tk_result_is_only_untrusted (result))
    part.verdict = tk_verdict_worse (part.content, tk_part_meanings[part.state].unsealed_verdict);
  return part;
}

static void
append_count (GString *text, guint64 intact, guint64 all, const char *noun)
{
  if (intact == 0)
    g_string_append_printf (text, "no %s is intact", noun);
  else
    g_string_append_printf (text, "%s%s %s intact",
        intact == all ? (intact == 1 ? "its " : "all ") : "the other ",
        tk_words_amount (intact, noun).text, intact == 1 ? "is" : "are");
}

static void
append_intact (GString *text, const TkResult *result)
{
  if (result->spans[TK_SPANS_CHECKED]->len == 0)
    g_string_append (text, "no segment was checked");
  else
    append_count (text, result->intact_segments, result->checked_segments, "segment");
}

const char *
tk_word_manifest_fault (const TkResult *result)
{
  static const char *const lacks[TK_EVIDENCE_KINDS] = {
    [TK_BY_HASH] = "does not have the expected hash",
    [TK_BY_KEY] = "is not signed by a trusted key",
    [TK_BY_TIME] = "has no timestamp from the given authority",
  };

  if (result->manifest->faults.total > 0)
    return "has been altered or damaged";
  if (tk_result_is_only_untrusted (result))
    return "has a good signature, but by a key that is not trusted";
  for (int kind = 0; kind < TK_EVIDENCE_KINDS; kind++)
    if (result->weighing->vouched[kind] == TK_VOUCHED_NOTHING)
      return lacks[kind];
  return NULL;
}

static void
append_manifest_fault (GString *text, const TkResult *result)
{
  const char *fault = tk_word_manifest_fault (result);
  g_autofree char *unmet = tk_word_requirement (tk_weighing_find_unmet (result->weighing));

  if (!fault && lacks_required (result))
    g_string_append (text, unmet);
  else
    g_string_append_printf (text, "the manifest %s", fault ? fault : "does not fit");
}

static void
append_lack_of_seal (GString *text, const TkResult *result)
{
  static const char *const early[TK_EVIDENCE_KINDS] = {
    [TK_BY_HASH] = "the expected receipt",
    [TK_BY_KEY] = "the last trusted signature",
    [TK_BY_TIME] = "the timestamp",
  };
  g_autofree char *unmet = tk_word_requirement (tk_weighing_find_unmet (result->weighing));

  if (unmet && !lacks_required (result))
    g_string_append_printf (text, "%s; ", unmet);
  if (result->weighing->may_lapse && result->weighing->vouched[TK_BY_KEY] == TK_VOUCHED_NOTHING)
    g_string_append (text, "no trusted key has signed it; ");
  if (result->manifest->has_holes) {
    g_string_append (text, "some of its records are missing; ");
    return;
  }
  if (!result->manifest->sealed)
    g_string_append (text, "there is no seal; ");
  for (int kind = 0; result->manifest->sealed && kind < TK_EVIDENCE_KINDS; kind++)
    if (result->weighing->vouched[kind] == TK_VOUCHED_PART)
      g_string_append_printf (text, "%s is from before the seal; ", early[kind]);
}

/* What an excerpt or a clip was taken from. */
static void
append_whole (GString *text, const TkManifest *manifest)
{
  const gint64 end = tk_manifest_time (manifest).end;

  if (end != TK_NO_TIME)
    g_string_append_printf (text, " of a recording that %s %s",
        manifest->sealed ? "ends at" : "is listed up to", tk_words_time (end).text);
}

/* "11:58.0 to 13:00.0 (segments 360 to 390) of a recording that ends at 42:10.0" */
static void
append_excerpt (GString *text, const TkManifest *manifest)
{
  if (manifest->cuts) {
    guint cut = 0;

    for (guint i = 0; i < manifest->segments->len; i++)
      cut += !tk_manifest_holds (manifest, i);
    g_string_append_printf (text, "all but %s", tk_words_amount (cut, "segment").text);
    append_whole (text, manifest);
    return;
  }

  const TkSpan held =
      tk_span_of_segments (manifest, manifest->excerpt.first, manifest->excerpt.last + 1);
  tk_word_append_place (text, &held, NULL);
  if (manifest->excerpt.header > 1)
    g_string_append_printf (
        text, ", after the first %s,", tk_words_amount (manifest->excerpt.header, "segment").text);
  append_whole (text, manifest);
}

static void
append_listed (GString *text, const TkResult *result)
{
  const TkManifest *manifest = result->manifest;
  const TkSpan whole = tk_span_of_all (manifest);

  if (result->verdict == TK_VERDICT_MODIFIED) {
    append_manifest_fault (text, result);
    g_string_append (text, "; ");
  }
  append_lack_of_seal (text, result);
  if (manifest->parts)
    g_string_append_printf (text, "it lists %s",
        tk_words_amount ((guint64) g_tree_nnodes (manifest->parts->by_index), "part").text);
  else
    g_string_append_printf (text, "it lists %s in %s",
        tk_words_amount (whole.bytes.size, "byte").text,
        tk_words_amount (manifest->segments->len, "segment").text);
  if (whole.time.start != TK_NO_TIME) {
    g_string_append (text, ", ");
    tk_word_append_time (text, whole.time);
  }
  g_string_append (text, "; the recording was not read");
}

static void
append_modified (GString *text, const TkResult *result)
{
  const GArray *damaged = result->spans[TK_SPANS_DAMAGED];

  if (damaged->len > 0)
    tk_word_append_damage (text, tk_span_at (damaged, 0));
  else
    append_manifest_fault (text, result);

  if (damaged->len > 1)
    g_string_append_printf (
        text, ", with damage in %s", tk_words_amount (damaged->len - 1, "more place").text);
  g_string_append (text, "; ");
  append_intact (text, result);
  if (result->partial && result->intact_segments > 0)
    g_string_append (text, " within the span");
  if (result->intact_segments > 0 && tk_word_manifest_fault (result))
    g_string_append (text, ", by this manifest");
}

/* What keeps a container from being intact, although each of its segments may be. */
static void
append_doubt (GString *text, const TkResult *result)
{
  const GArray *spans = result->spans[TK_SPANS_NOT_COVERED];

  for (guint i = 0; i < spans->len; i++) {
    const TkSpan *span = tk_span_at (spans, i);

    if (span->kind == TK_SPAN_ABSENT_TRACK)
      g_string_append_printf (
          text, "it lacks track %u, which is neither video nor sound; ", span->track);
    else if (span->cause)
      g_string_append_printf (text, "%s%s; ",
          span->kind == TK_SPAN_UNACCOUNTED ? "players may differ on it, since " : "", span->cause);
    else
      continue;
    return;
  }
}

static void
append_sound (GString *text, const TkResult *result)
{
  const guint64 others = result->checked_segments - result->intact_segments;

  append_lack_of_seal (text, result);
  append_doubt (text, result);
  if (others > 0 && result->manifest->covers == TK_COVERS_FRAMES)
    g_string_append_printf (text, "%s %s; ",
        result->is_container ? "there is no full proof of" : "the recorder could not hash",
        tk_words_amount (others, "segment").text);
  else if (others > 0)
    g_string_append (text, "one segment was being patched; ");

  append_intact (text, result);
  if (!result->partial && !result->manifest->is_excerpt && !result->is_clip &&
      tk_result_first (result, TK_SPANS_CHECKED)) {
    const TkPeriod time = tk_result_first (result, TK_SPANS_CHECKED)->time;

    if (time.start != TK_NO_TIME) {
      g_string_append (text, ", ");
      tk_word_append_time (text, time);
    }
  }
}

char *
tk_word_part (const TkPartFinding *part)
{
  const TkPartState state = part->state;

  if (state == TK_PART_IN_PLACE && part->verdict == TK_VERDICT_INTACT)
    return NULL;

  GString *text = g_string_new (NULL);
  g_string_printf (text, "part %" PRIu64 " (%s) ", part->index, part->path);
  g_string_append (text, tk_part_meanings[state].sentence);
  if (state == TK_PART_IN_PLACE)
    g_string_append_printf (text, " %s", tk_verdict_get_name (part->verdict));

  if (state == TK_PART_RENAMED || state == TK_PART_SWAPPED || state == TK_PART_MISPLACED)
    g_string_append_printf (text, " %s", part->found);
  if (state == TK_PART_RENAMED && part->verdict != TK_VERDICT_INTACT)
    g_string_append_printf (text, ", and is %s", tk_verdict_get_name (part->verdict));
  if (part->holds != TK_NO_PART && state != TK_PART_SWAPPED)
    g_string_append_printf (text, ", and part %" PRIu64 " is in its place", part->holds);
  return g_string_free (text, FALSE);
}

static void
append_set (GString *text, const TkResult *result)
{
  const gboolean is_untrusted = tk_result_is_only_untrusted (result);
  const TkVerdict verdict = is_untrusted ? result->content : result->verdict;
  g_autofree char *fault = NULL;
  guint intact = 0, rotated = 0, retired = 0, unread = 0, bad = 0;

  for (guint i = 0; i < result->parts->len; i++) {
    const TkPartFinding part = tk_part_as_told (result, i);

    if (part.state == TK_PART_ROTATED)
      rotated++;
    else if (part.state == TK_PART_RETIRED)
      retired++;
    else if (tk_part_is_passed_over (&part))
      unread++;
    else if (part.verdict == TK_VERDICT_INTACT)
      intact++;
    else if (++bad && !fault && part.verdict == verdict)
      fault = tk_word_part (&part);
  }

  if (is_untrusted || lacks_required (result)) {
    append_manifest_fault (text, result);
    g_string_append (text, "; ");
  }
  if (tk_result_first (result, TK_SPANS_CHECKED)) {
    g_string_append (text, "checked only ");
    tk_word_append_time (text, tk_result_first (result, TK_SPANS_CHECKED)->time);
    g_string_append (text, ": ");
  }
  if (tk_result_first (result, TK_SPANS_NOT_COVERED)) {
    g_autofree char *hole = tk_word_span (tk_result_first (result, TK_SPANS_NOT_COVERED));
    g_string_append_printf (text, "%s; ", hole);
  }
  if (verdict == TK_VERDICT_INCOMPLETE)
    append_lack_of_seal (text, result);
  if (fault) {
    g_string_append (text, fault);
    if (bad > 1)
      g_string_append_printf (
          text, ", with trouble in %s", tk_words_amount (bad - 1, "more part").text);
    g_string_append (text, "; ");
  } else if (tk_result_first (result, TK_SPANS_DAMAGED)) {
    g_autofree char *damage = tk_word_span (tk_result_first (result, TK_SPANS_DAMAGED));
    g_string_append_printf (text, "%s; ", damage);
  } else if (verdict == TK_VERDICT_MODIFIED && !lacks_required (result)) {
    append_manifest_fault (text, result);
    g_string_append (text, "; ");
  }

  append_count (text, intact, intact + bad, intact == 0 ? "listed part" : "part");
  if (unread > 0)
    g_string_append_printf (text, " there, beside %s that %s not read",
        tk_words_amount (unread, "part").text, unread == 1 ? "was" : "were");
  if (rotated > 0)
    g_string_append_printf (
        text, ", after %s that the recorder rotated out", tk_words_amount (rotated, "part").text);
  if (retired > 0)
    g_string_append_printf (
        text, ", beside %s deleted by policy", tk_words_amount (retired, "part").text);
  if (is_untrusted && intact > 0)
    g_string_append (text, ", by this manifest");
}

static void
append_recording (GString *text, const TkResult *result)
{
  if (result->partial && tk_result_first (result, TK_SPANS_CHECKED)) {
    g_string_append (text, "checked only ");
    tk_word_append_place (text, tk_result_first (result, TK_SPANS_CHECKED), NULL);
    g_string_append (text, ": ");
  }
  if (result->verdict == TK_VERDICT_MODIFIED)
    append_modified (text, result);
  else
    append_sound (text, result);
}

/* What an intact recording rests on. A set says that once for all of its parts. */
static const char *
word_basis (const TkResult *result)
{
  if (result->verdict != TK_VERDICT_INTACT || tk_result_is_inspection (result) ||
      result->within_set)
    return "";
  if (tk_result_is_unvouched (result))
    return result->weighing->signers->len > 0 ? "; signer not checked, so forgery is not ruled out"
                                              : "; unsigned, so forgery is not ruled out";
  return result->weighing->vouched[TK_BY_KEY] == TK_VOUCHED_ALL ? "; signed by a trusted key"
                                                                : "; it has the expected hash";
}

char *
tk_word_summary (const TkResult *result)
{
  GString *text = g_string_new (NULL);

  if (!result->manifest || (result->error && result->verdict == TK_VERDICT_UNREADABLE))
    return g_string_free (text, FALSE);

  if (result->task == TK_TASK_SEAL) {
    g_string_printf (text, "%s in %s", tk_words_amount (result->manifest->seal.size, "byte").text,
        tk_words_amount (
            result->manifest->seal.segments, result->manifest->parts ? "file" : "segment")
            .text);
    return g_string_free (text, FALSE);
  }
  if (result->task == TK_TASK_EXCERPT && result->verdict != TK_VERDICT_MODIFIED) {
    append_excerpt (text, result->manifest);
    g_string_append_printf (text, ", in %s", tk_words_amount (result->file_size, "byte").text);
    return g_string_free (text, FALSE);
  }

  if (result->task == TK_TASK_EXPORT) {
    tk_word_append_time (text, result->clip);
    append_whole (text, result->manifest);
    g_string_append_printf (
        text, ", in %s%s", tk_words_amount (result->file_size, "byte").text, word_basis (result));
    return g_string_free (text, FALSE);
  }

  if (result->manifest->is_excerpt) {
    g_string_append (text, result->verdict == TK_VERDICT_INCOMPLETE ? "only " : "");
    g_string_append (text, result->manifest->cuts ? "a redacted copy, " : "an excerpt, ");
    append_excerpt (text, result->manifest);
    g_string_append (text, ": ");
  }

  if (result->is_clip && result->verdict != TK_VERDICT_MODIFIED) {
    g_string_append (text, result->verdict == TK_VERDICT_INCOMPLETE ? "only a clip, " : "a clip, ");
    tk_word_append_time (text, result->clip);
    append_whole (text, result->manifest);
    g_string_append (text, ": ");
  }

  if (tk_result_is_inspection (result))
    append_listed (text, result);
  else if (result->manifest->parts)
    append_set (text, result);
  else
    append_recording (text, result);
  return g_string_free (g_string_append (text, word_basis (result)), FALSE);
}
