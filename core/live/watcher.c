#include "live/watcher.h"

#include "live/record-file.h"
#include "manifest/tracks.h"

/* Frames without a record are told of this often, and not one by one. */
#define STRAY_INTERVAL G_TIME_SPAN_SECOND

typedef struct {
  TkWatcher *watcher;
  guint number;
  TkListing *listing;
  TkFollower *follower;
  gint64 last_arrival;

  TkFrameCounts strays; /* yet to be told */
  gint64 strays_told;
} Track;

struct _TkWatcher {
  TkWatchOptions options;
  TkComparer *comparer;
  TkRecordStream *records;
  Track *tracks[TK_MAX_TRACKS];
  gint64 now;

  gboolean has_all_records;   /* that will come */
  gboolean has_last_records;  /* none was lost since the first that came, up to the seal */
  gboolean has_whole_listing; /* and they are those of the whole recording */

  /* When the sender was last seen to be at which of its times. */
  gboolean has_pace;
  gint64 pace_seen, pace_listed;

  guint64 first_index, records_taken;
  char *recording;
  TkWatchSummary summary;
  gboolean is_concluded;
};

static void
add_up (TkFrameCounts *total, const TkFrameCounts *more)
{
  total->found += more->found;
  total->missing += more->missing;
  total->altered += more->altered;
  total->added += more->added;
  total->unlisted += more->unlisted;
}

static void
tell (TkWatcher *watcher, const TkWatchVerdict *verdict)
{
  TkWatchSummary *summary = &watcher->summary;

  add_up (&summary->frames, &verdict->frames);
  summary->verdict = tk_verdict_worse (summary->verdict, verdict->verdict);
  summary->segments += verdict->segment != NULL;
  summary->intact_segments += verdict->verdict == TK_VERDICT_INTACT;
  watcher->is_concluded = FALSE;
  watcher->options.judged (verdict, watcher->options.data);
}

static void
tell_strays (Track *track)
{
  const TkWatchVerdict verdict = { track->strays.added > 0 ? TK_VERDICT_MODIFIED
                                                           : TK_VERDICT_INCOMPLETE,
    track->number, NULL, track->strays };

  if (track->strays.added + track->strays.unlisted == 0)
    return;
  track->strays = (TkFrameCounts){ 0 };
  track->strays_told = track->watcher->now;
  tell (track->watcher, &verdict);
}

static void
set_pace (TkWatcher *watcher, gint64 seen, gint64 listed)
{
  if (listed == TK_NO_TIME)
    return;
  watcher->has_pace = TRUE;
  watcher->pace_seen = seen;
  watcher->pace_listed = listed;
}

static void
take_outcome (const TkOutcome *outcome, gpointer data)
{
  Track *track = data;
  const TkSegment *segment = &tk_listing_get (track->listing, outcome->number)->segment;
  TkWatchVerdict verdict = { TK_VERDICT_INTACT, track->number, segment,
    { outcome->found, outcome->missing, outcome->altered, outcome->added } };

  /* The digest alone does not say which. */
  if (outcome->differs)
    verdict.frames = (TkFrameCounts){ .altered = outcome->found ? outcome->found : segment->frames,
      .added = outcome->added };
  if (verdict.frames.altered > 0 || verdict.frames.added > 0)
    verdict.verdict = TK_VERDICT_MODIFIED;
  else if (!outcome->whole || outcome->unproved)
    verdict.verdict = TK_VERDICT_INCOMPLETE;

  if (outcome->shows)
    set_pace (track->watcher, track->last_arrival, outcome->shown.end);
  tell_strays (track);
  tell (track->watcher, &verdict);
}

static void
take_strays (const TkStrays *strays, gboolean past_end, gpointer data)
{
  Track *track = data;

  past_end |= track->watcher->has_whole_listing && track->listing->end == 0;
  *(past_end ? &track->strays.added : &track->strays.unlisted) +=
      MAX (strays->frames, past_end ? 1U : 0U);
}

static void
close_listing (const Track *track)
{
  track->listing->complete = track->watcher->has_all_records;
  track->listing->has_last = track->watcher->has_last_records;
}

static Track *
get_track (TkWatcher *watcher, guint number)
{
  if (!watcher->tracks[number]) {
    Track *track = watcher->tracks[number] = g_new0 (Track, 1);

    *track = (Track){ watcher, number, tk_listing_new () };
    close_listing (track);
    track->follower = tk_follower_new (track->listing, watcher->comparer,
        &(TkFollowOptions){ .judged = take_outcome, .strayed = take_strays, .data = track });
  }
  return watcher->tracks[number];
}

static void
close_listings (TkWatcher *watcher)
{
  watcher->has_all_records = TRUE;
  for (guint i = 0; i < TK_MAX_TRACKS; i++)
    if (watcher->tracks[i])
      close_listing (watcher->tracks[i]);
}

static void
take_beginning (const char *recording, const TkShape *shape, gpointer data)
{
  TkWatcher *watcher = data;

  watcher->summary.recording = watcher->recording = g_strdup (recording);
  tk_comparer_set_shape (watcher->comparer, shape);
}

static void
take_segment (const TkSegment *segment, gpointer data)
{
  TkWatcher *watcher = data;

  watcher->first_index = watcher->records_taken++ == 0 ? segment->index : watcher->first_index;
  tk_listing_add (get_track (watcher, segment->track)->listing, segment, watcher->now);
  if (!watcher->has_pace && watcher->records)
    set_pace (watcher, watcher->now, segment->time.end);
}

static void
take_seal (const TkSeal *seal, gboolean is_whole, gpointer data)
{
  TkWatcher *watcher = data;

  watcher->summary.sealed = TRUE;
  watcher->summary.top = seal->top;
  watcher->has_whole_listing = is_whole;
  watcher->has_last_records = watcher->first_index + watcher->records_taken == seal->segments;
  close_listings (watcher);
}

static void
take_fault (const char *sentence, gpointer data)
{
  TkWatcher *watcher = data;

  watcher->summary.verdict = TK_VERDICT_MODIFIED;
  watcher->summary.faults++;
  watcher->is_concluded = FALSE;
  watcher->options.faulted (sentence, watcher->options.data);
}

static gboolean
is_all_judged (const TkWatcher *watcher)
{
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    const Track *track = watcher->tracks[i];

    if (track &&
        (tk_follower_position (track->follower) < track->listing->end ||
            tk_follower_waits_since (track->follower) != G_MAXINT64 ||
            track->strays.added + track->strays.unlisted > 0))
      return FALSE;
  }
  return TRUE;
}

TkWatchSummary
tk_watcher_summary (const TkWatcher *watcher)
{
  TkWatchSummary summary = watcher->summary;

  if (!watcher->has_whole_listing || !is_all_judged (watcher))
    summary.verdict = tk_verdict_worse (summary.verdict, TK_VERDICT_INCOMPLETE);
  return summary;
}

static gboolean
conclude (TkWatcher *watcher, gboolean is_over, GError **error)
{
  const GError *failure = tk_comparer_failure (watcher->comparer);

  if (failure) {
    g_propagate_error (error, g_error_copy (failure));
    return FALSE;
  }
  if (!watcher->is_concluded && (is_over || (watcher->summary.sealed && is_all_judged (watcher)))) {
    const TkWatchSummary summary = tk_watcher_summary (watcher);

    watcher->is_concluded = TRUE;
    watcher->options.concluded (&summary, watcher->options.data);
  }
  return TRUE;
}

/* Records may be far ahead of their frames, as those in a file are. So a segment is not overdue
 * before the sender can have reached its end. */
static gboolean
is_overdue (const TkWatcher *watcher, const Track *track)
{
  const TkListed *listed = tk_listing_get (track->listing, tk_follower_position (track->follower));

  if (!listed || tk_follower_waits_since (track->follower) != G_MAXINT64 ||
      (!watcher->has_pace && !watcher->records))
    return FALSE;

  gint64 since = MAX (listed->since, track->last_arrival);
  if (watcher->has_pace && listed->segment.time.end != TK_NO_TIME)
    since = MAX (since, watcher->pace_seen + listed->segment.time.end - watcher->pace_listed);
  return watcher->now - since >= watcher->options.max_wait;
}

static void
advance (TkWatcher *watcher, Track *track)
{
  tk_follower_advance (track->follower, watcher->now - watcher->options.max_wait);
  while (is_overdue (watcher, track))
    tk_follower_give_up (track->follower);
  if (watcher->now - track->strays_told >= STRAY_INTERVAL)
    tell_strays (track);
  tk_listing_forget (track->listing, tk_follower_position (track->follower));
}

gboolean
tk_watcher_tick (TkWatcher *watcher, gint64 now, GError **error)
{
  watcher->now = now;
  for (guint i = 0; i < TK_MAX_TRACKS; i++)
    if (watcher->tracks[i])
      advance (watcher, watcher->tracks[i]);
  return conclude (watcher, FALSE, error);
}

gboolean
tk_watcher_take_frames (TkWatcher *watcher, const TkFrames *frames, gint64 now, GError **error)
{
  g_autoptr (TkArrival) arrival = tk_arrival_new (frames, now, error);
  Track *track = get_track (watcher, frames->track);

  if (!arrival)
    return FALSE;
  watcher->now = track->last_arrival = now;
  tk_follower_add (track->follower, arrival);
  advance (watcher, track);
  return conclude (watcher, FALSE, error);
}

gboolean
tk_watcher_take_records (
    TkWatcher *watcher, const char *text, gsize size, gint64 now, GError **error)
{
  watcher->now = now;
  return tk_record_stream_take (watcher->records, text, size, error) &&
      tk_watcher_tick (watcher, now, error);
}

gboolean
tk_watcher_end_records (TkWatcher *watcher, gint64 now, GError **error)
{
  watcher->now = now;
  if (watcher->records && !tk_record_stream_end (watcher->records, error))
    return FALSE;
  close_listings (watcher);
  return tk_watcher_tick (watcher, now, error);
}

gboolean
tk_watcher_expects_records (const TkWatcher *watcher)
{
  return !watcher->has_all_records;
}

gboolean
tk_watcher_finish (TkWatcher *watcher, GError **error)
{
  if (watcher->records && !tk_record_stream_end (watcher->records, error))
    return FALSE;
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    if (watcher->tracks[i]) {
      tk_follower_finish (watcher->tracks[i]->follower);
      tell_strays (watcher->tracks[i]);
    }
  }
  return conclude (watcher, TRUE, error);
}

TkWatcher *
tk_watcher_new (const TkWatchOptions *options, GError **error)
{
  g_autoptr (TkWatcher) watcher = g_new0 (TkWatcher, 1);
  const TkRecordListener listener = { take_beginning, take_segment, take_seal, take_fault,
    watcher };
  TkShape shape;

  watcher->options = *options;
  tk_shape_parse (&shape, NULL, NULL);
  watcher->comparer = tk_comparer_new (&shape, &options->backend, error);
  if (!watcher->comparer)
    return NULL;

  if (!options->manifest)
    watcher->records = tk_record_stream_new (options->trust, &listener);
  else if (tk_record_file_read (options->manifest, options->trust, &listener, error))
    close_listings (watcher);
  else
    return NULL;
  return g_steal_pointer (&watcher);
}

void
tk_watcher_free (TkWatcher *watcher)
{
  if (!watcher)
    return;
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    if (watcher->tracks[i]) {
      tk_follower_free (watcher->tracks[i]->follower);
      tk_listing_free (watcher->tracks[i]->listing);
      g_free (watcher->tracks[i]);
    }
  }
  tk_record_stream_free (watcher->records);
  tk_comparer_free (watcher->comparer);
  g_free (watcher->recording);
  g_free (watcher);
}
