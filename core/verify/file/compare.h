/* Compares the bytes of a file with the segments of its manifest. */
#pragma once

#include "verify/selection.h"

typedef struct {
  const TkManifest *manifest;
  TkInput *input;
  TkBackend *backend;
  guint8 *states; /* for each listed segment; see selection.h */
  gint64 *shifts; /* how much later than listed each lies; NULL unless that was looked into */
} TkFileComparison;

static inline gboolean
tk_state_is_mismatch (guint8 state)
{
  return state == TK_SPAN_DIFFERS || state == TK_SPAN_MISSING;
}

/* Replaces each TK_SEGMENT_WANTED with what was found. A segment that lines after @signed_up_to
 * have rewritten must also match what was signed. An error leaves the segments that it concerns
 * unreadable, and stops no other. */
void tk_file_compare (
    const TkFileComparison *comparison, const TkPoint *signed_up_to, GError **error);

/* In resync.c. Turns mismatches into TK_SEGMENT_SHIFTED where their bytes lie elsewhere between
 * their neighbours. It only explains damage, so it gives up quietly. The segments must tile. */
void tk_file_resync (TkFileComparison *file);

/* In findings.c. Adds the spans that follow from the states. @with_end: bytes after the last
 * segment were asked about too. */
void tk_file_add_findings (const TkFileComparison *comparison, gboolean with_end, TkResult *result);
