#include "verify/survey.h"

#include "manifest/formats.h"
#include "manifest/tracks.h"

#include <string.h>

/* A stream, taken for a track. */
typedef struct {
  TkStreamFinding *stream; /* NULL for a track that is absent */
  TkTrackFinding *track;
  TkFollower *follower;
  GArray *outcomes;
  TkStrays strays;
  guint64 found, faults;
} Guess;

typedef struct {
  TkSurvey *survey;
  TkComparer *comparer;
  TkFollowOptions options;
  TkFileClock clock;
  TkStreamFinding streams[TK_MAX_TRACKS];
  GPtrArray *guesses[TK_MAX_TRACKS]; /* for each stream */
  GError *error;
} Surveyor;

static void
take_outcome (const TkOutcome *outcome, gpointer data)
{
  Guess *guess = data;

  g_array_append_vals (guess->outcomes, outcome, 1);
  guess->found += outcome->differs ? 0 : outcome->found + outcome->hidden;
  guess->faults += outcome->missing + outcome->altered + outcome->added + outcome->differs;
}

static void
take_strays (const TkStrays *strays, G_GNUC_UNUSED gboolean past_end, gpointer data)
{
  Guess *guess = data;

  tk_strays_include (&guess->strays, strays);
  guess->faults += strays->frames;
}

static Guess *
guess_new (const Surveyor *surveyor, TkStreamFinding *stream, TkTrackFinding *track)
{
  Guess *guess = g_new0 (Guess, 1);
  TkFollowOptions options = surveyor->options;

  options.data = guess;
  *guess = (Guess){ stream, track, tk_follower_new (track->listing, surveyor->comparer, &options),
    g_array_new (FALSE, FALSE, sizeof (TkOutcome)), { .time = TK_NO_PERIOD } };
  return guess;
}

static void
guess_free (gpointer data)
{
  Guess *guess = data;

  tk_follower_free (guess->follower);
  g_array_unref (guess->outcomes);
  g_free (guess);
}

static gboolean
is_sound (const TkTrackFinding *track)
{
  return tk_roster_is_of_sound (tk_listing_get (track->listing, 0)->segment.roster);
}

static void
open_stream (Surveyor *surveyor, const TkFrames *first)
{
  const GArray *tracks = surveyor->survey->tracks;
  TkStreamFinding *stream = &surveyor->streams[first->track];
  GPtrArray *guesses = g_ptr_array_new_with_free_func (guess_free);

  *stream = (TkStreamFinding){ first->track, g_strdup (first->format), { .time = TK_NO_PERIOD } };
  surveyor->guesses[first->track] = guesses;
  for (guint i = 0; i < tracks->len; i++) {
    TkTrackFinding *track = &g_array_index (tracks, TkTrackFinding, i);

    if (is_sound (track) == tk_format_is_of_sound (first->format))
      g_ptr_array_add (guesses, guess_new (surveyor, stream, track));
  }
}

static gboolean
take_frames (const TkFrames *frames, gpointer data)
{
  Surveyor *surveyor = data;
  g_autoptr (TkArrival) arrival = tk_arrival_new (frames, 0, &surveyor->error);

  if (!arrival)
    return FALSE;
  if (!surveyor->guesses[frames->track])
    open_stream (surveyor, frames);
  tk_strays_include (&surveyor->streams[frames->track].frames,
      &(TkStrays){ 1, 1, arrival->source.size, frames->time });

  for (guint i = 0; i < surveyor->guesses[frames->track]->len; i++) {
    const Guess *guess = surveyor->guesses[frames->track]->pdata[i];

    tk_follower_add (guess->follower, arrival);
    tk_follower_advance (guess->follower, -1);
  }
  return !tk_comparer_failure (surveyor->comparer);
}

static void
keep (Guess *guess)
{
  guess->track->outcomes = g_array_ref (guess->outcomes);
  guess->track->strays = guess->strays;
  guess->track->is_absent = !guess->stream;
  if (guess->stream)
    g_clear_pointer (&guess->stream->format, g_free);
}

/* Those without a fault come first, and else those that explain the most. */
static int
compare_guesses (gconstpointer a, gconstpointer b)
{
  const Guess *left = *(Guess *const *) a, *right = *(Guess *const *) b;

  if (!left->faults != !right->faults)
    return left->faults ? 1 : -1;
  if (left->found != right->found)
    return left->found > right->found ? -1 : 1;
  return (left->faults > right->faults) - (left->faults < right->faults);
}

static void
choose (Surveyor *surveyor)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  TkSurvey *survey = surveyor->survey;

  for (guint stream = 0; stream < TK_MAX_TRACKS; stream++)
    if (surveyor->guesses[stream])
      g_ptr_array_extend (all, surveyor->guesses[stream], NULL, NULL);
  for (guint i = 0; i < all->len; i++)
    tk_follower_finish (((Guess *) all->pdata[i])->follower);

  g_ptr_array_sort (all, compare_guesses);
  for (guint i = 0; i < all->len; i++) {
    Guess *guess = all->pdata[i];

    if (guess->stream->format && !guess->track->outcomes)
      keep (guess);
  }

  for (guint i = 0; i < survey->tracks->len; i++) {
    TkTrackFinding *track = &g_array_index (survey->tracks, TkTrackFinding, i);

    if (!track->outcomes) {
      Guess *none = guess_new (surveyor, NULL, track);

      tk_follower_finish (none->follower);
      keep (none);
      guess_free (none);
    }
  }
}

static void
clear_track (gpointer data)
{
  TkTrackFinding *track = data;

  tk_listing_free (track->listing);
  g_clear_pointer (&track->outcomes, g_array_unref);
}

static void
clear_stream (gpointer data)
{
  g_free (((TkStreamFinding *) data)->format);
}

static TkSurvey *
list_tracks (const TkManifest *manifest)
{
  TkSurvey *survey = g_new0 (TkSurvey, 1);
  TkListing *listings[TK_MAX_TRACKS] = { NULL };

  survey->tracks = g_array_new (FALSE, FALSE, sizeof (TkTrackFinding));
  survey->streams = g_array_new (FALSE, FALSE, sizeof (TkStreamFinding));
  g_array_set_clear_func (survey->tracks, clear_track);
  g_array_set_clear_func (survey->streams, clear_stream);

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = &g_array_index (manifest->segments, TkSegment, i);

    if (!listings[segment->track])
      listings[segment->track] = tk_listing_new ();
    tk_listing_add (listings[segment->track], segment, 0);
    listings[segment->track]->complete = listings[segment->track]->has_last = TRUE;
  }
  for (guint track = 0; track < TK_MAX_TRACKS; track++)
    if (listings[track])
      g_array_append_vals (survey->tracks, &(TkTrackFinding){ track, listings[track] }, 1);
  return survey;
}

TkSurvey *
tk_survey_new (const TkInput *input, TkManifest *manifest, TkDemuxFunction demux,
    const TkBackendOptions *backend, GError **error)
{
  g_autoptr (TkComparer) comparer = tk_comparer_new (&manifest->shape, backend, error);

  if (!comparer)
    return NULL;

  g_autoptr (TkSurvey) survey = list_tracks (manifest);
  g_autofree Surveyor *surveyor = g_new0 (Surveyor, 1);

  surveyor->survey = survey;
  surveyor->comparer = comparer;
  surveyor->options = (TkFollowOptions){ &surveyor->clock,
    !manifest->sealed || manifest->seal.stopped, take_outcome, take_strays };
  survey->demuxed = demux (input, manifest, &(TkFrameTaker){ take_frames, surveyor }, error);
  if (survey->demuxed == TK_DEMUXED_UNABLE)
    survey->unable = g_steal_pointer (error);
  choose (surveyor);

  for (guint stream = 0; stream < TK_MAX_TRACKS; stream++) {
    if (surveyor->streams[stream].format)
      g_array_append_val (survey->streams, surveyor->streams[stream]);
    g_clear_pointer (&surveyor->guesses[stream], g_ptr_array_unref);
  }

  if (surveyor->error)
    g_propagate_error (error, surveyor->error);
  else if (tk_comparer_failure (comparer) && !*error)
    g_propagate_error (error, g_error_copy (tk_comparer_failure (comparer)));
  return *error ? NULL : g_steal_pointer (&survey);
}

void
tk_survey_free (TkSurvey *survey)
{
  if (!survey)
    return;
  g_clear_error (&survey->unable);
  g_array_unref (survey->tracks);
  g_array_unref (survey->streams);
  g_free (survey);
}
