/* What the seal of a manifest must say, summed up line by line. Writers and readers share it. */
#pragma once

#include "manifest/parts.h"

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
