/* The headers and edit lists of an MP4's tracks, and of the whole movie. */
#include "container/walk/mp4.h"

#define FIXED_ONE 0x10000
#define FULL_VOLUME 0x100
#define MATRIX_SIZE 36
#define MAX_EDITS 1000

/* A header's length may leave out this much of sound, in seconds, since encoders pad it. */
#define SOUND_SLACK 0.15

/* In seconds. Players may differ by this much on when the pictures of a clip start. */
#define MAX_HEAD_START 0.25

#define CHANGES_PLAYING "changes what plays in a way that the manifest does not cover"

guint64
tk_mp4_wide_field (const TkElement *box, guint at, guint at_1)
{
  return tk_element_big (box, 0, 1) == 1 ? tk_element_big (box, at_1, 8)
                                         : tk_element_big (box, at, 4);
}

/* A field of four bytes or fewer that follows those which are wider in version 1. */
static guint64
late_field (const TkElement *box, guint at, guint at_1, gsize size)
{
  return tk_element_big (box, tk_element_big (box, 0, 1) == 1 ? at_1 : at, size);
}

gboolean
tk_mp4_has_room (const TkElement *box, guint64 at, guint64 count, guint64 size)
{
  return !box ||
      tk_element_check (box,
          at + count * size <= tk_element_size (box) && tk_element_big (box, 0, 1) <= 1,
          "is too short, or of an unknown version");
}

TkMp4Track *
tk_mp4_find_track (const TkElement *box, guint64 id)
{
  TkMp4 *mp4 = box->state;

  for (guint i = 0; i < mp4->count; i++)
    if (mp4->tracks[i].declared->id == id)
      return &mp4->tracks[i];
  tk_element_doubt (box, "is of no track");
  return NULL;
}

/* @length is in ticks of the movie, and the result in those of @track, rounded up. */
static gint64
from_movie_time (const TkMp4Track *track, const TkElement *mvhd, guint64 length)
{
  const double ticks =
      (double) length * (double) track->scale / (double) MAX (late_field (mvhd, 12, 20, 4), 1);

  return (gint64) MIN (ticks + 0.999, (double) TK_MP4_MAX_TIME);
}

/* Players agree on a pause and then one edit at normal speed, and on little else. */
static void
read_edits (TkMp4Track *track, const TkElement *elst, const TkElement *mvhd)
{
  const gsize width = tk_element_big (elst, 0, 1) == 1 ? 8 : 4, size = 2 * width + 4;
  const guint64 count = tk_element_big (elst, 4, 4);
  gboolean is_plain = TRUE;

  track->has_edits = count > 0;
  track->shown_from = -TK_MP4_MAX_TIME;
  track->shown_until = TK_MP4_MAX_TIME;
  if (!tk_mp4_has_room (elst, 8, count, size))
    return;
  if (count > MAX_EDITS)
    elst->walk->structure->excess = "more than " G_STRINGIFY (MAX_EDITS) " edits in a track";
  for (guint64 i = 0, at = 8; i < count; i++, at += size) {
    const gint64 length = from_movie_time (track, mvhd, tk_element_big (elst, at, width));
    const guint64 start = tk_element_big (elst, at + width, width);
    const gint64 speed = (gint32) tk_element_big (elst, at + 2 * width, 4);
    const gboolean is_pause = start == G_MAXUINT64 >> (64 - 8 * width);
    gint32 *worst = &track->declared->speed;

    is_plain &= is_pause ? i == 0 && count == 2
                         : i + 1 == count && speed == TK_NORMAL_SPEED && start <= G_MAXINT32;
    if (is_pause) {
      track->pause = length;
      continue;
    }
    track->shown_from = (gint64) MIN (start, G_MAXINT32);
    track->shown_until = length > 0 ? track->shown_from + length : TK_MP4_MAX_TIME;
    if (ABS (speed - TK_NORMAL_SPEED) > ABS ((gint64) *worst - TK_NORMAL_SPEED))
      *worst = (gint32) speed;
  }
  if (elst)
    tk_element_check (elst, is_plain && tk_element_size (elst) == 8 + count * size,
        "is more than a pause and one edit at normal speed, and players differ on that");
}

static TkMedium
find_medium (const TkElement *trak, guint64 id)
{
  const TkMp4 *mp4 = trak->state;
  const TkElement *hdlr = tk_element_find (trak, "mdia/hdlr");
  const guint32 handler = (guint32) tk_element_big (hdlr, 8, 4);

  if (id == mp4->chapter_track &&
      tk_element_check (hdlr, tk_letters_are_among (handler, "text sbtl"), "is not of titles"))
    return TK_MEDIUM_TITLES;
  if (tk_letters_are_among (handler, "vide"))
    return TK_MEDIUM_VIDEO;
  if (tk_letters_are_among (handler, "soun"))
    return TK_MEDIUM_SOUND;
  return TK_MEDIUM_OTHER;
}

/* The part of the matrix that turns the picture is compared with the manifest. Its last column
 * would put the picture in perspective. */
static void
check_headers (const TkMp4Track *track, const TkElement *trak)
{
  const TkElement *tkhd = tk_element_find (trak, "tkhd");
  const TkElement *vmhd = tk_element_find (trak, "mdia/minf/vmhd");
  const TkElement *smhd = tk_element_find (trak, "mdia/minf/smhd");
  const TkElement *clean = tk_element_find (trak, "tapt/clef");
  const TkElement *full = tk_element_find (trak, "tapt/prof");

  tk_mp4_has_room (tkhd, tk_element_big (tkhd, 0, 1) == 1 ? 96 : 84, 0, 0);
  if (track->declared->medium == TK_MEDIUM_SOUND)
    tk_element_check (tkhd, late_field (tkhd, 36, 48, 2) == FULL_VOLUME, "changes the volume");
  if (track->declared->medium == TK_MEDIUM_VIDEO)
    tk_element_check (tkhd, late_field (tkhd, 48, 60, 4) == 0 && late_field (tkhd, 60, 72, 4) == 0,
        CHANGES_PLAYING);
  if (vmhd) /* 0x40 copies the picture too, with dithering */
    tk_element_check (vmhd, (tk_element_big (vmhd, 4, 2) & ~0x40U) == 0, CHANGES_PLAYING);
  if (smhd)
    tk_element_check (smhd, tk_element_big (smhd, 4, 2) == 0, "changes the balance");
  if (clean)
    tk_element_check (
        clean, tk_element_big (clean, 4, 8) == tk_element_big (full, 4, 8), "crops the picture");
}

/* A length that is 0 or all ones is not known. */
static guint64
read_length (const TkElement *box, guint at, guint at_1)
{
  const guint64 length = tk_mp4_wide_field (box, at, at_1);

  return length == G_MAXUINT32 || length > TK_MP4_MAX_TIME ? 0 : length;
}

/* A player stops at the end of the shortest length that it believes. */
static gboolean
is_long_enough (const TkMp4Track *track, gint64 length, gint64 last)
{
  const gboolean is_sound = track->declared->medium == TK_MEDIUM_SOUND;

  return length == 0 || track->declared->packets == 0 ||
      (!is_sound && track->declared->medium != TK_MEDIUM_VIDEO) ||
      length + (is_sound ? (gint64) (SOUND_SLACK * (double) track->scale) : 0) > last;
}

/* When the last sample that the edit list shows starts, by the clock of the movie. */
static gint64
last_in_movie (const TkMp4Track *track)
{
  return MIN (track->last, track->shown_until - 1) - MAX (track->shown_from, track->first) +
      track->pause;
}

/* Where an edit starts within a picture, FFmpeg starts with the next one at once. */
static void
find_head_start (const TkMp4Track *track, const TkElement *elst)
{
  const double gap = (double) (track->first_shown - track->shown_from) / (double) track->scale;

  if (track->declared->medium != TK_MEDIUM_VIDEO || track->before_edit == 0 ||
      track->first_shown == TK_MP4_MAX_TIME)
    return;
  track->declared->head_start = (gint64) (MIN (gap, G_MAXINT32) * G_USEC_PER_SEC);
  tk_element_check (elst, gap <= MAX_HEAD_START,
      "starts within a long picture, and players differ on when the next one comes");
}

void
tk_mp4_take_track (TkElement *trak)
{
  TkMp4 *mp4 = trak->state;
  const TkElement *mvhd = tk_element_find (trak->parent, "mvhd");
  const TkElement *tkhd = tk_element_find (trak, "tkhd");
  const TkElement *mdhd = tk_element_find (trak, "mdia/mdhd");
  const TkElement *stbl = tk_element_find (trak, "mdia/minf/stbl");
  const guint64 id = late_field (tkhd, 12, 20, 4);

  if (!tkhd || !mdhd || !tk_element_find (trak, "mdia/hdlr") || !tk_element_find (stbl, "stsd") ||
      !tk_element_check (trak, mvhd && id > 0, "has no id, or comes before the movie's header"))
    return;

  TkDeclaredTrack *declared =
      tk_walk_add_track (trak->walk, id, tk_element_range (trak), find_medium (trak, id));
  if (!declared)
    return;

  TkMp4Track *track = &mp4->tracks[mp4->count++];
  *track = (TkMp4Track){ declared, (gint64) late_field (mdhd, 12, 20, 4),
    .is_enabled = (tk_element_big (tkhd, 3, 1) & 1) != 0,
    .length = tk_mp4_wide_field (mdhd, 16, 24),
    .configs = g_array_new (FALSE, FALSE, sizeof (TkRange)), .first = TK_MP4_MAX_TIME,
    .first_shown = TK_MP4_MAX_TIME, .last = -TK_MP4_MAX_TIME,
    .fragments = g_array_new (FALSE, FALSE, sizeof (TkMp4Fragment)) };
  tk_mp4_has_room (mdhd, tk_element_big (mdhd, 0, 1) == 1 ? 36 : 24, 0, 0);
  tk_element_check (mdhd, track->scale > 0 && track->scale <= G_MAXINT32, "has no scale of time");
  check_headers (track, trak);
  read_edits (track, tk_element_find (trak, "edts/elst"), mvhd);
  tk_mp4_read_descriptions (track, tk_element_find (stbl, "stsd"), tkhd);
  tk_mp4_read_samples (track, stbl);

  if (!tk_walk_has_doubts (trak->walk)) {
    find_head_start (track, tk_element_find (trak, "edts/elst"));
    /* The track's own length is the sum of its samples', and the last of those may have none. */
    tk_element_check (mdhd,
        is_long_enough (track, (gint64) read_length (mdhd, 16, 24),
            track->last - MAX (track->first, track->shown_from) - 1),
        "ends the track before its last sample");
    tk_element_check (tkhd,
        is_long_enough (track, from_movie_time (track, mvhd, read_length (tkhd, 20, 28)),
            last_in_movie (track) - track->pause),
        "ends the track before its last sample");
  }
}

static void
check_movie_header (const TkElement *mvhd)
{
  static const guint32 identity[MATRIX_SIZE / 4] = { FIXED_ONE, [4] = FIXED_ONE, [8] = 1 << 30 };
  const guint64 scale = late_field (mvhd, 12, 20, 4);
  gboolean is_usual = scale > 0 && scale <= G_MAXINT32 &&
      late_field (mvhd, 20, 32, 4) == FIXED_ONE && late_field (mvhd, 24, 36, 2) == FULL_VOLUME;

  for (guint at = 0; at < MATRIX_SIZE; at += 4)
    is_usual &= late_field (mvhd, 36 + at, 48 + at, 4) == identity[at / 4];
  if (tk_mp4_has_room (mvhd, tk_element_big (mvhd, 0, 1) == 1 ? 112 : 100, 0, 0))
    tk_element_check (mvhd, is_usual, CHANGES_PLAYING);
}

/* Players choose among the tracks of a medium that are enabled. */
static gboolean
can_be_chosen (const TkMp4 *mp4, const TkMp4Track *track)
{
  const TkMedium medium = track->declared->medium;

  for (guint i = 0; i < mp4->count; i++)
    if (mp4->tracks[i].declared->medium == medium && mp4->tracks[i].is_enabled)
      return TRUE;
  return medium != TK_MEDIUM_VIDEO && medium != TK_MEDIUM_SOUND;
}

/* GStreamer does that with a track that has less than a fifth of the movie's length. */
static gboolean
is_taken_for_preview (const TkMp4Track *track, const TkElement *mvhd)
{
  const TkMedium medium = track->declared->medium;
  const gint64 movie = from_movie_time (track, mvhd, tk_mp4_wide_field (mvhd, 16, 24));

  return (medium == TK_MEDIUM_VIDEO || medium == TK_MEDIUM_SOUND) && track->declared->packets > 0 &&
      track->length < (guint64) (movie + 4) / 5;
}

void
tk_mp4_check_movie (TkElement *file)
{
  const TkMp4 *mp4 = file->state;
  const TkElement *mvhd = tk_element_find (file, "moov/mvhd");
  const TkElement *mehd = tk_element_find (file, "moov/mvex/mehd");

  if (tk_walk_has_doubts (file->walk))
    return;
  check_movie_header (mvhd);
  tk_mp4_check_indexes (file);

  const TkDeclaredTrack *chapters = tk_walk_find_track (file->walk, mp4->chapter_track);
  if (chapters && chapters->medium != TK_MEDIUM_TITLES)
    tk_structure_doubt (file->walk->structure, chapters->bytes,
        "the box \"trak\" is taken for chapters by some players only");

  for (const TkMp4Track *track = mp4->tracks; track < mp4->tracks + mp4->count; track++) {
    /* Where there are fragments, the movie's own header need count only what comes before them. */
    const TkElement *header = mp4->is_fragmented ? mehd : mvhd;
    const guint64 length =
        mp4->is_fragmented ? read_length (mehd, 4, 4) : read_length (mvhd, 16, 24);

    if (!can_be_chosen (mp4, track))
      tk_structure_doubt (
          file->walk->structure, track->declared->bytes, "the box \"trak\" is switched off");
    if (!mp4->is_fragmented && is_taken_for_preview (track, mvhd))
      tk_structure_doubt (file->walk->structure, track->declared->bytes,
          "the box \"trak\" is so much shorter than the movie that some players leave it out");

    /* Without an edit list, a movie starts at 0 although its first frame is shown later. */
    const gint64 last =
        mp4->is_fragmented || track->has_edits ? last_in_movie (track) : track->last;
    if (!is_long_enough (track, from_movie_time (track, mvhd, length), last)) {
      tk_element_doubt (header, "ends the movie before its last sample");
      return;
    }
  }
}
