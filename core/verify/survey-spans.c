#include "verify/survey-spans.h"

#include "verify/bearing.h"
#include "verify/clip.h"
#include "verify/timing.h"

typedef struct {
  TkReport *report;
  const TkCheckOptions *options;
  gboolean is_final;  /* the recorder saw the end of its stream */
  gboolean has_marks; /* that count: a top does not pin them */
  gboolean has_clock; /* some frame was found, which ties the times of the container to ours */
  TkSpan checked;

  /* Of the track at hand. */
  const TkTrackFinding *track;
  TkClipEdges edges;
  gint64 shift;
  GArray *spans[TK_SPAN_KINDS]; /* apart, so that neighbours of one kind are joined */
} Judge;

static TkSpan *
add (Judge *judge, TkSpanKind kind, const TkSegment *segment, guint64 frames)
{
  TkSpan *span = tk_spans_add_segment (judge->spans[kind], kind, segment);

  span->frames = (guint32) MIN (span->frames + frames, G_MAXUINT32);
  return span;
}

/* @time is the part of @segment that is not in the file. The two ends of a clip go to different
 * @spans, or they would be joined. */
static void
add_left_out (Judge *judge, GArray *spans, TkSpanKind kind, const TkSegment *segment, TkPeriod time)
{
  const TkCheckOptions *options = judge->options;
  const gboolean is_asked = options->period ? tk_period_overlaps (time, *options->period)
                                            : options->indices || !options->takes_excerpts;
  TkSegment part = *segment;

  part.time = time;
  judge->report->is_clip |= kind == TK_SPAN_OMITTED;
  if (is_asked || kind != TK_SPAN_OMITTED)
    tk_spans_add_segment (spans, kind, &part);
}

/* Returns whether frames are missing or hidden for no good reason. */
static gboolean
judge_ends (Judge *judge, const TkOutcome *outcome, const TkSegment *segment)
{
  const TkClipEdges *edges = &judge->edges;
  const guint64 all = outcome->before + outcome->between + outcome->after;
  const gboolean is_first = !edges->shows || outcome->number <= edges->first;
  const gboolean is_last = !edges->shows || outcome->number >= edges->last;
  const guint64 before = is_first ? outcome->before : 0;
  const guint64 after = !is_last ? 0 : outcome->shows ? outcome->after : all;
  /* Decoding starts at a keyframe, so a clip may well hide what is before it; but not its end. */
  const gboolean hides_end = outcome->hides_end && !tk_roster_is_of_sound (segment->roster);
  guint64 excused = 0;

  if (before > 0 && edges->start_is_cut) {
    add_left_out (judge, judge->report->not_covered, TK_SPAN_OMITTED, segment,
        outcome->shows ? (TkPeriod){ segment->time.start, outcome->shown.start } : segment->time);
    excused += before;
  }
  if (after > 0 && excused < all && !hides_end && (edges->end_is_cut || !judge->is_final)) {
    add_left_out (judge, judge->spans[TK_SPAN_OMITTED],
        judge->is_final ? TK_SPAN_OMITTED : TK_SPAN_UNSTORED, segment,
        outcome->shows ? (TkPeriod){ outcome->shown.end, segment->time.end } : segment->time);
    excused += after;
  }
  return excused < all;
}

static gboolean
judge_content (Judge *judge, const TkOutcome *outcome, const TkSegment *segment, gboolean lacks)
{
  if (outcome->differs || outcome->altered > 0 || (lacks && outcome->added > 0))
    add (judge, TK_SPAN_DIFFERS, segment, outcome->differs ? 0 : outcome->altered);
  else if (outcome->added > 0)
    add (judge, TK_SPAN_ADDED, segment, outcome->added);
  else if (lacks && judge->track->is_absent)
    add (judge, TK_SPAN_MISSING_TRACK, segment, 0);
  else if (lacks &&
      outcome->hidden > (outcome->missing > 0)) /* a decoder skips the first of any sound */
    add (judge, TK_SPAN_HIDDEN, segment, outcome->hidden);
  else if (lacks)
    add (judge, TK_SPAN_DROPPED, segment, outcome->missing);
  else
    return TRUE;
  return FALSE;
}

static gboolean
judge_showing (Judge *judge, const TkOutcome *outcome, const TkSegment *segment)
{
  const gint64 error = tk_timing_error (outcome, judge->shift);

  if (error != 0) {
    TkSpan *span = add (judge, TK_SPAN_RETIMED, segment, 0);

    span->change = ABS (error) > ABS (span->change) ? error : span->change;
  }
  if (outcome->turned)
    add (judge, TK_SPAN_TURNED, segment, 0);
  return error == 0 && !outcome->turned;
}

static void
judge_segment (Judge *judge, const TkOutcome *outcome, const TkSegment *segment)
{
  const gboolean lacks = judge_ends (judge, outcome, segment);
  const gboolean is_sound =
      judge_content (judge, outcome, segment, lacks) && judge_showing (judge, outcome, segment);

  if (is_sound && !outcome->shows)
    return;
  judge->report->checked_segments++;
  judge->checked.first_segment = MIN (judge->checked.first_segment, segment->index);
  judge->checked.last_segment = MAX (judge->checked.last_segment, segment->index);
  judge->checked.bytes.size += segment->size;
  tk_period_include (&judge->checked.time, segment->time);

  if (!is_sound)
    return;
  if (segment->lost)
    add (judge, TK_SPAN_LOST, segment, 0);
  else if (outcome->unproved || (!outcome->whole && !judge->has_marks))
    add (judge, TK_SPAN_UNPROVED, segment, 0);
  else if (outcome->unturned)
    add (judge, TK_SPAN_UNTURNED, segment, 0);
  else if (outcome->untimed)
    add (judge, TK_SPAN_UNTIMED, segment, 0);
  else
    judge->report->intact_segments++;
}

/* Of a segment outside the period, only the faults count that bear on it. */
static void
judge_outsider (
    Judge *judge, const TkBearing *bearing, const TkOutcome *outcome, const TkSegment *segment)
{
  const gboolean leads_in = tk_bearing_leads_in (bearing, outcome);
  const gboolean lacks = leads_in && judge_ends (judge, outcome, segment);

  if ((leads_in || tk_bearing_intrudes (bearing, outcome)) &&
      !judge_content (judge, outcome, segment, lacks))
    return;
  if (tk_timing_error (outcome, judge->shift) != 0)
    judge_showing (judge, outcome, segment);
}

/* @frames lie at @offset in their stream. */
static void
add_strays (Judge *judge, TkSpanKind kind, guint track, guint64 offset, const TkStrays *frames)
{
  TkSpan span = { judge->report->manifest->sealed ? kind : TK_SPAN_UNLISTED, TK_NO_SEGMENT,
    TK_NO_SEGMENT, { offset, frames->size }, frames->time, .has_track = TRUE,
    .track = (guint8) track };

  if (frames->size == 0)
    return;
  if (span.time.start != TK_NO_TIME && judge->has_clock)
    span.time = (TkPeriod){ MAX (span.time.start - judge->shift, 0),
      MAX (span.time.end - judge->shift, 0) };
  else
    span.time = TK_NO_PERIOD;
  span.frames = kind == TK_SPAN_ADDED ? (guint32) MIN (frames->frames, G_MAXUINT32) : 0;
  g_array_append_val (judge->spans[span.kind], span);
}

static void
judge_track (Judge *judge)
{
  const TkTrackFinding *track = judge->track;
  const TkOutcome *last = &g_array_index (track->outcomes, TkOutcome, track->outcomes->len - 1);
  const TkPeriod *period = judge->options->indices ? NULL : judge->options->period;
  const TkBearing bearing =
      tk_bearing_of (track->listing, period ? *period : TK_NO_PERIOD, judge->shift);

  for (guint i = 0; i < track->outcomes->len; i++) {
    const TkSegment *segment = &tk_listing_get (track->listing, i)->segment;
    const TkOutcome *outcome = &g_array_index (track->outcomes, TkOutcome, i);

    if (tk_check_options_want (judge->options, segment))
      judge_segment (judge, outcome, segment);
    else if (period)
      judge_outsider (judge, &bearing, outcome, segment);
  }

  /* What is left of a frame that was being stored when the recorder stopped. */
  const gboolean is_torn = !judge->is_final && last->missing > 0;
  if (!judge->options->indices ||
      tk_check_options_pass_end (judge->options, judge->report->manifest))
    add_strays (judge, is_torn ? TK_SPAN_UNLISTED : TK_SPAN_ADDED, track->track,
        track->listing->offset, &track->strays);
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

static void
hand_over (Judge *judge)
{
  TkReport *report = judge->report;

  for (TkSpanKind kind = 0; kind < TK_SPAN_KINDS; kind++) {
    g_autoptr (GArray) spans = judge->spans[kind];

    g_array_append_vals (
        kind < TK_SPAN_UNLISTED ? report->damaged : report->not_covered, spans->data, spans->len);
  }
  tk_spans_sort_by_time (report->damaged);
  tk_spans_sort_by_time (report->not_covered);
  if (report->checked_segments > 0)
    g_array_append_val (report->checked, judge->checked);
}

void
tk_report_add_survey (TkReport *report, const TkSurvey *survey, const TkCheckOptions *options)
{
  const TkManifest *manifest = report->manifest;
  const TkClip clip = tk_clip_find (survey);
  g_autofree gint64 *shifts = tk_timing_expect_shifts (survey);
  Judge judge = {
    .report = report,
    .options = options,
    .is_final = manifest->sealed && !manifest->seal.stopped,
    .has_marks = !tk_manifest_has_top (manifest, options->evidence.expected),
    .has_clock = tk_timing_is_known (survey),
    .checked = { TK_SPAN_CHECKED, TK_NO_SEGMENT, 0, .time = TK_NO_PERIOD },
  };

  for (TkSpanKind kind = 0; kind < TK_SPAN_KINDS; kind++)
    judge.spans[kind] = g_array_new (FALSE, FALSE, sizeof (TkSpan));
  report->is_container = TRUE;
  report->clip = clip.shown;

  for (guint i = 0; i < survey->tracks->len; i++) {
    judge.track = &g_array_index (survey->tracks, TkTrackFinding, i);
    judge.edges = tk_clip_edges (&clip, judge.track);
    judge.shift = shifts[i];
    judge_track (&judge);
    narrow_clip (&report->clip, judge.track, judge.edges);
  }
  for (guint i = 0; i < survey->streams->len; i++) {
    const TkStreamFinding *stream = &g_array_index (survey->streams, TkStreamFinding, i);

    add_strays (&judge, TK_SPAN_ADDED_TRACK, stream->stream, 0, &stream->frames);
  }
  if (survey->demuxed == TK_DEMUXED_PART)
    g_array_append_vals (judge.spans[TK_SPAN_UNREADABLE],
        &(TkSpan){ TK_SPAN_UNREADABLE, TK_NO_SEGMENT, TK_NO_SEGMENT, .time = TK_NO_PERIOD }, 1);
  hand_over (&judge);
}
