/* What the check of one recording or set has found. Each step of the check fills in its own part.
 */
#pragma once

#include "verify/spans.h"
#include "verify/weigh.h"

/* A row has the state of a part, and then the members of its TkPartMeaning. */
/* clang-format off */
#define TK_PART_TABLE(ROW) \
  ROW (IN_PLACE, "in-place", INTACT, INTACT, "is") \
  ROW (RENAMED, "renamed", INTACT, INTACT, "has been renamed to") \
  ROW (ROTATED, "rotated", INTACT, INTACT, \
      "was rotated out: the recorder gave its name to a later part") \
  ROW (RETIRED, "retired", INTACT, INTACT, "was retired") \
  ROW (RETIRED_UNTRUSTED, "retired-untrusted", INCOMPLETE, INCOMPLETE, \
      "was retired, by a key that is not trusted to do that") \
  ROW (NOT_BEGUN, "not-begun", MODIFIED, INCOMPLETE, "is not there, and was never closed") \
  ROW (UNLISTED, "unlisted", MODIFIED, INCOMPLETE, \
      "is of this set, but is not listed in its manifest") \
  ROW (NO_MANIFEST, "no-manifest", UNREADABLE, UNREADABLE, "has no manifest") \
  ROW (UNREACHABLE, "unreachable", UNREADABLE, UNREADABLE, \
      "was not found, but the server has not answered every request") \
  ROW (MISSING, "missing", MODIFIED, MODIFIED, "is missing") \
  ROW (SWAPPED, "swapped", MODIFIED, MODIFIED, "has been swapped with") \
  ROW (MISPLACED, "misplaced", MODIFIED, MODIFIED, "is out of its place, as") \
  ROW (FOREIGN, "foreign", MODIFIED, MODIFIED, \
      "has been replaced by a file from another recording") \
  ROW (RESEALED, "resealed", MODIFIED, MODIFIED, \
      "has another manifest than the one that it was sealed with")
/* clang-format on */

#define TK_PART_STATE(state, ...) TK_PART_##state,
typedef enum {
  TK_PART_TABLE (TK_PART_STATE)
} TkPartState;

typedef struct {
  const char *name;
  TkVerdict verdict;          /* the best that a sealed set with such a part can get */
  TkVerdict unsealed_verdict; /* the same where a crash may explain it */
  const char *sentence;
} TkPartMeaning;

extern const TkPartMeaning tk_part_meanings[];

#define TK_NO_PART G_MAXUINT64

typedef struct {
  guint64 index;
  char *path;  /* as listed */
  char *found; /* where it is, or NULL */
  TkPartState state;
  guint64 holds;       /* the other part that is in its place */
  gboolean is_outside; /* the period that was asked for, so that only its manifest was read */
  TkVerdict verdict;   /* its own if it was checked; once the set is judged, with its state's */
  TkVerdict content;   /* its own without any evidence */
} TkPartFinding;

typedef enum {
  TK_TASK_VERIFY,
  TK_TASK_EXCERPT, /* a check of an excerpt that was just made */
  TK_TASK_EXPORT,  /* or of an export */
  TK_TASK_INSPECT, /* in these two, only the manifest is read */
  TK_TASK_SEAL,
} TkCheckTask;

typedef struct {
  char *path;
  char *manifest_path;
  TkCheckTask task;
  gboolean within_set; /* made in the check of one */
  gboolean partial;
  GError *error; /* what kept the check, or a part of it, from being made */

  /* From reading and weighing. Both are NULL if the manifest could not be read. */
  TkManifest *manifest;
  TkWeighing *weighing;

  /* From comparing. */
  gboolean compared;
  gboolean has_file;
  guint64 file_size; /* without any carrier */
  guint64 checked_segments;
  guint64 intact_segments;
  gboolean is_container; /* whose frames were checked */
  gboolean lacks_traits; /* the manifest does not say how those are to be shown */
  guint8 *lacks_track;   /* for each, where it is one of several files; else NULL */
  gboolean is_clip;
  TkPeriod clip;
  GArray *spans[TK_SPANS_OTHER_RUNS + 1]; /* of TkSpan, by their group */
  GArray *parts;                          /* of TkPartFinding, for a set */
  TkRemarks notes;
  TkClockLog clock;     /* the recorder's; for a set, from its parts */
  TkHex sha256;         /* of the whole file, where that was asked for; else empty */
  GStringChunk *causes; /* of its spans; or NULL */

  /* From judging. */
  TkVerdict verdict;
  TkVerdict content; /* the verdict without any evidence */
} TkResult;

/* Takes @result. */
typedef void (*TkResultFunction) (TkResult *result, gpointer data);

TkResult *tk_result_new (const char *path, const char *manifest_path);
void tk_result_free (TkResult *result);

/* Both add to the group of the kind. */
void tk_result_add_span (TkResult *result, TkSpan span);
void tk_result_add_segment (TkResult *result, TkSpanKind kind, const TkSegment *segment);

/* A copy of @cause that lasts as long as @result. */
const char *tk_result_keep (TkResult *result, const char *cause);

/* The first span of @group, or NULL. */
const TkSpan *tk_result_first (const TkResult *result, TkSpanGroup group);

gboolean tk_result_has (const TkResult *result, TkSpanKind kind);

#define tk_result_is_inspection(result) ((result)->task >= TK_TASK_INSPECT)

#define tk_part_is_retired(part) \
  ((part)->state == TK_PART_RETIRED || (part)->state == TK_PART_RETIRED_UNTRUSTED)

/* Nothing is wrong with it, and yet it has no verdict: it is gone, or was not read. */
gboolean tk_part_is_passed_over (const TkPartFinding *part);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkResult, tk_result_free)
