/* Ogg: pages of interleaved streams. It has no index, so a player seeks by looking for pages. */
#include "container/walk/walk.h"

#include "frames/frames.h"

#define MARK "OggS"
#define HEAD_SIZE 27

#define CONTINUES 1
#define IS_FIRST 2
#define IS_LAST 4

typedef struct {
  const char *start; /* of its first packet */
  TkMedium medium;
  guint headers;         /* that it always has */
  const char *in_header; /* any more start with this; or else with anything but the next */
  const char *in_media;
} Codec;

static const Codec codecs[] = {
  { "\x01vorbis", TK_MEDIUM_SOUND, 3 },
  { "OpusHead", TK_MEDIUM_SOUND, 2 },
  { "\177FLAC", TK_MEDIUM_SOUND, 1, .in_media = "\xFF" },
  { "Speex   ", TK_MEDIUM_SOUND, 2 },
  { "\x80theora", TK_MEDIUM_VIDEO, 3 },
  { "OVP80", TK_MEDIUM_VIDEO, 1, .in_header = "OVP80" },
};

typedef struct {
  const Codec *codec;
  guint64 pages;
  guint64 headers; /* the packets of them that are yet to end */
  gint64 position;
  gboolean is_in_packet, has_ended;
} Stream;

static void
start_stream (TkWalk *walk, TkRange page, guint64 body, Stream *stream)
{
  const Codec *codec = codecs;

  while (codec < codecs + G_N_ELEMENTS (codecs) && !tk_walk_has (walk, body, codec->start))
    codec++;
  if (codec == codecs + G_N_ELEMENTS (codecs))
    tk_structure_doubt (walk->structure, page, "a stream is of an unknown kind");
  else if (tk_walk_add_track (
               walk, tk_walk_little (walk, page.offset + 14, 4), page, codec->medium))
    *stream = (Stream){ codec, .headers = codec->headers };
}

static gboolean
is_further_header (TkWalk *walk, const Codec *codec, guint64 packet)
{
  return codec->in_header ? tk_walk_has (walk, packet, codec->in_header)
                          : codec->in_media && !tk_walk_has (walk, packet, codec->in_media);
}

/* @sizes has one for each piece of a packet, and the last piece is less than 255 bytes. */
static void
take_page (TkWalk *walk, TkRange page, const guint8 *sizes, TkDeclaredTrack *track, Stream *stream)
{
  const guint64 flags = tk_walk_big (walk, page.offset + 5, 1);
  const gint64 position = (gint64) tk_walk_little (walk, page.offset + 6, 8);
  const guint count = (guint) tk_walk_big (walk, page.offset + 26, 1);

  if (stream->has_ended || tk_walk_little (walk, page.offset + 18, 4) != stream->pages++ ||
      ((flags & CONTINUES) != 0) != stream->is_in_packet ||
      (position != -1 && position < stream->position))
    tk_structure_doubt (walk->structure, page, "a page does not follow from the one before it");
  stream->position = MAX (stream->position, position);
  stream->has_ended = (flags & IS_LAST) != 0;

  gboolean has_header = FALSE;
  for (guint64 i = 0, at = page.offset + HEAD_SIZE + count; i < count; at += sizes[i++]) {
    if (!stream->is_in_packet && stream->headers == 0 && track->packets == 0)
      stream->headers = (guint64) is_further_header (walk, stream->codec, at);
    has_header |= stream->headers > 0;
    stream->is_in_packet = sizes[i] == 255;
    if (stream->headers > 0) {
      stream->headers -= !stream->is_in_packet;
    } else {
      track->size += sizes[i];
      track->packets += !stream->is_in_packet;
    }
  }
  if (has_header && tk_walk_finds (walk, page.offset + 1, page.offset + page.size, MARK))
    tk_structure_doubt (
        walk->structure, page, "a header holds what a player that seeks may take for a page");
}

void
tk_walk_ogg (TkWalk *walk)
{
  const GPtrArray *tracks = walk->structure->tracks;
  Stream streams[TK_MAX_TRACKS + 1] = { { 0 } };
  guint64 pages = 0;

  for (TkRange page = { 0 }; page.offset < walk->size && !tk_walk_has_doubts (walk);
       page.offset += page.size, pages++) {
    const guint count = (guint) tk_walk_big (walk, page.offset + 26, 1);
    const gboolean is_first = (tk_walk_big (walk, page.offset + 5, 1) & IS_FIRST) != 0;
    guint8 sizes[255];
    guint place;

    memcpy (sizes, tk_walk_peek (walk, page.offset + HEAD_SIZE, count), count);
    page.size = HEAD_SIZE + count;
    for (guint i = 0; i < count; i++)
      page.size += sizes[i];
    if (!tk_walk_has (walk, page.offset, MARK) || tk_walk_big (walk, page.offset + 4, 1) != 0 ||
        page.offset + page.size > walk->size) {
      tk_walk_doubt (walk, page.offset, walk->size, "this is no page, or is cut short");
      return;
    }

    /* A stream that starts later is another link of a chain, which players treat differently. */
    if (is_first && pages == tracks->len)
      start_stream (walk, page, page.offset + HEAD_SIZE + count, &streams[tracks->len]);

    TkDeclaredTrack *track = tk_walk_find_track (walk, tk_walk_little (walk, page.offset + 14, 4));
    if (g_ptr_array_find ((GPtrArray *) tracks, track, &place) &&
        is_first == (streams[place].pages == 0))
      take_page (walk, page, sizes, track, &streams[place]);
    else if (!tk_walk_has_doubts (walk))
      tk_structure_doubt (walk->structure, page, "a page is of no stream that began with the file");
  }
}
