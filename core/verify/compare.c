#include "verify/compare.h"

#include "manifest/formats.h"
#include "mapping.h"

#define BATCH_SEGMENTS 8192
#define CHUNK_SIZE ((gsize) 4 << 20)

typedef struct {
  const TkManifest *manifest;
  const TkInput *input;
  TkBackend *backend;
  guint8 *states;
  GError *error; /* the first */

  guint count;
  guint positions[BATCH_SEGMENTS];
  TkMessage messages[BATCH_SEGMENTS];
} Comparison;

static GError **
first_error (Comparison *comparison)
{
  return comparison->error ? NULL : &comparison->error;
}

static gboolean
hash_rest (Comparison *comparison, const TkSegment *segment, const TkSource *whole, TkDigest *rest,
    GError **error)
{
  g_autoptr (TkPages) chunk = tk_pages_new (CHUNK_SIZE, error);
  gboolean ok = chunk != NULL;

  for (guint64 done = 0; ok && done < segment->size; done += CHUNK_SIZE) {
    const TkSource part = tk_source_memory (chunk->data, MIN (CHUNK_SIZE, segment->size - done));
    const int failure = tk_source_read (whole, done, part.size, chunk->data);

    tk_ranges_zero (comparison->manifest->in_flight.changed, chunk->data,
        (TkRange){ segment->offset + done, part.size });
    ok = failure ? tk_input_fail (comparison->input->path, failure, error)
                 : tk_backend_append (comparison->backend, &part, 1, NULL, NULL, error);
  }
  tk_backend_close (comparison->backend);
  return tk_backend_collect (comparison->backend, rest, ok ? error : NULL) && ok;
}

static TkSegmentState
judge_frames (Comparison *comparison, const TkSegment *segment)
{
  TkTrailer trailer;
  const TkSource parts[] = { tk_input_source (comparison->input, segment->offset, segment->size),
    tk_trailer_fill (&trailer, segment->roster->format) };
  const gboolean ok =
      tk_backend_append (comparison->backend, parts, 2, NULL, NULL, first_error (comparison));
  TkDigest digest;

  tk_backend_close (comparison->backend);
  if (!tk_backend_collect (comparison->backend, &digest, first_error (comparison)) || !ok)
    return TK_SEGMENT_UNREADABLE;
  return tk_digest_equal (&digest, &segment->digest) ? TK_SEGMENT_INTACT : TK_SEGMENT_DIFFERS;
}

static TkSegmentState
judge (Comparison *comparison, const TkSegment *segment, const TkMessage *message)
{
  const TkRewrite *in_flight = &comparison->manifest->in_flight;
  TkDigest rest;

  if (message->failure) {
    tk_input_fail (comparison->input->path, message->failure, first_error (comparison));
    return TK_SEGMENT_UNREADABLE;
  }
  if (tk_digest_equal (&message->digest, &segment->digest))
    return TK_SEGMENT_INTACT;
  if (!in_flight->changed || in_flight->index != segment->index)
    return TK_SEGMENT_DIFFERS;
  if (!hash_rest (comparison, segment, &message->source, &rest, first_error (comparison)))
    return TK_SEGMENT_UNREADABLE;
  return tk_digest_equal (&rest, &in_flight->rest) ? TK_SEGMENT_REWRITING : TK_SEGMENT_DIFFERS;
}

static void
run_batch (Comparison *comparison)
{
  const gboolean hashed = tk_hash_files (
      comparison->backend, comparison->messages, comparison->count, first_error (comparison));

  for (guint i = 0; i < comparison->count; i++) {
    const guint position = comparison->positions[i];
    const TkSegment *segment = &g_array_index (comparison->manifest->segments, TkSegment, position);

    comparison->states[position] =
        hashed ? judge (comparison, segment, &comparison->messages[i]) : TK_SEGMENT_UNREADABLE;
  }
  comparison->count = 0;
}

void
tk_compare_segments (const TkManifest *manifest, const TkInput *input, TkBackend *backend,
    guint8 *states, GError **error)
{
  g_autofree Comparison *comparison = g_new0 (Comparison, 1);
  /* Segments that overlap, in a broken manifest, must not have the file read without end. */
  guint64 allowance = 2 * input->size;

  comparison->manifest = manifest;
  comparison->input = input;
  comparison->backend = backend;
  comparison->states = states;

  guint64 held = 0;
  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);
    const guint64 offset = manifest->is_excerpt ? held : segment->offset;

    held += tk_manifest_holds (manifest, i) ? segment->size : 0;
    if (states[i] != TK_SEGMENT_WANTED)
      continue;
    if (!tk_manifest_holds (manifest, i)) {
      states[i] = TK_SEGMENT_OMITTED;
    } else if (offset + segment->size > input->size) {
      states[i] = TK_SEGMENT_MISSING;
    } else if (segment->lost) {
      states[i] = TK_SEGMENT_LOST;
    } else if (segment->size > allowance) {
      states[i] = TK_SEGMENT_SKIPPED;
    } else if (segment->roster) {
      allowance -= segment->size;
      states[i] = judge_frames (comparison, segment);
    } else {
      allowance -= segment->size;
      comparison->positions[comparison->count] = i;
      comparison->messages[comparison->count++].source =
          tk_input_source (input, offset, segment->size);
      if (comparison->count == BATCH_SEGMENTS)
        run_batch (comparison);
    }
  }
  run_batch (comparison);

  if (comparison->error)
    g_propagate_error (error, comparison->error);
}

void
tk_compare_with_signed (const TkManifest *manifest, const TkInput *input, TkBackend *backend,
    guint8 *states, GError **error)
{
  const TkReach *reach = &manifest->reach[TK_BY_KEY];

  if (reach->rewritten->len == 0)
    return;

  g_autoptr (GArray) segments = g_array_copy (manifest->segments);
  g_autofree guint8 *again = g_malloc0 (segments->len);
  TkManifest as_signed = *manifest;

  as_signed.segments = segments;
  as_signed.in_flight = reach->in_flight;
  for (guint i = reach->rewritten->len; i-- > 0;) {
    const TkFormerDigest *former = &g_array_index (reach->rewritten, TkFormerDigest, i);
    const guint8 state = states[former->position];

    g_array_index (segments, TkSegment, former->position).digest = former->digest;
    if (state == TK_SEGMENT_INTACT || state == TK_SEGMENT_REWRITING)
      again[former->position] = TK_SEGMENT_WANTED;
  }

  tk_compare_segments (&as_signed, input, backend, again, error);
  for (guint i = 0; i < segments->len; i++)
    if (again[i] == TK_SEGMENT_DIFFERS || again[i] == TK_SEGMENT_UNREADABLE)
      states[i] = again[i] == TK_SEGMENT_DIFFERS ? TK_SEGMENT_NOT_AS_SIGNED : again[i];
}
