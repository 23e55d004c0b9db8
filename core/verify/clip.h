/* Tells a clip of a recording from one that has lost frames at its ends. */
#pragma once

#include "verify/survey.h"

typedef struct {
  TkPeriod recording;
  TkPeriod shown; /* on any track */
  gboolean cuts_start;
  gboolean cuts_end;
} TkClip;

/* Where a track lies in a clip. */
typedef struct {
  gboolean shows;
  guint first, last;     /* of its segments that do */
  gboolean start_is_cut; /* what is not shown before them is no loss */
  gboolean end_is_cut;
} TkClipEdges;

TkClip tk_clip_find (const TkSurvey *survey);
TkClipEdges tk_clip_edges (const TkClip *clip, const TkTrackFinding *track);
