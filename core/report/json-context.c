#include "base/words.h"
#include "report/report.h"

static json_t *
pack_date (gint64 seconds, gboolean is_known)
{
  return is_known ? json_string (tk_words_date (seconds).text) : json_null ();
}

static json_t *
pack_clock_time (gint64 wall)
{
  return pack_date (wall / G_USEC_PER_SEC, wall != 0);
}

static json_t *
pack_time (gint64 time)
{
  return time == TK_NO_TIME ? json_null () : json_integer (time);
}

/* An empty one is null. */
static json_t *
pack_word (const char *text)
{
  return tk_json_text (*text ? text : NULL);
}

static json_t *
pack_field (gconstpointer item, const TkResult *result)
{
  const TkValue *field = item;

  return json_pack ("{ss so sb}", "name", field->name, "value", tk_json_text (field->text),
      "vouched", tk_weighing_vouches_for (result->weighing, TK_HEADER_LINE));
}

static json_t *
pack_marker (gconstpointer item, const TkResult *result)
{
  const TkMarker *marker = item;

  return json_pack ("{so so so sb}", "time_us", pack_time (marker->time), "clock",
      pack_clock_time (marker->clock.wall), "value", tk_json_text (marker->value.text), "vouched",
      tk_weighing_vouches_for (result->weighing, marker->line));
}

static json_t *
pack_requirement (gconstpointer item, const TkResult *result)
{
  const TkRequirement *requirement = item;

  return json_pack ("{so ss}", "field", tk_json_text (requirement->field), "state",
      tk_requirement_meanings[requirement->state].name);
}

static json_t *
pack_step (gconstpointer item, const TkResult *result)
{
  const TkClockStep *step = item;

  return json_pack ("{so so sI}", "time_us", pack_time (step->time), "clock",
      pack_clock_time (step->wall), "change_us", (json_int_t) step->change);
}

static json_t *
pack_number (gconstpointer number, const TkResult *result)
{
  return json_integer ((json_int_t) * (const guint64 *) number);
}

/* @array may be NULL. */
static json_t *
pack_all (GArray *array, json_t *(*pack) (gconstpointer, const TkResult *), const TkResult *result)
{
  json_t *list = json_array ();

  for (guint i = 0; array && i < array->len; i++)
    json_array_append_new (
        list, pack (array->data + (gsize) i * g_array_get_element_size (array), result));
  return list;
}

static json_t *
pack_run (gconstpointer item, const TkResult *result)
{
  const TkSegmentRun *run = item;
  const TkPeriod time = tk_segment_run_time (*run, result->manifest->segments);

  return json_pack ("{sI sI so so so}", "first_segment", (json_int_t) run->first, "last_segment",
      (json_int_t) run->last, "track",
      run->track == TK_ALL_TRACKS ? json_null () : json_integer (run->track), "start_us",
      pack_time (time.start), "end_us", pack_time (time.end));
}

static json_t *
pack_cut (gconstpointer item, const TkResult *result)
{
  const TkCut *cut = item;

  return json_pack ("{so so}", "reason", tk_json_text (cut->reason), "spans",
      pack_all (cut->runs, pack_run, result));
}

static json_t *
pack_notice (gconstpointer item, const TkResult *result)
{
  const TkWeighedNotice *weighed = item;
  const TkNotice *notice = weighed->notice;

  /* clang-format off */
  return json_pack ("{ss so so so so so so so}",
      "type", notice->cuts ? "redaction" : "retirement",
      "time", tk_json_text (notice->time),
      "key", tk_json_text (notice->key),
      "fingerprint", pack_word (weighed->fingerprint.text),
      "trusted", tk_json_text (weighed->name),
      "reason", tk_json_text (notice->reason),
      "parts", pack_all (notice->parts, pack_number, result),
      "cuts", pack_all (notice->cuts, pack_cut, result));
  /* clang-format on */
}

static json_t *
pack_certificates (const GPtrArray *signers)
{
  json_t *list = json_array ();

  for (guint i = 0; i < signers->len; i++) {
    const TkSigner *signer = signers->pdata[i];
    const TkCertificateFacts *facts = signer->certificate;
    const char *basis = signer->is_stamped ? "timestamp" : "now";

    /* clang-format off */
    if (facts)
      json_array_append_new (list, json_pack ("{ss so so ss so so ss so ss? so}",
          "key", signer->key,
          "subject", tk_json_text (facts->subject),
          "issuer", tk_json_text (facts->issuer),
          "serial", facts->serial,
          "valid_from", pack_date (facts->valid_from, TRUE),
          "valid_until", pack_date (facts->valid_until, TRUE),
          "fingerprint", facts->fingerprint.text,
          "judged_at", pack_date (signer->judged_at, signer->judged_at != 0),
          "judged_by", signer->judged_at != 0 ? basis : NULL,
          "doubt", tk_json_text (signer->doubt)));
    /* clang-format on */
  }
  return list;
}

void
tk_result_put_context (
    json_t *object, const TkResult *result, const TkManifest *manifest, const TkWeighing *weighing)
{
  const TkClockLog *log = &result->clock;

  /* clang-format off */
  json_object_update_new (object, json_pack ("{so so so so? so? so so so}",
      "fields", pack_all (manifest->fields, pack_field, result),
      "markers", pack_all (manifest->markers, pack_marker, result),
      "required", pack_all (weighing->required, pack_requirement, result),
      "follows", !manifest->has_link ? NULL : json_pack ("{ss so}",
          "receipt", tk_digest_hex (&manifest->link.receipt).text,
          "recording", pack_word (manifest->link.recording)),
      "clock", log->first.wall == 0 ? NULL : json_pack ("{so so so}",
          "start", pack_clock_time (log->first.wall),
          "end", pack_clock_time (log->last.wall),
          "steps", pack_all (log->steps, pack_step, result)),
      "certificates", pack_certificates (weighing->signers),
      "notices", pack_all (weighing->notices, pack_notice, result),
      "sha256", pack_word (result->sha256.text)));
  /* clang-format on */
}
