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

static gboolean
has_oddities (const TkPairing *pairing)
{
  gboolean is_odd = pairing->structure->doubts->len > 0;

  for (guint i = 0; i < pairing->tracks->len; i++) {
    const GArray *outcomes = g_array_index (pairing->tracks, TkTrackFinding, i).outcomes;

    for (guint number = 0; number < outcomes->len; number++)
      is_odd |= g_array_index (outcomes, TkOutcome, number).misflagged;
  }
  return is_odd;
}

/* This reads the file once more, so it is asked only where the answer matters. */
static gboolean
is_pinned (
    TkResult *result, TkInput *input, const TkPairing *pairing, const TkCheckOptions *options)
{
  const TkManifest *manifest = result->manifest;
  TkDigest digest;

  return manifest->source.size == input->size && tk_frames_believes_lines (result) &&
      has_oddities (pairing) &&
      tk_hash_input (input, &manifest->shape, options->backend, &digest, &result->error) &&
      tk_digest_equal (&digest, &manifest->source.digest);
}

/* A file that has none of the tracks is held to all of them. */
static void
leave_tracks_to_others (TkResult *result, TkPairing *pairing)
{
  gboolean has_any = FALSE;

  result->lacks_track = g_malloc0 (TK_MAX_TRACKS);
  for (guint i = 0; i < pairing->tracks->len; i++)
    has_any |= !g_array_index (pairing->tracks, TkTrackFinding, i).is_absent;
  for (guint i = pairing->tracks->len; i-- > 0;) {
    const TkTrackFinding *track = &g_array_index (pairing->tracks, TkTrackFinding, i);

    result->lacks_track[track->track] = track->is_absent != FALSE;
    if (has_any && track->is_absent)
      g_array_remove_index (pairing->tracks, i);
  }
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

    if (options->is_one_of_several)
      leave_tracks_to_others (result, pairing);

    const gboolean is_source = is_pinned (result, input, pairing, options);
    tk_frames_add_container_findings (result, pairing, is_source);
    tk_frames_add_findings (result, pairing, options, is_source);
    if (options->pairing)
      *options->pairing = g_steal_pointer (&pairing);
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
