/* AVI. Some players read its chunks in order and others by an index, so each index must list just
 * those chunks. */
#include "container/walk/riff.h"

#define NOTE (TK_MANY | TK_INERT)

#define MAX_STREAMS 100
#define IS_DISABLED 0x1
#define HAS_INDEX 0x10
#define IS_KEY 0x10
#define IS_LIST 0x1
#define IS_NO_KEY 0x80000000U

#define WRONG_PLACE "sends a player to other chunks than those that are there"

typedef struct {
  TkDeclaredTrack *track;
  GArray *chunks;  /* of TkRange: their content */
  TkElement index; /* of its indexes, where it has one */
  guint64 length;  /* in chunks, as its header says; 0 where that is in samples */
} Stream;

typedef struct {
  Stream streams[MAX_STREAMS];
  guint count;
  guint64 media; /* where the type of the first list of media lies */
} Avi;

static void take_stream (TkElement *list);
static void take_media (TkElement *list);
static void check_indexes (TkElement *whole);

/* clang-format off */
static const TkRule stream[] = {
  { "strh", .flags = TK_NEEDED | TK_NEXT },
  { "strf", .flags = TK_NEEDED | TK_NEXT },
  { "indx" }, { "vprp" },
  { "strn", .flags = TK_INERT },
  { NULL },
};

static const TkRule header[] = {
  { "avih", .flags = TK_NEEDED | TK_NEXT },
  { "strl", .flags = TK_MANY, stream, take_stream },
  { "odml", .flags = TK_INERT },
  { "IDIT", .flags = TK_INERT },
  { NULL },
};

static const TkRule movie[] = {
  { "hdrl", .flags = TK_NEEDED | TK_NEXT, header },
  { "movi", .flags = TK_NEEDED | TK_STREAMS, .take = take_media },
  { "idx1", .flags = TK_NEXT },
  { "_PMX", .flags = NOTE },
  { NULL },
};

static const TkRule more[] = { { "movi", .flags = TK_STREAMS, .take = take_media }, { NULL } };

static const TkRule file[] = {
  { "AVI ", .flags = TK_NEEDED | TK_STREAMS, movie },
  { "AVIX", .flags = TK_MANY | TK_STREAMS, more },
  { NULL },
};
/* clang-format on */

static void
take_stream (TkElement *list)
{
  Avi *avi = list->state;
  const TkElement *strh = tk_element_find (list, "strh"), *strf = tk_element_find (list, "strf");
  const TkElement *index = tk_element_find (list, "indx");
  const guint32 type = (guint32) tk_element_big (strh, 0, 4);
  const gboolean is_video = tk_letters_are_among (type, "vids");

  if (!strh || !strf ||
      !tk_element_check (strh,
          avi->count < MAX_STREAMS && tk_letters_are_among (type, "vids auds") &&
              !(tk_element_little (strh, 8, 4) & IS_DISABLED) &&
              tk_element_little (strh, 28, 4) == 0,
          "is of a stream that is switched off, starts late, or is neither video nor sound"))
    return;

  TkDeclaredTrack *track = tk_walk_add_track (list->walk, avi->count, tk_element_range (list),
      is_video ? TK_MEDIUM_VIDEO : TK_MEDIUM_SOUND);
  avi->streams[avi->count++] = (Stream){ track, g_array_new (FALSE, FALSE, sizeof (TkRange)),
    index ? *index : (TkElement){ NULL }, is_video ? tk_element_little (strh, 32, 4) : 0 };
  if (!is_video)
    tk_riff_check_sound (strf);
}

/* The stream of a chunk named like "01wb", or NULL. */
static Stream *
find_stream (Avi *avi, guint32 id)
{
  const int tens = g_ascii_digit_value ((char) (id >> 24));
  const int ones = g_ascii_digit_value ((char) (id >> 16));
  const guint number = tens >= 0 && ones >= 0 ? (guint) (10 * tens + ones) : G_MAXUINT;
  Stream *found = number < avi->count ? &avi->streams[number] : NULL;

  return found &&
          tk_letters_are_among ((id & 0xFFFF) | 0x20200000,
              found->track->medium == TK_MEDIUM_VIDEO ? "  dc   db" : "  wb")
      ? found
      : NULL;
}

/* The names of these chunks hold numbers, so no table lists them. */
static void
take_media (TkElement *list)
{
  Avi *avi = list->state;

  avi->media = avi->media ? avi->media : list->content - 4;
  for (guint64 at = list->content; at < list->end && tk_walk_goes_on (list->walk);) {
    TkElement chunk = { list->walk, list->syntax, .start = at, .parent = list };

    if (!list->syntax->read_head (&chunk) || chunk.end > list->end) {
      tk_walk_doubt (list->walk, at, list->end, "this is no chunk, or is cut short");
      return;
    }

    const Stream *own = find_stream (avi, chunk.id);
    at = tk_letters_are_among (chunk.id, "rec ") ? chunk.content : chunk.end + (chunk.end - at) % 2;
    if (own) {
      g_array_append_vals (own->chunks, &(TkRange){ chunk.content, tk_element_size (&chunk) }, 1);
      own->track->packets++;
      own->track->size += tk_element_size (&chunk);
    } else if (chunk.id >> 16 != ('i' << 8 | 'x') &&
        !tk_letters_are_among (chunk.id, "rec  JUNK")) {
      tk_element_doubt (&chunk, "is unknown in this place");
    }
  }
}

static gboolean
is_next (const Stream *own, guint *next, guint64 offset, guint64 size, gboolean is_key)
{
  const TkRange *chunk =
      *next < own->chunks->len ? &g_array_index (own->chunks, TkRange, *next) : NULL;
  TkDeclaredTrack *track = own->track;

  if (!chunk || chunk->offset != offset || chunk->size != size)
    return FALSE;
  ++*next;
  if (track->entries && is_key)
    g_array_append_val (track->entries, offset);
  return TRUE;
}

static void
start_entries (const Stream *own)
{
  if (own->track->medium == TK_MEDIUM_VIDEO)
    own->track->entries = g_array_new (FALSE, FALSE, sizeof (guint64));
}

/* Its offsets count from the list of media, or from the start of the file. It may end with the
 * first RIFF. */
static gboolean
old_index_is_true (Avi *avi, const TkElement *index)
{
  const guint64 base = tk_element_little (index, 8, 4) > avi->media ? 0 : avi->media;
  guint next[MAX_STREAMS] = { 0 };
  gboolean ok = TRUE;

  for (guint64 at = 0; ok && at < tk_element_size (index); at += 16) {
    const Stream *own = find_stream (avi, (guint32) tk_element_big (index, at, 4));
    const guint64 flags = tk_element_little (index, at + 4, 4);

    ok = own
        ? is_next (own, &next[own - avi->streams], base + tk_element_little (index, at + 8, 4) + 8,
              tk_element_little (index, at + 12, 4), (flags & IS_KEY) != 0)
        : (flags & IS_LIST) != 0;
  }
  for (guint i = 0; ok && i < avi->count; i++)
    ok = next[i] == avi->streams[i].chunks->len ||
        g_array_index (avi->streams[i].chunks, TkRange, next[i]).offset > index->end;
  return ok;
}

/* OpenDML has an index for each stream, which lists the chunks that list its packets. */
static gboolean
new_index_is_true (const Stream *own)
{
  TkWalk *walk = own->index.walk;
  const guint64 count = tk_element_little (&own->index, 4, 4);
  guint next = 0;
  gboolean ok = tk_element_big (&own->index, 0, 4) == 0x04000000 &&
      24 + 16 * count <= tk_element_size (&own->index);

  for (guint64 i = 0; ok && i < count; i++) {
    const guint64 at = MIN (tk_element_little (&own->index, 24 + 16 * i, 8), TK_MAX_INTEGER);
    const guint64 rows = tk_walk_little (walk, at + 12, 4),
                  base = tk_walk_little (walk, at + 20, 8);

    ok = tk_walk_big (walk, at + 8, 4) == 0x02000001;
    for (guint64 row = at + 32; ok && row < at + 32 + 8 * rows; row += 8) {
      const guint64 size = tk_walk_little (walk, row + 4, 4);

      ok = is_next (
          own, &next, base + tk_walk_little (walk, row, 4), size & ~IS_NO_KEY, !(size & IS_NO_KEY));
    }
  }
  return ok && next == own->chunks->len;
}

static void
check_indexes (TkElement *whole)
{
  Avi *avi = whole->state;
  const TkElement *old_index = tk_element_find (whole, "AVI /idx1");

  if (tk_walk_has_doubts (whole->walk))
    return;
  for (const Stream *own = avi->streams; old_index && own < avi->streams + avi->count; own++)
    start_entries (own);
  if (old_index &&
      tk_element_check (old_index,
          (tk_element_little (tk_element_find (whole, "AVI /hdrl/avih"), 12, 4) & HAS_INDEX) != 0,
          "is found by some players only"))
    tk_element_check (old_index, old_index_is_true (avi, old_index), WRONG_PLACE);

  for (const Stream *own = avi->streams; own < avi->streams + avi->count; own++) {
    if (own->length > 0 && own->length < own->chunks->len)
      tk_structure_doubt (
          whole->walk->structure, own->track->bytes, "the chunk \"strh\" ends the stream early");
    const gboolean has_own_index = own->index.walk && tk_element_little (&own->index, 4, 4) > 0;
    if (!old_index && !has_own_index && own->track->medium == TK_MEDIUM_VIDEO)
      tk_structure_doubt (whole->walk->structure, own->track->bytes,
          "the video has no index, so a player that seeks takes any frame for a keyframe");
    if (!has_own_index)
      continue;

    /* Where there are two indexes, they must flag the same keyframes. */
    g_autoptr (GArray) former = g_steal_pointer (&own->track->entries);
    start_entries (own);
    tk_element_check (&own->index,
        new_index_is_true (own) &&
            (!former || former->len == 0 ||
                (own->track->entries && former->len <= own->track->entries->len &&
                    !memcmp (
                        former->data, own->track->entries->data, former->len * sizeof (guint64)))),
        WRONG_PLACE);
  }
}

void
tk_walk_avi (TkWalk *walk)
{
  g_autofree Avi *avi = g_new0 (Avi, 1);

  tk_elements_walk (
      walk, &tk_riff_syntax, &(TkRule){ "file", .children = file, check_indexes }, avi);
  for (guint i = 0; i < avi->count; i++)
    g_array_unref (avi->streams[i].chunks);
}
