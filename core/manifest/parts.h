/* The parts of a set, as its manifest lists them. */
#pragma once

#include "base/maps.h"
#include "manifest/claims.h"

typedef struct {
  guint64 index;
  char *name;      /* of its file, from the folder of the set's manifest */
  guint64 rotated; /* the number of the line that gives that name to a later part, or 0 */
  guint64 closed;  /* the number of the line that gives the rest, or 0 */
  guint64 size;
  TkDigest top;
  TkDigest receipt;
} TkPart;

typedef struct {
  GTree *by_index;
  GTree *by_name; /* the latest to have it */
} TkParts;

TkParts *tk_parts_new (void);
void tk_parts_free (TkParts *parts);

/* Fails for an index that is listed already. */
gboolean tk_parts_add (TkParts *parts, guint64 index, const char *name, guint64 line);

TkPart *tk_parts_find (const TkParts *parts, guint64 index);
gboolean tk_parts_are_closed (const TkParts *parts);

/* Fills in all of @seal but its ending. */
gboolean tk_parts_sum_up (const TkParts *parts, TkSeal *seal, GError **error);

/* In totals.c. What the seal of a manifest must say, summed up line by line. Writers and readers
 * share it. */

/* All zeros is a manifest of a file, with no segments yet. */
typedef struct {
  TkParts *parts; /* of a set */
  guint64 segments;
  guint64 size;
  guint tracks;                   /* that have segments of frames */
  guint64 offsets[TK_MAX_TRACKS]; /* of the next segment of each; a file is track 0 */
  TkShake *hashes[TK_MAX_TRACKS];
} TkTotals;

void tk_totals_add (TkTotals *totals, const TkSegment *segment);

/* Fills in all of @seal but its ending, once. The digests of a file may be rewritten, so its top
 * comes from @segments, an array of TkSegment; for frames that is NULL. */
gboolean tk_totals_finish (TkTotals *totals, const GArray *segments, TkSeal *seal, GError **error);

/* Leaves the parts to their owner. */
void tk_totals_clear (TkTotals *totals);
