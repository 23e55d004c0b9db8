#include "verify/live/receiver.h"

#include "manifest/line.h"
#include "manifest/parser.h"
#include "manifest/parts.h"
#include "manifest/reader.h"

#define UNTRUSTED "is not signed by a trusted key"

struct _TkReceiver {
  const TkTrust *trust;
  TkRecordListener listener;
  TkParser *parser;
  TkParsedLine unsigned_line; /* the last record, until its signature has come */

  char *recording;
  TkShape shape;
  TkTotals totals; /* of the segments that were told */
  gboolean sealed;
};

static void
tell_fault (const TkReceiver *receiver, const json_t *record, const char *fault)
{
  const json_t *index = json_object_get (record, "index");
  g_autofree char *sentence = json_is_integer (index)
      ? g_strdup_printf (
            "the record of segment %" JSON_INTEGER_FORMAT " %s", json_integer_value (index), fault)
      : g_strdup_printf ("a record %s", fault);

  receiver->listener.fault (sentence, receiver->listener.data);
}

static void
take_seal (TkReceiver *receiver, const TkSeal *seal, GError **error)
{
  TkSeal sums;

  if (!tk_totals_finish (&receiver->totals, NULL, &sums, error))
    return;

  const gboolean is_whole = seal->segments == sums.segments && seal->size == sums.size &&
      tk_digest_equal (&seal->top, &sums.top);
  if (!is_whole && seal->segments <= sums.segments)
    receiver->listener.fault ("the seal is not that of the segments", receiver->listener.data);
  receiver->sealed = TRUE;
  receiver->listener.seal (seal, is_whole, receiver->listener.data);
}

/* A segment that comes twice or too late is passed over. So is a seal that comes first, since it is
 * of a call that is over. */
static void
take_claim (TkReceiver *receiver, const TkLine *line, GError **error)
{
  const gboolean is_seal = line->type == TK_LINE_SEAL;

  if (is_seal && (!receiver->recording || receiver->sealed))
    return;
  if (!receiver->recording) {
    receiver->recording = g_strdup (line->recording);
    receiver->shape = line->shape;
    receiver->listener.begin (line->recording, &line->shape, receiver->listener.data);
  }

  if (!g_str_equal (line->recording, receiver->recording) ||
      (!is_seal && !g_str_equal (line->shape.name, receiver->shape.name))) {
    tell_fault (receiver, line->json, "is of another recording");
  } else if (is_seal) {
    take_seal (receiver, &line->seal, error);
  } else if (line->type == TK_LINE_SEGMENT && !receiver->sealed &&
      line->segment.offset >= receiver->totals.offsets[line->segment.track]) {
    tk_totals_add (&receiver->totals, &line->segment);
    receiver->listener.segment (&line->segment, receiver->listener.data);
  }
}

static void
take_record (TkReceiver *receiver, const json_t *record, GError **error)
{
  g_auto (TkLine) line = { NULL };

  tk_line_read (&line, record, TK_COVERS_FRAMES);
  const gboolean is_claim =
      line.type == TK_LINE_HEADER || line.type == TK_LINE_SEGMENT || line.type == TK_LINE_SEAL;
  if (line.type == TK_LINE_SEGMENT && !line.bad &&
      !tk_frame_list_can_be_followed (line.segment.frame_list))
    line.bad = "flags";
  if (is_claim && line.type != TK_LINE_HEADER)
    tk_line_read_identity (&line);

  if (line.refusal) {
    tk_fail (error, TK_ERROR_INVALID,
        "Cannot use the records: This version of TreeKeccak does not know %s", line.refusal);
  } else if (is_claim && line.bad) {
    g_autofree char *fault = g_strdup_printf ("has no valid \"%s\"", line.bad);

    tell_fault (receiver, record, fault);
  } else if (line.covers != TK_COVERS_FRAMES) {
    tk_fail (error, TK_ERROR_INVALID,
        "Cannot use the records: They have a header that covers \"%s\", and only frames can be "
        "checked as they play",
        tk_covers_name (line.covers));
  } else if (is_claim) {
    take_claim (receiver, &line, error);
  }
}

/* A timestamp may follow the seal, and has no signature. */
static void
drop_unsigned (TkReceiver *receiver)
{
  g_autoptr (json_t) record = g_steal_pointer (&receiver->unsigned_line.object);

  if (record && receiver->trust && !receiver->sealed)
    tell_fault (receiver, record, UNTRUSTED);
}

static void
take_signature (TkReceiver *receiver, const TkParsedLine *parsed, GError **error)
{
  g_autoptr (json_t) record = g_steal_pointer (&receiver->unsigned_line.object);
  g_auto (TkLine) line = { NULL };

  if (!record)
    return;
  tk_line_read (&line, parsed->object, TK_COVERS_FRAMES);

  const gboolean is_known = tk_algorithm_find (line.algorithm) != NULL;
  g_autoptr (TkKey) key = is_known && receiver->trust ? tk_key_from_base64 (line.key) : NULL;
  if (is_known &&
      (!parsed->is_valid_signature ||
          !tk_digest_equal (&line.receipt, &receiver->unsigned_line.receipt)))
    tell_fault (receiver, record, "has a wrong signature");
  else if (key && tk_trust_find (receiver->trust, key))
    take_record (receiver, record, error);
  else if (receiver->trust)
    tell_fault (receiver, record, UNTRUSTED);
}

/* What does not parse was torn on its way, and is as good as lost. */
static void
take_line (TkReceiver *receiver, const TkParsedLine *line, GError **error)
{
  if (line->fault) {
    tell_fault (receiver, line->object, line->fault);
  } else if (tk_line_has_type (line->object, "signature")) {
    take_signature (receiver, line, error);
  } else {
    drop_unsigned (receiver);
    if (!json_is_object (line->object))
      return;
    receiver->unsigned_line = *line;
    json_incref (line->object);
    if (!receiver->trust)
      take_record (receiver, line->object, error);
  }
}

gboolean
tk_receiver_take (TkReceiver *receiver, const char *text, gsize size, GError **error)
{
  g_autoptr (GError) failure = NULL;

  tk_parser_feed (receiver->parser, text, size);
  for (const TkParsedLine *line; !failure && (line = tk_parser_next (receiver->parser, &failure));)
    take_line (receiver, line, &failure);
  return tk_pass_on (error, failure);
}

gboolean
tk_receiver_end (TkReceiver *receiver, GError **error)
{
  const gboolean ok = tk_receiver_take (receiver, "\n", 1, error);

  drop_unsigned (receiver);
  return ok;
}

TkReceiver *
tk_receiver_new (const TkTrust *trust, const TkRecordListener *listener)
{
  return TK_NEW (TkReceiver, trust, *listener, tk_parser_new (NULL, 1));
}

void
tk_receiver_free (TkReceiver *receiver)
{
  tk_parser_free (receiver->parser);
  json_decref (receiver->unsigned_line.object);
  g_free (receiver->recording);
  tk_totals_clear (&receiver->totals);
  g_free (receiver);
}

TkManifest *
tk_receive_manifest (
    const char *path, TkTrust *trust, const TkRecordListener *listener, GError **error)
{
  g_autoptr (TkInput) input = tk_input_open (path, NULL, error);
  g_autoptr (TkManifest) manifest = input ? tk_manifest_read (input, NULL, 1, error) : NULL;

  if (!manifest)
    return NULL;
  if (manifest->refusal)
    tk_fail_to (error, TK_ERROR_INVALID, "use the manifest", path,
        "This version of TreeKeccak does not know %s", manifest->refusal);
  else if (manifest->covers != TK_COVERS_FRAMES)
    tk_fail_to (error, TK_ERROR_INVALID, "use the manifest", path,
        "It does not cover frames; check its file with \"treekeccak verify\"");
  if (manifest->refusal || manifest->covers != TK_COVERS_FRAMES)
    return NULL;

  g_autoptr (TkWeighing) weighing = tk_weigh (manifest, &(TkEvidence){ .trust = trust }, FALSE);
  const TkPoint *reach = trust ? &weighing->reach[TK_BY_KEY] : &manifest->end;

  listener->begin (manifest->recording, &manifest->shape, listener->data);
  for (char **fault = manifest->faults.sentences; *fault; fault++)
    listener->fault (*fault, listener->data);
  if (reach->line == 0)
    listener->fault ("the manifest " UNTRUSTED, listener->data);

  for (guint i = 0; i < reach->segments; i++) {
    if (tk_frame_list_can_be_followed (tk_segment_at (manifest->segments, i)->frame_list))
      listener->segment (tk_segment_at (manifest->segments, i), listener->data);
    else
      listener->fault ("a segment does not list its frames", listener->data);
  }
  if (reach->sealed)
    listener->seal (&manifest->seal, TRUE, listener->data);
  return g_steal_pointer (&manifest);
}
