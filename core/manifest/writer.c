#include "manifest/writer.h"

#include "base/words.h"
#include "frames/anchor.h"
#include "manifest/parts.h"

#include <stdlib.h>

struct _TkManifestWriter {
  TkChain *chain;
  const TkKey *key;
  TkValueKeeper keeper;
  GArray *segments; /* of TkSegment, for a file, where any may be rewritten */
  GArray *breaks;   /* of TkBreak, yet to be listed */
  TkCovers covers;
  gboolean sealed_later, is_part;
  TkTotals totals;
  char *recording;
  TkShape shape;
};

TkManifestWriter *
tk_manifest_writer_new (TkOutput *output, TkKey *key, TkValueKeeper keeper)
{
  return TK_NEW (TkManifestWriter, tk_chain_new (output, key), key, keeper,
      .segments = g_array_new (FALSE, FALSE, sizeof (TkSegment)),
      .breaks = g_array_new (FALSE, FALSE, sizeof (TkBreak)));
}

void
tk_manifest_writer_free (TkManifestWriter *writer)
{
  if (!writer)
    return;
  tk_chain_free (writer->chain);
  g_array_unref (writer->segments);
  g_array_unref (writer->breaks);
  tk_totals_clear (&writer->totals);
  tk_parts_free (writer->totals.parts);
  g_free (writer->recording);
  g_free (writer);
}

static gboolean
add_line (TkManifestWriter *writer, json_t *fields, GError **error)
{
  return tk_chain_add (
      writer->chain, fields, writer->sealed_later ? TK_WAIT_NOT : TK_WAIT_BRIEFLY, error);
}

/* GLib's own UUIDs come from a generator that the host program may have seeded. */
static char *
make_uuid (GError **error)
{
  guint16 part[8];

  if (!tk_random_fill (part, sizeof part, error))
    return NULL;
  return g_strdup_printf ("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", part[0], part[1], part[2],
      part[3] & 0x0fff, (part[4] & 0x3fff) | 0x8000, part[5], part[6], part[7]);
}

/* NULL where there is no reading, or the recording is older than it. */
static json_t *
pack_clock (const TkManifestWriter *writer, TkReading clock)
{
  return clock.wall == 0 || writer->sealed_later
      ? NULL
      : json_pack (
            "[II]", (json_int_t) MIN (clock.wall, TK_MAX_INTEGER), (json_int_t) clock.steady);
}

/* Adds its line to @values. */
static json_t *
commit (const TkManifestWriter *writer, TkValue value, GString *values, GError **error)
{
  if (!tk_value_commit (&value, error))
    return NULL;
  tk_value_append_line (&value, writer->recording, values);
  return json_string (tk_digest_hex (&value.commitment).text);
}

static gboolean
keep (const TkManifestWriter *writer, const GString *values, GError **error)
{
  return !writer->keeper.keep || writer->keeper.keep (values, writer->keeper.data, error);
}

static gboolean
add_fields (const TkManifestWriter *writer, const TkContext *context, json_t *line, GError **error)
{
  g_autoptr (GString) values = g_string_new (NULL);
  g_autoptr (json_t) fields = json_object ();
  g_autoptr (GError) failure = NULL;

  for (guint i = 0; context->names[i] && !failure; i++)
    if (json_object_set_new (fields, context->names[i],
            commit (
                writer, (TkValue){ context->names[i], context->values[i] }, values, &failure)) ||
        json_object_set (line, "fields", fields))
      tk_fail (failure ? NULL : &failure, TK_ERROR_MEMORY, "No memory is left for the manifest");
  return tk_pass_on (error, failure) && keep (writer, values, error);
}

static json_t *
pack_link (const TkContext *context)
{
  return context && context->has_link
      ? json_pack ("{ss ss*}", "receipt", tk_digest_hex (&context->link.receipt).text, "recording",
            *context->link.recording ? context->link.recording : NULL)
      : NULL;
}

static json_t *
pack_certificates (const TkKey *key)
{
  json_t *list = key && key->certificates ? json_array () : NULL;

  for (guint i = 0; list && key->certificates[i]; i++)
    json_array_append_new (list, json_string (key->certificates[i]));
  return list;
}

gboolean
tk_manifest_writer_add_header (TkManifestWriter *writer, const TkHeader *header, GError **error)
{
  const TkMembership *part = header->part;
  const gboolean may_lapse = writer->key && writer->key->token && !header->sealed_later;

  writer->sealed_later = header->sealed_later;
  writer->is_part = part != NULL;
  writer->covers = header->covers;
  if (header->covers == TK_COVERS_SET)
    writer->totals.parts = tk_parts_new ();
  writer->shape = *header->shape;
  writer->recording = make_uuid (error);
  if (!writer->recording)
    return FALSE;

  /* clang-format off */
  g_autoptr (json_t) line = json_pack ("{ss ss si ss ss ss ss so* ss* so* so* so* so* so* so*}",
      "type", "header",
      "format", TK_FORMAT_NAME,
      "version", TK_FORMAT_VERSION,
      "tree", header->shape->name,
      "covers", tk_covers_name (header->covers),
      "recording", writer->recording,
      "created", tk_words_date (g_get_real_time () / G_USEC_PER_SEC).text,
      "sealed_later", header->sealed_later ? json_true () : NULL,
      "set", part ? part->set : NULL,
      "part", part ? json_integer ((json_int_t) part->index) : NULL,
      "source", header->source.size == 0 ? NULL : json_pack ("{sI ss}",
          "size", (json_int_t) header->source.size,
          "digest", tk_digest_hex (&header->source.digest).text),
      "follows", pack_link (header->context),
      "in_stream", header->is_in_stream ? json_true () : NULL,
      "token", may_lapse ? json_true () : NULL,
      "certificates", pack_certificates (writer->key));
  /* clang-format on */

  return (!tk_context_has_fields (header->context) ||
             add_fields (writer, header->context, line, error)) &&
      add_line (writer, g_steal_pointer (&line), error);
}

gboolean
tk_manifest_writer_add_marker (TkManifestWriter *writer, const TkMarker *marker, GError **error)
{
  g_autoptr (GString) values = g_string_new (NULL);
  g_autoptr (json_t) commitment = commit (writer, marker->value, values, error);

  return commitment && keep (writer, values, error) &&
      add_line (writer,
          json_pack ("{ss sI so* sO ss*}", "type", "marker", "time_us",
              (json_int_t) CLAMP (marker->time, 0, TK_MAX_INTEGER), "clock",
              pack_clock (writer, marker->clock), "commitment", commitment, "recording",
              writer->covers == TK_COVERS_FRAMES ? writer->recording : NULL),
          error);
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
  json_t *line = json_pack ("{ss ss* ss* sI so* ss* sI sI so* ss? so* so* so* so* so*}",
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
      "end_us", pack_time (segment->time.end),
      "clock", pack_clock (writer, segment->clock));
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

  tk_parts_add (writer->totals.parts, index, name, tk_chain_count_lines (writer->chain) + 1);
  return add_line (writer,
      json_pack ("{ss sI ss}", "type", "part", "index", (json_int_t) index, "name", escaped),
      error);
}

gboolean
tk_manifest_writer_add_playlist (TkManifestWriter *writer, const TkDigest *digest, GError **error)
{
  return add_line (writer,
      json_pack ("{ss ss}", "type", "playlist", "digest", tk_digest_hex (digest).text), error);
}

const TkPart *
tk_manifest_writer_find_part (const TkManifestWriter *writer, const char *name)
{
  return g_tree_lookup (writer->totals.parts->by_name, name);
}

gboolean
tk_manifest_writer_add_close (TkManifestWriter *writer, guint64 index, const TkSeal *seal,
    const TkDigest *receipt, GError **error)
{
  TkPart *part = tk_parts_find (writer->totals.parts, index);

  part->closed = tk_chain_count_lines (writer->chain) + 1;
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
  const TkWait wait = writer->sealed_later ? TK_WAIT_OR_FAIL
      : writer->is_part                    ? TK_WAIT_BRIEFLY_AT_END
                                           : TK_WAIT_LONG;

  return tk_totals_finish (&writer->totals, frames ? NULL : writer->segments, seal, error) &&
      tk_chain_add (writer->chain,
          json_pack ("{ss sI sI ss ss ss* so*}", "type", "seal",
              writer->totals.parts ? "parts" : "segments", (json_int_t) seal->segments, "size",
              (json_int_t) seal->size, "top", tk_digest_hex (&seal->top).text, "ending",
              seal->stopped ? "stopped" : "eos", "recording", frames ? writer->recording : NULL,
              "clock", pack_clock (writer, seal->clock)),
          wait, error);
}

TkChain *
tk_manifest_writer_chain (const TkManifestWriter *writer)
{
  return writer->chain;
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
