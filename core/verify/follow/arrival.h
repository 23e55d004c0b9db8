/* A copy of frames that have come to be checked. The check may have to wait for their records, and
 * their own memory may be a pool's. */
#pragma once

#include "frames/frame-list.h"
#include "hash/backend.h"
#include "manifest/claims.h"

typedef struct {
  TkFrames frames; /* with @source as their only one */
  TkSource source;
  GBytes *bytes; /* of that */
  gint64 since;  /* on the clock of whoever bounds the wait */

  gboolean has_mark; /* worked out when it is first needed */
  TkMark mark;
} TkArrival;

/* Releases @frames, which must be in host memory. The result is a g_rc_box. */
TkArrival *tk_arrival_new (const TkFrames *frames, gint64 now, GError **error);

/* Lets a picture that is just like @earlier have its memory, so that a still takes that of one. */
void tk_arrival_share (TkArrival *arrival, const TkArrival *earlier);

/* Puts it in the format @listed, if that is another form of its own. */
void tk_arrival_recast (TkArrival *arrival, const char *listed);

void tk_arrival_unref (TkArrival *arrival);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkArrival, tk_arrival_unref)

/* In comparer.c. The hashing that followers need. The first failure is kept, and nothing is proved
 * after it. */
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
