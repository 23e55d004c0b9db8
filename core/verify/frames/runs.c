/* A run is cut so that verifying it finds a clip, by the rules of clip.c. */
#include "verify/frames/runs.h"

#include "verify/frames/compare.h"

/* The other tracks may start this much later than the keyframe of a run. */
#define START_SLACK 100000

/* The longest that a packet of sound reaches past a cut. */
#define END_MARGIN 150000

typedef struct {
  gint64 start, end; /* as those of a TkStretch */
  TkPeriod time;
  guint entry; /* the leader's first packet */
} Run;

struct _TkRuns {
  const TkResult *result;
  gboolean can_hide;
  TkPeriod recording;
  GArray *tracks;              /* of TkProvedTrack */
  const TkProvedTrack *leader; /* the first video, or else the first sound */
  GArray *runs;                /* of Run */
};

#define track_at(runs, number) (&g_array_index ((runs)->tracks, TkProvedTrack, number))
#define stretch_at(track, number) (&g_array_index ((track)->stretches, TkStretch, number))

/* The first that ends after @time, or NULL. */
static const TkStretch *
find_stretch (const TkProvedTrack *track, gint64 time)
{
  for (guint i = 0; i < track->stretches->len; i++)
    if (stretch_at (track, i)->end > time)
      return stretch_at (track, i);
  return NULL;
}

/* A subtitle that is not proved costs its track, and not the pictures that go with it. */
static gboolean
is_taken (const TkProvedTrack *track)
{
  return track->stretches->len > 0 &&
      (!track->is_aside ||
          (stretch_at (track, 0)->start == G_MININT64 && stretch_at (track, 0)->end == G_MAXINT64));
}

/* When a player first shows a frame if it starts at the packet @entry. */
static gint64
find_first_shown (const TkProvedTrack *track, const TkStretch *stretch, guint entry)
{
  gint64 first = G_MAXINT64;

  if (!tk_proved_packet (track, entry)->is_hidden)
    return tk_proved_packet (track, entry)->time;
  for (guint i = entry; i < stretch->to; i++)
    if (!tk_proved_packet (track, i)->is_hidden)
      first = MIN (first, tk_proved_packet (track, i)->time);
  return first;
}

/* The first packet to start at that shows nothing before @time, or the end of @stretch. */
static guint
find_entry (const TkProvedTrack *track, const TkStretch *stretch, gint64 time, gboolean can_hide)
{
  guint entry = stretch->from;

  for (; entry < stretch->to; entry++) {
    const TkPacketFinding *packet = tk_proved_packet (track, entry);

    if (packet->is_entry && (!packet->is_hidden || (can_hide && !track->is_sound)) &&
        find_first_shown (track, stretch, entry) >= time)
      break;
  }
  return entry;
}

/* Moves the start of @run to the leader's next keyframe, and its end back to a frame's. Returns
 * whether anything is left. */
static gboolean
fit (const TkRuns *runs, Run *run)
{
  const TkProvedTrack *leader = runs->leader;
  const TkStretch *stretch = find_stretch (leader, run->start);
  const gint64 soonest = runs->recording.start + TK_CUT_SLACK + END_MARGIN;
  const gint64 latest = MIN (run->end, runs->recording.end - TK_CUT_SLACK - END_MARGIN);
  const gboolean is_cut = run->start != G_MININT64;

  run->entry =
      find_entry (leader, stretch, is_cut ? run->start - START_SLACK : run->start, runs->can_hide);
  if (run->entry == stretch->to)
    return FALSE;

  const gboolean has_lead = tk_proved_packet (leader, run->entry)->is_hidden;
  if (is_cut && !has_lead)
    run->entry = MAX (run->entry, find_entry (leader, stretch, soonest, FALSE));
  if (run->entry == stretch->to)
    return FALSE;
  run->time = (TkPeriod){ find_first_shown (leader, stretch, run->entry), runs->recording.end };
  if (is_cut || (!leader->is_sound && run->entry != find_entry (leader, stretch, G_MININT64, TRUE)))
    run->start = run->time.start;
  else if (!has_lead)
    run->time.start = runs->recording.start;

  if (run->end != G_MAXINT64) {
    run->end = stretch->end <= latest ? stretch->end : run->time.start;
    for (guint i = run->entry; i < stretch->to; i++)
      if (tk_proved_packet (leader, i)->time <= latest)
        run->end = MAX (run->end, tk_proved_packet (leader, i)->time);
    run->time.end = run->end = MIN (run->end, stretch->end);
  }
  return run->time.start < run->time.end;
}

/* Each step takes the stretches that end first after @time. */
static void
find_runs (TkRuns *runs)
{
  for (gint64 time = G_MININT64; time != G_MAXINT64;) {
    Run run = { time, G_MAXINT64 };

    for (guint i = 0; i < runs->tracks->len; i++) {
      const TkStretch *stretch = find_stretch (track_at (runs, i), time);

      if (!is_taken (track_at (runs, i)))
        continue;
      if (!stretch)
        return;
      run.start = MAX (run.start, stretch->start);
      run.end = MIN (run.end, stretch->end);
    }
    time = run.end;
    if (run.start < run.end && fit (runs, &run))
      g_array_append_val (runs->runs, run);
  }
}

TkRuns *
tk_runs_new (const TkResult *result, const TkPairing *pairing, gboolean can_hide)
{
  TkRuns *runs = TK_NEW (TkRuns, result, can_hide, TK_NO_PERIOD,
      g_array_new (FALSE, FALSE, sizeof (TkProvedTrack)), NULL,
      g_array_new (FALSE, FALSE, sizeof (Run)));

  g_array_set_clear_func (runs->tracks, (GDestroyNotify) tk_proved_track_clear);
  g_array_set_size (runs->tracks, pairing->tracks->len);
  for (guint i = 0; i < pairing->tracks->len; i++) {
    TkProvedTrack *track = track_at (runs, i);

    tk_proved_track_init (track, &g_array_index (pairing->tracks, TkTrackFinding, i), result);
    tk_period_include (&runs->recording, track->finding->list->time);
    if (is_taken (track) && !track->is_aside &&
        (!runs->leader || (runs->leader->is_sound && !track->is_sound)))
      runs->leader = track;
  }
  if (runs->leader)
    find_runs (runs);
  return runs;
}

void
tk_runs_free (TkRuns *runs)
{
  g_array_unref (runs->tracks);
  g_array_unref (runs->runs);
  g_free (runs);
}

guint
tk_runs_count (const TkRuns *runs)
{
  return runs->runs->len;
}

TkPeriod
tk_runs_time (const TkRuns *runs, guint number)
{
  return g_array_index (runs->runs, Run, number).time;
}

gboolean
tk_runs_lack_track (const TkRuns *runs, guint track)
{
  for (guint i = 0; i < runs->tracks->len; i++)
    if (track_at (runs, i)->finding->track == track)
      return !is_taken (track_at (runs, i));
  return FALSE;
}

/* Sound that is whole keeps the padding with which it starts. */
static guint
find_first_packet (
    const TkRuns *runs, const Run *run, const TkProvedTrack *track, const TkStretch *stretch)
{
  guint first = track == runs->leader ? run->entry : find_entry (track, stretch, run->start, FALSE);

  while (run->start == G_MININT64 && first > stretch->from &&
      tk_segment_list_is_padding (track->finding->list, tk_proved_packet (track, first - 1)->first))
    first--;
  return first;
}

/* Those that the manifest lists, as far as it does; else the container's, at the packets' size. */
static TkTraits
choose_traits (const TkRuns *runs, const TkTrackFinding *track, const TkFrameList *list)
{
  const gboolean is_listed = list->traits && tk_frames_believes_lines (runs->result);
  TkTraits traits = is_listed ? *list->traits : track->stated;

  for (TkTrait side = TK_TRAIT_WIDTH; side <= TK_TRAIT_HEIGHT; side++)
    if (!is_listed || traits.values[side] == 0)
      traits.values[side] = track->own.values[side];
  return traits;
}

/* Narrows @chosen to what is not cut, and returns the last segment of that, or NULL for nothing.
 * Only a packet of samples can lie in several segments. */
static const TkSegment *
leave_out_cuts (const TkSegmentList *list, const TkPacketFinding *packet,
    const TkManifest *redacted, TkChosenPacket *chosen)
{
  const TkSegment *first = tk_segment_list_at (list, TK_PLACE_SEGMENT (packet->first)),
                  *kept = NULL;
  const double rate =
      (double) first->frames / (double) MAX (first->time.end - first->time.start, 1);
  gint64 samples = -(gint64) ((double) (packet->time - first->time.start) * rate + 0.5);

  for (guint64 number = TK_PLACE_SEGMENT (packet->first); number <= TK_PLACE_SEGMENT (packet->last);
       number++) {
    const TkSegment *segment = tk_segment_list_at (list, number);
    const gboolean is_cut = segment->index >= redacted->segments->len ||
        tk_segment_at (redacted->segments, segment->index)->is_cut;

    if (is_cut && kept) {
      chosen->kept_end = samples;
      break;
    }
    if (!is_cut && !kept && segment != first) {
      chosen->kept_from = samples;
      chosen->time += segment->time.start - packet->time;
    }
    kept = is_cut ? NULL : segment;
    samples += (gint64) segment->frames;
  }
  return kept;
}

static void
choose_packets (const TkRuns *runs, const Run *run, const TkProvedTrack *track,
    const TkManifest *redacted, GArray *streams)
{
  const TkStretch *stretch = find_stretch (track, run->start);
  const guint first = find_first_packet (runs, run, track, stretch);

  if (first == stretch->to || tk_proved_packet (track, first)->time >= run->end)
    return;

  const TkPacketFinding *entry = tk_proved_packet (track, first);
  const TkFrameList *list =
      tk_segment_list_at (track->finding->list, TK_PLACE_SEGMENT (entry->first))->frame_list;
  TkChosenStream stream = { track->finding->stream,
    g_array_new (FALSE, FALSE, sizeof (TkChosenPacket)), tk_proved_track_end (track, stretch),
    choose_traits (runs, track->finding, list), list->orientation, track->is_aside };
  gint64 kept_end = G_MININT64;

  for (const TkPacketFinding *packet = entry; packet < entry + (stretch->to - first); packet++) {
    if (packet->time >= run->end) {
      stream.end = track->is_sound ? packet->time : run->end;
      break;
    }
    /* In an open group, the pictures that are shown before its keyframe need the group before. */
    if (!track->is_sound && run->start != G_MININT64 && packet->time < entry->time)
      continue;

    TkChosenPacket chosen = { packet->number, packet->time - run->time.start, packet->is_entry };
    const TkSegment *kept =
        redacted ? leave_out_cuts (track->finding->list, packet, redacted, &chosen) : NULL;
    if (kept)
      kept_end = MAX (kept_end, MAX (kept->time.end, packet->time + 1));
    if (kept || !redacted)
      g_array_append_val (stream.packets, chosen);
  }
  stream.end = (redacted ? MIN (stream.end, MAX (kept_end, 0)) : stream.end) - run->time.start;
  if (stream.packets->len > 0)
    g_array_append_val (streams, stream);
  else
    g_array_unref (stream.packets);
}

static void
clear_stream (gpointer stream)
{
  g_array_unref (((TkChosenStream *) stream)->packets);
}

GArray *
tk_runs_choose (const TkRuns *runs, guint number, const TkManifest *redacted)
{
  GArray *streams = g_array_new (FALSE, FALSE, sizeof (TkChosenStream));

  g_array_set_clear_func (streams, clear_stream);
  for (guint i = 0; i < runs->tracks->len; i++)
    if (is_taken (track_at (runs, i)))
      choose_packets (
          runs, &g_array_index (runs->runs, Run, number), track_at (runs, i), redacted, streams);
  return streams;
}
