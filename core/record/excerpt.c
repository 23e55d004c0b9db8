#include "record/excerpt.h"

#include "container/container.h"
#include "record/embedding.h"

static gboolean
asks_for_times (const TkEdit *edit)
{
  for (gsize i = 0; i < edit->count; i++)
    if (edit->wishes[i].track == TK_ALL_TRACKS)
      return TRUE;
  return FALSE;
}

/* Why nothing can be cut out by this manifest, or NULL. */
static const char *
find_fault (const TkEdit *edit, const TkManifest *manifest)
{
  const GArray *segments = manifest->segments;

  if (manifest->is_excerpt)
    return manifest->cuts ? "It is redacted already" : "It is an excerpt itself";
  if (manifest->covers != TK_COVERS_FILE && !edit->key)
    return "Its manifest covers frames, so give a reason and a key; or cut it at a keyframe with "
           "\"ffmpeg -c copy\", and verify that as an excerpt";
  for (guint i = 0; manifest->covers == TK_COVERS_FRAMES && i < segments->len; i++)
    if (tk_segment_at (segments, i)->time.start == TK_NO_TIME && asks_for_times (edit))
      return "Some of its frames have no time, and might lie in any span";
  if (manifest->covers == TK_COVERS_FRAMES)
    return NULL;

  for (gsize i = 0; i < edit->count; i++)
    if (edit->wishes[i].track != TK_ALL_TRACKS)
      return "Its manifest covers its bytes, and only one of its frames knows tracks";
  if (manifest->sealed_later)
    return "It was sealed later, so its segments do not start where a player can";
  return tk_segments_count_header (segments) == segments->len
      ? "Its manifest gives no times. That is so for an MP4 with faststart, whose one index points "
        "into the whole file"
      : NULL;
}

/* Why the segments of a file that are not cut would not play together, or NULL. */
static const char *
find_obstacle (const TkContainer *container, TkInput *input, const GArray *segments)
{
  const guint header = tk_segments_count_header (segments);
  const char *own = NULL;

  if (!container)
    return "Only TS, Matroska and fragmented MP4 are known to play without the bytes in between, "
           "and an excerpt cannot be remuxed, since that would change the bytes that are proved";

  for (guint i = header; i < segments->len && container->find_obstacle && !own; i++)
    if (!tk_segment_at (segments, i)->is_cut &&
        (i == header || tk_segment_at (segments, i - 1)->is_cut))
      own = container->find_obstacle (input, tk_segment_at (segments, i)->offset);
  if (own || container->needs_no_header || header > 0 || !tk_segment_at (segments, 0)->is_cut)
    return own;
  return "The container's header shares a segment with other picture or sound, as it does where "
         "segments have no duration";
}

/* TS without any entry is sound alone. */
static gboolean
starts_anywhere (const TkContainer *container, const GArray *segments)
{
  for (guint i = 0; i < segments->len; i++)
    if (tk_segment_at (segments, i)->entry)
      return FALSE;
  return container && container->needs_no_header;
}

static TkExcerpt
find_run (const GArray *segments)
{
  TkExcerpt excerpt = { tk_segments_count_header (segments), segments->len };

  for (guint64 i = excerpt.header; i < segments->len; i++) {
    if (!tk_segment_at (segments, i)->is_cut) {
      excerpt.first = MIN (excerpt.first, i);
      excerpt.last = i;
    }
  }
  return excerpt;
}

static gboolean
may_be_listed (const TkEdit *edit, TkInput *input, const GArray *cuts, GError **error)
{
  guint runs = 0;

  for (guint i = 0; i < cuts->len; i++)
    runs += g_array_index (cuts, TkCut, i).runs->len;
  if (runs == 0)
    return tk_edit_refuse (error, edit, input, "Nothing would be left out");
  return runs <= TK_MAX_CUT_RUNS ||
      tk_edit_refuse (error, edit, input, "That is more than %d runs of segments", TK_MAX_CUT_RUNS);
}

gboolean
tk_edit_declare (const TkEdit *edit, TkInput *input, TkSequel *proof, GError **error)
{
  GArray *segments = proof->manifest->segments;
  const gboolean is_file = proof->manifest->covers == TK_COVERS_FILE;
  const TkContainer *container = is_file ? tk_container_recognise (input) : NULL;
  const char *fault = find_fault (edit, proof->manifest);
  g_autoptr (GArray) cuts = fault
      ? NULL
      : tk_edit_find_cuts (edit, input, segments, starts_anywhere (container, segments), error);

  if (cuts && !tk_cuts_apply (cuts, segments))
    fault = "Nothing would be left of it";
  else if (cuts && is_file)
    fault = find_obstacle (container, input, segments);
  if (fault)
    return tk_edit_refuse (error, edit, input, "%s", fault);
  if (!cuts)
    return FALSE;

  const TkExcerpt run = find_run (segments);
  return edit->key ? may_be_listed (edit, input, cuts, error) &&
          tk_sequel_add_redaction (proof, cuts, edit->key, error)
                   : tk_sequel_add_excerpt (proof, &run, error);
}

gboolean
tk_edit_copy_bytes (TkInput *input, const TkManifest *manifest, TkOutput *output, GError **error)
{
  guint64 position = 0;

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);

    if (segment->is_cut)
      continue;
    if (!tk_copy_input (
            input, (TkRange){ segment->offset, segment->size }, output, position, error))
      return FALSE;
    position += segment->size;
  }
  return TRUE;
}
