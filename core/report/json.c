/* Every report has every key, so a script needs no special case. docs/command.md has them. */
#include "base/words.h"
#include "report/report.h"

#define STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_EMBED)

static void
put (json_t *object, const char *key, json_t *value)
{
  json_object_set_new (object, key, value);
}

static void
put_number (json_t *object, const char *key, guint64 number, gboolean known)
{
  put (object, key, known ? json_integer ((json_int_t) number) : json_null ());
}

/* NULL is null. */
static void
put_text (json_t *object, const char *key, const char *text)
{
  put (object, key, tk_json_text (text));
}

static json_t *
put_list (json_t *object, const char *key)
{
  put (object, key, json_array ());
  return json_object_get (object, key);
}

static json_t *
pack_span (const TkSpan *span)
{
  json_t *object = json_object ();

  put_text (object, "kind", tk_span_meanings[span->kind].name);
  put_number (object, "first_segment", span->first_segment, span->first_segment != TK_NO_SEGMENT);
  put_number (object, "last_segment", span->last_segment, span->first_segment != TK_NO_SEGMENT);
  put_number (object, "offset", span->bytes.offset, TRUE);
  put_number (object, "size", span->bytes.size, TRUE);
  put_number (object, "start_us", (guint64) span->time.start, span->time.start != TK_NO_TIME);
  put_number (object, "end_us", (guint64) span->time.end, span->time.start != TK_NO_TIME);
  if (span->change != 0)
    put (object, "change", json_integer (span->change));
  if (span->has_track)
    put_number (object, span->kind == TK_SPAN_ADDED_TRACK ? "stream" : "track", span->track, TRUE);
  if (span->frames > 0)
    put_number (object, "frames", span->frames, TRUE);
  if (span->cause)
    put_text (object, "cause", span->cause);
  return object;
}

/* One at a time, since there may be a million and each takes a kilobyte as a JSON value. */
static void
append_spans (GString *text, const char *key, const GArray *spans)
{
  g_string_append_printf (text, ",\"%s\":[", key);
  for (guint i = 0; i < spans->len; i++) {
    g_autoptr (json_t) span = pack_span (tk_span_at (spans, i));

    json_dump_callback (span, tk_json_append, g_string_append (text, i > 0 ? ",{" : "{"), STYLE);
    g_string_append_c (text, '}');
  }
  g_string_append_c (text, ']');
}

static void
add_parts (json_t *list, const GArray *parts)
{
  for (guint i = 0; i < parts->len; i++) {
    const TkPartFinding *part = &g_array_index (parts, TkPartFinding, i);
    json_t *object = json_object ();

    put_number (object, "part", part->index, TRUE);
    put_text (object, "path", part->path);
    put_text (object, "state", tk_part_meanings[part->state].name);
    put_text (object, "verdict",
        tk_part_is_passed_over (part) ? NULL : tk_verdict_get_name (part->verdict));
    put_text (object, "found", part->found);
    put_number (object, "holds", part->holds, part->holds != TK_NO_PART);
    json_array_append_new (list, object);
  }
}

static void
add_remarks (json_t *list, const TkRemarks *remarks)
{
  for (char *const *sentence = remarks->sentences; *sentence; sentence++)
    json_array_append_new (list, tk_json_text (*sentence));
}

static void
add_fact (const char *label, const char *sentence, const char *remedy, gpointer list)
{
  json_array_append_new (list, tk_json_text (sentence));
}

static void
put_attestations (json_t *object, const TkWeighing *weighing)
{
  json_t *signers = put_list (object, "signers"), *trusted = put_list (object, "trusted");
  json_t *stamps = put_list (object, "timestamps");

  for (guint i = 0; i < weighing->signers->len; i++) {
    const TkSigner *signer = weighing->signers->pdata[i];

    json_array_append_new (signers, tk_json_text (signer->key));
    if (signer->name)
      json_array_append_new (trusted,
          json_pack ("{ss so ss}", "key", signer->key, "name", tk_json_text (signer->name),
              "fingerprint", signer->fingerprint.text));
  }
  for (guint i = 0; i < weighing->stamps->len; i++) {
    const TkStamp *stamp = weighing->stamps->pdata[i];

    json_array_append_new (stamps,
        json_pack ("{ss so so}", "time", tk_words_date (stamp->seconds).text, "authority",
            tk_json_text (stamp->authority), "doubt", tk_json_text (stamp->doubt)));
  }
}

/* A manifest alone can show that a recording is bad, but never that it is good. */
static const char *
name_verdict (const TkResult *result, TkVerdict verdict)
{
  const gboolean is_bad = verdict == TK_VERDICT_MODIFIED || verdict == TK_VERDICT_UNREADABLE;

  return is_bad || !tk_result_is_inspection (result) ? tk_verdict_get_name (verdict) : NULL;
}

static void
put_manifest (json_t *object, const TkManifest *manifest)
{
  const gboolean in_set = *manifest->membership.set != 0;
  const gboolean sealed = !manifest->refusal && manifest->sealed;
  const gboolean is_one_run = manifest->is_excerpt && !manifest->cuts;
  const TkSpan held = tk_span_of_segments (
      manifest, manifest->excerpt.first, is_one_run ? manifest->excerpt.last + 1 : 0);

  put_text (object, "recording", manifest->recording);
  put_text (object, "created", manifest->created);
  put (object, "sealed_later", json_boolean (manifest->sealed_later));
  put_text (object, "tree", manifest->shape_guessed ? NULL : manifest->shape.name);
  put_text (object, "covers", manifest->recording ? tk_covers_name (manifest->covers) : NULL);
  put_text (object, "set", in_set ? manifest->membership.set : NULL);
  put_number (object, "part", manifest->membership.index, in_set);
  put (object, "top",
      sealed ? json_string (tk_digest_hex (&manifest->seal.top).text) : json_null ());
  put (object, "receipt",
      !manifest->refusal && manifest->end.claims > 0
          ? json_string (tk_digest_hex (&manifest->receipt).text)
          : json_null ());
  put_text (object, "ending", !sealed ? NULL : manifest->seal.stopped ? "stopped" : "eos");
  put_number (object, "segments", manifest->segments->len, TRUE);
  put (object, "excerpt", is_one_run ? pack_span (&held) : json_null ());
}

char *
tk_result_to_json (const TkResult *result)
{
  static const char *const vouched[] = { NULL, "nothing", "part", "content", "all" };
  static const char *const origins[] = { NULL, "file", "stream" };
  g_autoptr (TkManifest) blank = tk_manifest_new ();
  g_autoptr (TkWeighing) unasked = tk_weigh (blank, &(TkEvidence){ NULL }, FALSE);
  const TkManifest *manifest = result->manifest ? result->manifest : blank;
  const TkWeighing *weighing = result->manifest ? result->weighing : unasked;
  const TkSpan *checked = result->partial ? tk_result_first (result, TK_SPANS_CHECKED) : NULL;
  g_autoptr (json_t) object = json_object ();
  GString *text = g_string_new ("{");
  TkRemarks notes = { { NULL } };

  put_text (object, "path", result->path);
  put_text (object, "manifest", result->manifest_path);
  put_text (object, "verdict", name_verdict (result, result->verdict));
  put_text (object, "content", name_verdict (result, result->content));
  put_text (object, "error", result->error ? result->error->message : NULL);
  put_text (object, "embedded", origins[manifest->origin]);
  put_manifest (object, manifest);
  put_attestations (object, weighing);
  tk_result_put_context (object, result, manifest, weighing);
  add_remarks (put_list (object, "faults"), &manifest->faults);
  if (result->manifest)
    tk_facts_list_notes (result, &notes);
  add_remarks (put_list (object, "notes"), &notes);
  tk_remarks_clear (&notes);
  put_number (object, "size", result->file_size, result->has_file);
  put_number (object, "intact_segments", result->intact_segments, TRUE);
  put (object, "checked", checked ? pack_span (checked) : json_null ());
  put (object, "clip",
      result->is_clip || result->task == TK_TASK_EXPORT
          ? json_pack ("{sI sI}", "start_us", (json_int_t) result->clip.start, "end_us",
                (json_int_t) result->clip.end)
          : json_null ());
  add_parts (put_list (object, "parts"), result->parts);
  put_text (object, "expected", vouched[weighing->vouched[TK_BY_HASH]]);
  put_text (object, "signed", vouched[weighing->vouched[TK_BY_KEY]]);
  put_text (object, "stamped", vouched[weighing->vouched[TK_BY_TIME]]);
  tk_facts_tell (result, TK_TOPIC_LEFT_OPEN, add_fact, put_list (object, "left_open"));

  json_dump_callback (object, tk_json_append, text, STYLE);
  append_spans (text, "damaged", result->spans[TK_SPANS_DAMAGED]);
  append_spans (text, "not_covered", result->spans[TK_SPANS_NOT_COVERED]);
  append_spans (text, "not_vouched", result->spans[TK_SPANS_NOT_VOUCHED]);
  append_spans (text, "gaps", result->spans[TK_SPANS_GAPS]);
  if (result->task == TK_TASK_EXPORT)
    append_spans (text, "other_runs", result->spans[TK_SPANS_OTHER_RUNS]);
  return g_string_free (g_string_append_c (text, '}'), FALSE);
}
