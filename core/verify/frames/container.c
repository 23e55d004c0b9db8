/* Turns what a container says beside its packets into spans: the doubts about its structure, and
 * the traits of its tracks. */
#include "verify/frames/compare.h"

#include "base/words.h"

static const char *const trait_words[TK_TRAITS] = {
  [TK_TRAIT_WIDTH] = "the size of its pictures",
  [TK_TRAIT_HEIGHT] = "the size of its pictures",
  [TK_TRAIT_ASPECT] = "the shape of its pixels",
  [TK_TRAIT_MATRIX] = "its colours",
  [TK_TRAIT_PRIMARIES] = "its colours",
  [TK_TRAIT_TRANSFER] = "its colours",
  [TK_TRAIT_RANGE] = "the range of its colours",
  [TK_TRAIT_SPEAKERS] = "where its channels go",
  [TK_TRAIT_COVER] = "whether it is a cover picture",
  [TK_TRAIT_FIELDS] = "whether it is interlaced",
  [TK_TRAIT_SBR] = "how its high band of sound is decoded",
};

/* Anyone can write a manifest for a given top, and say what they like in all that it leaves out. */
gboolean
tk_frames_believes_lines (const TkResult *result)
{
  const TkVouched *vouched = result->weighing->vouched;

  return vouched[TK_BY_HASH] != TK_VOUCHED_CONTENT || vouched[TK_BY_KEY] == TK_VOUCHED_ALL;
}

/* A decoder cuts a picture down to a smaller size that its container states. */
static gboolean
crops (const TkTraits *stated, const TkTraits *own)
{
  const guint32 width = stated->values[TK_TRAIT_WIDTH], height = stated->values[TK_TRAIT_HEIGHT];
  const guint32 own_width = own->values[TK_TRAIT_WIDTH], own_height = own->values[TK_TRAIT_HEIGHT];

  return width > 0 && height > 0 && width <= own_width && height <= own_height &&
      (width < own_width || height < own_height);
}

/* A container states the traits once, so after a change they may be those of any segment. */
static TkTrait
find_change (const TkTrackFinding *track, gboolean is_listed)
{
  TkTrait change = TK_TRAITS;

  if (!is_listed)
    return crops (&track->stated, &track->own) ? TK_TRAIT_WIDTH : TK_TRAITS;
  for (guint64 number = track->list->end; number-- > 0;) {
    const TkTraits *listed = tk_segment_list_at (track->list, number)->frame_list->traits;

    if (listed &&
        (change = tk_traits_find_change (listed, &track->stated, &track->own)) == TK_TRAITS)
      break;
  }
  return change;
}

static gboolean
has_any_found (const TkTrackFinding *track)
{
  for (guint i = 0; i < track->outcomes->len; i++)
    if (g_array_index (track->outcomes, TkOutcome, i).found > 0)
      return TRUE;
  return FALSE;
}

static void
compare_traits (TkResult *result, const TkTrackFinding *track)
{
  const gboolean is_listed =
      tk_segment_list_at (track->list, 0)->frame_list->traits && tk_frames_believes_lines (result);
  const TkTrait change = has_any_found (track) ? find_change (track, is_listed) : TK_TRAITS;

  result->lacks_traits |= !is_listed;
  if (change == TK_TRAITS)
    return;

  /* Muxers guess at interlacing and at SBR, so another word on those is no accusation. */
  const gboolean is_guessed = change == TK_TRAIT_FIELDS || change == TK_TRAIT_SBR;
  const gboolean is_stated = track->stated.values[change] != 0;
  g_autofree char *cause = g_strdup_printf ("the container %s %s",
      !is_listed      ? "disagrees with the packets on"
          : is_stated ? "changes"
                      : "has lost",
      trait_words[change]);
  tk_result_add_span (result,
      TK_BARE_SPAN (is_listed && is_stated && !is_guessed ? TK_SPAN_MISSTATED : TK_SPAN_UNSTATED,
          .time = track->list->time, .has_track = TRUE, .track = (guint8) track->track,
          .cause = tk_result_keep (result, cause)));
}

void
tk_frames_add_container_findings (TkResult *result, const TkPairing *pairing, gboolean is_source)
{
  const GArray *doubts = pairing->structure->doubts;

  for (guint i = 0; !is_source && i < pairing->tracks->len; i++)
    compare_traits (result, &g_array_index (pairing->tracks, TkTrackFinding, i));

  for (guint i = 0; i < doubts->len; i++) {
    const TkDoubt *doubt = &g_array_index (doubts, TkDoubt, i);

    if (is_source)
      tk_remarks_add (&result->notes,
          "this is the very file that was sealed, but players may differ on it: at byte %s, %s",
          tk_words_count (doubt->bytes.offset).text, doubt->cause);
    else
      tk_result_add_span (result,
          TK_BARE_SPAN (TK_SPAN_UNACCOUNTED, doubt->bytes, TK_NO_PERIOD,
              .cause = tk_result_keep (result, doubt->cause)));
  }
}
