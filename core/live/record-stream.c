#include "live/record-stream.h"

#include "lines.h"
#include "manifest/parser.h"
#include "manifest/roster.h"
#include "manifest/tracks.h"

#include <inttypes.h>
#include <string.h>

#define FOREIGN "is of another recording"
#define UNTRUSTED "is not signed by a trusted key"

struct _TkRecordStream {
  const TkTrust *trust;
  TkRecordListener listener;
  GString *text; /* of the line that is not whole yet */
  TkShake *shake;
  TkKey *key; /* of the last signature */

  /* The last line that is no signature, until that has come. */
  TkParsedLine unsigned_line;

  char *recording;
  TkShape shape;
  TkTracks *tracks;
  guint64 segments, size; /* that were told */
  gboolean sealed;
};

static gboolean
refuse (GError **error, const char *what, const char *name)
{
  g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
      "Cannot use the records: They have %s \"%.64s\", and only frames in version %d can be "
      "checked as they play",
      what, name, TK_FORMAT_VERSION);
  return FALSE;
}

static void
tell_fault (const TkRecordStream *stream, const json_t *line, const char *fault)
{
  TkFields fields = { line, NULL };
  const guint64 index = tk_fields_integer (&fields, "index");
  g_autofree char *sentence = fields.bad
      ? g_strdup_printf ("a record %s", fault)
      : g_strdup_printf ("the record of segment %" PRIu64 " %s", index, fault);

  stream->listener.fault (sentence, stream->listener.data);
}

static gboolean
is_well_typed (const TkRecordStream *stream, const TkFields *fields)
{
  g_autofree char *fault =
      fields->bad ? g_strdup_printf ("has no valid \"%s\"", fields->bad) : NULL;

  if (fault)
    tell_fault (stream, fields->object, fault);
  return !fault;
}

/* Returns whether the line is of the recording that is being checked. */
static gboolean
take_identity (TkRecordStream *stream, TkFields *fields, GError **error)
{
  const char *recording = tk_fields_uuid (fields, "recording");
  const char *tree = tk_fields_string (fields, "tree");
  TkShape shape;

  if (*tree && !tk_shape_find_sponge (tree))
    return refuse (error, "the tree", tree);
  if (!tk_shape_parse (&shape, tree, NULL))
    tk_fields_reject (fields, "tree");
  if (!is_well_typed (stream, fields))
    return FALSE;

  if (!stream->recording) {
    stream->recording = g_strdup (recording);
    stream->shape = shape;
    stream->listener.begin (recording, &shape, stream->listener.data);
  }
  if (g_str_equal (recording, stream->recording) && g_str_equal (shape.name, stream->shape.name))
    return TRUE;
  tell_fault (stream, fields->object, FOREIGN);
  return FALSE;
}

static void
take_header (TkRecordStream *stream, TkFields *fields, GError **error)
{
  const guint64 version = tk_fields_integer (fields, "version");
  const char *covers = tk_fields_string (fields, "covers");
  g_autofree char *number = g_strdup_printf ("%" PRIu64, version);

  if (!fields->bad && version != TK_FORMAT_VERSION)
    refuse (error, "the version", number);
  else if (!fields->bad && !g_str_equal (covers, tk_covers_name (TK_COVERS_FRAMES)))
    refuse (error, "a header that covers", covers);
  else
    take_identity (stream, fields, error);
}

/* One that comes twice, or too late, is passed over. */
static void
take_segment (TkRecordStream *stream, TkFields *fields, GError **error)
{
  const TkSegment segment = tk_fields_segment (fields, TRUE);
  g_autoptr (TkRoster) roster = segment.roster;

  if (roster && !tk_roster_can_be_followed (roster))
    tk_fields_reject (fields, "flags");
  if (!take_identity (stream, fields, error) || stream->sealed ||
      segment.offset < tk_tracks_offset (stream->tracks, segment.track))
    return;

  tk_tracks_add (stream->tracks, &segment);
  stream->segments++;
  stream->size += segment.size;
  stream->listener.segment (&segment, stream->listener.data);
}

static void
take_seal (TkRecordStream *stream, TkFields *fields, GError **error)
{
  const TkSeal seal = tk_fields_seal (fields, "segments");
  const char *recording = tk_fields_uuid (fields, "recording");
  TkDigest top;

  /* Before any other line, it is of a call that is over. */
  if (!is_well_typed (stream, fields) || !stream->recording || stream->sealed)
    return;
  if (!g_str_equal (recording, stream->recording)) {
    tell_fault (stream, fields->object, FOREIGN);
    return;
  }
  if (!tk_tracks_top (stream->tracks, &top, error))
    return;

  const gboolean is_whole = seal.segments == stream->segments && seal.size == stream->size &&
      tk_digest_equal (&top, &seal.top);
  if (!is_whole && seal.segments <= stream->segments)
    stream->listener.fault ("the seal is not that of the segments", stream->listener.data);
  stream->sealed = TRUE;
  stream->listener.seal (&seal, is_whole, stream->listener.data);
}

static void
take_record (TkRecordStream *stream, const json_t *line, GError **error)
{
  TkFields fields = { line, NULL };
  const char *type = tk_fields_string (&fields, "type");

  if (g_str_equal (type, "header"))
    take_header (stream, &fields, error);
  else if (g_str_equal (type, "segment"))
    take_segment (stream, &fields, error);
  else if (g_str_equal (type, "seal"))
    take_seal (stream, &fields, error);
  else if (json_is_true (json_object_get (line, "critical")))
    refuse (error, "a critical line of the type", type);
}

/* A timestamp may follow the seal, and has no signature. */
static void
drop_unsigned (TkRecordStream *stream)
{
  g_autoptr (json_t) line = g_steal_pointer (&stream->unsigned_line.object);

  if (line && stream->trust && !stream->sealed)
    tell_fault (stream, line, UNTRUSTED);
}

static void
take_signature (TkRecordStream *stream, const TkParsedLine *signature, GError **error)
{
  g_autoptr (json_t) line = g_steal_pointer (&stream->unsigned_line.object);
  TkFields fields = { signature->object, NULL };
  const TkDigest signed_line = tk_fields_digest (&fields, "prev");
  const gboolean is_known = tk_algorithm_is_known (tk_fields_string (&fields, "algorithm"));

  if (!line || (!is_known && !stream->trust))
    return;
  if (is_known &&
      (!signature->is_valid_signature ||
          !tk_digest_equal (&signed_line, &stream->unsigned_line.receipt)))
    tell_fault (stream, line, "has a wrong signature");
  else if (stream->trust && (!is_known || !tk_trust_find (stream->trust, stream->key)))
    tell_fault (stream, line, UNTRUSTED);
  else if (stream->trust)
    take_record (stream, line, error);
}

/* What does not parse was torn on its way, and is as good as lost. */
static void
take_line (TkRecordStream *stream, GError **error)
{
  TkLine text = { .text = stream->text->str, .size = stream->text->len };
  TkParsedLine line = { .too_long = text.size > TK_MAX_LINE_SIZE };

  tk_line_trim (&text);
  if (text.size == 0)
    return;

  const gboolean ok =
      tk_parse_line (&line, text.text, text.size, stream->shake, &stream->key, error);
  g_autoptr (json_t) object = line.object;
  if (ok && line.fault) {
    tell_fault (stream, object, line.fault);
  } else if (ok &&
      g_str_equal (tk_fields_string (&(TkFields){ object, NULL }, "type"), "signature")) {
    take_signature (stream, &line, error);
  } else if (ok) {
    drop_unsigned (stream);
    if (json_is_object (object)) {
      stream->unsigned_line = line;
      json_incref (object);
    }
    if (json_is_object (object) && !stream->trust)
      take_record (stream, object, error);
  }
}

gboolean
tk_record_stream_take (TkRecordStream *stream, const char *text, gsize size, GError **error)
{
  GError *failure = NULL;

  while (size > 0 && !failure) {
    const char *end = memchr (text, '\n', size);
    const gsize length = end ? (gsize) (end - text) : size;

    g_string_append_len (
        stream->text, text, (gssize) MIN (length, TK_MAX_LINE_SIZE + 1 - stream->text->len));
    if (!end)
      break;
    take_line (stream, &failure);
    g_string_truncate (stream->text, 0);
    text += length + 1;
    size -= length + 1;
  }
  if (failure)
    g_propagate_error (error, failure);
  return !failure;
}

gboolean
tk_record_stream_end (TkRecordStream *stream, GError **error)
{
  const gboolean ok = tk_record_stream_take (stream, "\n", 1, error);

  drop_unsigned (stream);
  return ok;
}

TkRecordStream *
tk_record_stream_new (const TkTrust *trust, const TkRecordListener *listener)
{
  const TkRecordStream stream = { trust, *listener, g_string_new (NULL), tk_shake_new (),
    .tracks = tk_tracks_new () };

  return g_memdup2 (&stream, sizeof stream);
}

void
tk_record_stream_free (TkRecordStream *stream)
{
  if (!stream)
    return;
  g_string_free (stream->text, TRUE);
  tk_shake_free (stream->shake);
  tk_key_free (stream->key);
  json_decref (stream->unsigned_line.object);
  g_free (stream->recording);
  tk_tracks_free (stream->tracks);
  g_free (stream);
}
