#include "manifest/ledger.h"

#include "manifest/anchor.h"
#include "manifest/json.h"
#include "manifest/parts.h"
#include "manifest/roster.h"
#include "manifest/tracks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

struct _TkLedger {
  TkOutput *output;
  const TkKey *key;
  TkShake *shake;
  GArray *segments; /* of TkSegment, for a file, where any may be rewritten */
  TkTracks *tracks; /* for frames */
  TkParts *parts;   /* for a set */
  char *recording;
  TkShape shape;
  guint64 count;
  guint64 size; /* of the segments together */

  guint64 lines;
  guint64 written;
  gboolean lacks_newline;
  TkDigest previous; /* the receipt of the very last line */
  TkDigest receipt;
  GString *latest; /* the line last added, and its signature */
};

TkLedger *
tk_ledger_new (TkOutput *output, const TkKey *key)
{
  TkLedger *ledger = g_new0 (TkLedger, 1);

  ledger->output = output;
  ledger->key = key;
  ledger->shake = tk_shake_new ();
  ledger->segments = g_array_new (FALSE, FALSE, sizeof (TkSegment));
  ledger->latest = g_string_new (NULL);
  return ledger;
}

TkLedger *
tk_ledger_resume (TkOutput *output, guint64 size, const TkDigest *last_line)
{
  TkLedger *ledger = tk_ledger_new (output, NULL);
  char last = 0;

  ledger->written = size;
  ledger->previous = *last_line;
  ledger->lacks_newline =
      pread (tk_output_fd (output), &last, 1, (off_t) size - 1) != 1 || last != '\n';
  return ledger;
}

void
tk_ledger_free (TkLedger *ledger)
{
  if (!ledger)
    return;
  tk_shake_free (ledger->shake);
  g_array_unref (ledger->segments);
  tk_tracks_free (ledger->tracks);
  tk_parts_free (ledger->parts);
  g_free (ledger->recording);
  g_string_free (ledger->latest, TRUE);
  g_free (ledger);
}

static int
append_text (const char *text, size_t size, void *string)
{
  g_string_append_len (string, text, (gssize) size);
  return 0;
}

/* Takes @fields. */
static gboolean
write_line (TkLedger *ledger, json_t *fields, GError **error)
{
  g_autoptr (json_t) line = fields;
  g_autoptr (GString) text = g_string_sized_new (512);
  const guint64 offset = ledger->written;

  if ((offset > 0 &&
          json_object_set_new (
              line, "prev", json_string (tk_digest_hex (&ledger->previous).text))) ||
      json_dump_callback (line, append_text, text, JSON_COMPACT | JSON_ENSURE_ASCII)) {
    g_set_error (error, TK_ERROR, TK_ERROR_MEMORY, "No memory is left for the manifest");
    return FALSE;
  }

  tk_shake_update (ledger->shake, text->str, text->len);
  if (!tk_shake_finish (ledger->shake, &ledger->previous, error))
    return FALSE;

  if (ledger->lacks_newline)
    g_string_prepend_c (text, '\n');
  ledger->lacks_newline = FALSE;
  g_string_append_c (text, '\n');
  ledger->written += text->len;
  ledger->lines++;
  g_string_append_len (ledger->latest, text->str, (gssize) text->len);
  return !ledger->output ||
      (tk_output_write (ledger->output, offset, text->str, text->len, error) &&
          tk_output_sync (ledger->output, error));
}

static gboolean
add_line (TkLedger *ledger, json_t *fields, GError **error)
{
  g_string_truncate (ledger->latest, 0);
  if (!write_line (ledger, fields, error))
    return FALSE;
  ledger->receipt = ledger->previous;
  if (!ledger->key)
    return TRUE;

  g_autofree char *value = tk_key_sign (ledger->key, &ledger->receipt, error);
  return value &&
      write_line (ledger,
          json_pack ("{ss ss ss ss}", "type", "signature", "algorithm",
              tk_key_algorithm (ledger->key), "key", tk_key_base64 (ledger->key), "value", value),
          error);
}

/* GLib's own UUIDs come from a generator that the host program may have seeded. */
static char *
make_uuid (GError **error)
{
  guint16 part[8];

  if (TEMP_FAILURE_RETRY (getrandom (part, sizeof part, 0)) != sizeof part) {
    g_set_error (error, TK_ERROR, TK_ERROR_READ, "Cannot get random bytes: %s", g_strerror (errno));
    return NULL;
  }
  return g_strdup_printf ("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", part[0], part[1], part[2],
      part[3] & 0x0fff, (part[4] & 0x3fff) | 0x8000, part[5], part[6], part[7]);
}

gboolean
tk_ledger_add_header (TkLedger *ledger, const TkHeader *header, GError **error)
{
  const TkMembership *part = header->part;
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *created = g_date_time_format (now, "%Y-%m-%dT%H:%M:%SZ");

  if (header->covers == TK_COVERS_FRAMES)
    ledger->tracks = tk_tracks_new ();
  if (header->covers == TK_COVERS_SET)
    ledger->parts = tk_parts_new ();
  ledger->shape = *header->shape;
  ledger->recording = make_uuid (error);

  /* clang-format off */
  return ledger->recording && add_line (ledger, json_pack ("{ss ss si ss ss ss ss so* ss* so*}",
      "type", "header",
      "format", TK_FORMAT_NAME,
      "version", TK_FORMAT_VERSION,
      "tree", header->shape->name,
      "covers", tk_covers_name (header->covers),
      "recording", ledger->recording,
      "created", created,
      "sealed_later", header->sealed_later ? json_true () : NULL,
      "set", part ? part->set : NULL,
      "part", part ? json_integer ((json_int_t) part->index) : NULL), error);
  /* clang-format on */
}

const char *
tk_ledger_recording (const TkLedger *ledger)
{
  return ledger->recording;
}

/* NULL for an unknown time, which leaves its field out. */
static json_t *
pack_time (gint64 time)
{
  return time == TK_NO_TIME ? NULL : json_integer (MIN (time, TK_MAX_INTEGER));
}

gboolean
tk_ledger_add_segment (TkLedger *ledger, TkSegment *segment, GError **error)
{
  const gboolean frames = ledger->tracks != NULL;
  const gboolean anchored = !frames && segment->anchor != TK_NO_ANCHOR;
  const TkHex digest = tk_digest_hex (&segment->digest);

  segment->index = ledger->count++;
  segment->offset = frames ? tk_tracks_offset (ledger->tracks, segment->track) : ledger->size;
  ledger->size += segment->size;
  if (frames)
    tk_tracks_add (ledger->tracks, segment);
  else
    g_array_append_vals (ledger->segments, segment, 1);

  /* clang-format off */
  json_t *line = json_pack ("{ss ss* ss* sI so* ss* sI sI so* ss? so* so* so* so*}",
      "type", "segment",
      /* A receiver that joins late has missed the header. */
      "recording", frames ? ledger->recording : NULL,
      "tree", frames ? ledger->shape.name : NULL,
      "index", (json_int_t) segment->index,
      "track", frames ? json_integer (segment->track) : NULL,
      "format", frames ? segment->roster->format : NULL,
      "offset", (json_int_t) segment->offset,
      "size", (json_int_t) segment->size,
      "frames", frames ? json_integer ((json_int_t) segment->frames) : NULL,
      "digest", segment->lost ? NULL : digest.text,
      "anchor", anchored ? json_integer ((json_int_t) segment->anchor) : NULL,
      "entry", segment->entry ? json_true () : NULL,
      "start_us", pack_time (segment->time.start),
      "end_us", pack_time (segment->time.end));
  /* clang-format on */

  if (frames && !tk_roster_write (segment, line))
    g_clear_pointer (&line, json_decref);
  return add_line (ledger, line, error);
}

gboolean
tk_ledger_add_rewrite (TkLedger *ledger, const TkRewrite *rewrite, GError **error)
{
  json_t *changed = json_array ();

  for (guint i = 0; i < rewrite->changed->len; i++) {
    const TkRange range = g_array_index (rewrite->changed, TkRange, i);

    if (json_array_append_new (
            changed, json_pack ("[II]", (json_int_t) range.offset, (json_int_t) range.size)))
      g_clear_pointer (&changed, json_decref);
  }
  g_array_index (ledger->segments, TkSegment, rewrite->index).digest = rewrite->digest;

  return add_line (ledger,
      json_pack ("{ss sI ss so ss}", "type", "rewrite", "index", (json_int_t) rewrite->index,
          "digest", tk_digest_hex (&rewrite->digest).text, "changed", changed, "rest",
          tk_digest_hex (&rewrite->rest).text),
      error);
}

gboolean
tk_ledger_add_part (TkLedger *ledger, guint64 index, const char *name, GError **error)
{
  /* A file's name need not be UTF-8. */
  g_autofree char *escaped = g_uri_escape_string (name, "/", FALSE);

  tk_parts_add (ledger->parts, index, name, ledger->lines + 1);
  return add_line (ledger,
      json_pack ("{ss sI ss}", "type", "part", "index", (json_int_t) index, "name", escaped),
      error);
}

gboolean
tk_ledger_add_close (
    TkLedger *ledger, guint64 index, const TkSeal *seal, const TkDigest *receipt, GError **error)
{
  TkPart *part = tk_parts_find (ledger->parts, index);

  part->closed = ledger->lines + 1;
  part->size = seal->size;
  part->top = seal->top;
  return add_line (ledger,
      json_pack ("{ss sI sI ss ss}", "type", "close", "index", (json_int_t) index, "size",
          (json_int_t) seal->size, "top", tk_digest_hex (&seal->top).text, "receipt",
          tk_digest_hex (receipt).text),
      error);
}

gboolean
tk_ledger_can_seal (const TkLedger *ledger)
{
  return !ledger->parts || tk_parts_are_closed (ledger->parts);
}

static gboolean
sum_up (TkLedger *ledger, TkSeal *seal, GError **error)
{
  if (ledger->parts)
    return tk_parts_sum_up (ledger->parts, seal, error);

  seal->segments = ledger->count;
  seal->size = ledger->size;
  return ledger->tracks ? tk_tracks_top (ledger->tracks, &seal->top, error)
                        : tk_segments_top (ledger->segments, &seal->top, error);
}

gboolean
tk_ledger_add_seal (TkLedger *ledger, TkSeal *seal, GError **error)
{
  return sum_up (ledger, seal, error) &&
      add_line (ledger,
          json_pack ("{ss sI sI ss ss ss*}", "type", "seal", ledger->parts ? "parts" : "segments",
              (json_int_t) seal->segments, "size", (json_int_t) seal->size, "top",
              tk_digest_hex (&seal->top).text, "ending", seal->stopped ? "stopped" : "eos",
              "recording", ledger->tracks ? ledger->recording : NULL),
          error);
}

gboolean
tk_ledger_add_timestamp (
    TkLedger *ledger, const TkDigest *receipt, const char *token, GError **error)
{
  return add_line (ledger,
      json_pack ("{ss ss ss}", "type", "timestamp", "receipt", tk_digest_hex (receipt).text,
          "token", token),
      error);
}

gboolean
tk_ledger_add_excerpt (TkLedger *ledger, const TkExcerpt *excerpt, GError **error)
{
  return add_line (ledger,
      json_pack ("{ss sb sI sI sI}", "type", "excerpt", "critical", TRUE, "header",
          (json_int_t) excerpt->header, "first", (json_int_t) excerpt->first, "last",
          (json_int_t) excerpt->last),
      error);
}

const TkDigest *
tk_ledger_receipt (const TkLedger *ledger)
{
  return &ledger->receipt;
}

const char *
tk_ledger_latest (const TkLedger *ledger)
{
  return ledger->latest->str;
}

static int
compare_offset (const void *key, const void *element)
{
  const guint64 offset = *(const guint64 *) key;
  const TkSegment *segment = element;

  return offset < segment->offset ? -1 : offset >= segment->offset + segment->size;
}

const TkSegment *
tk_ledger_find (const TkLedger *ledger, guint64 offset)
{
  if (offset >= ledger->size)
    return NULL;
  return bsearch (
      &offset, ledger->segments->data, ledger->segments->len, sizeof (TkSegment), compare_offset);
}
