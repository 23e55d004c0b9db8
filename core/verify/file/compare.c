#include "verify/file/compare.h"

#include "container/carrier/carrier.h"
#include "frames/formats.h"

#define BATCH_SEGMENTS 8192
#define REMOTE_STRETCH ((guint64) 16 << 20)

/* One way through the file, for one version of the digests. */
typedef struct {
  TkInput *input;
  TkBackend *backend;
  const GArray *segments;
  const TkRewrite *in_flight; /* or NULL */
  guint8 *states;
  GError *error; /* the first */

  guint count;
  guint positions[BATCH_SEGMENTS];
  TkMessage messages[BATCH_SEGMENTS];
} Pass;

static GError **
first_error (Pass *pass)
{
  return pass->error ? NULL : &pass->error;
}

/* Returns @if_equal where @parts have the digest @expected. */
static TkSpanKind
compare_parts (
    Pass *pass, const TkSource *parts, guint count, const TkDigest *expected, TkSpanKind if_equal)
{
  g_autoptr (GError) error = NULL;
  TkDigest digest;

  if (tk_backend_hash_parts (pass->backend, parts, count, &digest, &error))
    return tk_digest_equal (&digest, expected) ? if_equal : TK_SPAN_DIFFERS;
  tk_fail_to (
      first_error (pass), (TkError) error->code, "read", pass->input->path, "%s", error->message);
  return TK_SPAN_UNREADABLE;
}

/* A rewrite has a digest of its segment with zeros in the place of the bytes that it changes. */
static TkSpanKind
compare_rest (Pass *pass, const TkSegment *segment, const TkSource *whole)
{
  const GArray *changed = pass->in_flight->changed;
  g_autoptr (TkPages) zeros = tk_pages_new (segment->size, first_error (pass));
  g_autofree TkSource *parts = g_new (TkSource, 2 * changed->len + 1);
  TkSource *part = parts;
  guint64 done = 0;

  if (!zeros)
    return TK_SPAN_UNREADABLE;
  for (guint i = 0; i < changed->len; i++) {
    const TkRange range = g_array_index (changed, TkRange, i);

    *part++ =
        tk_input_source (pass->input, whole->offset + done, range.offset - segment->offset - done);
    *part++ = tk_source_memory (zeros->data, range.size);
    done = range.offset - segment->offset + range.size;
  }
  *part = tk_input_source (pass->input, whole->offset + done, segment->size - done);
  return compare_parts (
      pass, parts, 2 * changed->len + 1, &pass->in_flight->rest, TK_SPAN_REWRITING);
}

static TkSpanKind
compare_message (Pass *pass, const TkSegment *segment, const TkMessage *message)
{
  if (message->failure) {
    tk_input_fail (pass->input->path, message->failure, first_error (pass));
    return TK_SPAN_UNREADABLE;
  }
  if (tk_digest_equal (&message->digest, &segment->digest))
    return TK_SPAN_CHECKED;
  return pass->in_flight && pass->in_flight->index == segment->index
      ? compare_rest (pass, segment, &message->source)
      : TK_SPAN_DIFFERS;
}

static void
run_batch (Pass *pass)
{
  const gboolean hashed =
      tk_hash_files (pass->backend, pass->messages, pass->count, first_error (pass));

  for (guint i = 0; i < pass->count; i++)
    pass->states[pass->positions[i]] = hashed
        ? compare_message (
              pass, tk_segment_at (pass->segments, pass->positions[i]), &pass->messages[i])
        : TK_SPAN_UNREADABLE;
  pass->count = 0;
}

static void
compare_segment (Pass *pass, guint position, TkSource bytes)
{
  const TkSegment *segment = tk_segment_at (pass->segments, position);
  TkTrailer trailer;

  if (segment->frame_list) {
    const TkSource parts[] = { bytes, tk_trailer_fill (&trailer, segment->frame_list->format) };

    pass->states[position] = compare_parts (pass, parts, 2, &segment->digest, TK_SPAN_CHECKED);
    return;
  }
  pass->positions[pass->count] = position;
  pass->messages[pass->count++].source = bytes;
  if (pass->count == BATCH_SEGMENTS)
    run_batch (pass);
}

/* The wanted segments that follow one another in the file from *@position on, which it moves. */
static TkRange
gather_stretch (const Pass *pass, guint *position)
{
  TkRange stretch = { tk_segment_at (pass->segments, *position)->offset };

  for (; *position < pass->segments->len && stretch.size < REMOTE_STRETCH; ++*position) {
    const TkSegment *segment = tk_segment_at (pass->segments, *position);

    if (pass->states[*position] != TK_SEGMENT_WANTED ||
        segment->offset != stretch.offset + stretch.size)
      break;
    stretch.size += segment->size;
  }
  return stretch;
}

/* A stream holds one batch at a time. That is one segment, or what repays a request to a server. */
static gboolean
hold (Pass *pass, guint position, TkRange range, gboolean is_in_place)
{
  const gboolean gathers = is_in_place && tk_is_remote (pass->input->path);

  if (!pass->input->stream || (gathers && tk_input_holds (pass->input, range)))
    return TRUE;

  run_batch (pass);
  if (!tk_input_hold (
          pass->input, gathers ? gather_stretch (pass, &position) : range, first_error (pass)))
    return FALSE;
  if (gathers && position < pass->segments->len && pass->states[position] == TK_SEGMENT_WANTED)
    tk_input_hold_next (pass->input, gather_stretch (pass, &position));
  return TRUE;
}

static void
run_pass (Pass *pass, const TkManifest *manifest)
{
  guint64 held = 0, spent = 0;

  for (guint i = 0; i < pass->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (pass->segments, i);
    const TkRange range = { manifest->is_excerpt ? held : segment->offset, segment->size };

    held += tk_manifest_holds (manifest, i) ? segment->size : 0;
    if (pass->states[i] != TK_SEGMENT_WANTED)
      continue;
    if (!tk_manifest_holds (manifest, i)) {
      pass->states[i] = manifest->cuts ? TK_SPAN_REDACTED : TK_SPAN_OMITTED;
    } else if (!hold (pass, i, range, !manifest->is_excerpt)) {
      pass->states[i] = TK_SPAN_UNREADABLE;
    } else if (range.offset + range.size > pass->input->size) {
      pass->states[i] = TK_SPAN_MISSING;
    } else if (segment->lost) {
      pass->states[i] = TK_SPAN_LOST;
    } else if (spent + range.size > 2 * pass->input->size) {
      /* Segments that overlap, in a broken manifest, must not have the file read without end. */
      pass->states[i] = TK_SEGMENT_SKIPPED;
    } else {
      spent += range.size;
      compare_segment (pass, i, tk_input_source (pass->input, range.offset, range.size));
    }
  }
  run_batch (pass);
}

static void
compare_with_signed (Pass *pass, const TkManifest *manifest, const TkPoint *point)
{
  g_autoptr (GArray) segments = g_array_copy (manifest->segments);
  const guint count = segments->len;
  g_autofree guint8 *again = g_malloc0 (count);
  guint8 *states = pass->states;

  for (guint i = manifest->rewrites->len; i-- > point->rewrites;) {
    const TkListedRewrite *rewrite = &g_array_index (manifest->rewrites, TkListedRewrite, i);
    const guint8 state = states[rewrite->position];

    tk_segment_at (segments, rewrite->position)->digest = rewrite->former;
    if (rewrite->position < point->segments &&
        (state == TK_SPAN_CHECKED || state == TK_SPAN_REWRITING))
      again[rewrite->position] = TK_SEGMENT_WANTED;
  }

  pass->segments = segments;
  pass->in_flight = tk_manifest_in_flight (manifest, point);
  pass->states = again;
  run_pass (pass, manifest);
  for (guint i = 0; i < count; i++)
    if (again[i] != TK_SPAN_CHECKED && again[i] != TK_SPAN_REWRITING)
      states[i] = again[i] == TK_SPAN_DIFFERS ? TK_SPAN_NOT_AS_SIGNED : again[i];
}

void
tk_file_compare (const TkFileComparison *comparison, const TkPoint *signed_up_to, GError **error)
{
  const TkManifest *manifest = comparison->manifest;
  g_autofree Pass *pass = g_new (Pass, 1);

  pass->input = comparison->input;
  pass->backend = comparison->backend;
  pass->segments = manifest->segments;
  pass->in_flight = tk_manifest_in_flight (manifest, &manifest->end);
  pass->states = comparison->states;
  pass->error = NULL;
  pass->count = 0;
  run_pass (pass, manifest);
  if (!pass->error && signed_up_to->line > 0 && signed_up_to->rewrites < manifest->rewrites->len)
    compare_with_signed (pass, manifest, signed_up_to);

  /* A carrier may have patched the start of the file, which has gone by. */
  if (!pass->input->can_seek && manifest->sealed && !pass->error &&
      tk_carrier_may_follow (pass->input))
    g_set_error (&pass->error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
        "It has a manifest inside, which takes a file or a server that can seek");

  /* Only its end tells the size of a stream. */
  tk_input_hold (pass->input, (TkRange){ G_MAXINT64, 0 }, first_error (pass));
  if (pass->error)
    g_propagate_error (error, pass->error);
}
