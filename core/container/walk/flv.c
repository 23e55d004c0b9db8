/* FLV: a chain of tags, and a script that may list the keyframes for players to seek to. */
#include "container/walk/walk.h"

#define HEADER_SIZE 9
#define TAG_HEAD_SIZE 11
#define TRAILER_SIZE 4

#define SOUND_TAG 8
#define VIDEO_TAG 9
#define SCRIPT_TAG 18

#define AAC 10
#define VP6 4
#define AVC 7
#define KEYFRAME 1
#define DISPOSABLE_FRAME 3
#define HAS_FRAME 1

#define MAX_DEPTH 16

/* The types of a script's values. */
enum {
  NUMBER = 0,
  BOOLEAN = 1,
  STRING = 2,
  OBJECT = 3,
  NOTHING = 5,
  UNDEFINED = 6,
  MAP = 8,
  END = 9,
  LIST = 10,
  DATE = 11,
};

typedef struct {
  guint64 offset;
  double decoded, shown; /* in seconds */
} Key;

typedef struct {
  TkWalk *walk;
  guint codecs[2]; /* the first byte of the payload of sound and of video, less what may change */
  guint64 times_reached[2];
  GArray *keys;   /* of Key: the keyframes, and the tags of sound, which flvmux lists too */
  TkRange script; /* that has the two lists below */
  guint64 positions, times; /* where the count of each lies, or 0 */
} Flv;

static gboolean
is_name (TkWalk *walk, guint64 at, const char *name)
{
  return tk_walk_big (walk, at, 2) == strlen (name) && tk_walk_has (walk, at + 2, name);
}

/* Returns where the value at @at ends, which is past @end if it is damaged. */
static guint64
skip_value (Flv *flv, guint64 at, guint64 end, guint depth)
{
  TkWalk *walk = flv->walk;
  const guint64 type = tk_walk_big (walk, at++, 1);

  if (type == NUMBER || type == BOOLEAN || type == NOTHING || type == UNDEFINED || type == DATE)
    return at + (type == NUMBER ? 8 : type == DATE ? 10 : type == BOOLEAN);
  if (type == STRING)
    return at + 2 + tk_walk_big (walk, at, 2);
  if (depth == MAX_DEPTH || (type != OBJECT && type != MAP && type != LIST))
    return end + 1;

  guint64 count = type == LIST ? tk_walk_big (walk, at, 4) : 0;
  for (at += type == OBJECT ? 0 : 4; count > 0 && at <= end; count--)
    at = skip_value (flv, at, end, depth + 1);
  while (type != LIST && at < end && tk_walk_big (walk, at, 3) != END) {
    guint64 *list = is_name (walk, at, "filepositions") ? &flv->positions
        : is_name (walk, at, "times")                   ? &flv->times
                                                        : NULL;

    at += 2 + tk_walk_big (walk, at, 2);
    if (list && (*list || tk_walk_big (walk, at, 1) != LIST))
      return end + 1;
    if (list)
      *list = at + 1;
    at = skip_value (flv, at, end, depth + 1);
  }
  return type == LIST || at == end ? at : at + 3;
}

static void
take_script (Flv *flv, guint64 start, guint64 end)
{
  const gboolean had_index = flv->positions != 0;
  guint64 at = start + TAG_HEAD_SIZE;

  if (tk_walk_big (flv->walk, at, 1) != STRING || !is_name (flv->walk, at + 1, "onMetaData"))
    at = end + 1;
  while (at < end)
    at = skip_value (flv, at, end, 0);
  if (at != end)
    tk_walk_doubt (flv->walk, start, end, "a script is damaged, or is more than the file's notes");
  if (!had_index)
    flv->script = (TkRange){ start, end - start };
}

static void
take_media (Flv *flv, guint64 start, guint64 end, gboolean is_video)
{
  TkWalk *walk = flv->walk;
  const guint64 payload = start + TAG_HEAD_SIZE;
  const guint first = (guint) tk_walk_big (walk, payload, 1), role = first >> 4;
  const guint codec = is_video ? first & 15 : first;
  const gboolean has_type = is_video ? codec == AVC : role == AAC;
  const guint64 head = 1 + (!is_video ? has_type : has_type ? 4 : codec == VP6);
  const guint64 time = tk_walk_big (walk, start + 4, 3) | tk_walk_big (walk, start + 7, 1) << 24;
  const guint64 delay = is_video && has_type ? tk_walk_big (walk, payload + 2, 3) % 1000 : 0;
  TkDeclaredTrack *track = tk_walk_find_track (walk, is_video);

  if (!track) {
    track = tk_walk_add_track (walk, is_video, (TkRange){ start, end - start },
        is_video ? TK_MEDIUM_VIDEO : TK_MEDIUM_SOUND);
    flv->codecs[is_video] = codec;
  }
  if (codec != flv->codecs[is_video] || payload + head > end ||
      !(tk_walk_big (walk, 4, 1) & (is_video ? 1 : 4)) ||
      (is_video && (role < KEYFRAME || role > DISPOSABLE_FRAME))) {
    tk_walk_doubt (walk, start, end, "a tag is not of the kind that its stream is");
    return;
  }
  if (has_type && tk_walk_big (walk, payload + 1, 1) > HAS_FRAME &&
      time < flv->times_reached[is_video])
    tk_walk_doubt (walk, start, end, "a tag ends its stream before the last frame");
  flv->times_reached[is_video] = time;

  const gboolean has_frame = !has_type || tk_walk_big (walk, payload + 1, 1) == HAS_FRAME;
  if (has_frame)
    tk_declared_track_add (track, start, end - payload - head, role == KEYFRAME);
  if (is_video && role != KEYFRAME)
    return;
  g_array_append_vals (
      flv->keys, &(Key){ start, (double) time / 1000, (double) (time + delay) / 1000 }, 1);
  if (has_frame)
    tk_walk_keep_pace (walk, track, (double) time / 1000, (TkRange){ start, end - start });
}

static double
number_in (TkWalk *walk, guint64 list, guint64 number)
{
  const union {
    guint64 bits;
    double value;
  } item = { tk_walk_big (walk, list + 4 + 9 * number + 1, 8) };

  return tk_walk_big (walk, list + 4 + 9 * number, 1) == NUMBER && item.value >= 0 &&
          item.value <= (double) TK_MAX_INTEGER
      ? item.value
      : 0;
}

static gboolean
index_is_true (const Flv *flv)
{
  const guint64 count = flv->positions ? tk_walk_big (flv->walk, flv->positions, 4) : 0;
  gboolean ok = count == (flv->times ? tk_walk_big (flv->walk, flv->times, 4) : 0);

  for (guint64 i = 0; ok && i < count; i++) {
    const Key *key = tk_sorted_find (flv->keys, (guint64) number_in (flv->walk, flv->positions, i));
    const double time = number_in (flv->walk, flv->times, i);

    ok = key && time > key->decoded - 0.01 && time < key->shown + 0.01;
  }
  return ok;
}

void
tk_walk_flv (TkWalk *walk)
{
  g_autoptr (GArray) keys = g_array_new (FALSE, FALSE, sizeof (Key));
  Flv flv = { walk, .keys = keys };

  if (!tk_walk_has (walk, 0, "FLV\1") || tk_walk_big (walk, 5, 8) != (guint64) HEADER_SIZE << 32)
    tk_walk_doubt (walk, 0, HEADER_SIZE, "the header is of an unknown version or size");

  for (guint64 at = HEADER_SIZE + TRAILER_SIZE, end; at < walk->size && !tk_walk_has_doubts (walk);
       at = end + TRAILER_SIZE) {
    const guint64 type = tk_walk_big (walk, at, 1);

    end = at + TAG_HEAD_SIZE + tk_walk_big (walk, at + 1, 3);
    if (tk_walk_big (walk, end, TRAILER_SIZE) != end - at || tk_walk_big (walk, at + 8, 3) != 0)
      tk_walk_doubt (walk, at, MIN (end, walk->size), "a tag is damaged or cut short");
    else if (type == SCRIPT_TAG)
      take_script (&flv, at, end);
    else if (type == SOUND_TAG || type == VIDEO_TAG)
      take_media (&flv, at, end, type == VIDEO_TAG);
    else
      tk_walk_doubt (walk, at, end, "a tag is encrypted, or of an unknown type");
  }
  if (!tk_walk_has_doubts (walk) && !index_is_true (&flv))
    tk_structure_doubt (
        walk->structure, flv.script, "a script sends a player that seeks to the wrong place");
}
