/* NUT: frames with coded headers, between packets that start with a long code. Only FFmpeg's
 * libraries read it, so what is left to check is where they go when they seek: to a sync point,
 * which they find through an index or by looking for its code. */
#include "container/walk/walk.h"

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

enum {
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
  guint64 flags, stream, factor, size, reserved, header;
} Code;

typedef struct {
  TkWalk *walk;
  guint64 at;
  gboolean has_codes;
  Code codes[256];
  guint64 header_sizes[128]; /* of the bytes that are left out of the start of a frame */
  GArray *syncs;             /* of guint64: their offsets, less the last four bits */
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
  gboolean ok = read_number (nut) == 3 && skip_numbers (nut, 2) &&
      skip_numbers (nut, 2 * MIN (read_number (nut), G_MAXUINT32));

  for (guint first = 0; ok && first < 256;) {
    code.flags = read_number (nut);

    const guint64 fields = read_number (nut);
    read_number_if (nut, fields > 0, 0);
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

/* It starts with the latest time, and then has the distance from each sync point to the next. */
static gboolean
index_is_true (Nut *nut)
{
  guint64 position = 0;
  gboolean ok = skip_numbers (nut, 1);

  for (guint64 count = read_number (nut); ok && count > 0; count--) {
    const guint64 step = read_number (nut);

    ok = step > 0 && tk_sorted_find (nut->syncs, position += step);
  }
  return ok;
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

  if (code == MAIN_CODE) {
    ok = ok && (nut->has_codes || read_main (nut, end));
  } else if (code == STREAM_CODE) {
    const guint64 id = read_number (nut), kind = read_number (nut);

    ok = ok &&
        (tk_walk_find_track (walk, id) ||
            (id == walk->structure->tracks->len &&
                tk_walk_add_track (walk, id, (TkRange){ start, end - start },
                    kind == 0       ? TK_MEDIUM_VIDEO
                        : kind == 1 ? TK_MEDIUM_SOUND
                                    : TK_MEDIUM_OTHER)));
  } else if (code == SYNC_CODE) {
    g_array_append_vals (nut->syncs, &(guint64){ start / 16 }, 1);
  } else {
    ok = ok &&
        (code == INFO_CODE || (code == INDEX_CODE && end == walk->size && index_is_true (nut)));
  }
  nut->at = end;
  return ok;
}

static gboolean
take_frame (Nut *nut)
{
  const Code *code = &nut->codes[tk_walk_big (nut->walk, nut->at++, 1)];
  const guint64 flags = code->flags ^ read_number_if (nut, (code->flags & HAS_FLAGS) != 0, 0);
  TkDeclaredTrack *track =
      tk_walk_find_track (nut->walk, read_number_if (nut, (flags & HAS_STREAM) != 0, code->stream));

  read_number_if (nut, (flags & HAS_TIME) != 0, 0);
  const guint64 size = code->size + code->factor * read_number_if (nut, (flags & HAS_SIZE) != 0, 0);
  read_number_if (nut, (flags & HAS_MATCH_TIME) != 0, 0);
  const guint64 header = read_number_if (nut, (flags & HAS_HEADER) != 0, code->header);

  if (!nut->has_codes || !track || flags & (IS_INVALID | HAS_SIDE_DATA) ||
      header >= G_N_ELEMENTS (nut->header_sizes) || size > G_MAXINT32 ||
      !skip_numbers (nut, read_number_if (nut, (flags & HAS_RESERVED) != 0, code->reserved)))
    return FALSE;

  const guint64 left_out = size > MAX_UNCHECKED_SIZE ? 0 : nut->header_sizes[header];
  nut->at += (flags & HAS_CHECKSUM ? CHECKSUM_SIZE : 0) + size - MIN (size, left_out);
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
}
