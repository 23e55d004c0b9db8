/* The walk of an MPEG transport stream. ts-packets.c reads the packets, and ts-tables.c the tables
 * that say what each of them is for. */
#pragma once

#include "container/walk/walk.h"

#define TK_TS_PACKET_SIZE 188
#define TK_TS_PIDS 0x2000
#define TK_TS_NO_PID 0x1FFF

/* What is known of the packets with one id. */
typedef struct {
  TkDeclaredTrack *track; /* NULL for a table */
  GBytes *table;          /* its latest section */
  gboolean is_listed;     /* in the map that is in force */
  GByteArray *section;    /* that is being gathered */

  gboolean has_begun;
  guint counter;
  guint64 unit; /* where the open unit began */
  gint64 left;  /* of that, or less than 0 where it does not say */
} TkTsChannel;

typedef struct {
  TkWalk *walk;
  TkRange packet; /* the one at hand */
  TkTsChannel *channels[TK_TS_PIDS];
  guint program; /* 0 until the first table has come */
  guint map_pid; /* these two are TK_TS_NO_PID until a table gives them */
  guint clock_pid;
} TkTs;

#define tk_ts_doubt(ts, ...) tk_structure_doubt ((ts)->walk->structure, (ts)->packet, __VA_ARGS__)

TkTsChannel *tk_ts_open_channel (TkTs *ts, guint pid);

/* Takes the payload of a packet of the program's table, or of its map. */
void tk_ts_take_table (TkTs *ts, guint pid, gboolean starts, const guint8 *payload, gsize size);
