/* Turns what became of each segment in a container into spans. */
#include "verify/frames/compare.h"

typedef struct {
  TkResult *result;
  const TkCheckOptions *options;
  gboolean is_source;
  gboolean is_final;  /* the recorder saw the end of its stream */
  gboolean has_marks; /* they can be believed; a top alone does not pin them */
  gboolean has_clock; /* some frame was found, which ties the times of the container to ours */
  TkSpan checked;

  /* Of the track at hand. */
  const TkTrackFinding *track;
  TkClipEdges edges;
  gint64 shift;
  GArray *spans[TK_SPAN_KINDS]; /* apart, so that neighbours of one kind are joined */
} Finder;

static TkSpan *
add (Finder *finder, TkSpanKind kind, const TkSegment *segment, guint64 frames)
{
  TkSpan *span = tk_spans_add_segment (finder->spans[kind], kind, segment);

  span->frames = (guint32) MIN (span->frames + frames, G_MAXUINT32);
  return span;
}

/* @time is the part of @segment that is not in the file. The two ends of a clip go to different
 * @spans, or they would be joined. */
static void
add_left_out (
    Finder *finder, GArray *spans, TkSpanKind kind, const TkSegment *segment, TkPeriod time)
{
  const TkCheckOptions *options = finder->options;
  const gboolean is_asked = options->period ? tk_period_overlaps (time, *options->period)
                                            : options->indices || !options->takes_excerpts;
  TkSegment part = *segment;

  part.time = time;
  finder->result->is_clip |= kind == TK_SPAN_OMITTED;
  if (is_asked || kind != TK_SPAN_OMITTED)
    tk_spans_add_segment (spans, kind, &part);
}

/* Returns whether frames are missing or hidden for no good reason. */
static gboolean
find_cut_ends (Finder *finder, const TkOutcome *outcome, const TkSegment *segment)
{
  const TkClipEdges *edges = &finder->edges;
  const guint64 all = outcome->before + outcome->between + outcome->after;
  const gboolean is_first = !edges->shows || outcome->number <= edges->first;
  const gboolean is_last = !edges->shows || outcome->number >= edges->last;
  const guint64 before = is_first ? outcome->before : 0;
  const guint64 after = !is_last ? 0 : outcome->shows ? outcome->after : all;
  /* Decoding starts at a keyframe, so a clip may well hide what is before it; but not its end. */
  const gboolean hides_end = outcome->hides_end && !tk_frame_list_is_of_sound (segment->frame_list);
  guint64 excused = 0;

  if (before > 0 && edges->start_is_cut) {
    add_left_out (finder, finder->result->spans[TK_SPANS_NOT_COVERED], TK_SPAN_OMITTED, segment,
        outcome->shows ? (TkPeriod){ segment->time.start, outcome->shown.start } : segment->time);
    excused += before;
  }
  if (after > 0 && excused < all && !hides_end && (edges->end_is_cut || !finder->is_final)) {
    add_left_out (finder, finder->spans[TK_SPAN_OMITTED],
        finder->is_final ? TK_SPAN_OMITTED : TK_SPAN_UNSTORED, segment,
        outcome->shows ? (TkPeriod){ outcome->shown.end, segment->time.end } : segment->time);
    excused += after;
  }
  return excused < all;
}

/* Returns whether its frames are sound, and else adds the span that says how they are not. */
static gboolean
find_damage (Finder *finder, const TkOutcome *outcome, const TkSegment *segment, gboolean lacks)
{
  guint64 frames;
  const TkSpanKind kind = tk_outcome_find_damage (outcome, lacks, &frames);

  if (kind == TK_SPAN_DROPPED && finder->result->manifest->has_holes)
    add (finder, TK_SPAN_UNRECEIVED, segment, 0);
  else if (kind == TK_SPAN_DROPPED && finder->track->is_absent)
    add (finder,
        tk_frame_list_is_aside (segment->frame_list) ? TK_SPAN_ABSENT_TRACK : TK_SPAN_MISSING_TRACK,
        segment, 0);
  else if (kind != TK_SPAN_CHECKED)
    add (finder, kind, segment, frames);
  return kind == TK_SPAN_CHECKED;
}

static gboolean
find_showing_faults (Finder *finder, const TkOutcome *outcome, const TkSegment *segment)
{
  const gint64 error = tk_timing_error (outcome, finder->shift);

  if (error != 0) {
    TkSpan *span = add (finder, TK_SPAN_RETIMED, segment, 0);

    span->change = ABS (error) > ABS (span->change) ? error : span->change;
  }
  if (outcome->turned)
    add (finder, TK_SPAN_TURNED, segment, 0);
  return error == 0 && !outcome->turned;
}

static void
find_in_segment (Finder *finder, const TkOutcome *outcome, const TkSegment *segment)
{
  const gboolean lacks = find_cut_ends (finder, outcome, segment);
  const gboolean is_sound = find_damage (finder, outcome, segment, lacks) &&
      find_showing_faults (finder, outcome, segment);

  if (is_sound && !outcome->shows && outcome->before > 0)
    return;
  finder->result->checked_segments++;
  finder->checked.first_segment = MIN (finder->checked.first_segment, segment->index);
  finder->checked.last_segment = MAX (finder->checked.last_segment, segment->index);
  finder->checked.bytes.size += segment->size;
  tk_period_include (&finder->checked.time, segment->time);

  const TkSpanKind doubt = tk_outcome_find_doubt (outcome, segment, finder->has_marks);
  if (is_sound && doubt != TK_SPAN_CHECKED && !(doubt == TK_SPAN_MISFLAGGED && finder->is_source))
    add (finder, doubt, segment, 0);
  else if (is_sound)
    finder->result->intact_segments++;
}

/* Whether frames that are not the listed ones may lie within @period, or before the recording. */
static gboolean
intrudes (const Finder *finder, const TkOutcome *outcome, const TkSegment *segment, TkPeriod period)
{
  const TkPeriod altered = { outcome->altered_time.start - finder->shift,
    outcome->altered_time.end - finder->shift };

  /* Samples that differ are not followed in time. */
  if (outcome->added > 0 || (outcome->differs && tk_frame_list_is_of_samples (segment->frame_list)))
    return TRUE;
  if (outcome->altered_time.start == TK_NO_TIME)
    return FALSE;
  if (segment->time.start >= period.start)
    return altered.start + TK_TIME_SLACK < period.end;
  return altered.end - TK_TIME_SLACK > period.start ||
      altered.start + TK_TIME_TOLERANCE < finder->track->list->time.start;
}

/* A segment outside the period counts only where it can change what a player shows within it. A
 * player counts time from the first segment, and decodes from the segment @lead, which has the last
 * keyframe. */
static void
find_outside_period (Finder *finder, guint lead, const TkOutcome *outcome, const TkSegment *segment)
{
  const TkPeriod period = *finder->options->period;
  const gboolean leads_in =
      segment->time.start < period.start && (outcome->number == 0 || outcome->number >= lead);
  const gboolean lacks = leads_in && find_cut_ends (finder, outcome, segment);

  if ((leads_in || intrudes (finder, outcome, segment, period)) &&
      !find_damage (finder, outcome, segment, lacks))
    return;
  if (tk_timing_error (outcome, finder->shift) != 0)
    find_showing_faults (finder, outcome, segment);
}

/* Frames that belong to no segment. They lie at @offset in their stream. */
static void
add_unmatched (
    Finder *finder, TkSpanKind kind, guint track, guint64 offset, const TkUnmatched *frames)
{
  const TkManifest *manifest = finder->result->manifest;
  TkSpan span = { manifest->sealed && !manifest->has_holes ? kind : TK_SPAN_UNLISTED, TK_NO_SEGMENT,
    TK_NO_SEGMENT, { offset, frames->size }, frames->time, .has_track = TRUE,
    .track = (guint8) track };

  if (frames->size == 0)
    return;
  if (span.time.start != TK_NO_TIME && finder->has_clock)
    span.time = (TkPeriod){ MAX (span.time.start - finder->shift, 0),
      MAX (span.time.end - finder->shift, 0) };
  else
    span.time = TK_NO_PERIOD;
  span.frames = kind == TK_SPAN_ADDED ? (guint32) MIN (frames->frames, G_MAXUINT32) : 0;
  g_array_append_val (finder->spans[span.kind], span);
}

static void
note_padding (const Finder *finder)
{
  const TkTrackFinding *track = finder->track;
  const gboolean is_sound =
      tk_frame_list_is_of_sound (tk_segment_list_at (track->list, 0)->frame_list);
  gboolean reveals = FALSE, spares = FALSE;

  for (guint i = 0; i < track->outcomes->len && !finder->result->is_clip; i++) {
    reveals |= g_array_index (track->outcomes, TkOutcome, i).reveals_padding;
    spares |= g_array_index (track->outcomes, TkOutcome, i).spared > 0;
  }
  if (reveals)
    tk_remarks_add (&finder->result->notes,
        "track %u plays an encoder's padding at an end of its sound, which the original hid",
        track->track);
  if (spares && !track->is_absent)
    tk_remarks_add (&finder->result->notes,
        is_sound
            ? "track %u lacks packets at its ends that were hidden, or are an encoder's padding"
            : "track %u lacks or repeats units that change no picture, as muxers do",
        track->track);
}

static void
find_in_track (Finder *finder)
{
  const TkTrackFinding *track = finder->track;
  const TkOutcome *last = &g_array_index (track->outcomes, TkOutcome, track->outcomes->len - 1);
  const TkPeriod *period = finder->options->indices ? NULL : finder->options->period;
  guint lead = 0;

  for (guint i = 0; period && i < track->outcomes->len; i++) {
    const TkSegment *segment = tk_segment_list_at (track->list, i);

    if (segment->time.start != TK_NO_TIME && segment->time.start <= period->start &&
        tk_frame_list_is_entry (segment->frame_list, 0))
      lead = i;
  }

  for (guint i = 0; i < track->outcomes->len; i++) {
    const TkSegment *segment = tk_segment_list_at (track->list, i);
    const TkOutcome *outcome = &g_array_index (track->outcomes, TkOutcome, i);

    if (tk_check_options_want (finder->options, segment))
      find_in_segment (finder, outcome, segment);
    else if (period)
      find_outside_period (finder, lead, outcome, segment);
  }

  /* What is left of a frame that was being stored when the recorder stopped. */
  const gboolean is_torn = !finder->is_final && last->missing > 0;
  if (!finder->options->indices ||
      tk_check_options_pass_end (finder->options, finder->result->manifest))
    add_unmatched (finder, is_torn ? TK_SPAN_UNLISTED : TK_SPAN_ADDED, track->track,
        track->list->offset, &track->unmatched);
}

/* The span that is on every track which reaches into it. */
static void
narrow_clip (TkPeriod *span, const TkTrackFinding *track, TkClipEdges edges)
{
  const TkOutcome *outcomes = &g_array_index (track->outcomes, TkOutcome, 0);

  if (edges.shows && (edges.first > 0 || outcomes[0].before > 0))
    span->start = MAX (span->start, outcomes[edges.first].shown.start);
  if (edges.shows && (edges.last + 1 < track->outcomes->len || outcomes[edges.last].after > 0))
    span->end = MIN (span->end, outcomes[edges.last].shown.end);
  span->end = MAX (span->start, span->end);
}

/* One track after another, so that its neighbours are joined. */
static void
add_redacted (Finder *finder)
{
  const GArray *segments = finder->result->manifest->segments;

  for (guint track = 0; finder->result->manifest->cuts && track < TK_MAX_TRACKS; track++) {
    for (guint i = 0; i < segments->len; i++) {
      const TkSegment *segment = tk_segment_at (segments, i);

      if (segment->is_cut && segment->track == track &&
          tk_check_options_want (finder->options, segment))
        add (finder, TK_SPAN_REDACTED, segment, 0);
    }
  }
}

static void
hand_over (Finder *finder)
{
  TkResult *result = finder->result;

  for (TkSpanKind kind = 0; kind < TK_SPAN_KINDS; kind++) {
    g_autoptr (GArray) spans = finder->spans[kind];

    g_array_append_vals (result->spans[tk_span_meanings[kind].group], spans->data, spans->len);
  }
  tk_spans_sort_by_time (result->spans[TK_SPANS_DAMAGED]);
  tk_spans_sort_by_time (result->spans[TK_SPANS_NOT_COVERED]);
  if (result->checked_segments > 0)
    g_array_append_val (result->spans[TK_SPANS_CHECKED], finder->checked);
}

void
tk_frames_add_findings (
    TkResult *result, const TkPairing *pairing, const TkCheckOptions *options, gboolean is_source)
{
  const TkManifest *manifest = result->manifest;
  const TkClip clip = tk_clip_find (pairing);
  g_autofree gint64 *shifts = tk_timing_expect_shifts (pairing);
  Finder finder = {
    .result = result,
    .options = options,
    .is_source = is_source,
    .is_final = manifest->sealed && !manifest->seal.stopped,
    .has_marks = result->weighing->vouched[TK_BY_HASH] != TK_VOUCHED_CONTENT,
    .has_clock = tk_timing_is_known (pairing),
    .checked = { TK_SPAN_CHECKED, TK_NO_SEGMENT, 0, .time = TK_NO_PERIOD },
  };

  for (TkSpanKind kind = 0; kind < TK_SPAN_KINDS; kind++)
    finder.spans[kind] = g_array_new (FALSE, FALSE, sizeof (TkSpan));

  result->clip = clip.shown;

  for (guint i = 0; i < pairing->tracks->len; i++) {
    finder.track = &g_array_index (pairing->tracks, TkTrackFinding, i);
    finder.edges = tk_clip_edges (&clip, finder.track);
    finder.shift = shifts[i];
    find_in_track (&finder);
    note_padding (&finder);
    narrow_clip (&result->clip, finder.track, finder.edges);
  }
  for (guint i = 0; i < pairing->streams->len; i++) {
    const TkStreamFinding *stream = &g_array_index (pairing->streams, TkStreamFinding, i);

    add_unmatched (&finder, TK_SPAN_ADDED_TRACK, stream->stream, 0, &stream->frames);
  }
  if (pairing->demuxed == TK_DEMUXED_PART)
    g_array_append_vals (finder.spans[TK_SPAN_UNREADABLE],
        &(TkSpan){ TK_SPAN_UNREADABLE, TK_NO_SEGMENT, TK_NO_SEGMENT, .time = TK_NO_PERIOD }, 1);
  add_redacted (&finder);
  hand_over (&finder);
}
