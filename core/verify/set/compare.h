/* Checks a split recording: that each part of its set is there, in its place, and intact. */
#pragma once

#include "container/playlist.h"
#include "verify/checker.h"

/* In period.c. What a check of a span of time has covered of a set, whose parts it is shown in
 * their order. */
typedef struct {
  TkResult *result;      /* the set's */
  const TkPeriod *asked; /* NULL where the whole set is checked */
  TkPeriod read;
  TkPeriod previous;    /* all of the last part that has times */
  gboolean has_rotated; /* a part since that one is gone */
  gboolean has_retired; /* and one of those by a notice */
  gboolean restarts;    /* its time with a part, as mpegtsmux does */
} TkSetPeriod;

/* @part is a partial result. */
void tk_set_period_add (TkSetPeriod *span, const TkResult *part);

/* Gives the set's result the span that was read, or the error that says why there is none. */
void tk_set_period_finish (const TkSetPeriod *span);

/* In candidates.c. A folder's manifests by their headers, for a set to find its parts. */
typedef struct {
  char *path; /* of the recording, and not of its manifest */
  gboolean has_header;
  TkMembership membership;
  gboolean claimed; /* a set's report accounts for it */
} TkCandidate;

typedef struct _TkCandidates TkCandidates;

/* Looks at those of @paths that are named like manifests. */
TkCandidates *tk_candidates_new (const GPtrArray *paths, guint threads);
void tk_candidates_free (TkCandidates *candidates);

/* Where the network has kept a manifest from being listed or read, a part may be there unseen. */
void tk_candidates_doubt (TkCandidates *candidates);
gboolean tk_candidates_are_in_doubt (const TkCandidates *candidates);

/* The one for the recording at @path, however that is spelt; or NULL. */
TkCandidate *tk_candidates_at (const TkCandidates *candidates, const char *path);

/* Of TkCandidate, in the order of their paths; NULL where there is none. */
const GPtrArray *tk_candidates_of_set (const TkCandidates *candidates, const char *set);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkCandidates, tk_candidates_free)

/* Whether the manifest beside @path is that of an excerpt, which has the header of its part. */
gboolean tk_is_excerpt (const char *path);

/* In members.c. Where the parts of the @set at @path are, by the headers of their manifests. */
typedef struct _TkMembers TkMembers;

TkMembers *tk_members_new (const TkManifest *set, const char *path, guint threads);
void tk_members_free (TkMembers *members);

/* The path of the file, which need not be there; or NULL where no manifest is that of @part. */
char *tk_members_find (const TkMembers *members, const TkPart *part);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkMembers, tk_members_free)

/* In playlist.c. It is read before its set, which a recorder adds to first. */
typedef struct {
  TkPlaylist *playlist;  /* or NULL */
  GError *error;         /* why not, unless there is none */
  gboolean is_in_master; /* that has more than this one, and was not sealed */
} TkListing;

/* Reads the playlist at @path, and returns the path of the set that it goes with. */
char *tk_listing_find_set (TkListing *listing, const char *path, TkMeter *meter);

/* Reads the playlist that a set is named after, if any. */
void tk_listing_load_beside (TkListing *listing, const char *set_path, TkMeter *meter);
void tk_listing_clear (TkListing *listing);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TkListing, tk_listing_clear)

/* For the result of a set whose parts have been checked. */
void tk_set_compare_playlist (TkResult *result, const TkListing *listing);

/* In compare.c. Always gives a result, and gives that of each part to @show first. Parts that are
 * not where the set lists them are looked for among the unclaimed @candidates. Without a @listing,
 * it takes its own. */
TkResult *tk_set_check (const TkChecker *checker, const char *path, const TkListing *listing,
    const TkCandidates *candidates, TkResultFunction show, gpointer data);
