/* What the lines of a manifest say, for those who write and those who read them. */
#pragma once

#include "base/digest.h"
#include "context/clock.h"
#include "frames/frame-list.h"

#define TK_FORMAT_NAME "treekeccak"
#define TK_FORMAT_VERSION 1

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

/* The very file whose frames were sealed. */
typedef struct {
  guint64 size; /* 0 where there is no pin */
  TkDigest digest;
} TkPin;

typedef struct {
  guint64 index;
  guint64 offset;
  guint64 size;
  TkPeriod time;
  TkDigest digest; /* the current one */
  guint rewrites;  /* as counted by a reader */

  guint8 entry;    /* in a file: a player can start with its first byte */
  guint8 is_cut;   /* out of this copy, by a redaction */
  TkReading clock; /* when its first bytes reached the recorder */

  /* Where frames are covered, the offset and the size are in the track's stream. */
  guint8 track;
  guint8 lost;             /* it could not be hashed, and its digest is zeros */
  TkFrameList *frame_list; /* NULL in a file */
  union {
    guint64 frames;
    guint64 anchor; /* in a file */
  };
} TkSegment;

#define tk_segment_at(segments, position) (&g_array_index (segments, TkSegment, position))

typedef enum {
  TK_BREAK_GAP,   /* within a segment of a file, the stream time jumps ahead */
  TK_BREAK_PAUSE, /* a live recording was paused, and its stream time stood still */
  TK_BREAK_KINDS,
} TkBreakKind;

/* A time in which nothing was recorded, and which the times of segments and frames do not show. */
typedef struct {
  TkBreakKind kind;
  gint64 time; /* in the stream */
  gint64 length;
} TkBreak;

/* A file has the times of several tracks and of reordered frames, so a shorter jump is no gap. */
#define TK_MIN_FILE_GAP G_TIME_SPAN_SECOND

/* Of each kind in one line, which must still fit a datagram. */
#define TK_MAX_LISTED_BREAKS 32

/* The field of a segment's line that lists such breaks. */
const char *tk_break_field (TkBreakKind kind);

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
  TkReading clock;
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

/* The time that the segments from @first up to @end span, in an array of TkSegment. */
TkPeriod tk_segments_time (const GArray *segments, guint first, guint end);

/* How many segments of a file come before the first that has a time. Frames have no header. */
guint tk_segments_count_header (const GArray *segments);

/* The segments from @first to @last overlap @period. These tell whether the one at that end does so
 * only by a last packet of sound, or the like, while its neighbour spans that time too. */
gboolean tk_start_only_overhangs (
    const TkSegment *segments, guint first, guint last, TkPeriod period);
gboolean tk_end_only_overhangs (
    const TkSegment *segments, guint first, guint last, TkPeriod period);

/* Adds what a top pins of @segment to @shake. */
void tk_segment_add_to_top (const TkSegment *segment, TkShake *shake);
