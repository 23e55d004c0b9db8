/* A frame whose record was lost may be just like a listed one, as on a still slide or in a steady
 * tone. A follower that takes it for that one runs ahead of its stream, and the frames that it has
 * passed then come after all. The lead remembers enough to tell those from altered frames. */
#pragma once

#include "verify/follow/outcome.h"

/* All zeros is a follower that is sure of its place. */
typedef struct {
  guint64 size;         /* the bytes that were stepped over with no frame to show for them */
  GHashTable *passed;   /* the marks of the frames since then; for PCM, the segments' digests */
  guint fresh_segments; /* how many in a row have brought something that was not seen before */
  gboolean repeats;     /* some segment has brought nothing new */
} TkLead;

void tk_lead_clear (TkLead *lead);

/* Remembers a segment that has been closed. Enough fresh ones end the doubt. */
void tk_lead_pass (TkLead *lead, const TkSegment *segment, const TkOutcome *outcome);

gboolean tk_lead_has_passed (const TkLead *lead, const TkMark *mark);
