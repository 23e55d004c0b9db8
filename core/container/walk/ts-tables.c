#include "container/walk/ts.h"

#include "container/container.h"
#include "container/walk/elements.h"

#define HEAD_SIZE 8
#define CRC_SIZE 4
#define MAX_SECTION_SIZE 1024

#define PROGRAM_TABLE 0
#define MAP_TABLE 2
#define PRIVATE_TYPE 6

#define REGISTRATION 0x05
#define CONDITIONAL_ACCESS 0x09

/* FFmpeg looks into the packets where a table seems wrong, and other players believe the table. */
typedef struct {
  guint8 type;
  guint8 descriptor; /* that a private stream must have, or 0 */
  const char *registered;
  TkMedium medium;
  const char *codecs;
} Kind;

static const Kind kinds[] = {
  { 0x01, 0, NULL, TK_MEDIUM_VIDEO, "mpeg1video,mpeg2video" },
  { 0x02, 0, NULL, TK_MEDIUM_VIDEO, "mpeg1video,mpeg2video" },
  { 0x10, 0, NULL, TK_MEDIUM_VIDEO, "mpeg4" },
  { 0x1B, 0, NULL, TK_MEDIUM_VIDEO, "h264" },
  { 0x24, 0, NULL, TK_MEDIUM_VIDEO, "hevc" },
  { 0x03, 0, NULL, TK_MEDIUM_SOUND, "mp1,mp2,mp3" },
  { 0x04, 0, NULL, TK_MEDIUM_SOUND, "mp1,mp2,mp3" },
  { 0x0F, 0, NULL, TK_MEDIUM_SOUND, "aac" },
  { 0x11, 0, NULL, TK_MEDIUM_SOUND, "aac_latm" },
  { 0x81, 0, NULL, TK_MEDIUM_SOUND, "ac3" },
  { 0x87, 0, NULL, TK_MEDIUM_SOUND, "eac3" },
  { 0x82, 0, NULL, TK_MEDIUM_SOUND, "dts" },
  { 0x88, 0, NULL, TK_MEDIUM_SOUND, "dts" },
  { 0x8A, 0, NULL, TK_MEDIUM_SOUND, "dts" },
  { PRIVATE_TYPE, 0x6A, NULL, TK_MEDIUM_SOUND, "ac3" },
  { PRIVATE_TYPE, 0x7A, NULL, TK_MEDIUM_SOUND, "eac3" },
  { PRIVATE_TYPE, 0x7B, NULL, TK_MEDIUM_SOUND, "dts" },
  { PRIVATE_TYPE, REGISTRATION, "Opus", TK_MEDIUM_SOUND, "opus" },
  { PRIVATE_TYPE, REGISTRATION, "AC-3", TK_MEDIUM_SOUND, "ac3" },
  { PRIVATE_TYPE, REGISTRATION, "DTS1 DTS2 DTS3", TK_MEDIUM_SOUND, "dts" },
  { PRIVATE_TYPE, 0x56, NULL, TK_MEDIUM_OTHER, "dvb_teletext" },
  { PRIVATE_TYPE, 0x59, NULL, TK_MEDIUM_OTHER, "dvb_subtitle" },
  { PRIVATE_TYPE, REGISTRATION, "KLVA", TK_MEDIUM_OTHER, "klv" },
  { 0x15, 0, NULL, TK_MEDIUM_OTHER, "klv,timed_id3" },
};

TkTsChannel *
tk_ts_open_channel (TkTs *ts, guint pid)
{
  if (!ts->channels[pid])
    ts->channels[pid] = g_new0 (TkTsChannel, 1);
  return ts->channels[pid];
}

static guint
read_bits (const guint8 *bytes, guint count)
{
  return (guint) tk_read_big_endian (bytes, 2) & ((1U << count) - 1);
}

static gboolean
has_right_crc (const guint8 *bytes, gsize size)
{
  guint32 crc = G_MAXUINT32;

  for (gsize bit = 0; bit < 8 * size; bit++)
    crc = crc << 1 ^ ((crc >> 31 ^ (guint32) bytes[bit / 8] >> (7 - bit % 8)) & 1 ? 0x04C11DB7 : 0);
  return crc == 0;
}

/* @registered is NULL, or what the content of the descriptor must start with. */
static gboolean
has_descriptor (const guint8 *at, const guint8 *end, guint tag, const char *registered)
{
  for (; end - at >= 2 && end - at >= 2 + at[1]; at += 2 + at[1])
    if (at[0] == tag &&
        (!registered ||
            (at[1] >= 4 &&
                tk_letters_are_among ((guint32) tk_read_big_endian (at + 2, 4), registered))))
      return TRUE;
  return FALSE;
}

static gboolean
are_plain_descriptors (const guint8 *start, const guint8 *end)
{
  const guint8 *at = start;

  while (end - at >= 2 && end - at >= 2 + at[1])
    at += 2 + at[1];
  return at == end && !has_descriptor (start, end, CONDITIONAL_ACCESS, NULL);
}

/* NULL where it is of no known kind, or its descriptors give it two. */
static const Kind *
find_kind (const guint8 *entry, const guint8 *end)
{
  const Kind *found = NULL;

  for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS (kinds); kind++) {
    if (kind->type != entry[0] ||
        (kind->descriptor && !has_descriptor (entry + 5, end, kind->descriptor, kind->registered)))
      continue;
    if (found && !g_str_equal (found->codecs, kind->codecs))
      return NULL;
    found = kind;
  }
  return are_plain_descriptors (entry + 5, end) ? found : NULL;
}

/* An entry of the map is a type, an id, and descriptors. */
static void
take_stream (TkTs *ts, const guint8 *entry, const guint8 *end)
{
  const guint pid = read_bits (entry + 1, 13);
  const Kind *kind = find_kind (entry, end);
  TkTsChannel *channel = tk_ts_open_channel (ts, pid);

  if (!kind || pid < 0x20 || pid == ts->map_pid || pid == TK_TS_NO_PID || channel->is_listed) {
    tk_ts_doubt (ts, "the map lists stream %u twice, or as of an unknown kind", pid);
    return;
  }
  if (!channel->track &&
      (channel->track = tk_walk_add_track (ts->walk, pid, ts->packet, kind->medium))) {
    channel->track->codecs = kind->codecs;
    /* FFmpeg takes headers off the packets of these. */
    if (kind->medium == TK_MEDIUM_OTHER || g_str_equal (kind->codecs, "opus"))
      channel->track->size = TK_UNKNOWN_SIZE;
  }
  if (channel->track && !g_str_equal (channel->track->codecs, kind->codecs))
    tk_ts_doubt (ts, "the map changes the codec of stream %u", pid);
  channel->is_listed = TRUE;
}

static void
take_map (TkTs *ts, const guint8 *body, const guint8 *end)
{
  const guint8 *at = end - body >= 4 && end - body >= 4 + (gssize) read_bits (body + 2, 12)
      ? body + 4 + read_bits (body + 2, 12)
      : NULL;

  if (!at || !are_plain_descriptors (body + 4, at)) {
    tk_ts_doubt (ts, "the map is damaged, or of a scrambled program");
    return;
  }
  ts->clock_pid = read_bits (body, 13);
  for (guint i = 0; i < ts->walk->structure->tracks->len; i++)
    ts->channels[((TkDeclaredTrack *) ts->walk->structure->tracks->pdata[i])->id]->is_listed =
        FALSE;
  for (; end - at >= 5 && end - at >= 5 + (gssize) read_bits (at + 3, 12);
       at += 5 + read_bits (at + 3, 12))
    take_stream (ts, at, at + 5 + read_bits (at + 3, 12));
  if (at != end)
    tk_ts_doubt (ts, "the map is damaged");
}

/* The number 0 is that of the network, and no program's. */
static void
take_programs (TkTs *ts, const guint8 *body, const guint8 *end)
{
  guint count = 0;

  for (; end - body >= 4; body += 4) {
    const guint program = read_bits (body, 16), pid = read_bits (body + 2, 13);

    if (program == 0)
      continue;
    count += ts->program == 0 || (ts->program == program && ts->map_pid == pid) ? 1 : 2;
    ts->program = program;
    ts->map_pid = pid;
  }
  if (count != 1 || body != end || ts->map_pid < 0x10 || ts->map_pid == TK_TS_NO_PID)
    tk_ts_doubt (ts, "the table of programs does not keep to one program");
}

/* A player skips a table that has the version of the one before, so those must be the same. */
static void
take_section (TkTs *ts, guint pid, const guint8 *bytes, gsize size)
{
  TkTsChannel *channel = ts->channels[pid];
  g_autoptr (GBytes) section = g_bytes_new (bytes, size);
  const guint8 *former = channel->table ? g_bytes_get_data (channel->table, NULL) : NULL;

  if (former && g_bytes_equal (channel->table, section))
    return;
  if (size < HEAD_SIZE + CRC_SIZE || size > MAX_SECTION_SIZE || !has_right_crc (bytes, size) ||
      bytes[0] != (pid == 0 ? PROGRAM_TABLE : MAP_TABLE) || !(bytes[1] & 0x80) || !(bytes[5] & 1) ||
      bytes[6] != 0 || bytes[7] != 0 || (pid != 0 && read_bits (bytes + 3, 16) != ts->program)) {
    tk_ts_doubt (ts, "a table is damaged, or is not the program's one table");
    return;
  }
  if (former && pid != 0 && former[5] == bytes[5])
    tk_ts_doubt (ts, "the map changes without a new version");

  (pid == 0 ? take_programs : take_map) (ts, bytes + HEAD_SIZE, bytes + size - CRC_SIZE);
  g_clear_pointer (&channel->table, g_bytes_unref);
  channel->table = g_steal_pointer (&section);
}

/* Each section must start its packet, and only stuffing may follow it. */
void
tk_ts_take_table (TkTs *ts, guint pid, gboolean starts, const guint8 *payload, gsize size)
{
  TkTsChannel *channel = tk_ts_open_channel (ts, pid);

  if (starts && (size == 0 || payload[0] != 0 || channel->section)) {
    tk_ts_doubt (ts, "a table does not start its packet, or is cut off by the next");
    return;
  }
  if (starts)
    channel->section = g_byte_array_new ();
  if (!channel->section)
    return;

  GByteArray *section =
      g_byte_array_append (channel->section, payload + starts, (guint) size - starts);
  const gsize length = section->len >= 3 ? 3 + read_bits (section->data + 1, 12) : G_MAXSIZE;
  if (section->len < length)
    return;
  if (section->len > length && section->data[length] != 0xFF)
    tk_ts_doubt (ts, "a packet holds more than one table");
  take_section (ts, pid, section->data, length);
  g_clear_pointer (&channel->section, g_byte_array_unref);
}
