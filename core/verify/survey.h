/* Follows the streams of a container through the tracks of a manifest. Containers number their
 * streams as they like, so each is followed through every track that it could be. */
#pragma once

#include "follow/follower.h"
#include "verify/demuxer.h"

typedef struct {
  guint track;
  TkListing *listing;
  gboolean is_absent;
  GArray *outcomes; /* of TkOutcome, one for each of its segments */
  TkStrays strays;  /* after the last of them */
} TkTrackFinding;

typedef struct {
  guint stream;
  char *format; /* of its first frame */
  TkStrays frames;
} TkStreamFinding;

typedef struct {
  TkDemuxed demuxed;
  GError *unable;  /* why, where that is TK_DEMUXED_UNABLE */
  GArray *tracks;  /* of TkTrackFinding, by number */
  GArray *streams; /* of TkStreamFinding, for those that are no track */
} TkSurvey;

/* NULL with an error. */
TkSurvey *tk_survey_new (const TkInput *input, TkManifest *manifest, TkDemuxFunction demux,
    const TkBackendOptions *backend, GError **error);
void tk_survey_free (TkSurvey *survey);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkSurvey, tk_survey_free)
