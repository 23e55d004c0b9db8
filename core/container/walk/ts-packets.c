#include "container/walk/ts.h"

#include "container/container.h"

#define SYNC 0x47
#define HAS_ERROR 0x80
#define STARTS_UNIT 0x40
#define IS_SCRAMBLED 0xC0
#define HAS_ADAPTATION 0x20
#define HAS_PAYLOAD 0x10
#define HAS_CLOCK 0x10

/* The ids below this are for tables that describe a broadcast, as is ATSC's. */
#define FIRST_FREE_PID 0x20
#define ATSC_PID 0x1FFB

#define UNIT_HEAD_SIZE 9
#define TICKS_PER_SECOND 90000
#define TIME_BITS 33

/* How long before and after the clock reaches its time a packet may come, in seconds. GStreamer
 * places each packet by the clock, and FFmpeg does not read that. */
#define MAX_LEAD 10
#define MAX_LAG 0.25

typedef struct {
  TkTs ts;
  gboolean has_clock;
  guint64 clock;
  gint64 elapsed, furthest;        /* by that clock, without its wraps */
  guint64 unclocked;               /* the units that have come before any clock */
  guint8 marks[TK_TS_PACKET_SIZE]; /* for each place, in how many packets in a row it had a SYNC */
} Reader;

/* The times wrap round every 26.5 hours. */
static gint64
ticks_between (guint64 from, guint64 to)
{
  return (gint64) ((to - from) << (64 - TIME_BITS)) / ((gint64) 1 << (64 - TIME_BITS));
}

static guint64
read_time (const guint8 *bytes)
{
  const guint64 bits = tk_read_big_endian (bytes, 5);

  return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | (bits >> 1 & 0x7FFF);
}

static gboolean
has_markers (const guint8 *time)
{
  return time[0] & time[2] & time[4] & 1;
}

/* Of the kinds of unit that have the usual header. */
static gboolean
is_of_media (guint id)
{
  return id == 0xBD || (id >= 0xC0 && id <= 0xEF) || id == 0xFC || id == 0xFD;
}

static void
check_time (Reader *reader, TkDeclaredTrack *track, guint64 ticks)
{
  const gint64 ahead = ticks_between (reader->clock, ticks);
  const double lead = (double) ahead / TICKS_PER_SECOND;
  const double time = (double) (reader->elapsed + ahead) / TICKS_PER_SECOND;

  if (lead > MAX_LEAD || lead < -MAX_LAG)
    tk_ts_doubt (&reader->ts, "the program's clock does not keep to the times of its packets");
  tk_walk_keep_pace (reader->ts.walk, track, time, reader->ts.packet);
}

/* Returns the size of the unit's header, or 0 where that is not a plain one. */
static gsize
start_unit (Reader *reader, TkTsChannel *channel, const guint8 *head, gsize size)
{
  if (size < UNIT_HEAD_SIZE || memcmp (head, "\0\0\1", 3) != 0 || !is_of_media (head[3]) ||
      (head[6] & 0xF0) != 0x80 || size < UNIT_HEAD_SIZE + (gsize) head[8])
    return 0;

  /* Only an extension may follow the times. Other fields would speed the stream up or check it. */
  const guint flags = head[7], times = flags >> 6 == 3 ? 2 : flags >> 7;
  const guint8 *last = head + UNIT_HEAD_SIZE + (times == 2 ? 5 : 0);
  if (flags >> 6 == 1 || flags & 0x3E || head[8] < 5 * times + (flags & 1) ||
      (times > 0 && !(has_markers (head + UNIT_HEAD_SIZE) && has_markers (last))) ||
      (flags & 1 && head[UNIT_HEAD_SIZE + 5 * times] & 0xF0))
    return 0;

  if (times > 0 && reader->has_clock && channel->track->medium != TK_MEDIUM_OTHER)
    check_time (reader, channel->track, read_time (last));
  reader->unclocked += !reader->has_clock;

  const gint64 length = (gint64) tk_read_big_endian (head + 4, 2);
  channel->left = length > 0 ? length + 6 : -1;
  channel->unit = reader->ts.packet.offset;
  channel->track->packets++;
  return UNIT_HEAD_SIZE + head[8];
}

static void
take_media (Reader *reader, TkTsChannel *channel, const guint8 *packet, gsize start)
{
  TkTs *ts = &reader->ts;
  const gsize size = TK_TS_PACKET_SIZE - start;
  const guint counter = packet[3] & 15;
  gsize head_size = 0;

  if (packet[1] & STARTS_UNIT) {
    if (channel->has_begun && channel->left > 0)
      tk_walk_doubt (ts->walk, channel->unit, ts->packet.offset, "a unit is shorter than it says");
    head_size = start_unit (reader, channel, packet + start, size);
    channel->has_begun = head_size > 0;
    if (head_size == 0)
      tk_ts_doubt (ts, "a unit has a header that not all players take");
  } else if (channel->has_begun && counter != (channel->counter + 1) % 16) {
    tk_ts_doubt (ts, "the count of packets jumps, and some players drop that unit");
  }
  channel->counter = counter;

  /* No player can use the end of a unit without its start. */
  if (!channel->has_begun)
    return;
  if (channel->left >= 0 && (channel->left -= (gint64) size) < 0)
    tk_walk_doubt (ts->walk, channel->unit, ts->packet.offset, "a unit is longer than it says");
  if (channel->track->size != TK_UNKNOWN_SIZE)
    channel->track->size += size - head_size;
}

/* Returns where the payload starts, or 0 where the field is damaged. */
static gsize
take_adaptation (Reader *reader, guint pid, const guint8 *packet)
{
  const gsize length = packet[4], room = TK_TS_PACKET_SIZE - 5;
  const guint flags = length > 0 ? packet[5] : 0;
  gsize used = (length > 0) + (flags & HAS_CLOCK ? 6 : 0) + (flags & 8 ? 6 : 0) + (flags >> 2 & 1);

  for (guint flag = 2; flag > 0; flag >>= 1)
    if (flags & flag)
      used += 1 + (used < MIN (length, room) ? packet[5 + used] : 0);
  if (used > length || (packet[3] & HAS_PAYLOAD ? length > room : length != room))
    return 0;

  if (flags & HAS_CLOCK && pid == reader->ts.clock_pid) {
    const guint64 clock = tk_read_big_endian (packet + 6, 5) >> 7;
    const gint64 step = reader->has_clock ? ticks_between (reader->clock, clock) : 0;

    reader->elapsed = CLAMP (reader->elapsed + step, -TK_MAX_INTEGER, TK_MAX_INTEGER);
    reader->furthest = MAX (reader->furthest, reader->elapsed);
    if ((double) (reader->furthest - reader->elapsed) / TICKS_PER_SECOND > MAX_LAG) {
      tk_ts_doubt (
          &reader->ts, "the program's clock starts anew, which misleads players that seek");
      reader->furthest = reader->elapsed;
    }
    reader->clock = clock;
    reader->has_clock = TRUE;
  }
  return 5 + length;
}

/* A player that seeks takes any three sync bytes, a packet apart, for the starts of packets. */
static void
check_padding (Reader *reader, const guint8 *packet)
{
  for (gsize i = 4; i < TK_TS_PACKET_SIZE; i++) {
    reader->marks[i] = packet[i] == SYNC ? reader->marks[i] + 1 : 0;
    if (reader->marks[i] == 3)
      tk_ts_doubt (&reader->ts, "padding holds what a player that seeks may take for packets");
  }
}

static void
take_packet (Reader *reader, const guint8 *packet)
{
  TkTs *ts = &reader->ts;
  const guint pid = (guint) tk_read_big_endian (packet + 1, 2) & TK_TS_NO_PID;
  const gsize start = packet[3] & HAS_ADAPTATION ? take_adaptation (reader, pid, packet) : 4;
  TkTsChannel *channel = ts->channels[pid];

  if (pid == TK_TS_NO_PID ||
      (pid != 0 && pid != ts->map_pid && (pid < FIRST_FREE_PID || pid == ATSC_PID))) {
    check_padding (reader, packet);
    return;
  }
  memset (reader->marks, 0, sizeof reader->marks);

  if (packet[1] & HAS_ERROR || packet[3] & IS_SCRAMBLED || start == 0)
    tk_ts_doubt (ts, "a packet is damaged or scrambled, or is marked so");
  else if (!(packet[3] & HAS_PAYLOAD))
    return;
  else if (pid == 0 || pid == ts->map_pid)
    tk_ts_take_table (
        ts, pid, (packet[1] & STARTS_UNIT) != 0, packet + start, TK_TS_PACKET_SIZE - start);
  else if (channel && channel->track && channel->is_listed)
    take_media (reader, channel, packet, start);
  else if (packet[1] & STARTS_UNIT || (channel && channel->track))
    tk_ts_doubt (ts, "stream %u is not in the program's map at this place", pid);
}

/* M2TS puts four bytes before each packet, and a broadcast's error correction 16 after it. */
static TkRange
find_grid (TkWalk *walk)
{
  static const TkRange grids[] = { { 0, 188 }, { 4, 192 }, { 0, 204 } };

  for (gsize i = 0; i < G_N_ELEMENTS (grids); i++) {
    gboolean fits = TRUE;

    for (guint64 at = grids[i].offset; at < MIN (walk->size, 4 * grids[i].size);
         at += grids[i].size)
      fits &= tk_walk_big (walk, at, 1) == SYNC;
    if (fits)
      return grids[i];
  }
  return grids[0];
}

void
tk_walk_ts (TkWalk *walk)
{
  g_autofree Reader *reader = g_new0 (Reader, 1);
  TkTs *ts = &reader->ts;
  const TkRange grid = find_grid (walk);

  ts->walk = walk;
  ts->map_pid = ts->clock_pid = TK_TS_NO_PID;
  walk->structure->goes_by_ids = TRUE;
  for (guint64 at = grid.offset; at + TK_TS_PACKET_SIZE <= walk->size && tk_walk_goes_on (walk);
       at += grid.size) {
    const guint8 *packet = tk_walk_peek (walk, at, TK_TS_PACKET_SIZE);

    if (packet[0] != SYNC) {
      tk_walk_doubt (
          walk, at, walk->size, "the packets lose their sync, and players go on differently");
      break;
    }
    ts->packet = (TkRange){ at, TK_TS_PACKET_SIZE };
    take_packet (reader, packet);
  }

  if (!reader->has_clock && reader->unclocked > 0)
    tk_walk_doubt (walk, 0, walk->size, "the program's clock never comes");
  for (TkTsChannel **channel = ts->channels; channel < ts->channels + TK_TS_PIDS; channel++) {
    if (*channel) {
      g_clear_pointer (&(*channel)->table, g_bytes_unref);
      g_clear_pointer (&(*channel)->section, g_byte_array_unref);
      g_free (*channel);
    }
  }
}
