/* Follows a muxer that goes back to patch segments that are already listed. Runs on the writer's
 * thread.
 *
 * Patches are gathered, since each rewrite costs a line and two syncs. The segments that muxers
 * return to stay in memory: the header, the latest, and the one where the open cluster or fragment
 * began. Any other is read back from the file, if there is one.
 */
#pragma once

#include "record/writer.h"

typedef struct _TkRewriter TkRewriter;

TkRewriter *tk_rewriter_new (const TkWriterParts *parts, TkManifestWriter *lines);
void tk_rewriter_free (TkRewriter *rewriter);

/* Takes the job of the segment that was listed last. No patches may be waiting. */
void tk_rewriter_keep (TkRewriter *rewriter, TkJob *job);

/* Fails for a patch that it will not be able to follow. */
gboolean tk_rewriter_gather (TkRewriter *rewriter, const TkJob *job, GError **error);

/* The monotonic time by which the gathered patches are due, or G_MAXINT64 if there are none. */
gint64 tk_rewriter_deadline (const TkRewriter *rewriter);

/* Applies the oldest patches, as far as they are for one segment, in one rewrite. @changed is that
 * segment, or NULL if they left it as it was. */
gboolean tk_rewriter_apply_next (TkRewriter *rewriter, const TkSegment **changed, GError **error);
