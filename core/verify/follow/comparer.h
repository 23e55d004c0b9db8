/* The hashing that followers need. The first failure is kept, and nothing is proved after it. */
#pragma once

#include "hash/backend.h"
#include "manifest/claims.h"
#include "verify/follow/arrival.h"

typedef struct _TkComparer TkComparer;

TkComparer *tk_comparer_new (const TkShape *shape, const TkBackendOptions *options, GError **error);
void tk_comparer_free (TkComparer *comparer);

/* Before anything has been hashed. */
void tk_comparer_set_shape (TkComparer *comparer, const TkShape *shape);

const TkMark *tk_comparer_mark (TkComparer *comparer, TkArrival *arrival);

/* Whether @parts, an array of TkSource, are the frames of @segment. The array is used up. */
gboolean tk_comparer_proves (TkComparer *comparer, const TkSegment *segment, GArray *parts);

/* NULL while all is well. */
const GError *tk_comparer_failure (const TkComparer *comparer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkComparer, tk_comparer_free)
