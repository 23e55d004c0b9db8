#include "print-report.h"

#include "facts.h"
#include "json-lines.h"

#include <stdio.h>

static json_t *
pack_number (guint64 number, gboolean known)
{
  return known ? json_integer ((json_int_t) number) : json_null ();
}

static json_t *
pack_digest (const TkDigest *digest, gboolean known)
{
  return known ? json_string (tk_digest_hex (digest).text) : json_null ();
}

static json_t *
pack_span (const TkSpan *span)
{
  static const char *const kinds[] = {
    [TK_SPAN_CHECKED] = "checked",
    [TK_SPAN_DIFFERS] = "differs",
    [TK_SPAN_MISSING] = "missing",
    [TK_SPAN_APPENDED] = "appended",
    [TK_SPAN_NOT_AS_SIGNED] = "not-as-signed",
    [TK_SPAN_OMITTED] = "omitted",
    [TK_SPAN_CUT] = "cut",
    [TK_SPAN_INSERTED] = "inserted",
    [TK_SPAN_DROPPED] = "dropped",
    [TK_SPAN_ADDED] = "added",
    [TK_SPAN_HIDDEN] = "hidden",
    [TK_SPAN_RETIMED] = "retimed",
    [TK_SPAN_TURNED] = "turned",
    [TK_SPAN_MISSING_TRACK] = "missing-track",
    [TK_SPAN_ADDED_TRACK] = "added-track",
    [TK_SPAN_ROTATED] = "rotated",
    [TK_SPAN_UNSTORED] = "unstored",
    [TK_SPAN_UNPROVED] = "unproved",
    [TK_SPAN_UNTURNED] = "unturned",
    [TK_SPAN_UNTIMED] = "untimed",
    [TK_SPAN_GAP] = "gap",
    [TK_SPAN_UNLISTED] = "unlisted",
    [TK_SPAN_REWRITING] = "rewriting",
    [TK_SPAN_UNREADABLE] = "unreadable",
    [TK_SPAN_LOST] = "lost",
    [TK_SPAN_LATER] = "later",
    [TK_SPAN_REWRITTEN] = "rewritten",
  };
  const gboolean listed = span->first_segment != TK_NO_SEGMENT;
  const gboolean timed = span->time.start != TK_NO_TIME;
  json_t *object = json_object ();

  json_object_set_new (object, "kind", json_string (kinds[span->kind]));
  json_object_set_new (object, "first_segment", pack_number (span->first_segment, listed));
  json_object_set_new (object, "last_segment", pack_number (span->last_segment, listed));
  json_object_set_new (object, "offset", pack_number (span->bytes.offset, TRUE));
  json_object_set_new (object, "size", pack_number (span->bytes.size, TRUE));
  json_object_set_new (object, "start_us", pack_number ((guint64) span->time.start, timed));
  json_object_set_new (object, "end_us", pack_number ((guint64) span->time.end, timed));
  if (span->change != 0)
    json_object_set_new (object, "change", json_integer (span->change));
  if (span->has_track)
    json_object_set_new (
        object, span->kind == TK_SPAN_ADDED_TRACK ? "stream" : "track", json_integer (span->track));
  if (span->frames > 0)
    json_object_set_new (object, "frames", json_integer (span->frames));
  return object;
}

/* One at a time, since there may be a million and each takes a kilobyte as a JSON value. */
static void
print_spans (const char *key, const GArray *spans)
{
  printf (",\"%s\":[", key);
  for (guint i = 0; i < spans->len; i++) {
    printf (i > 0 ? ",{" : "{");
    tk_json_print_members (pack_span (&g_array_index (spans, TkSpan, i)));
    putchar ('}');
  }
  putchar (']');
}

static json_t *
pack_parts (const GArray *parts)
{
  static const char *const states[] = {
    [TK_PART_IN_PLACE] = "in-place",
    [TK_PART_RENAMED] = "renamed",
    [TK_PART_ROTATED] = "rotated",
    [TK_PART_NOT_BEGUN] = "not-begun",
    [TK_PART_UNLISTED] = "unlisted",
    [TK_PART_NO_MANIFEST] = "no-manifest",
    [TK_PART_MISSING] = "missing",
    [TK_PART_SWAPPED] = "swapped",
    [TK_PART_MISPLACED] = "misplaced",
    [TK_PART_FOREIGN] = "foreign",
    [TK_PART_RESEALED] = "resealed",
  };
  json_t *list = json_array ();

  for (guint i = 0; i < parts->len; i++) {
    const TkPartFinding *part = &g_array_index (parts, TkPartFinding, i);

    /* clang-format off */
    json_array_append_new (list, json_pack ("{so so ss ss? so so}",
        "part", pack_number (part->index, TRUE),
        "path", tk_json_text (part->path),
        "state", states[part->state],
        "verdict", tk_part_is_passed_over (part) ? NULL : tk_verdict_name (part->verdict),
        "found", tk_json_text (part->found),
        "holds", pack_number (part->holds, part->holds != TK_NO_PART)));
    /* clang-format on */
  }
  return list;
}

static json_t *
pack_array (const GPtrArray *texts)
{
  json_t *list = json_array ();

  for (guint i = 0; texts && i < texts->len; i++)
    json_array_append_new (list, tk_json_text (texts->pdata[i]));
  return list;
}

static void
add_sentence (G_GNUC_UNUSED const char *label, const char *sentence, gpointer list)
{
  json_array_append_new (list, tk_json_text (sentence));
}

static void
add_attestations (json_t *object, const TkManifest *manifest)
{
  json_t *signers = json_array (), *trusted = json_array (), *stamps = json_array ();

  for (guint i = 0; i < manifest->signers->len; i++) {
    const TkSigner *signer = manifest->signers->pdata[i];

    json_array_append_new (signers, tk_json_text (signer->key));
    if (signer->name)
      json_array_append_new (trusted,
          json_pack ("{ss so ss}", "key", signer->key, "name", tk_json_text (signer->name),
              "fingerprint", signer->fingerprint.text));
  }
  for (guint i = 0; i < manifest->stamps->len; i++) {
    const TkStamp *stamp = manifest->stamps->pdata[i];

    json_array_append_new (stamps,
        json_pack ("{ss so so}", "time", stamp->time, "authority", tk_json_text (stamp->authority),
            "doubt", tk_json_text (stamp->doubt)));
  }
  json_object_set_new (object, "signers", signers);
  json_object_set_new (object, "trusted", trusted);
  json_object_set_new (object, "timestamps", stamps);
}

static json_t *
pack_excerpt (const TkManifest *manifest)
{
  const TkExcerpt *excerpt = &manifest->excerpt;

  if (!manifest->is_excerpt)
    return json_null ();

  const TkSpan held = tk_span_of_segments (manifest, excerpt->first, excerpt->last + 1);
  return pack_span (&held);
}

static json_t *
pack_verdict (const TkReport *report, TkVerdict verdict)
{
  return tk_json_text (tk_report_can_say (report, verdict) ? tk_verdict_name (verdict) : NULL);
}

static void
add_manifest (json_t *object, const TkManifest *manifest)
{
  const gboolean known = !manifest->refusal;
  const gboolean in_set = *manifest->membership.set != 0;
  const gboolean sealed = known && manifest->sealed;
  const char *ending = manifest->seal.stopped ? "stopped" : "eos";

  json_object_set_new (object, "recording", tk_json_text (manifest->recording));
  json_object_set_new (object, "created", tk_json_text (manifest->created));
  json_object_set_new (object, "sealed_later", json_boolean (manifest->sealed_later));
  json_object_set_new (
      object, "tree", tk_json_text (manifest->shape_guessed ? NULL : manifest->shape.name));
  json_object_set_new (object, "covers",
      tk_json_text (manifest->recording ? tk_covers_name (manifest->covers) : NULL));
  json_object_set_new (object, "set", tk_json_text (in_set ? manifest->membership.set : NULL));
  json_object_set_new (object, "part", pack_number (manifest->membership.index, in_set));
  json_object_set_new (object, "top", pack_digest (&manifest->seal.top, sealed));
  json_object_set_new (
      object, "receipt", pack_digest (&manifest->receipt, known && manifest->has_receipt));
  json_object_set_new (object, "ending", tk_json_text (sealed ? ending : NULL));
  json_object_set_new (object, "segments", pack_number (manifest->segments->len, TRUE));
  json_object_set_new (object, "excerpt", pack_excerpt (manifest));
  add_attestations (object, manifest);
  json_object_set_new (object, "faults", pack_array (manifest->faults.sentences));
  json_object_set_new (object, "notes", pack_array (manifest->notes.sentences));
}

void
tk_report_print_json (const TkReport *report)
{
  static const char *const vouched[] = {
    [TK_VOUCHED_NOT_ASKED] = NULL,
    [TK_VOUCHED_NOTHING] = "nothing",
    [TK_VOUCHED_PART] = "part",
    [TK_VOUCHED_CONTENT] = "content",
    [TK_VOUCHED_ALL] = "all",
  };
  /* Every line has every key, so that a script needs no special case. */
  g_autoptr (TkManifest) blank = tk_manifest_new ();
  json_t *left_open = json_array ();
  const gboolean has_part = report->partial && report->checked->len > 0;
  json_t *object = json_object ();

  json_object_set_new (object, "path", tk_json_text (report->path));
  json_object_set_new (object, "manifest", tk_json_text (report->manifest_path));
  json_object_set_new (object, "verdict", pack_verdict (report, report->verdict));
  json_object_set_new (object, "content", pack_verdict (report, report->content));
  json_object_set_new (
      object, "error", tk_json_text (report->error ? report->error->message : NULL));
  add_manifest (object, report->manifest ? report->manifest : blank);
  json_object_set_new (object, "size", pack_number (report->file_size, report->has_file));
  json_object_set_new (object, "intact_segments", pack_number (report->intact_segments, TRUE));
  json_object_set_new (object, "checked",
      has_part ? pack_span (&g_array_index (report->checked, TkSpan, 0)) : json_null ());
  json_object_set_new (object, "clip",
      report->is_clip ? json_pack ("{sI sI}", "start_us", (json_int_t) report->clip.start, "end_us",
                            (json_int_t) report->clip.end)
                      : json_null ());
  json_object_set_new (object, "parts", pack_parts (report->parts));
  json_object_set_new (object, "expected", tk_json_text (vouched[report->vouched[TK_BY_HASH]]));
  json_object_set_new (object, "signed", tk_json_text (vouched[report->vouched[TK_BY_KEY]]));
  json_object_set_new (object, "stamped", tk_json_text (vouched[report->vouched[TK_BY_TIME]]));
  if (report->manifest)
    tk_facts_tell (report, TK_TOPIC_LEFT_OPEN, add_sentence, left_open);
  json_object_set_new (object, "left_open", left_open);

  putchar ('{');
  tk_json_print_members (object);
  print_spans ("damaged", report->damaged);
  print_spans ("not_covered", report->not_covered);
  print_spans ("not_vouched", report->not_vouched);
  print_spans ("gaps", report->gaps);
  puts ("}");
}
