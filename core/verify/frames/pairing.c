#include "verify/frames/pairing.h"

#include "frames/formats.h"
#include "manifest/embedded/embedded.h"

/* A stream, taken for a track. */
typedef struct {
  TkStreamFinding *stream; /* NULL for a track that is absent */
  TkTrackFinding *track;
  TkFollower *follower;
  GArray *outcomes;
  TkUnmatched unmatched;
  GArray *packets; /* or NULL */
  guint64 found, faults;
} Guess;

typedef struct {
  TkPairing *pairing;
  TkComparer *comparer;
  TkFollowOptions options;
  TkFileClock clock;
  TkAccount account;
  TkStreamFinding streams[TK_MAX_TRACKS];
  GPtrArray *guesses[TK_MAX_TRACKS]; /* for each stream */
  GError *error;
} Search;

static void
take_outcome (const TkOutcome *outcome, gpointer data)
{
  Guess *guess = data;

  g_array_append_vals (guess->outcomes, outcome, 1);
  guess->found += outcome->differs ? 0 : outcome->found + outcome->hidden;
  guess->faults += outcome->missing + outcome->altered + outcome->added + outcome->differs;
}

static void
take_unmatched (const TkUnmatched *unmatched, gboolean past_end, gpointer data)
{
  Guess *guess = data;

  tk_unmatched_include (&guess->unmatched, unmatched);
  guess->faults += unmatched->frames;
}

/* The first unit of a packet has the flag, and a copy may have dropped that one. */
static gboolean
is_listed_entry (const TkFrameList *list, guint number)
{
  while (number > 0 && !tk_frame_list_is_entry (list, number) &&
      tk_frame_list_get (list, number - 1)->flags & TK_FRAME_SPARE)
    number--;
  return tk_frame_list_is_entry (list, number);
}

static void
take_place (const TkFrames *frames, TkPlace place, gint64 time, gpointer data)
{
  const Guess *guess = data;
  const TkSegmentList *list = guess->track->list;
  GArray *packets = guess->packets;
  TkPacketFinding *last =
      packets->len > 0 ? &g_array_index (packets, TkPacketFinding, packets->len - 1) : NULL;

  if (last && last->number == frames->packet) {
    if (place == TK_NO_PLACE || last->first == TK_NO_PLACE ||
        place > tk_segment_list_find_next_needed (list, tk_segment_list_step (list, last->last)))
      last->first = TK_NO_PLACE;
    last->last = place;
    return;
  }

  TkPacketFinding packet = { frames->packet, place, place, time };
  if (place != TK_NO_PLACE) {
    const TkFrameList *own = tk_segment_list_at (list, TK_PLACE_SEGMENT (place))->frame_list;
    const guint number = place % TK_MAX_LISTED_FRAMES;

    packet.is_entry = !frames->leans && is_listed_entry (own, number);
    packet.is_hidden =
        frames->hidden || (own->frames && tk_frame_list_get (own, number)->flags & TK_FRAME_HIDDEN);
  }
  g_array_append_val (packets, packet);
}

static Guess *
guess_new (const Search *search, TkStreamFinding *stream, TkTrackFinding *track)
{
  Guess *guess = g_new0 (Guess, 1);
  TkFollowOptions options = search->options;

  options.data = guess;
  *guess = (Guess){ stream, track, tk_follower_new (track->list, search->comparer, &options),
    g_array_new (FALSE, FALSE, sizeof (TkOutcome)), { .time = TK_NO_PERIOD },
    options.placed ? g_array_new (FALSE, FALSE, sizeof (TkPacketFinding)) : NULL };
  return guess;
}

static void
guess_free (gpointer data)
{
  Guess *guess = data;

  tk_follower_free (guess->follower);
  g_array_unref (guess->outcomes);
  g_clear_pointer (&guess->packets, g_array_unref);
  g_free (guess);
}

static gboolean
is_sound (const TkTrackFinding *track)
{
  return tk_frame_list_is_of_sound (tk_segment_list_at (track->list, 0)->frame_list);
}

static void
open_stream (Search *search, const TkFrames *first)
{
  const GArray *tracks = search->pairing->tracks;
  TkStreamFinding *stream = &search->streams[first->track];
  GPtrArray *guesses = g_ptr_array_new_with_free_func (guess_free);

  *stream = (TkStreamFinding){ first->track, g_strdup (first->format), { .time = TK_NO_PERIOD },
    *first->traits };
  search->guesses[first->track] = guesses;
  for (guint i = 0; i < tracks->len; i++) {
    TkTrackFinding *track = &g_array_index (tracks, TkTrackFinding, i);

    if (is_sound (track) == tk_format_is_of_sound (first->format))
      g_ptr_array_add (guesses, guess_new (search, stream, track));
  }
}

static gboolean
take_frames (const TkFrames *frames, gpointer data)
{
  Search *search = data;
  g_autoptr (TkArrival) arrival = tk_arrival_new (frames, 0, &search->error);

  if (!arrival)
    return FALSE;
  if (!search->guesses[frames->track])
    open_stream (search, frames);
  tk_unmatched_include (&search->streams[frames->track].frames,
      &(TkUnmatched){ 1, 1, arrival->source.size, frames->time });

  for (guint i = 0; i < search->guesses[frames->track]->len; i++) {
    const Guess *guess = search->guesses[frames->track]->pdata[i];

    tk_follower_add (guess->follower, arrival);
    tk_follower_advance (guess->follower, -1);
  }
  return !tk_comparer_failure (search->comparer);
}

static void
keep (const Search *search, Guess *guess)
{
  guess->track->outcomes = g_array_ref (guess->outcomes);
  guess->track->unmatched = guess->unmatched;
  guess->track->is_absent = !guess->stream;
  guess->track->packets = g_steal_pointer (&guess->packets);
  if (!guess->stream)
    return;
  guess->track->stream = guess->stream->stream;
  guess->track->stated = guess->stream->traits;
  guess->track->own = search->account.own[guess->stream->stream];
  guess->track->head_start = search->account.head_starts[guess->stream->stream];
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
choose (Search *search)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new ();
  TkPairing *pairing = search->pairing;

  for (guint stream = 0; stream < TK_MAX_TRACKS; stream++)
    if (search->guesses[stream])
      g_ptr_array_extend (all, search->guesses[stream], NULL, NULL);
  for (guint i = 0; i < all->len; i++)
    tk_follower_finish (((Guess *) all->pdata[i])->follower);

  g_ptr_array_sort (all, compare_guesses);
  for (guint i = 0; i < all->len; i++) {
    Guess *guess = all->pdata[i];

    if (guess->stream->format && !guess->track->outcomes)
      keep (search, guess);
  }

  for (guint i = 0; i < pairing->tracks->len; i++) {
    TkTrackFinding *track = &g_array_index (pairing->tracks, TkTrackFinding, i);

    if (!track->outcomes) {
      Guess *none = guess_new (search, NULL, track);

      tk_follower_finish (none->follower);
      keep (search, none);
      guess_free (none);
    }
  }
}

static void
clear_track (gpointer data)
{
  TkTrackFinding *track = data;

  tk_segment_list_free (track->list);
  g_clear_pointer (&track->outcomes, g_array_unref);
  g_clear_pointer (&track->packets, g_array_unref);
}

static void
clear_stream (gpointer data)
{
  g_free (((TkStreamFinding *) data)->format);
}

static TkPairing *
list_tracks (const TkManifest *manifest)
{
  TkPairing *pairing = g_new0 (TkPairing, 1);
  TkSegmentList *lists[TK_MAX_TRACKS] = { NULL };

  pairing->tracks = g_array_new (FALSE, FALSE, sizeof (TkTrackFinding));
  pairing->streams = g_array_new (FALSE, FALSE, sizeof (TkStreamFinding));
  g_array_set_clear_func (pairing->tracks, clear_track);
  g_array_set_clear_func (pairing->streams, clear_stream);

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);
    TkSegmentList **list = &lists[segment->track];

    if (segment->is_cut)
      continue;
    if (!*list)
      *list = tk_segment_list_new ();
    if (manifest->cuts)
      (*list)->offset = segment->offset; /* so that what was cut is not taken for lost records */
    tk_segment_list_add (*list, segment, 0);
    (*list)->complete = TRUE;
    (*list)->has_last = !manifest->has_holes;
  }
  for (guint track = 0; track < TK_MAX_TRACKS; track++) {
    if (!lists[track])
      continue;
    if (!manifest->has_holes)
      tk_segment_list_find_needed (lists[track], manifest->sealed_later);
    g_array_append_vals (pairing->tracks, &(TkTrackFinding){ track, lists[track] }, 1);
  }
  return pairing;
}

/* The format that each track of raw video starts with. */
static GPtrArray *
list_raw_formats (const TkManifest *manifest)
{
  GPtrArray *formats = g_ptr_array_new ();
  gboolean listed[TK_MAX_TRACKS] = { FALSE };

  for (guint i = 0; i < manifest->segments->len; i++) {
    const TkSegment *segment = tk_segment_at (manifest->segments, i);

    if (!listed[segment->track] && g_str_has_prefix (segment->frame_list->format, TK_RAW_VIDEO)) {
      g_ptr_array_add (formats, segment->frame_list->format);
      listed[segment->track] = TRUE;
    }
  }
  return formats;
}

/* A recording has a few, and no stream needs more than that to choose from. */
static GPtrArray *
list_formats (const TkManifest *manifest)
{
  GPtrArray *formats = g_ptr_array_new ();

  for (guint i = 0; i < manifest->segments->len && formats->len < TK_MAX_TRACKS; i++) {
    char *format = tk_segment_at (manifest->segments, i)->frame_list->format;

    if (!g_str_has_prefix (format, "video/") &&
        !g_ptr_array_find_with_equal_func (formats, format, g_str_equal, NULL))
      g_ptr_array_add (formats, format);
  }
  return formats;
}

static TkForms
find_forms (const TkManifest *manifest)
{
  if (manifest->segments->len > 0 && !tk_segment_at (manifest->segments, 0)->frame_list->traits)
    return manifest->sealed_later ? TK_FORMS_OF_FIRST_SEAL : TK_FORMS_OF_FIRST_FILTER;
  return manifest->sealed_later ? TK_FORMS_OF_SEAL : TK_FORMS_OF_FILTER;
}

TkPairing *
tk_pairing_new (TkInput *input, const TkManifest *manifest, const TkCheckOptions *options,
    TkRemarks *notes, GError **error)
{
  TkBackendOptions backend = options->backend;

  backend.work = input->size + 1;
  g_autoptr (TkComparer) comparer = tk_comparer_new (&manifest->shape, &backend, error);

  if (!comparer)
    return NULL;

  g_autoptr (TkPairing) pairing = list_tracks (manifest);
  g_autoptr (GPtrArray) formats = list_raw_formats (manifest);
  g_autoptr (GPtrArray) listed = list_formats (manifest);
  g_autofree Search *search = g_new0 (Search, 1);

  search->pairing = pairing;
  search->comparer = comparer;
  search->options = (TkFollowOptions){ &search->clock, !manifest->sealed || manifest->seal.stopped,
    take_outcome, take_unmatched, .placed = options->pairing ? take_place : NULL,
    .has_holes = manifest->has_holes };
  pairing->forms = find_forms (manifest);
  pairing->demuxed =
      options->demux (&(TkDemuxJob){ input, { take_frames, search }, formats, notes, pairing->forms,
                          listed, &search->account, .sieve = tk_manifest_sieve (manifest) },
          error);
  pairing->structure = search->account.structure;
  if (pairing->demuxed == TK_DEMUXED_UNABLE)
    pairing->unable = g_steal_pointer (error);
  choose (search);

  for (guint stream = 0; stream < TK_MAX_TRACKS; stream++) {
    if (search->streams[stream].format)
      g_array_append_val (pairing->streams, search->streams[stream]);
    g_clear_pointer (&search->guesses[stream], g_ptr_array_unref);
  }

  if (search->error)
    g_propagate_error (error, search->error);
  else if (tk_comparer_failure (comparer) && !*error)
    g_propagate_error (error, g_error_copy (tk_comparer_failure (comparer)));
  return *error ? NULL : g_steal_pointer (&pairing);
}

void
tk_pairing_free (TkPairing *pairing)
{
  g_clear_error (&pairing->unable);
  tk_structure_free (pairing->structure);
  g_array_unref (pairing->tracks);
  g_array_unref (pairing->streams);
  g_free (pairing);
}
