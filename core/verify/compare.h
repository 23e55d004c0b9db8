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
  TK_SEGMENT_NOT_AS_SIGNED, /* it matches only by lines that no trusted key has signed */
  TK_SEGMENT_SHIFTED,       /* whole, but not in its place */
  TK_SEGMENT_UNREADABLE,
  TK_SEGMENT_LOST,    /* the recorder could not hash it */
  TK_SEGMENT_OMITTED, /* from an excerpt */
} TkSegmentState;

/* For each listed segment. */
typedef struct {
  guint8 *states;    /* of TkSegmentState; NULL where the file was not compared */
  gint64 *shifts;    /* how much later than listed it lies; NULL unless that was looked into */
  gboolean with_end; /* bytes after the last segment count */
} TkFindings;

static inline gboolean
tk_state_is_mismatch (guint8 state)
{
  return state == TK_SEGMENT_DIFFERS || state == TK_SEGMENT_MISSING;
}

/* @states has a TkSegmentState for each listed segment, and each TK_SEGMENT_WANTED is replaced by
 * what was found. An error leaves the segments that it concerns unreadable, and stops no other. */
void tk_compare_segments (const TkManifest *manifest, const TkInput *input, TkBackend *backend,
    guint8 *states, GError **error);

/* Lines after the last trusted signature may have rewritten a segment. It is
 * TK_SEGMENT_NOT_AS_SIGNED unless it still matches what was signed as well. */
void tk_compare_with_signed (const TkManifest *manifest, const TkInput *input, TkBackend *backend,
    guint8 *states, GError **error);
