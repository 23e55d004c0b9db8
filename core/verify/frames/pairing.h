/* Pairs the streams of a container with the tracks of a manifest. Containers number their streams
 * as they like, so each is followed through every track that it could be, and the best pairs are
 * kept. */
#pragma once

#include "verify/follow/follower.h"
#include "verify/selection.h"

typedef struct {
  guint track;
  TkSegmentList *list;
  gboolean is_absent;
  GArray *outcomes;      /* of TkOutcome, one for each of its segments */
  TkUnmatched unmatched; /* after the last of them */
  TkTraits stated, own;  /* of its stream */
} TkTrackFinding;

typedef struct {
  guint stream;
  char *format; /* of its first frame */
  TkUnmatched frames;
  TkTraits traits;
} TkStreamFinding;

typedef struct {
  TkDemuxed demuxed;
  GError *unable;         /* why, where that is TK_DEMUXED_UNABLE */
  TkStructure *structure; /* NULL where no container was found */
  GArray *tracks;         /* of TkTrackFinding, by number */
  GArray *streams;        /* of TkStreamFinding, for those that are no track */
} TkPairing;

/* NULL with an error. */
TkPairing *tk_pairing_new (TkInput *input, const TkManifest *manifest,
    const TkCheckOptions *options, TkRemarks *notes, GError **error);
void tk_pairing_free (TkPairing *pairing);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkPairing, tk_pairing_free)
