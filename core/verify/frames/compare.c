#include "verify/frames/compare.h"

#include "frames/formats.h"

/* Pixels and samples may look like anything, so a file of their very size is taken for them. */
static gboolean
may_be_container (const TkManifest *manifest, TkInput *input)
{
  if (manifest->tracks != 1 || input->size != tk_span_of_all (manifest).bytes.size)
    return manifest->covers == TK_COVERS_FRAMES && (manifest->tracks > 0 || input->size > 0);

  const TkFrameList *first = tk_segment_at (manifest->segments, 0)->frame_list;
  return !g_str_has_prefix (first->format, TK_RAW_VIDEO) && !tk_frame_list_is_of_samples (first);
}

static gboolean
lists_each_frame (const TkManifest *manifest)
{
  for (guint i = 0; i < manifest->segments->len; i++)
    if (!tk_frame_list_can_be_followed (tk_segment_at (manifest->segments, i)->frame_list))
      return FALSE;
  return TRUE;
}

gboolean
tk_frames_compare (TkResult *result, TkInput *input, const TkCheckOptions *options, GError **unable)
{
  const TkManifest *manifest = result->manifest;

  if (!options->demux || !may_be_container (manifest, input))
    return FALSE;

  g_autofree guint8 *chosen = tk_select_segments (options, manifest, &result->error);
  g_autoptr (TkPairing) pairing = NULL;

  if (chosen && lists_each_frame (manifest))
    pairing = tk_pairing_new (input, manifest, options, &result->notes, &result->error);

  if (pairing && pairing->unable) {
    *unable = g_steal_pointer (&pairing->unable);
  } else if (pairing && pairing->demuxed != TK_DEMUXED_NOTHING) {
    result->has_file = result->compared = result->is_container = TRUE;
    result->file_size = input->size;
    tk_frames_add_findings (result, pairing, options);
  }

  if (result->is_container || result->error || manifest->tracks <= 1)
    return result->is_container || result->error;
  if (*unable)
    result->error = g_steal_pointer (unable);
  else
    tk_fail (&result->error, TK_ERROR_INVALID,
        "The manifest covers the frames of %u tracks, and %s", manifest->tracks,
        pairing ? "the file is no container that can be read" : "does not list them one by one");
  return TRUE;
}
