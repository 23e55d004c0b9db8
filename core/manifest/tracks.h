/* The segments of a recording that covers frames, summed up track by track as they go by. */
#pragma once

#include "manifest/records.h"

#define TK_MAX_TRACKS 256

typedef struct _TkTracks TkTracks;

TkTracks *tk_tracks_new (void);
void tk_tracks_free (TkTracks *tracks);

void tk_tracks_add (TkTracks *tracks, const TkSegment *segment);

/* Where the next segment of @track starts. */
guint64 tk_tracks_offset (const TkTracks *tracks, guint track);

/* The tracks that have segments. */
guint tk_tracks_count (const TkTracks *tracks);

/* Call it once, after the last segment. */
gboolean tk_tracks_top (TkTracks *tracks, TkDigest *top, GError **error);
