/* What a check is asked for, and which segments that takes in. */
#pragma once

#include "container/demuxer.h"
#include "hash/backend.h"
#include "verify/result.h"

typedef struct _TkPairing TkPairing;

typedef struct {
  TkBackendOptions backend;
  TkEvidence evidence;
  gboolean takes_excerpts; /* what an excerpt or a clip leaves out is not asked for */
  TkDemuxFunction demux;   /* without it, no file is taken for a container */

  /* A partial check takes the segments that meet both of these. */
  const TkPeriod *period; /* those that overlap it; or NULL */
  const guint64 *indices; /* the first and the last, which may be TK_NO_SEGMENT; or NULL */
  gboolean may_miss;      /* it is of one part of a set, and the period may lie in others */

  gboolean is_one_of_several; /* other files may hold the tracks that it lacks */
  gboolean wants_sha256;
  TkPairing **pairing; /* where to leave that of a container, with its packets; or NULL */
} TkCheckOptions;

/* The state of a segment in a check of bytes is the TkSpanKind that it gets, or one of these. */
enum {
  TK_SEGMENT_SKIPPED = TK_SPAN_KINDS,
  TK_SEGMENT_WANTED,
  TK_SEGMENT_SHIFTED, /* whole, but not in its place */
};

gboolean tk_check_options_want (const TkCheckOptions *options, const TkSegment *segment);

/* Whether what was asked for goes on past the last segment, and so takes in what follows that. */
gboolean tk_check_options_pass_end (const TkCheckOptions *options, const TkManifest *manifest);

/* Marks each listed segment as skipped or wanted. Fails if the manifest lacks what is asked for. */
guint8 *tk_select_segments (
    const TkCheckOptions *options, const TkManifest *manifest, GError **error);
