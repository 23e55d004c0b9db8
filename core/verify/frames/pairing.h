/* Pairs the streams of a container with the tracks of a manifest. Containers number their streams
 * as they like, so each is followed through every track that it could be, and the best pairs are
 * kept. */
#pragma once

#include "verify/follow/follower.h"
#include "verify/selection.h"

/* A packet of a container, and the listed frames that it holds. */
typedef struct {
  guint64 number;
  TkPlace first, last;        /* @first is TK_NO_PLACE if it holds anything else, or skips one */
  gint64 time;                /* as listed */
  guint8 is_entry, is_hidden; /* by the manifest, or also by the container */
} TkPacketFinding;

typedef struct {
  guint track;
  TkSegmentList *list;
  gboolean is_absent;
  GArray *outcomes;      /* of TkOutcome, one for each of its segments */
  TkUnmatched unmatched; /* after the last of them */
  TkTraits stated, own;  /* of its stream */
  gint64 head_start;     /* of its stream, as in TkDeclaredTrack */
  guint stream;
  GArray *packets; /* of TkPacketFinding, where the pairing is to be kept; else NULL */
} TkTrackFinding;

typedef struct {
  guint stream;
  char *format; /* of its first frame */
  TkUnmatched frames;
  TkTraits traits;
} TkStreamFinding;

struct _TkPairing {
  TkDemuxed demuxed;
  TkForms forms;
  GError *unable;         /* why, where that is TK_DEMUXED_UNABLE */
  TkStructure *structure; /* NULL where no container was found */
  GArray *tracks;         /* of TkTrackFinding, by number */
  GArray *streams;        /* of TkStreamFinding, for those that are no track */
};

/* NULL with an error. */
TkPairing *tk_pairing_new (TkInput *input, const TkManifest *manifest,
    const TkCheckOptions *options, TkRemarks *notes, GError **error);
void tk_pairing_free (TkPairing *pairing);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkPairing, tk_pairing_free)
