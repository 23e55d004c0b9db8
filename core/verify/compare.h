/* Compares the bytes of a file with the segments of its manifest. */
#pragma once

#include "hash/backend.h"
#include "input.h"
#include "manifest/manifest.h"

typedef enum {
  TK_SEGMENT_SKIPPED,
  TK_SEGMENT_WANTED,
  TK_SEGMENT_INTACT,
  TK_SEGMENT_REWRITING, /* it has the "rest" of the rewrite in flight */
  TK_SEGMENT_DIFFERS,
  TK_SEGMENT_MISSING,
  TK_SEGMENT_UNREADABLE,
} TkSegmentState;

/* @states has a TkSegmentState for each listed segment, and each TK_SEGMENT_WANTED is replaced by
 * what was found. An error leaves the segments that it concerns unreadable, and stops no other. */
void tk_compare_segments (const TkManifest *manifest, const TkInput *input, TkBackend *backend,
    guint8 *states, GError **error);
