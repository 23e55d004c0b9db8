/* The manifests in a folder, by what their headers say, so that a set can find its parts. */
#pragma once

#include "manifest/claims.h"

typedef struct {
  char *path; /* of the recording, and not of its manifest */
  gboolean has_header;
  TkMembership membership;
  gboolean claimed; /* a set's report accounts for it */
} TkCandidate;

typedef struct _TkCandidates TkCandidates;

/* Looks at those of @paths that are named like manifests. */
TkCandidates *tk_candidates_new (const GPtrArray *paths);
void tk_candidates_free (TkCandidates *candidates);

/* The one for the recording at @path, however that is spelt; or NULL. */
TkCandidate *tk_candidates_at (const TkCandidates *candidates, const char *path);

/* Of TkCandidate, in the order of their paths; NULL where there is none. */
const GPtrArray *tk_candidates_of_set (const TkCandidates *candidates, const char *set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkCandidates, tk_candidates_free)
