/* A span is a stretch of a recording with what was found there. This table has each kind. */
#pragma once

#include "manifest/manifest.h"
#include "treekeccak-gio.h"

/* A row has a kind, and then the members of its TkSpanMeaning. */
/* clang-format off */
#define TK_SPAN_TABLE(ROW) \
  ROW (CHECKED, "checked", CHECKED, INTACT, INTACT, "intact") \
  ROW (LISTED, "listed", LISTED, INTACT, INTACT, "listed in the manifest") \
  ROW (DIFFERS, "differs", DAMAGED, MODIFIED, MODIFIED, "differs", { "differs", "differ" }) \
  ROW (MISSING, "missing", DAMAGED, MODIFIED, MODIFIED, "the file ends too soon", \
      { "is missing", "are missing" }) \
  ROW (APPENDED, "appended", DAMAGED, MODIFIED, MODIFIED, "added after the seal") \
  ROW (NOT_AS_SIGNED, "not-as-signed", DAMAGED, MODIFIED, MODIFIED, \
      "rewritten by lines that no trusted key has signed", \
      { "is not as it was signed", "are not as they were signed" }) \
  ROW (CUT, "cut", DAMAGED, MODIFIED, MODIFIED, "cut out") \
  ROW (INSERTED, "inserted", DAMAGED, MODIFIED, MODIFIED, "put in") \
  ROW (DROPPED, "dropped", DAMAGED, MODIFIED, INCOMPLETE, NULL, { "is missing", "are missing" }) \
  ROW (ADDED, "added", DAMAGED, MODIFIED, MODIFIED, NULL, { "was added", "were added" }) \
  ROW (HIDDEN, "hidden", DAMAGED, MODIFIED, MODIFIED, NULL, \
      { "is hidden or revealed by the container", "are hidden or revealed by the container" }) \
  ROW (RETIMED, "retimed", DAMAGED, MODIFIED, INTACT, "it is up to") \
  ROW (TURNED, "turned", DAMAGED, MODIFIED, MODIFIED, \
      "the container turns, flips or crops the picture") \
  ROW (MISSING_TRACK, "missing-track", DAMAGED, MODIFIED, INCOMPLETE, "the track is missing") \
  ROW (ADDED_TRACK, "added-track", DAMAGED, MODIFIED, MODIFIED, "it is no track of the recording") \
  ROW (MISSTATED, "misstated", DAMAGED, MODIFIED, MODIFIED, "the container changes how it is shown") \
  ROW (MISLISTED, "mislisted", DAMAGED, MODIFIED, MODIFIED, "the playlist is not as it was sealed") \
  ROW (UNLISTED, "unlisted", NOT_COVERED, INCOMPLETE, INCOMPLETE, "in no listed segment") \
  ROW (REWRITING, "rewriting", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "being patched when the manifest ends") \
  ROW (UNREADABLE, "unreadable", NOT_COVERED, INCOMPLETE, INCOMPLETE, "could not be read") \
  ROW (LOST, "lost", NOT_COVERED, INCOMPLETE, INCOMPLETE, "not hashed, since the GPU failed") \
  ROW (OMITTED, "omitted", NOT_COVERED, INCOMPLETE, INCOMPLETE, "left out of this") \
  ROW (REDACTED, "redacted", NOT_COVERED, INCOMPLETE, INCOMPLETE, "cut out by a redaction") \
  ROW (ROTATED, "rotated", NOT_COVERED, INCOMPLETE, INCOMPLETE, "was rotated out") \
  ROW (UNSTORED, "unstored", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "listed, but not stored before the recorder stopped") \
  ROW (UNRECEIVED, "unreceived", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "not all there, in a stream that has lost records too") \
  ROW (UNPROVED, "unproved", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "what is there of it cannot be proved") \
  ROW (UNTURNED, "unturned", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "it was recorded with an orientation, which the container has lost") \
  ROW (UNTIMED, "untimed", NOT_COVERED, INCOMPLETE, INTACT, \
      "the container gives the frames no times") \
  ROW (UNSTATED, "unstated", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "the container does not say how it is to be shown") \
  ROW (UNSHOWN, "unshown", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "the container ends before the last picture, which is there but is not shown") \
  ROW (MISFLAGGED, "misflagged", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "the container flags other keyframes, so a seek may show other pictures") \
  ROW (UNACCOUNTED, "unaccounted", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "players may differ on this part of the container") \
  ROW (ABSENT_TRACK, "absent-track", NOT_COVERED, INCOMPLETE, INCOMPLETE, \
      "the file lacks this track, which is neither video nor sound") \
  ROW (UNSEALED, "unsealed", NOT_COVERED, INCOMPLETE, INCOMPLETE, "the playlist is not sealed") \
  ROW (LATER, "later", NOT_VOUCHED, INCOMPLETE, INCOMPLETE, \
      "listed after the lines that are vouched for") \
  ROW (REWRITTEN, "rewritten", NOT_VOUCHED, INCOMPLETE, INCOMPLETE, \
      "rewritten after the lines that are vouched for") \
  ROW (GAP, "gap", GAPS, INTACT, INTACT, "the source delivered nothing") \
  ROW (PAUSE, "pause", GAPS, INTACT, INTACT, "the recording was paused") \
  ROW (RUN, "run", OTHER_RUNS, INTACT, INTACT, "is proved too")
/* clang-format on */

#define TK_SPAN_KIND(kind, ...) TK_SPAN_##kind,
typedef enum {
  TK_SPAN_TABLE (TK_SPAN_KIND) TK_SPAN_KINDS
} TkSpanKind;

typedef struct {
  const char *name;
  TkSpanGroup group;
  TkVerdict verdict;      /* the best that a file with such a span can get */
  TkVerdict live_verdict; /* and a call, whose network loses frames and retimes them */
  const char *sentence;   /* that follows its place */
  const char *verbs[2];   /* that follow one segment or frame, and several */
} TkSpanMeaning;

extern const TkSpanMeaning tk_span_meanings[TK_SPAN_KINDS];

#define TK_NO_SEGMENT G_MAXUINT64

struct _TkSpan {
  TkSpanKind kind;
  guint64 first_segment;
  guint64 last_segment;
  TkRange bytes;
  TkPeriod time;
  gint64
      change; /* in the file's size, for a cut or an insertion; or in time, as a pause's length */

  guint8 has_track; /* the bytes are then those of its stream */
  guint8 track;     /* or the number of the stream in the container, where it is no track */
  guint32 frames;   /* that it is about, where they could be counted */

  const char *cause; /* NULL, or words in place of those of its kind. They belong to the result. */
};

/* One that is of no segment. */
#define TK_BARE_SPAN(kind, ...) ((TkSpan){ kind, TK_NO_SEGMENT, TK_NO_SEGMENT, __VA_ARGS__ })

#define tk_span_at(spans, position) (&g_array_index (spans, TkSpan, position))

/* Over the listed segments from the position @first up to @end. */
TkSpan tk_span_of_segments (const TkManifest *manifest, guint64 first, guint64 end);
TkSpan tk_span_of_all (const TkManifest *manifest);

/* Widens the last of @spans where it is of this kind and ends just before @segment, and returns the
 * span that has it. */
TkSpan *tk_spans_add_segment (GArray *spans, TkSpanKind kind, const TkSegment *segment);
void tk_spans_sort_by_time (GArray *spans);
