#include "verify/live/watcher.h"

#include "frames/formats.h"
#include "manifest/embedded/embedded.h"
#include "verify/judge.h"
#include "verify/live/receiver.h"

/* Frames without a record are told of this often, and not one by one. */
#define UNMATCHED_INTERVAL G_TIME_SPAN_SECOND

typedef struct {
  TkWatcher *watcher;
  guint number;
  TkSegmentList *list;
  TkFollower *follower;
  gint64 last_arrival;
  char format[TK_MAX_FORMAT_LENGTH + 1]; /* of its latest record */

  TkFrameCounts unmatched; /* yet to be told */
  gint64 unmatched_told;
} Track;

struct _TkWatcher {
  TkWatchOptions options;
  TkComparer *comparer;
  TkReceiver *records; /* one of these two */
  TkManifest *manifest;
  Track *tracks[TK_MAX_TRACKS];
  gint64 now;

  gboolean has_all_records;  /* that will come */
  gboolean has_last_records; /* none was lost since the first that came, up to the seal */
  gboolean has_every_record; /* and they are those of the whole recording */
  gboolean has_first_forms;

  /* When the sender was last seen to be at which of its times. */
  gboolean has_pace;
  gint64 pace_seen, pace_listed;

  guint64 first_index, records_taken;
  char *recording;

  /* Of the records that ride in the video, which keep their order. */
  gboolean has_embedded, lacks_embedded;
  TkRecord latest;

  TkWatchSummary summary;
  guint64 kinds; /* a bit for each TkSpanKind that was found */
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
tell (TkWatcher *watcher, TkWatchVerdict *verdict, TkSpanKind kind)
{
  TkWatchSummary *summary = &watcher->summary;

  add_up (&summary->frames, &verdict->frames);
  watcher->kinds |= (guint64) 1 << kind;
  verdict->verdict = tk_judge_live ((guint64) 1 << kind, 0, TRUE);
  summary->segments += verdict->segment != NULL;
  summary->intact_segments += verdict->verdict == TK_VERDICT_INTACT;
  watcher->is_concluded = FALSE;
  watcher->options.judged (verdict, watcher->options.data);
}

static void
tell_unmatched (Track *track)
{
  TkWatchVerdict verdict = { .track = track->number, .frames = track->unmatched };

  if (track->unmatched.added + track->unmatched.unlisted == 0)
    return;
  track->unmatched = (TkFrameCounts){ 0 };
  track->unmatched_told = track->watcher->now;
  tell (track->watcher, &verdict, verdict.frames.added > 0 ? TK_SPAN_ADDED : TK_SPAN_UNLISTED);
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
  const TkSegment *segment = tk_segment_list_at (track->list, outcome->number);
  guint64 unused;
  const TkSpanKind damage = tk_outcome_find_damage (outcome, outcome->missing > 0, &unused);
  TkWatchVerdict verdict = { .track = track->number,
    .segment = segment,
    .frames = { outcome->found, outcome->missing, outcome->altered, outcome->added } };

  /* The digest does not say which frames differ, so all count as altered. */
  if (outcome->differs)
    verdict.frames = (TkFrameCounts){ .altered = outcome->found ? outcome->found : segment->frames,
      .added = outcome->added };

  if (outcome->shows)
    set_pace (track->watcher, track->last_arrival, outcome->shown.end);
  tell_unmatched (track);
  tell (track->watcher, &verdict,
      damage != TK_SPAN_CHECKED ? damage : tk_outcome_find_doubt (outcome, segment, TRUE));
}

static void
take_unmatched (const TkUnmatched *unmatched, gboolean past_end, gpointer data)
{
  Track *track = data;

  past_end |= track->watcher->has_every_record && track->list->end == 0;
  *(past_end ? &track->unmatched.added : &track->unmatched.unlisted) +=
      MAX (unmatched->frames, past_end ? 1U : 0U);
}

static void
close_list (const Track *track)
{
  track->list->complete = track->watcher->has_all_records;
  track->list->has_last = track->watcher->has_last_records;
}

static Track *
get_track (TkWatcher *watcher, guint number)
{
  if (!watcher->tracks[number]) {
    Track *track = watcher->tracks[number] = g_new0 (Track, 1);

    *track = (Track){ watcher, number, tk_segment_list_new () };
    close_list (track);
    track->follower = tk_follower_new (track->list, watcher->comparer,
        &(TkFollowOptions){ .closed = take_outcome, .unmatched = take_unmatched, .data = track });
  }
  return watcher->tracks[number];
}

static void
close_lists (TkWatcher *watcher)
{
  watcher->has_all_records = TRUE;
  for (guint i = 0; i < TK_MAX_TRACKS; i++)
    if (watcher->tracks[i])
      close_list (watcher->tracks[i]);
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
  Track *track = get_track (watcher, segment->track);

  watcher->first_index = watcher->records_taken++ == 0 ? segment->index : watcher->first_index;
  watcher->has_first_forms = !segment->frame_list->traits;
  tk_segment_list_add (track->list, segment, watcher->now);
  if (!g_str_equal (track->format, segment->frame_list->format))
    tk_follower_recast (track->follower, segment->frame_list->format);
  g_strlcpy (track->format, segment->frame_list->format, sizeof track->format);
  if (!watcher->has_pace && watcher->records)
    set_pace (watcher, watcher->now, segment->time.end);
}

static void
take_seal (const TkSeal *seal, gboolean is_whole, gpointer data)
{
  TkWatcher *watcher = data;

  watcher->summary.sealed = TRUE;
  watcher->summary.top = seal->top;
  watcher->has_every_record = is_whole;
  watcher->has_last_records = watcher->first_index + watcher->records_taken == seal->segments;
  close_lists (watcher);
}

static void
take_fault (const char *sentence, gpointer data)
{
  TkWatcher *watcher = data;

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
        (tk_follower_position (track->follower) < track->list->end ||
            tk_follower_waits_since (track->follower) != G_MAXINT64 ||
            track->unmatched.added + track->unmatched.unlisted > 0))
      return FALSE;
  }
  return TRUE;
}

static gboolean
conclude (TkWatcher *watcher, gboolean is_over, GError **error)
{
  if (!tk_pass_on (error, tk_comparer_failure (watcher->comparer)))
    return FALSE;
  if (!watcher->is_concluded && (is_over || (watcher->summary.sealed && is_all_judged (watcher)))) {
    watcher->summary.verdict = tk_judge_live (watcher->kinds, watcher->summary.faults,
        watcher->has_every_record && !watcher->lacks_embedded && is_all_judged (watcher));
    watcher->is_concluded = TRUE;
    watcher->options.concluded (&watcher->summary, watcher->options.data);
  }
  return TRUE;
}

/* Records may be far ahead of their frames, as those in a file are. So a segment is not overdue
 * before the sender can have reached its end. */
static gboolean
is_overdue (const TkWatcher *watcher, const Track *track)
{
  const TkListedSegment *listed =
      tk_segment_list_get (track->list, tk_follower_position (track->follower));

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
  if (watcher->now - track->unmatched_told >= UNMATCHED_INTERVAL)
    tell_unmatched (track);
  tk_segment_list_forget (track->list, tk_follower_position (track->follower));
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
  tk_arrival_recast (arrival, track->format);
  tk_follower_add (track->follower, arrival);
  advance (watcher, track);
  return conclude (watcher, FALSE, error);
}

gboolean
tk_watcher_take_records (
    TkWatcher *watcher, const char *text, gsize size, gint64 now, GError **error)
{
  watcher->now = now;
  return tk_receiver_take (watcher->records, text, size, error) &&
      tk_watcher_tick (watcher, now, error);
}

gboolean
tk_watcher_claim_unit (TkWatcher *watcher, const char *text, gsize size, gint64 now, GError **error)
{
  const TkSieve sieve =
      watcher->manifest ? tk_manifest_sieve (watcher->manifest) : (TkSieve){ NULL };
  const TkRecord *latest = &watcher->latest;
  TkRecord record;

  if (watcher->manifest)
    return sieve.claims && sieve.claims (text, size, sieve.data);
  if (!tk_record_read (text, size, &record))
    return FALSE;
  if (watcher->has_embedded &&
      (!g_str_equal (record.recording, latest->recording) ||
          !tk_digest_equal (&record.key, &latest->key))) {
    take_fault ("a record in the video is of another recording or signer", watcher);
    return TRUE;
  }

  if (record.type != TK_LINE_HEADER || !watcher->has_embedded) {
    watcher->lacks_embedded |= !tk_digest_equal (&record.previous, &latest->last);
    watcher->has_embedded = TRUE;
    watcher->latest = record;
    tk_watcher_take_records (watcher, text, size, now, error);
  }
  return TRUE;
}

gboolean
tk_watcher_has_embedded_records (const TkWatcher *watcher)
{
  return watcher->has_embedded;
}

gboolean
tk_watcher_end_records (TkWatcher *watcher, gint64 now, GError **error)
{
  watcher->now = now;
  if (watcher->records && !tk_receiver_end (watcher->records, error))
    return FALSE;
  close_lists (watcher);
  return tk_watcher_tick (watcher, now, error);
}

gboolean
tk_watcher_expects_records (const TkWatcher *watcher)
{
  return !watcher->has_all_records;
}

gboolean
tk_watcher_expects_first_forms (const TkWatcher *watcher)
{
  return watcher->has_first_forms;
}

gboolean
tk_watcher_finish (TkWatcher *watcher, GError **error)
{
  if (watcher->records && !tk_receiver_end (watcher->records, error))
    return FALSE;
  for (guint i = 0; i < TK_MAX_TRACKS; i++) {
    if (watcher->tracks[i]) {
      tk_follower_finish (watcher->tracks[i]->follower);
      tell_unmatched (watcher->tracks[i]);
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
    watcher->records = tk_receiver_new (options->trust, &listener);
  else if ((watcher->manifest =
                   tk_receive_manifest (options->manifest, options->trust, &listener, error)))
    close_lists (watcher);
  else
    return NULL;
  for (guint i = 0; watcher->has_every_record && i < TK_MAX_TRACKS; i++)
    if (watcher->tracks[i])
      tk_segment_list_find_needed (watcher->tracks[i]->list, FALSE);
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
      tk_segment_list_free (watcher->tracks[i]->list);
      g_free (watcher->tracks[i]);
    }
  }
  g_clear_pointer (&watcher->records, tk_receiver_free);
  g_clear_pointer (&watcher->manifest, tk_manifest_free);
  tk_comparer_free (watcher->comparer);
  g_free (watcher->recording);
  g_free (watcher);
}
