/* WAV, and the chunks of RIFF. */
#include "container/walk/riff.h"

#define NOTE (TK_MANY | TK_INERT)

#define PCM 1
#define FLOAT 3
#define ALAW 6
#define MULAW 7
#define EXTENSIBLE 0xFFFE

/* Writers that cannot go back put this or more for a size. */
#define UNKNOWN_SIZE 0x7FFF0000

static void take_data (TkElement *data);

/* clang-format off */
static const TkRule padding[] = {
  { "JUNK", .flags = NOTE }, { "junk", .flags = NOTE }, { "PAD ", .flags = NOTE },
  { "FLLR", .flags = NOTE }, { "INFO", .flags = NOTE },
  { NULL },
};

static const TkRule wave[] = {
  { "fmt ", .flags = TK_NEEDED },
  { "data", .flags = TK_NEEDED | TK_STREAMS, .take = take_data },
  { "ds64" }, { "fact" },
  { "adtl", .flags = NOTE }, { "cue ", .flags = NOTE }, { "bext", .flags = NOTE },
  { "iXML", .flags = NOTE }, { "axml", .flags = NOTE }, { "id3 ", .flags = NOTE },
  { "ID3 ", .flags = NOTE }, { "PEAK", .flags = NOTE }, { "levl", .flags = NOTE },
  { "smpl", .flags = NOTE }, { "inst", .flags = NOTE }, { "acid", .flags = NOTE },
  { "cart", .flags = NOTE }, { "DISP", .flags = NOTE }, { "_PMX", .flags = NOTE },
  { NULL },
};

static const TkRule file[] = { { "WAVE", .flags = TK_NEEDED | TK_STREAMS, wave }, { NULL } };
/* clang-format on */

static gboolean
read_head (TkElement *chunk)
{
  TkWalk *walk = chunk->walk;
  const guint32 id = (guint32) tk_walk_big (walk, chunk->start, 4);
  const gboolean is_list = tk_letters_are_among (id, chunk->parent->parent ? "LIST" : "RIFF RF64");
  const TkElement *large = tk_element_find (chunk->parent, "ds64");
  guint64 size = tk_walk_little (walk, chunk->start + 4, 4);

  if (large && size == G_MAXUINT32 && tk_letters_are_among (id, "data"))
    size = MIN (tk_element_little (large, 8, 8), TK_MAX_INTEGER);
  else if (tk_letters_are_among (id, "RF64") || (size >= UNKNOWN_SIZE && size > walk->size))
    size = TK_MAX_INTEGER;

  chunk->id = is_list ? (guint32) tk_walk_big (walk, chunk->start + 8, 4) : id;
  chunk->content = chunk->start + (is_list ? 12 : 8);
  chunk->end = chunk->start + 8 + size;

  /* A plain chunk must not pass for a list, nor a list for a plain one. */
  return chunk->end >= chunk->content &&
      is_list ==
      tk_letters_are_among (chunk->id, "WAVE AVI  AVIX hdrl strl odml movi rec  INFO adtl");
}

const TkSyntax tk_riff_syntax = { "chunk", TRUE, 2, read_head, padding };

void
tk_riff_check_sound (const TkElement *format)
{
  const guint64 said = tk_element_little (format, 0, 2);
  const guint64 tag = said == EXTENSIBLE ? tk_element_little (format, 24, 4) : said;
  const guint64 channels = tk_element_little (format, 2, 2),
                rate = tk_element_little (format, 4, 4);
  const guint64 block = tk_element_little (format, 12, 2), bits = tk_element_little (format, 14, 2);
  const guint64 valid_bits = said == EXTENSIBLE ? tk_element_little (format, 18, 2) : bits;
  const guint64 speakers = said == EXTENSIBLE ? tk_element_little (format, 20, 4) : 0;

  /* FFmpeg ignores such a mask, and GStreamer mixes the channels by it, or refuses them. */
  tk_element_check (format, speakers == 0 || (guint64) __builtin_popcountll (speakers) == channels,
      "names another number of speakers than it has channels");
  if (tag == PCM || tag == FLOAT || tag == ALAW || tag == MULAW)
    tk_element_check (format,
        bits % 8 == 0 && block == channels * bits / 8 &&
            tk_element_little (format, 8, 4) == rate * block &&
            (valid_bits == bits || valid_bits == 0),
        "has fields that contradict each other");
}

static void
take_data (TkElement *data)
{
  const TkElement *format = tk_element_find (data->parent, "fmt ");
  const guint64 block = MAX (tk_element_little (format, 12, 2), 1);
  const guint64 samples = tk_element_little (tk_element_find (data->parent, "fact"), 0, 4);
  TkDeclaredTrack *track = tk_element_check (data, format != NULL, "comes before its format")
      ? tk_walk_add_track (data->walk, 0, tk_element_range (format), TK_MEDIUM_SOUND)
      : NULL;

  if (!track)
    return;
  tk_riff_check_sound (format);
  tk_declared_track_add (track, data->content, tk_element_size (data), TRUE);
  /* GStreamer takes the length from it. A block has one sample at least. */
  if (samples > 0)
    tk_element_check (
        data, samples >= tk_element_size (data) / block, "is longer than \"fact\" says");
}

void
tk_walk_wav (TkWalk *walk)
{
  tk_elements_walk (walk, &tk_riff_syntax, &(TkRule){ "file", .children = file }, NULL);
}
