#include "verify/frames/compare.h"

static const TkOutcome *
outcome_at (const TkTrackFinding *track, guint number)
{
  return &g_array_index (track->outcomes, TkOutcome, number);
}

TkClip
tk_clip_find (const TkPairing *pairing)
{
  TkClip clip = { TK_NO_PERIOD, TK_NO_PERIOD };

  for (guint i = 0; i < pairing->tracks->len; i++) {
    const TkTrackFinding *track = &g_array_index (pairing->tracks, TkTrackFinding, i);

    tk_period_include (&clip.recording, track->list->time);
    for (guint number = 0; number < track->outcomes->len; number++)
      tk_period_include (&clip.shown, outcome_at (track, number)->shown);
  }
  if (clip.shown.start != TK_NO_TIME) {
    clip.cuts_start = clip.shown.start - clip.recording.start >= TK_START_SLACK;
    clip.cuts_end = clip.recording.end - clip.shown.end >= TK_CUT_SLACK;
  }
  return clip;
}

/* The times of the listed frames from @from up to @end that have all of @flags. */
static TkPeriod
times_of_frames (const TkSegmentList *list, TkPlace from, TkPlace end, guint flags)
{
  TkPeriod all = TK_NO_PERIOD;

  for (guint64 number = TK_PLACE_SEGMENT (from); TK_PLACE (number, 0) < end; number++) {
    const TkSegment *segment = tk_segment_list_at (list, number);

    if (!segment->frame_list->frames && TK_PLACE (number, 0) >= from)
      tk_period_include (&all, segment->time);
    for (guint i = 0; segment->frame_list->frames && i < segment->frames; i++) {
      const TkListedFrame *frame = tk_frame_list_get (segment->frame_list, i);

      if (TK_PLACE (number, i) >= from && TK_PLACE (number, i) < end &&
          (frame->flags & flags) == flags)
        tk_period_include (&all, (TkPeriod){ frame->time, frame->time });
    }
  }
  return all;
}

static const TkFrameList *
frame_list_at (const TkTrackFinding *track, guint number)
{
  return tk_segment_list_at (track->list, number)->frame_list;
}

/* It starts where a player can, be that among hidden frames, and could not have started sooner. */
static gboolean
start_is_cut (const TkClip *clip, const TkTrackFinding *track, guint number)
{
  const TkOutcome *first = outcome_at (track, number);
  const TkFrameList *frame_list = frame_list_at (track, number);
  gint64 last_chance =
      times_of_frames (track->list, 0, TK_PLACE (number, first->first), TK_FRAME_ENTRY).end;

  if (!frame_list->frames && first->before > 0)
    last_chance = first->shown.start;
  if (!clip->cuts_start || !first->starts_well)
    return FALSE;
  return tk_frame_list_is_entry (frame_list, first->first)
      ? last_chance < clip->shown.start + TK_CUT_SLACK
      : times_of_frames (track->list, 0, TK_PLACE (number, first->first), 0).end <
          clip->shown.start + TK_START_SLACK;
}

static gboolean
end_is_cut (const TkClip *clip, const TkTrackFinding *track, guint number)
{
  const TkOutcome *last = outcome_at (track, number);
  gint64 next = times_of_frames (
      track->list, TK_PLACE (number, last->last) + 1, TK_PLACE (track->list->end, 0), 0)
                    .start;

  if (!frame_list_at (track, number)->frames && last->after > 0)
    next = last->shown.end;
  return clip->cuts_end && (next == TK_NO_TIME || next >= clip->shown.end - TK_CUT_SLACK);
}

static gboolean
lies_outside (const TkClip *clip, const TkSegmentList *list)
{
  const TkPeriod inside = { clip->shown.start + (clip->cuts_start ? TK_CUT_SLACK : -TK_CUT_SLACK),
    clip->shown.end + (clip->cuts_end ? -TK_CUT_SLACK : TK_CUT_SLACK) };

  for (guint64 number = 0; number < list->end; number++) {
    const TkPeriod time = tk_segment_list_at (list, number)->time;

    if (time.start == TK_NO_TIME || tk_period_overlaps (time, inside))
      return FALSE;
  }
  return clip->cuts_start || clip->cuts_end;
}

TkClipEdges
tk_clip_edges (const TkClip *clip, const TkTrackFinding *track)
{
  TkClipEdges edges = { FALSE };

  for (guint number = 0; number < track->outcomes->len; number++) {
    if (outcome_at (track, number)->shows) {
      edges.first = edges.shows ? edges.first : number;
      edges.last = number;
      edges.shows = TRUE;
    }
  }
  edges.start_is_cut =
      edges.shows ? start_is_cut (clip, track, edges.first) : lies_outside (clip, track->list);
  edges.end_is_cut = edges.shows && end_is_cut (clip, track, edges.last);
  return edges;
}
