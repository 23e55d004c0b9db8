/* What the lines of a manifest say, for those who write and those who read them. */
#pragma once

#include "digest.h"

#define TK_FORMAT_NAME "treekeccak"
#define TK_FORMAT_VERSION 1

#define TK_DEFAULT_SEGMENT_DURATION (2 * G_TIME_SPAN_SECOND)
#define TK_DEFAULT_SEGMENT_SIZE ((guint64) 32 << 20)
#define TK_MAX_SEGMENT_SIZE ((guint64) 1 << 30)
#define TK_MAX_INTEGER (((gint64) 1 << 53) - 1)

#define TK_NO_TIME ((gint64) - 1)

typedef enum {
  TK_COVERS_FILE,
  TK_COVERS_FRAMES,
  TK_COVERS_SET,
} TkCovers;

/* The place of a recording in a set. */
typedef struct {
  char set[37]; /* its UUID; empty for a recording that stands alone */
  guint64 index;
} TkMembership;

typedef struct {
  guint64 offset;
  guint64 size;
} TkRange;

/* Stream time in microseconds. Either both ends are known or neither is. */
typedef struct {
  gint64 start;
  gint64 end;
} TkPeriod;

#define TK_NO_PERIOD ((TkPeriod){ TK_NO_TIME, TK_NO_TIME })

typedef struct _TkRoster TkRoster;

typedef struct {
  guint64 index;
  guint64 offset;
  guint64 size;
  TkPeriod time;
  TkDigest digest; /* the current one */
  guint rewrites;  /* as counted by a reader */

  guint8 entry; /* in a file: a player can start with its first byte */

  /* Where frames are covered, the offset and the size are in the track's stream. */
  guint8 track;
  guint8 lost;      /* it could not be hashed, and its digest is zeros */
  TkRoster *roster; /* NULL in a file */
  union {
    guint64 frames;
    guint64 anchor; /* in a file */
  };
} TkSegment;

typedef struct {
  guint64 index;
  TkDigest digest;
  GArray *changed; /* of TkRange, in the file's offsets */
  TkDigest rest;
} TkRewrite;

typedef struct {
  guint64 segments; /* or the parts of a set */
  guint64 size;
  TkDigest top;
  gboolean stopped; /* in order, but without an end of stream */
} TkSeal;

/* A file that holds only the first segments of its recording, and then one run of them. */
typedef struct {
  guint64 header; /* how many of the first */
  guint64 first;
  guint64 last;
} TkExcerpt;

static inline gboolean
tk_excerpt_holds (const TkExcerpt *excerpt, guint64 segment)
{
  return segment < excerpt->header || (segment >= excerpt->first && segment <= excerpt->last);
}

const char *tk_covers_name (TkCovers covers);

/* For sorting an array of gint64. */
int tk_times_compare (gconstpointer a, gconstpointer b);

/* Widens @period to hold @other. */
void tk_period_include (TkPeriod *period, TkPeriod other);

/* Whether a segment of that @time has anything in @period. */
gboolean tk_period_overlaps (TkPeriod time, TkPeriod period);

/* Sorts an array of TkRange, and joins those that touch. */
void tk_ranges_merge (GArray *ranges);

/* Zeroes the parts of @data, which lies at @where in the file, that merged @ranges name. */
void tk_ranges_zero (const GArray *ranges, guint8 *data, TkRange where);

/* Adds what a top pins of @segment to @shake. */
void tk_segment_add_to_top (const TkSegment *segment, TkShake *shake);

/* The top of a file, from an array of TkSegment. */
gboolean tk_segments_top (const GArray *segments, TkDigest *top, GError **error);
