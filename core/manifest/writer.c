#include "manifest/writer.h"

#include "base/json.h"
#include "frames/anchor.h"
#include "manifest/parts.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

struct _TkManifestWriter {
  TkOutput *output;
  const TkKey *key;
  TkShake *shake;
  GArray *segments; /* of TkSegment, for a file, where any may be rewritten */
  GArray *breaks;   /* of TkBreak, yet to be listed */
  TkCovers covers;
  TkTotals totals;
  char *recording;
  TkShape shape;

  guint64 lines;
  guint64 written;
  gboolean lacks_newline;
  TkDigest previous; /* the receipt of the very last line */
  TkDigest receipt;
  GString *latest; /* the line last added, and its signature */
};

TkManifestWriter *
tk_manifest_writer_new (TkOutput *output, const TkKey *key)
{
  return TK_NEW (TkManifestWriter, .output = output, .key = key, .shake = tk_shake_new (),
      .segments = g_array_new (FALSE, FALSE, sizeof (TkSegment)),
      .breaks = g_array_new (FALSE, FALSE, sizeof (TkBreak)), .latest = g_string_new (NULL));
}

TkManifestWriter *
tk_manifest_writer_resume (TkOutput *output, guint64 size, const TkDigest *last_line)
{
  TkManifestWriter *writer = tk_manifest_writer_new (output, NULL);
  char last = 0;

  writer->written = size;
  writer->previous = *last_line;
  writer->lacks_newline = pread (output->fd, &last, 1, (off_t) size - 1) != 1 || last != '\n';
  return writer;
}

void
tk_manifest_writer_free (TkManifestWriter *writer)
{
  if (!writer)
    return;
  tk_shake_free (writer->shake);
  g_array_unref (writer->segments);
  g_array_unref (writer->breaks);
  tk_totals_clear (&writer->totals);
  tk_parts_free (writer->totals.parts);
  g_free (writer->recording);
  g_string_free (writer->latest, TRUE);
  g_free (writer);
}

/* Takes @fields. */
static gboolean
write_line (TkManifestWriter *writer, json_t *fields, GError **error)
{
  g_autoptr (json_t) line = fields;
  g_autoptr (GString) text = g_string_sized_new (512);
  const guint64 offset = writer->written;

  if ((offset > 0 &&
          json_object_set_new (
              line, "prev", json_string (tk_digest_hex (&writer->previous).text))) ||
      json_dump_callback (line, tk_json_append, text, JSON_COMPACT | JSON_ENSURE_ASCII))
    return tk_fail (error, TK_ERROR_MEMORY, "No memory is left for the manifest");

  tk_shake_update (writer->shake, text->str, text->len);
  if (!tk_shake_finish (writer->shake, &writer->previous, error))
    return FALSE;

  if (writer->lacks_newline)
    g_string_prepend_c (text, '\n');
  writer->lacks_newline = FALSE;
  g_string_append_c (text, '\n');
  writer->written += text->len;
  writer->lines++;
  g_string_append_len (writer->latest, text->str, (gssize) text->len);
  return !writer->output ||
      (tk_output_write (writer->output, offset, text->str, text->len, error) &&
          tk_output_sync (writer->output, error));
}

static gboolean
add_line (TkManifestWriter *writer, json_t *fields, GError **error)
{
  g_string_truncate (writer->latest, 0);
  if (!write_line (writer, fields, error))
    return FALSE;
  writer->receipt = writer->previous;
  if (!writer->key)
    return TRUE;

  g_autofree char *value = tk_key_sign (writer->key, &writer->receipt, error);
  return value &&
      write_line (writer,
          json_pack ("{ss ss ss ss}", "type", "signature", "algorithm", writer->key->algorithm,
              "key", writer->key->base64, "value", value),
          error);
}

/* GLib's own UUIDs come from a generator that the host program may have seeded. */
static char *
make_uuid (GError **error)
{
  guint16 part[8];

  if (TEMP_FAILURE_RETRY (getrandom (part, sizeof part, 0)) != sizeof part) {
    tk_fail (error, TK_ERROR_READ, "Cannot get random bytes: %s", g_strerror (errno));
    return NULL;
  }
  return g_strdup_printf ("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", part[0], part[1], part[2],
      part[3] & 0x0fff, (part[4] & 0x3fff) | 0x8000, part[5], part[6], part[7]);
}

gboolean
tk_manifest_writer_add_header (TkManifestWriter *writer, const TkHeader *header, GError **error)
{
  const TkMembership *part = header->part;
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *created = g_date_time_format (now, "%Y-%m-%dT%H:%M:%SZ");

  writer->covers = header->covers;
  if (header->covers == TK_COVERS_SET)
    writer->totals.parts = tk_parts_new ();
  writer->shape = *header->shape;
  writer->recording = make_uuid (error);

  /* clang-format off */
  return writer->recording && add_line (writer, json_pack ("{ss ss si ss ss ss ss so* ss* so* so*}",
      "type", "header",
      "format", TK_FORMAT_NAME,
      "version", TK_FORMAT_VERSION,
      "tree", header->shape->name,
      "covers", tk_covers_name (header->covers),
      "recording", writer->recording,
      "created", created,
      "sealed_later", header->sealed_later ? json_true () : NULL,
      "set", part ? part->set : NULL,
      "part", part ? json_integer ((json_int_t) part->index) : NULL,
      "source", header->source.size == 0 ? NULL : json_pack ("{sI ss}",
          "size", (json_int_t) header->source.size,
          "digest", tk_digest_hex (&header->source.digest).text)), error);
  /* clang-format on */
}

const char *
tk_manifest_writer_recording (const TkManifestWriter *writer)
{
  return writer->recording;
}

/* NULL for an unknown time, which leaves its field out. */
static json_t *
pack_time (gint64 time)
{
  return time == TK_NO_TIME ? NULL : json_integer (MIN (time, TK_MAX_INTEGER));
}

static gboolean
write_frames (const TkSegment *segment, json_t *line)
{
  const TkFrameList *list = segment->frame_list;
  const guint count = list->count;
  g_autofree char *flags = g_malloc0 (count + 1), *spare = g_malloc0 (count + 1);
  g_autofree TkMark *marks = g_new (TkMark, count);
  g_autoptr (json_t) times = json_array ();
  gboolean failed = FALSE;

  for (guint i = 0; i < count; i++) {
    const TkListedFrame *frame = tk_frame_list_get (list, i);

    flags[i] = (char) ('0' + (frame->flags & ~TK_FRAME_SPARE));
    spare[i] = frame->flags & TK_FRAME_SPARE ? '1' : '0';
    marks[i] = frame->mark;
    failed |= json_array_append_new (times,
        frame->time == TK_NO_TIME
            ? json_null ()
            : json_integer (MIN (frame->time - segment->time.start, TK_MAX_INTEGER)));
  }

  g_autofree char *text = g_base64_encode (marks->bytes, count * sizeof *marks);
  return !failed && !json_object_set_new (line, "flags", json_string (flags)) &&
      (!strchr (spare, '1') || !json_object_set_new (line, "spare", json_string (spare))) &&
      (segment->time.start == TK_NO_TIME || !json_object_set (line, "times", times)) &&
      (!list->has_marks || !json_object_set_new (line, "marks", json_string (text)));
}

static json_t *
pack_traits (const TkTraits *traits)
{
  json_t *object = traits ? json_object () : NULL;

  for (TkTrait trait = 0; object && trait < TK_TRAITS; trait++)
    if (traits->values[trait] != 0)
      json_object_set_new (object, tk_trait_names[trait], json_integer (traits->values[trait]));
  return object;
}

static gboolean
add_frame_list (const TkSegment *segment, json_t *line)
{
  const TkFrameList *list = segment->frame_list;

  /* clang-format off */
  return !json_object_update_new (line, json_pack ("{ss* so* so* so* so*}",
      "orientation", list->orientation,
      "traits", pack_traits (list->traits),
      "delay_us", list->delay > 0 ? json_integer (MIN (list->delay, TK_MAX_INTEGER)) : NULL,
      "skip_us", list->delay < 0 ? json_integer (-list->delay) : NULL,
      "anchor", list->anchor != TK_NO_ANCHOR ? json_integer ((json_int_t) list->anchor) : NULL))
      && (!list->frames || write_frames (segment, line));
  /* clang-format on */
}

void
tk_manifest_writer_note_break (TkManifestWriter *writer, const TkBreak *found)
{
  if (found->length > 0 && found->time <= TK_MAX_INTEGER - found->length)
    g_array_append_vals (writer->breaks, found, 1);
}

static gboolean
add_breaks (TkManifestWriter *writer, json_t *line)
{
  const guint count = MIN (writer->breaks->len, TK_MAX_LISTED_BREAKS);

  for (guint i = 0; i < count; i++) {
    const TkBreak *found = &g_array_index (writer->breaks, TkBreak, i);
    const char *name = tk_break_field (found->kind);

    if ((!json_object_get (line, name) && json_object_set_new (line, name, json_array ())) ||
        json_array_append_new (json_object_get (line, name),
            json_pack ("[II]", (json_int_t) found->time, (json_int_t) found->length)))
      return FALSE;
  }
  g_array_remove_range (writer->breaks, 0, count);
  return TRUE;
}

gboolean
tk_manifest_writer_add_segment (TkManifestWriter *writer, TkSegment *segment, GError **error)
{
  const gboolean frames = writer->covers == TK_COVERS_FRAMES;
  const gboolean anchored = !frames && segment->anchor != TK_NO_ANCHOR;
  const TkHex digest = tk_digest_hex (&segment->digest);

  segment->index = writer->totals.segments;
  segment->offset = writer->totals.offsets[segment->track];
  tk_totals_add (&writer->totals, segment);
  if (!frames)
    g_array_append_vals (writer->segments, segment, 1);

  /* clang-format off */
  json_t *line = json_pack ("{ss ss* ss* sI so* ss* sI sI so* ss? so* so* so* so*}",
      "type", "segment",
      /* A receiver that joins late has missed the header. */
      "recording", frames ? writer->recording : NULL,
      "tree", frames ? writer->shape.name : NULL,
      "index", (json_int_t) segment->index,
      "track", frames ? json_integer (segment->track) : NULL,
      "format", frames ? segment->frame_list->format : NULL,
      "offset", (json_int_t) segment->offset,
      "size", (json_int_t) segment->size,
      "frames", frames ? json_integer ((json_int_t) segment->frames) : NULL,
      "digest", segment->lost ? NULL : digest.text,
      "anchor", anchored ? json_integer ((json_int_t) segment->anchor) : NULL,
      "entry", segment->entry ? json_true () : NULL,
      "start_us", pack_time (segment->time.start),
      "end_us", pack_time (segment->time.end));
  /* clang-format on */

  if ((frames && !add_frame_list (segment, line)) || !add_breaks (writer, line))
    g_clear_pointer (&line, json_decref);
  return add_line (writer, line, error);
}

gboolean
tk_manifest_writer_add_rewrite (TkManifestWriter *writer, const TkRewrite *rewrite, GError **error)
{
  json_t *changed = json_array ();

  for (guint i = 0; i < rewrite->changed->len; i++) {
    const TkRange range = g_array_index (rewrite->changed, TkRange, i);

    if (json_array_append_new (
            changed, json_pack ("[II]", (json_int_t) range.offset, (json_int_t) range.size)))
      g_clear_pointer (&changed, json_decref);
  }
  tk_segment_at (writer->segments, rewrite->index)->digest = rewrite->digest;

  return add_line (writer,
      json_pack ("{ss sI ss so ss}", "type", "rewrite", "index", (json_int_t) rewrite->index,
          "digest", tk_digest_hex (&rewrite->digest).text, "changed", changed, "rest",
          tk_digest_hex (&rewrite->rest).text),
      error);
}

gboolean
tk_manifest_writer_add_part (
    TkManifestWriter *writer, guint64 index, const char *name, GError **error)
{
  /* A file's name need not be UTF-8. */
  g_autofree char *escaped = g_uri_escape_string (name, "/", FALSE);

  tk_parts_add (writer->totals.parts, index, name, writer->lines + 1);
  return add_line (writer,
      json_pack ("{ss sI ss}", "type", "part", "index", (json_int_t) index, "name", escaped),
      error);
}

gboolean
tk_manifest_writer_add_close (TkManifestWriter *writer, guint64 index, const TkSeal *seal,
    const TkDigest *receipt, GError **error)
{
  TkPart *part = tk_parts_find (writer->totals.parts, index);

  part->closed = writer->lines + 1;
  part->size = seal->size;
  part->top = seal->top;
  return add_line (writer,
      json_pack ("{ss sI sI ss ss}", "type", "close", "index", (json_int_t) index, "size",
          (json_int_t) seal->size, "top", tk_digest_hex (&seal->top).text, "receipt",
          tk_digest_hex (receipt).text),
      error);
}

gboolean
tk_manifest_writer_can_seal (const TkManifestWriter *writer)
{
  return !writer->totals.parts || tk_parts_are_closed (writer->totals.parts);
}

gboolean
tk_manifest_writer_add_seal (TkManifestWriter *writer, TkSeal *seal, GError **error)
{
  const gboolean frames = writer->covers == TK_COVERS_FRAMES;

  return tk_totals_finish (&writer->totals, frames ? NULL : writer->segments, seal, error) &&
      add_line (writer,
          json_pack ("{ss sI sI ss ss ss*}", "type", "seal",
              writer->totals.parts ? "parts" : "segments", (json_int_t) seal->segments, "size",
              (json_int_t) seal->size, "top", tk_digest_hex (&seal->top).text, "ending",
              seal->stopped ? "stopped" : "eos", "recording", frames ? writer->recording : NULL),
          error);
}

gboolean
tk_manifest_writer_add_timestamp (
    TkManifestWriter *writer, const TkDigest *receipt, const char *token, GError **error)
{
  return add_line (writer,
      json_pack ("{ss ss ss}", "type", "timestamp", "receipt", tk_digest_hex (receipt).text,
          "token", token),
      error);
}

gboolean
tk_manifest_writer_add_excerpt (TkManifestWriter *writer, const TkExcerpt *excerpt, GError **error)
{
  return add_line (writer,
      json_pack ("{ss sb sI sI sI}", "type", "excerpt", "critical", TRUE, "header",
          (json_int_t) excerpt->header, "first", (json_int_t) excerpt->first, "last",
          (json_int_t) excerpt->last),
      error);
}

const TkDigest *
tk_manifest_writer_receipt (const TkManifestWriter *writer)
{
  return &writer->receipt;
}

const char *
tk_manifest_writer_latest (const TkManifestWriter *writer)
{
  return writer->latest->str;
}

static int
compare_offset (const void *key, const void *element)
{
  const guint64 offset = *(const guint64 *) key;
  const TkSegment *segment = element;

  return offset < segment->offset ? -1 : offset >= segment->offset + segment->size;
}

const TkSegment *
tk_manifest_writer_find (const TkManifestWriter *writer, guint64 offset)
{
  if (offset >= writer->totals.size)
    return NULL;
  return bsearch (
      &offset, writer->segments->data, writer->segments->len, sizeof (TkSegment), compare_offset);
}
