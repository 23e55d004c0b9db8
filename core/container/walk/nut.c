/* NUT: frames with coded headers, between packets that start with a long code. Only FFmpeg's
 * libraries read it, so what is left to check is where they go when they seek: to a sync point,
 * which they find through an index or by looking for its code, and on to where that points back. */
#include "container/walk/walk.h"

#include "frames/frames.h"

#define FILE_ID "nut/multimedia container"
#define SYNC_MARK "NK\xE4\xAD\xEE\xCA\x45\x69"

#define MAIN_CODE 0x4E4D7A561F5F04AD
#define STREAM_CODE 0x4E5311405BF2F9DB
#define SYNC_CODE 0x4E4BE4ADEECA4569
#define INDEX_CODE 0x4E58DD672F23E64E
#define INFO_CODE 0x4E49AB68B596BA78

/* A longer packet has a checksum of its head. */
#define MAX_UNCHECKED_SIZE 4096
#define CHECKSUM_SIZE 4

#define MAX_TIME_SHIFT 15

/* Reordering lets a stream have keyframes that are later than a sync point after them. */
#define MAX_KEYS_AHEAD 256

enum {
  IS_KEY = 1,
  HAS_TIME = 8,
  HAS_STREAM = 16,
  HAS_SIZE = 32,
  HAS_CHECKSUM = 64,
  HAS_RESERVED = 128,
  HAS_SIDE_DATA = 256,
  HAS_HEADER = 1024,
  HAS_MATCH_TIME = 2048,
  HAS_FLAGS = 4096,
  IS_INVALID = 8192,
};

/* What the first byte of a frame stands for. */
typedef struct {
  guint64 flags, step, stream, factor, size, reserved, header;
} Code;

/* The first keyframe of a stream after a sync point. */
typedef struct {
  guint sync;
  guint64 time;
} Key;

/* Times wrap round rather than overflow. */
typedef struct {
  guint64 base, shift, time, latest;
  GArray *keys;
} Stream;

typedef struct {
  TkWalk *walk;
  guint64 at;
  gboolean has_codes, has_index;
  Code codes[256];
  guint64 header_sizes[128];      /* of the bytes that are left out of the start of a frame */
  double bases[TK_MAX_TRACKS][2]; /* the units of time, as fractions of a second */
  guint64 base_count;
  Stream streams[TK_MAX_TRACKS];
  GArray *syncs; /* of guint64: their offsets */
} Nut;

static guint64
read_number (Nut *nut)
{
  guint64 value = 0;

  for (guint64 byte = 0x80, count = 0; byte & 0x80 && count < 10; count++) {
    byte = tk_walk_big (nut->walk, nut->at++, 1);
    value = value << 7 | (byte & 0x7F);
  }
  return value;
}

static guint64
read_number_if (Nut *nut, gboolean is_there, guint64 otherwise)
{
  return is_there ? read_number (nut) : otherwise;
}

static gboolean
skip_numbers (Nut *nut, guint64 count)
{
  for (; count > 0 && nut->at < nut->walk->size; count--)
    read_number (nut);
  return count == 0;
}

static gboolean
read_main (Nut *nut, guint64 end)
{
  Code code = { .factor = 1 };
  gboolean ok = read_number (nut) == 3 && skip_numbers (nut, 2);

  nut->base_count = read_number (nut);
  ok &= nut->base_count >= 1 && nut->base_count <= G_N_ELEMENTS (nut->bases);
  for (guint64 i = 0; ok && i < 2 * nut->base_count; i++)
    ok = (nut->bases[i / 2][i % 2] = (double) read_number (nut)) > 0;

  for (guint first = 0; ok && first < 256;) {
    code.flags = read_number (nut);

    const guint64 fields = read_number (nut);
    code.step = read_number_if (nut, fields > 0, code.step);
    code.factor = read_number_if (nut, fields > 1, code.factor);
    code.stream = read_number_if (nut, fields > 2, code.stream);
    code.size = read_number_if (nut, fields > 3, 0);
    code.reserved = read_number_if (nut, fields > 4, 0);
    guint64 count = read_number_if (nut, fields > 5, code.factor - code.size);
    read_number_if (nut, fields > 6, 0);
    code.header = read_number_if (nut, fields > 7, code.header);

    ok = fields <= 8 && count > 0 && count <= 256 - first && nut->at < end;
    for (; ok && count > 0 && first < 256; first++) {
      nut->codes[first] = first == 'N' ? (Code){ IS_INVALID } : code;
      code.size += first != 'N';
      count -= first != 'N';
    }
  }

  const guint64 headers = read_number_if (nut, nut->at + CHECKSUM_SIZE < end, 0);
  ok &= headers < G_N_ELEMENTS (nut->header_sizes);
  for (guint64 i = 1; ok && i <= headers; i++) {
    nut->header_sizes[i] = read_number (nut);
    ok = nut->header_sizes[i] < 256;
    nut->at += ok ? nut->header_sizes[i] : 0;
  }
  return nut->has_codes = ok;
}

static gboolean
read_stream (Nut *nut, TkRange bytes)
{
  const guint64 id = read_number (nut), kind = read_number (nut);

  if (tk_walk_find_track (nut->walk, id))
    return TRUE;
  if (id != nut->walk->structure->tracks->len ||
      !tk_walk_add_track (nut->walk, id, bytes,
          kind == 0       ? TK_MEDIUM_VIDEO
              : kind == 1 ? TK_MEDIUM_SOUND
                          : TK_MEDIUM_OTHER))
    return FALSE;

  const guint64 tag_size = read_number (nut);
  Stream *stream = &nut->streams[id];
  nut->at += MIN (tag_size, bytes.size);
  stream->base = read_number (nut);
  stream->shift = read_number (nut);
  stream->keys = g_array_new (FALSE, FALSE, sizeof (Key));
  return stream->base < nut->base_count && stream->shift <= MAX_TIME_SHIFT;
}

/* A time that names its own unit, in that of @stream and rounded down. */
static guint64
convert (const Nut *nut, guint64 coded, const Stream *stream)
{
  const double *from = nut->bases[coded % nut->base_count], *to = nut->bases[stream->base];
  const guint64 ticks = coded / nut->base_count;

  return (guint64) MIN ((double) ticks * from[0] * to[1] / (from[1] * to[0]), TK_MAX_INTEGER);
}

/* It sets the clocks, and points back to where each stream last had a keyframe. */
static gboolean
take_sync (Nut *nut, guint64 start)
{
  const guint64 time = read_number (nut), back = read_number (nut);
  gboolean ok = back <= start / 16;

  for (Stream *stream = nut->streams; stream < nut->streams + nut->walk->structure->tracks->len;
       stream++) {
    const Key *keys = (const Key *) (gpointer) stream->keys->data;
    guint count = stream->keys->len;

    stream->time = convert (nut, time, stream);
    for (guint looked = 0; count > 0 && keys[count - 1].time > stream->time; count--)
      if (++looked > MAX_KEYS_AHEAD)
        return FALSE;
    ok &= count == 0 ||
        back >= (start - g_array_index (nut->syncs, guint64, keys[count - 1].sync)) / 16;
  }
  g_array_append_val (nut->syncs, start);
  return ok;
}

/* Runs of flags tell which sync points have a keyframe before them, and its time follows each. */
static gboolean
lists_keys (Nut *nut, const GArray *keys)
{
  guint64 time = G_MAXUINT64;
  guint next = 0;

  for (guint sync = 0; sync < nut->syncs->len;) {
    const guint64 code = read_number (nut),
                  count = code & 1 ? code / 4 + 1 : g_bit_storage (code / 4);

    if (code < 4 && code % 2 == 0)
      return FALSE;
    for (guint64 i = 0; i < count && sync < nut->syncs->len; i++, sync++) {
      const Key *key = next < keys->len ? &g_array_index (keys, Key, next) : NULL;
      const gboolean is_listed =
          code & 1 ? (code >> 1 & 1) == (i + 1 < count) : (code >> (i + 1) & 1) != 0;
      const guint64 step = read_number_if (nut, is_listed, 0);

      time += step;
      next += is_listed;
      if (is_listed != (key && key->sync + 1 == sync) ||
          (is_listed && (step == 0 || time != key->time)))
        return FALSE;
    }
  }
  return TRUE;
}

/* It has the latest time, the distance from each sync point to the next, the keyframes of each
 * stream, and its own size. */
static gboolean
index_is_true (Nut *nut, guint64 start)
{
  const guint64 latest = read_number (nut);
  guint64 position = 0;
  gboolean ok = read_number (nut) == nut->syncs->len, ends_there = FALSE;

  for (guint i = 0; ok && i < nut->syncs->len; i++)
    ok = (position += read_number (nut)) == g_array_index (nut->syncs, guint64, i) / 16;
  for (guint i = 0; ok && i < nut->walk->structure->tracks->len; i++) {
    const Stream *stream = &nut->streams[i];

    ends_there |= convert (nut, latest, stream) == stream->latest;
    ok = convert (nut, latest, stream) >= stream->latest && lists_keys (nut, stream->keys);
  }
  return ok && ends_there && nut->at + 8 + CHECKSUM_SIZE == nut->walk->size &&
      tk_walk_big (nut->walk, nut->at, 8) == nut->walk->size - start;
}

static gboolean
take_packet (Nut *nut)
{
  TkWalk *walk = nut->walk;
  const guint64 start = nut->at, code = tk_walk_big (walk, start, 8);

  nut->at += 8;
  const guint64 size = read_number (nut);
  nut->at += size > MAX_UNCHECKED_SIZE ? CHECKSUM_SIZE : 0;
  const guint64 end = nut->at + MIN (size, TK_MAX_INTEGER);
  gboolean ok = end <= walk->size && !tk_walk_finds (walk, start + 1, end, SYNC_MARK);

  if (code == MAIN_CODE)
    ok = ok && (nut->has_codes || read_main (nut, end));
  else if (!ok || !nut->has_codes)
    ok = FALSE;
  else if (code == STREAM_CODE)
    ok = read_stream (nut, (TkRange){ start, end - start });
  else if (code == SYNC_CODE)
    ok = take_sync (nut, start);
  else
    ok = code == INFO_CODE ||
        (code == INDEX_CODE && end == walk->size && index_is_true (nut, start));
  nut->has_index = code == INDEX_CODE;
  nut->at = end;
  return ok;
}

/* A frame gives all of its time or the last bits of it, or else its code has a signed step. */
static void
take_time (Nut *nut, Stream *stream, const Code *code, guint64 flags, guint64 coded)
{
  const guint64 mask = ((guint64) 1 << stream->shift) - 1, least = stream->time - mask / 2;
  const guint count = stream->keys->len;

  if (!(flags & HAS_TIME))
    stream->time += code->step % 2 ? code->step / 2 + 1 : -(code->step / 2);
  else
    stream->time = coded > mask ? coded - mask - 1 : least + ((coded - least) & mask);
  stream->latest = MAX (stream->latest, stream->time);

  const Key key = { nut->syncs->len - 1, stream->time };
  if (flags & IS_KEY &&
      (count == 0 || g_array_index (stream->keys, Key, count - 1).sync < key.sync))
    g_array_append_val (stream->keys, key);
}

static gboolean
take_frame (Nut *nut)
{
  const Code *code = &nut->codes[tk_walk_big (nut->walk, nut->at++, 1)];
  const guint64 flags = code->flags ^ read_number_if (nut, (code->flags & HAS_FLAGS) != 0, 0);
  TkDeclaredTrack *track =
      tk_walk_find_track (nut->walk, read_number_if (nut, (flags & HAS_STREAM) != 0, code->stream));

  const guint64 time = read_number_if (nut, (flags & HAS_TIME) != 0, 0);
  const guint64 size = code->size + code->factor * read_number_if (nut, (flags & HAS_SIZE) != 0, 0);
  read_number_if (nut, (flags & HAS_MATCH_TIME) != 0, 0);
  const guint64 header = read_number_if (nut, (flags & HAS_HEADER) != 0, code->header);

  if (nut->syncs->len == 0 || !track || flags & (IS_INVALID | HAS_SIDE_DATA) ||
      header >= G_N_ELEMENTS (nut->header_sizes) || size > G_MAXINT32 ||
      !skip_numbers (nut, read_number_if (nut, (flags & HAS_RESERVED) != 0, code->reserved)))
    return FALSE;

  const guint64 left_out = size > MAX_UNCHECKED_SIZE ? 0 : nut->header_sizes[header];
  nut->at += (flags & HAS_CHECKSUM ? CHECKSUM_SIZE : 0) + size - MIN (size, left_out);
  take_time (nut, &nut->streams[track->id], code, flags, time);
  track->packets++;
  track->size += size;
  return nut->at <= nut->walk->size && size >= left_out;
}

void
tk_walk_nut (TkWalk *walk)
{
  g_autoptr (GArray) syncs = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autofree Nut *nut = TK_NEW (Nut, walk, sizeof FILE_ID, .syncs = syncs);

  if (!tk_walk_has (walk, 0, FILE_ID))
    tk_walk_doubt (walk, 0, walk->size, "the file does not start with its name");
  for (guint64 start; (start = nut->at) < walk->size && !tk_walk_has_doubts (walk);)
    if (!(tk_walk_has (walk, start, "N") ? take_packet : take_frame) (nut))
      tk_walk_doubt (walk, start, walk->size, "a packet is damaged, unknown, or misleads a seek");
  if (!nut->has_index && !tk_walk_has_doubts (walk))
    tk_walk_doubt (walk, 0, walk->size, "it has no index, without which not every player plays it");
  for (guint i = 0; i < walk->structure->tracks->len; i++)
    g_array_unref (nut->streams[i].keys);
}
