/* A notice says that some of a recording was left out or deleted on purpose, when and why. Whoever
 * signs one vouches for that alone, and for no content. */
#pragma once

#include "evidence/key.h"
#include "manifest/claims.h"

#define TK_MAX_CUTS 100
#define TK_MAX_CUT_RUNS 2048 /* of all cuts together */
#define TK_ALL_TRACKS (-1)

/* The segments from @first to @last that are of @track. */
typedef struct {
  guint64 first, last;
  int track;
} TkSegmentRun;

typedef struct {
  char *reason;
  GArray *runs; /* of TkSegmentRun */
} TkCut;

typedef struct {
  TkDomain domain;
  char *time;    /* by its signer's clock */
  GArray *cuts;  /* of a redaction: TkCut */
  GArray *parts; /* of a retirement: their numbers, as guint64 */
  char *reason;  /* of a retirement */

  /* As a reader has found it. */
  guint64 line;
  TkDigest receipt;
  char *key; /* of its endorsement, in base64; NULL without one in a chain that is whole */
} TkNotice;

/* The time of which nothing is left, since the segments beside a cut overlap it. @segments is an
 * array of TkSegment, which must list those of @run. */
TkPeriod tk_segment_run_time (TkSegmentRun run, const GArray *segments);

GArray *tk_cuts_new (void);

/* Adds a cut without any runs, which is valid until the next is added. */
TkCut *tk_cuts_add (GArray *cuts, const char *reason);

/* Marks the segments that @cuts take out of an array of TkSegment. Fails, and marks none, where
 * they are not listed, or nothing or not all of a file's header would be left. */
gboolean tk_cuts_apply (const GArray *cuts, GArray *segments);

void tk_notice_clear (TkNotice *notice);
