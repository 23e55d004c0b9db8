/* Checks the tracks of a call against the sender's records as both come in, in either order.
 *
 * It has no thread and no clock. Times are microseconds on a clock of the caller's, which should
 * stand still while nothing can arrive.
 */
#pragma once

#include "verify/follow/follower.h"
#include "verify/weigh.h"

/* In frames; for PCM, in samples. */
typedef struct {
  guint64 found;
  guint64 missing;
  guint64 altered;
  guint64 added;
  guint64 unlisted; /* their record did not come, so nothing is known of them */
} TkFrameCounts;

typedef struct {
  TkVerdict verdict;
  TkFrameCounts frames;
  guint64 segments;
  guint64 intact_segments;
  guint64 faults;
  const char *recording; /* NULL before the first record */
  gboolean sealed;
  TkDigest top;
} TkWatchSummary;

typedef struct {
  TkVerdict verdict;
  guint track;
  const TkSegment *segment; /* NULL for frames that are of none */
  TkFrameCounts frames;
} TkWatchVerdict;

typedef struct {
  TkTrust *trust;       /* or NULL; it stays the caller's */
  const char *manifest; /* or NULL, where the records are to come */
  TkBackendOptions backend;
  gint64 max_wait;

  void (*judged) (const TkWatchVerdict *verdict, gpointer data);
  void (*faulted) (const char *sentence, gpointer data);
  /* Once all of a sealed recording is judged, and at the end unless nothing has happened since. */
  void (*concluded) (const TkWatchSummary *summary, gpointer data);
  gpointer data;
} TkWatchOptions;

typedef struct _TkWatcher TkWatcher;

TkWatcher *tk_watcher_new (const TkWatchOptions *options, GError **error);
void tk_watcher_free (TkWatcher *watcher);

/* After an error from one of these, the watcher can only be freed. */
gboolean tk_watcher_take_records (
    TkWatcher *watcher, const char *text, gsize size, gint64 now, GError **error);
/* As the sieve for its video. Returns whether the unit was a record, also with an error. */
gboolean tk_watcher_claim_unit (
    TkWatcher *watcher, const char *text, gsize size, gint64 now, GError **error);
gboolean tk_watcher_end_records (TkWatcher *watcher, gint64 now, GError **error);
gboolean tk_watcher_take_frames (
    TkWatcher *watcher, const TkFrames *frames, gint64 now, GError **error);

/* Gives up on what has waited too long. Call it a few times a second. */
gboolean tk_watcher_tick (TkWatcher *watcher, gint64 now, GError **error);

/* No more frames will come: judges all that is left. */
gboolean tk_watcher_finish (TkWatcher *watcher, GError **error);

gboolean tk_watcher_expects_records (const TkWatcher *watcher);
gboolean tk_watcher_has_embedded_records (const TkWatcher *watcher);

/* Whether the records so far are of a writer that lists no traits, and does not tidy units. */
gboolean tk_watcher_expects_first_forms (const TkWatcher *watcher);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkWatcher, tk_watcher_free)
