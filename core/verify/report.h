/* What the check of one recording found. */
#pragma once

#include "manifest/manifest.h"

/* The values are the command's exit codes. */
typedef enum {
  TK_VERDICT_INTACT = 0,
  TK_VERDICT_MODIFIED = 1,
  TK_VERDICT_UNREADABLE = 2,
  TK_VERDICT_INCOMPLETE = 3,
} TkVerdict;

/* The order counts: the kinds from DIFFERS up to UNLISTED are damage. */
typedef enum {
  TK_SPAN_CHECKED,

  TK_SPAN_DIFFERS,
  TK_SPAN_MISSING,
  TK_SPAN_APPENDED, /* after the sealed size */
  TK_SPAN_NOT_AS_SIGNED,
  TK_SPAN_CUT, /* these two shift what follows */
  TK_SPAN_INSERTED,

  TK_SPAN_DROPPED, /* these are of frames in a container */
  TK_SPAN_ADDED,
  TK_SPAN_HIDDEN,
  TK_SPAN_RETIMED,
  TK_SPAN_TURNED,
  TK_SPAN_MISSING_TRACK,
  TK_SPAN_ADDED_TRACK,

  TK_SPAN_UNLISTED,   /* in no segment */
  TK_SPAN_REWRITING,  /* being patched when the manifest ends */
  TK_SPAN_UNREADABLE, /* an I/O error */
  TK_SPAN_LOST,       /* with a GPU that failed */
  TK_SPAN_OMITTED,    /* from an excerpt or a clip */
  TK_SPAN_ROTATED,    /* out of a set, within the span of a partial check */
  TK_SPAN_UNSTORED,   /* frames that were listed just before the recorder stopped */
  TK_SPAN_UNPROVED,   /* found, but by no hash that counts */
  TK_SPAN_UNTURNED,   /* the container does not have their orientation */
  TK_SPAN_UNTIMED,    /* the container gives them no time */

  TK_SPAN_LATER,     /* listed after the lines that are vouched for */
  TK_SPAN_REWRITTEN, /* rewritten after them */

  TK_SPAN_GAP, /* the source delivered nothing */
  TK_SPAN_KINDS,
} TkSpanKind;

#define TK_NO_SEGMENT G_MAXUINT64

typedef struct {
  TkSpanKind kind;
  guint64 first_segment;
  guint64 last_segment;
  TkRange bytes;
  TkPeriod time;
  gint64 change; /* in the file's size, for a cut or an insertion; or in time */

  guint8 has_track; /* the bytes are then those of its stream */
  guint8 track;     /* or the number of the stream in the container, where it is no track */
  guint32 frames;   /* that it is about, where they could be counted */
} TkSpan;

/* The order counts: states up to ROTATED are harmless, and an unsealed set may explain those up to
 * UNLISTED. */
typedef enum {
  TK_PART_IN_PLACE,
  TK_PART_RENAMED, /* to a name that is no other part's */
  TK_PART_ROTATED, /* the recorder has reused its name */

  TK_PART_NOT_BEGUN, /* opened but not closed, and not there */
  TK_PART_UNLISTED,  /* it says that it is of the set, which does not list it */
  TK_PART_NO_MANIFEST,

  TK_PART_MISSING,
  TK_PART_SWAPPED,
  TK_PART_MISPLACED,
  TK_PART_FOREIGN,  /* another recording is in its place */
  TK_PART_RESEALED, /* its manifest is not the one that the set closed */
} TkPartState;

#define TK_NO_PART G_MAXUINT64

typedef struct {
  guint64 index;
  char *path;  /* as listed */
  char *found; /* where it is, or NULL */
  TkPartState state;
  guint64 holds; /* the other part that is in its place */
  gboolean checked;
  gboolean is_outside; /* the span that was asked for, so that only its manifest was read */
  TkVerdict verdict;   /* its own if it was checked; once the set is judged, with its state's */
  TkVerdict content;   /* its own without any evidence */
} TkPartFinding;

/* What a voucher speaks for. */
typedef enum {
  TK_VOUCHED_NOT_ASKED,
  TK_VOUCHED_NOTHING,
  TK_VOUCHED_PART,    /* lines before the seal */
  TK_VOUCHED_CONTENT, /* the top */
  TK_VOUCHED_ALL,
} TkVouched;

typedef struct {
  char *path;
  char *manifest_path;
  TkVerdict verdict;
  TkVerdict content;    /* the verdict without any evidence */
  gboolean inspected;   /* only the manifest was read */
  GError *error;        /* what kept the check, or a part of it, from being made */
  TkManifest *manifest; /* NULL if it could not be read */

  gboolean has_file;
  guint64 file_size;
  guint64 checked_segments;
  guint64 intact_segments;

  gboolean partial;
  gboolean is_container; /* whose frames were checked */
  gboolean is_clip;
  TkPeriod clip;

  GArray *checked; /* these five are of TkSpan */
  GArray *damaged;
  GArray *not_covered;
  GArray *not_vouched;
  GArray *gaps;
  TkVouched vouched[TK_VOUCHERS];

  gboolean within_set; /* made in the check of one */
  GArray *parts;       /* of TkPartFinding, for a set */
} TkReport;

TkReport *tk_report_new (const char *path, const char *manifest_path);
void tk_report_free (TkReport *report);

gboolean tk_report_is_of_set (const TkReport *report);

/* Nothing is wrong with it, and yet it has no verdict: it is gone, or was not read. */
gboolean tk_part_is_passed_over (const TkPartFinding *part);
gboolean tk_report_has_unvouched_rewrite (const TkReport *report);

/* A manifest alone can show that a recording is bad, but never that it is good. */
gboolean tk_report_can_say (const TkReport *report, TkVerdict verdict);

/* Over the listed segments from the place @first up to @end. */
TkSpan tk_span_of_segments (const TkManifest *manifest, guint64 first, guint64 end);
TkSpan tk_span_of_all (const TkManifest *manifest);

const char *tk_verdict_name (TkVerdict verdict);

/* The order is modified, unreadable, incomplete, intact. */
TkVerdict tk_verdict_worse (TkVerdict a, TkVerdict b);

/* Widens the last of @spans where it is of this kind and ends just before @segment, and returns the
 * span that has it. */
TkSpan *tk_spans_add_segment (GArray *spans, TkSpanKind kind, const TkSegment *segment);
void tk_spans_add_bytes (GArray *spans, TkSpanKind kind, guint64 start, guint64 end);
void tk_spans_sort_by_time (GArray *spans);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkReport, tk_report_free)
