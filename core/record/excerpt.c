#include "record/sealer.h"

#include "base/lines.h"
#include "base/words.h"
#include "container/container.h"
#include "manifest/reader.h"
#include "manifest/writer.h"

#define CHUNK_SIZE ((gsize) 1 << 20)

/* How much an excerpt may take in unasked, to start at a keyframe. Encoders default to 250 frames.
 */
#define MAX_LEAD (10 * G_TIME_SPAN_SECOND)

/* Why the header and the segments from @start on would not play, or NULL. */
static const char *
find_obstacle (
    const TkContainer *container, TkInput *input, const TkExcerpt *excerpt, guint64 start)
{
  if (!container)
    return "Only TS, Matroska and fragmented MP4 are known to play without the bytes in between, "
           "and an excerpt cannot be remuxed, since that would change the bytes that are proved";

  const char *own = container->find_obstacle ? container->find_obstacle (input, start) : NULL;
  if (own || container->needs_no_header || excerpt->header > 0 || start == 0)
    return own;
  return "The container's header shares a segment with other picture or sound, as it does where "
         "segments have no duration";
}

static const char *
choose_segments (const GArray *list, TkPeriod period, gboolean needs_no_header, TkExcerpt *excerpt)
{
  const TkSegment *segments = (const TkSegment *) (gpointer) list->data;
  guint header = 0, first = list->len, last = 0;
  gboolean has_entries = FALSE;

  while (header < list->len && segments[header].time.start == TK_NO_TIME)
    header++;
  for (guint i = header; i < list->len; i++) {
    has_entries |= segments[i].entry;
    if (tk_period_overlaps (segments[i].time, period)) {
      first = MIN (first, i);
      last = i;
    }
  }
  if (header == list->len)
    return "Its manifest gives no times. That is so for one that was sealed later, and for an MP4 "
           "with faststart, whose one index points into the whole file";
  if (first == list->len)
    return "No segment lies in that time";

  first += tk_start_only_overhangs (segments, first, last, period);
  last -= tk_end_only_overhangs (segments, first, last, period);
  /* TS without any is sound alone, which starts anywhere. */
  while ((has_entries || !needs_no_header) && first > header && !segments[first].entry)
    first--;
  *excerpt = (TkExcerpt){ header, first, last };
  return NULL;
}

static gboolean
plan (
    const TkManifest *manifest, TkInput *input, TkPeriod period, TkExcerpt *excerpt, GError **error)
{
  const TkContainer *container = tk_container_recognise (input);
  const TkPeriod whole = tk_manifest_time (manifest);

  if (manifest->is_excerpt)
    return tk_excerpt_refuse (error, input, "It is an excerpt itself");
  if (manifest->covers != TK_COVERS_FILE)
    return tk_excerpt_refuse (error, input,
        "Its manifest covers frames, so cut it at a keyframe with \"ffmpeg -c copy\", and verify "
        "that as an excerpt");
  if (whole.start != TK_NO_TIME && !tk_period_overlaps (whole, period))
    return tk_excerpt_refuse (error, input, "No segment lies in that time; it runs from %s to %s",
        tk_words_time (whole.start).text, tk_words_time (whole.end).text);

  const char *obstacle = choose_segments (
      manifest->segments, period, container && container->needs_no_header, excerpt);
  if (obstacle)
    return tk_excerpt_refuse (error, input, "%s", obstacle);

  const TkSegment *first = tk_segment_at (manifest->segments, excerpt->first);
  obstacle = find_obstacle (container, input, excerpt, first->offset);
  if (obstacle)
    return tk_excerpt_refuse (error, input, "%s", obstacle);
  return tk_period_overlaps (first->time, period) || period.start - first->time.start <= MAX_LEAD ||
      tk_excerpt_refuse (error, input,
          "It could start no later than at %s and still play; ask for that start, if all of it may "
          "be handed on",
          tk_words_time (first->time.start).text);
}

static gboolean
copy_segments (TkInput *input, const TkManifest *manifest, const TkExcerpt *excerpt,
    TkOutput *output, GError **error)
{
  g_autofree guint8 *chunk = g_malloc (CHUNK_SIZE);
  guint64 position = 0;

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);

    for (guint64 done = 0; tk_excerpt_holds (excerpt, i) && done < segment->size;
         done += CHUNK_SIZE) {
      const gsize size = MIN (CHUNK_SIZE, segment->size - done);

      if (!tk_input_read (input, segment->offset + done, size, chunk, error) ||
          !tk_output_write (output, position, chunk, size, error))
        return FALSE;
      position += size;
    }
  }
  return TRUE;
}

/* The proof is the whole manifest, since a receipt pins all of its lines. Read back from the copy,
 * it is what a recorder that is still running had written by then. */
static TkManifest *
copy_manifest (TkInput *input, TkOutput *output, GError **error)
{
  g_autoptr (TkLines) lines = tk_lines_new (input);
  g_autoptr (GString) text = g_string_new (NULL);

  for (TkTextLine line; tk_lines_next (lines, &line, error);)
    g_string_append_c (g_string_append_len (text, line.text, (gssize) line.size), '\n');
  if (*error || !tk_output_write (output, 0, text->str, text->len, error))
    return NULL;
  return tk_manifest_load (output->path, error);
}

gboolean
tk_excerpt_write (TkInput *input, TkInput *manifest, TkPeriod period, TkOutput *clip,
    TkOutput *proof, GError **error)
{
  g_autoptr (TkManifest) copy = copy_manifest (manifest, proof, error);
  TkExcerpt excerpt = { 0 };

  if (!copy || !plan (copy, input, period, &excerpt, error) ||
      !copy_segments (input, copy, &excerpt, clip, error))
    return FALSE;

  g_autoptr (TkManifestWriter) lines =
      tk_manifest_writer_resume (proof, copy->file_size, &copy->last_line);
  return tk_manifest_writer_add_excerpt (lines, &excerpt, error);
}
