/* Turns the states of a file's segments into spans. */
#include "verify/file/compare.h"

static void
add_bytes (TkResult *result, TkSpanKind kind, guint64 start, guint64 end)
{
  if (start < end && !(kind == TK_SPAN_UNLISTED && result->partial))
    tk_result_add_span (result, TK_BARE_SPAN (kind, { start, end - start }, TK_NO_PERIOD));
}

static void
add_segment (TkResult *result, const TkSegment *segment, guint8 state)
{
  if (state == TK_SEGMENT_SKIPPED)
    return;
  if (state != TK_SPAN_OMITTED && state != TK_SPAN_REDACTED) {
    tk_result_add_segment (result, TK_SPAN_CHECKED, segment);
    result->checked_segments++;
  }

  if (state == TK_SPAN_CHECKED || state == TK_SEGMENT_SHIFTED) {
    result->intact_segments++;
  } else if (state == TK_SPAN_REWRITING) {
    const GArray *changed =
        tk_manifest_in_flight (result->manifest, &result->manifest->end)->changed;

    for (guint i = 0; i < changed->len; i++)
      tk_result_add_span (result,
          (TkSpan){ state, segment->index, segment->index, g_array_index (changed, TkRange, i),
              segment->time });
  } else {
    tk_result_add_segment (result, state, segment);
  }
}

/* @next lies @change bytes further off its place than the last segment that was found. */
static void
add_shift (TkResult *result, const TkSegment *next, gint64 change)
{
  GArray *spans = result->spans[TK_SPANS_DAMAGED];
  const TkSpanKind kind = change < 0 ? TK_SPAN_CUT : TK_SPAN_INSERTED;
  TkSpan *last = spans->len > 0 ? tk_span_at (spans, spans->len - 1) : NULL;

  if (last && last->kind == TK_SPAN_DIFFERS && last->last_segment + 1 == next->index) {
    last->kind = kind;
    last->change = change;
  } else {
    tk_result_add_span (result,
        TK_BARE_SPAN (kind, { next->offset, (guint64) ABS (change) },
            { next->time.start, next->time.start }, change));
  }
}

/* Returns where the file should end. */
static guint64
add_recording (const TkFileComparison *file, TkResult *result)
{
  const TkManifest *manifest = file->manifest;
  guint shifted_end = file->shifts ? manifest->segments->len : 0;
  guint64 end = 0;
  gint64 shift = 0;

  while (shifted_end > 0 && file->states[shifted_end - 1] != TK_SEGMENT_SHIFTED)
    shifted_end--;
  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);
    guint8 state = file->states[i];

    if (file->shifts && tk_state_is_mismatch (state)) {
      const gboolean is_past_end =
          segment->offset + segment->size + (guint64) shift > result->file_size;

      state = i >= shifted_end && is_past_end ? TK_SPAN_MISSING : TK_SPAN_DIFFERS;
    } else if (file->shifts && file->shifts[i] != shift) {
      add_shift (result, segment, file->shifts[i] - shift);
      shift = file->shifts[i];
    }
    add_bytes (result, TK_SPAN_UNLISTED, end, MIN (segment->offset, result->file_size));
    add_segment (result, segment, state);
    end = MAX (end, segment->offset + segment->size);
  }

  const guint64 sealed_size =
      manifest->sealed ? manifest->seal.size + (guint64) shift : result->file_size;
  end += (guint64) shift;
  add_bytes (result, TK_SPAN_UNLISTED, end, MIN (sealed_size, result->file_size));
  return MAX (end, sealed_size);
}

/* The same for an excerpt. */
static guint64
add_excerpt (const TkFileComparison *file, TkResult *result)
{
  guint64 size = 0;

  for (guint i = 0; i < file->manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (file->manifest->segments, i);

    add_segment (result, segment, file->states[i]);
    size += tk_manifest_holds (file->manifest, i) ? segment->size : 0;
  }
  return size;
}

static gboolean
is_foreign_to_frames (const TkResult *result)
{
  const GArray *segments = result->manifest->segments;

  if (result->manifest->covers != TK_COVERS_FRAMES || result->intact_segments > 0 ||
      segments->len == 0)
    return FALSE;

  const TkSegment *last = tk_segment_at (segments, segments->len - 1);
  return result->file_size != last->offset + last->size;
}

void
tk_file_add_findings (const TkFileComparison *comparison, gboolean with_end, TkResult *result)
{
  const guint64 end =
      (result->manifest->is_excerpt ? add_excerpt : add_recording) (comparison, result);

  result->compared = TRUE;
  if (with_end)
    add_bytes (result, TK_SPAN_APPENDED, end, result->file_size);

  /* A wrong guess at the kind of file would put damage everywhere. */
  if (!result->error && is_foreign_to_frames (result)) {
    tk_fail (&result->error, TK_ERROR_INVALID,
        "The manifest covers frames, and the file neither holds just those, nor is a container "
        "that can be read");
    g_array_set_size (result->spans[TK_SPANS_CHECKED], 0);
    g_array_set_size (result->spans[TK_SPANS_DAMAGED], 0);
  }
}
