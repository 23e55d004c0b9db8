#include "record/writer.h"

#include "base/names.h"
#include "record/backup.h"
#include "record/embedding.h"
#include "record/hasher.h"
#include "record/rewriter.h"
#include "record/set.h"
#include "record/storing.h"

#include <unistd.h>

/* No muxer holds this many back, so a recording that has them is under way, whatever its owner
 * can tell. */
#define SEGMENTS_UNDER_WAY 64

struct _TkWriter {
  TkWriterParts *parts;
  TkManifestWriter *lines;
  TkRewriter *rewriter;
  TkSegmentHasher *hasher;
  GThread *thread;
  gboolean file_works;
  char *backup; /* the path of the manifest that was replaced, while that is kept */

  GMutex failure_lock; /* held while the error is told */
  int failed;          /* atomic */
};

void
tk_writer_fail (TkWriter *writer, const GError *error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writer->failure_lock);

  if (g_atomic_int_compare_and_exchange (&writer->failed, FALSE, TRUE))
    tk_listener_tell (
        &writer->parts->listener, (TkEvent){ .type = TK_EVENT_ERROR, .error = error });
}

gboolean
tk_writer_is_failing (TkWriter *writer)
{
  return g_atomic_int_get (&writer->failed);
}

gboolean
tk_writer_has_failed (TkWriter *writer)
{
  if (!tk_writer_is_failing (writer))
    return FALSE;

  /* The cause is told before the stream is stopped, and so before anything that follows from it. */
  g_mutex_lock (&writer->failure_lock);
  g_mutex_unlock (&writer->failure_lock);
  return TRUE;
}

static void
announce (const TkWriter *writer, TkEvent event)
{
  const TkChain *chain = tk_manifest_writer_chain (writer->lines);

  event.receipt = tk_chain_receipt (chain);
  event.lines = tk_chain_latest (chain);
  tk_listener_warn_of_token (
      &writer->parts->listener, tk_chain_warning (chain), event.type == TK_EVENT_SEAL);
  tk_listener_tell (&writer->parts->listener, event);
}

static gboolean
sync_file (const TkWriter *writer, GError **error)
{
  return !writer->parts->file || tk_output_sync (writer->parts->file, error);
}

gboolean
tk_writer_parts_may_replace (const TkWriterParts *parts, GError **error)
{
  return !parts->keeps_old ||
      (tk_output_check_empty (parts->file, error) &&
          tk_output_check_empty (parts->manifest, error));
}

static gboolean
claim_late (const TkWriterParts *parts, GError **error)
{
  return (!parts->set ||
             (tk_output_lock (parts->manifest, error) && tk_output_lock (parts->file, error))) &&
      tk_writer_parts_may_replace (parts, error);
}

/* An old manifest goes first, so that it is never seen beside a file that it does not describe.
 * An old file goes last, so that it survives a manifest that cannot be written. */
static gboolean
begin (TkWriter *writer, TkCovers covers, GError **error)
{
  const TkWriterParts *parts = writer->parts;
  TkMembership part = { .index = parts->part };
  const TkHeader header = { &parts->backend->shape, covers, parts->set ? &part : NULL,
    parts->sealed_later, parts->source, parts->context, parts->embeds && !parts->file };

  if (covers == TK_COVERS_FRAMES && parts->manifest && !parts->keeps_old && !parts->sealed_later)
    writer->backup = tk_backup_make (parts->manifest);
  if (!claim_late (parts, error) ||
      (parts->set && parts->file &&
          !tk_set_open_part (parts->set, &part, parts->file->path, error)) ||
      (parts->manifest && !tk_output_begin (parts->manifest, error)))
    return FALSE;

  tk_value_file_replace (parts->values, writer->backup);
  writer->file_works = tk_manifest_writer_add_header (writer->lines, &header, error) &&
      (!parts->file || tk_output_begin (parts->file, error));
  tk_value_file_forgive (parts->values, &parts->listener);
  if (writer->file_works)
    announce (writer, (TkEvent){ .type = TK_EVENT_HEADER });
  return writer->file_works;
}

static gboolean
write_bytes (TkWriter *writer, const TkJob *job, GError **error)
{
  const guint8 *data = job->bytes ? job->bytes->data : job->pages->data + job->shared.offset;
  const gsize size = job->bytes ? job->bytes->len : job->shared.size;

  if (!writer->file_works)
    return TRUE;

  tk_segment_hasher_look_ahead (writer->hasher);
  writer->file_works = tk_store_patiently (writer->parts->file, job->offset, data, size,
                           writer->parts->write_patience, error) &&
      (!(job->sync_after || writer->parts->syncs_writes) || sync_file (writer, error));
  return writer->file_works;
}

static gboolean
apply_patches (TkWriter *writer, GError **error)
{
  while (tk_rewriter_deadline (writer->rewriter) != G_MAXINT64) {
    const TkSegment *changed;

    tk_segment_hasher_wait (writer->hasher);
    if (!tk_rewriter_apply_next (writer->rewriter, &changed, error))
      return FALSE;
    if (changed)
      announce (writer, (TkEvent){ .type = TK_EVENT_REWRITE, .segment = changed });
  }
  return TRUE;
}

static gboolean
add_segment (const TkWriter *writer, TkJob *job, GError **error)
{
  TkSegment *segment = &job->segment;

  for (TkBreak *pause; (pause = g_async_queue_try_pop (writer->parts->pauses)); g_free (pause))
    tk_manifest_writer_note_break (writer->lines, pause);
  if (!sync_file (writer, error) || !tk_manifest_writer_add_segment (writer->lines, segment, error))
    return FALSE;
  announce (writer,
      (TkEvent){ .type = TK_EVENT_SEGMENT, .segment = segment, .hashed_by = job->hashed_by });
  return TRUE;
}

static gboolean
list_segment (TkWriter *writer, TkJob **job, GError **error)
{
  for (guint i = 0; (*job)->gaps && i < (*job)->gaps->len; i++) {
    const TkPeriod gap = g_array_index ((*job)->gaps, TkPeriod, i);

    tk_manifest_writer_note_break (
        writer->lines, &(TkBreak){ TK_BREAK_GAP, gap.start, gap.end - gap.start });
  }
  if (!tk_segment_hasher_hash (writer->hasher, *job, error) || !add_segment (writer, *job, error))
    return FALSE;

  /* Keeping this segment may drop one that the gathered patches are for. */
  if (!apply_patches (writer, error))
    return FALSE;
  tk_rewriter_keep (writer->rewriter, g_steal_pointer (job));
  return TRUE;
}

static void
drop_backup (TkWriter *writer)
{
  g_autofree char *values = writer->backup ? tk_values_of_manifest (writer->backup) : NULL;

  if (writer->backup) {
    unlink (values);
    unlink (writer->backup);
  }
  g_clear_pointer (&writer->backup, g_free);
}

const char *
tk_writer_settle_backup (TkWriter *writer)
{
  if (writer->parts->is_under_way)
    drop_backup (writer);
  return writer->backup;
}

/* Frames that were only on a GPU that failed cannot be hashed again. */
static gboolean
list_frames (TkWriter *writer, TkJob *job, GError **error)
{
  if (!tk_backend_collect (job->backend, &job->segment.digest, error)) {
    if (!tk_backend_check (job->backend, NULL))
      return FALSE;
    g_clear_error (error);
    job->segment.lost = TRUE;
  }
  if (!add_segment (writer, job, error))
    return FALSE;
  if (writer->parts->is_under_way || job->segment.index >= SEGMENTS_UNDER_WAY)
    drop_backup (writer);
  return TRUE;
}

/* The set has it too, since a part may be rotated out or retired. */
static gboolean
add_marker (TkWriter *writer, const TkMarker *marker, GError **error)
{
  writer->parts->waiting_markers--;
  if (!tk_manifest_writer_add_marker (writer->lines, marker, error))
    return FALSE;
  announce (writer, (TkEvent){ .type = TK_EVENT_MARKER, .marker = marker });
  if (writer->parts->set)
    tk_set_add_marker (writer->parts->set, marker, NULL);
  return TRUE;
}

/* The manifest beside the file gets its seal only once the file has its carrier, so that a crash in
 * between leaves bytes that are not covered, as any crash does. */
static gboolean
add_seal (TkWriter *writer, TkSeal *sums, GError **error)
{
  const TkWriterParts *parts = writer->parts;
  TkChain *chain = tk_manifest_writer_chain (writer->lines);
  const GString *last = parts->embeds && parts->file ? tk_chain_hold (chain) : NULL;
  g_autofree char *values =
      last && parts->embeds_values ? tk_values_of_manifest (parts->manifest->path) : NULL;
  g_autoptr (GError) failure = NULL;

  if (!tk_manifest_writer_add_seal (writer->lines, sums, error))
    return FALSE;
  if (last && !tk_embed_in_place (parts->file, parts->manifest, last->str, values, &failure))
    tk_listener_tell (&parts->listener, (TkEvent){ TK_EVENT_WARNING, .error = failure });
  return !last ||
      (sync_file (writer, error) && tk_store_confirm (parts->file, error) &&
          tk_chain_release (chain, error));
}

static gboolean
seal (TkWriter *writer, TkSeal sums, GError **error)
{
  const TkWriterParts *parts = writer->parts;
  TkEvent event = { .type = TK_EVENT_SEAL, .seal = &sums };
  TkDigest set_receipt;

  if (!apply_patches (writer, error) || !tk_store_confirm (parts->file, error) ||
      !add_seal (writer, &sums, error) || !tk_store_confirm (parts->manifest, error))
    return FALSE;

  if (parts->set) {
    if (!tk_set_close_part (parts->set, parts->part, &sums,
            tk_chain_receipt (tk_manifest_writer_chain (writer->lines)), &set_receipt, error))
      return FALSE;
    event.path = parts->file->path;
    event.part = parts->part;
    event.set_receipt = &set_receipt;
  }
  announce (writer, event);
  return TRUE;
}

/* May take @job. */
static gboolean
do_job (TkWriter *writer, TkJob **job, GError **error)
{
  if ((*job)->type != TK_JOB_BYTES && tk_writer_has_failed (writer)) {
    tk_segment_hasher_wait (writer->hasher);
    return TRUE;
  }

  switch ((*job)->type) {
    case TK_JOB_BEGIN:
      return begin (writer, (*job)->covers, error);
    case TK_JOB_BYTES:
      return write_bytes (writer, *job, error);
    case TK_JOB_PATCH:
      return tk_rewriter_gather (writer->rewriter, *job, error);
    case TK_JOB_SEGMENT:
      return list_segment (writer, job, error);
    case TK_JOB_FRAMES:
      return list_frames (writer, *job, error);
    case TK_JOB_MARKER:
      return add_marker (writer, &(*job)->marker, error);
    case TK_JOB_SEAL:
      return seal (writer, (*job)->seal, error);
  }
  return TRUE;
}

static gint64
patch_deadline (TkWriter *writer)
{
  return tk_writer_has_failed (writer) ? G_MAXINT64 : tk_rewriter_deadline (writer->rewriter);
}

static gpointer
run (gpointer data)
{
  TkWriter *writer = data;
  TkJob *job;

  while (tk_queue_pop (writer->parts->queue, patch_deadline (writer), &job)) {
    g_autoptr (GError) error = NULL;

    if ((job && !do_job (writer, &job, &error)) ||
        (patch_deadline (writer) <= g_get_monotonic_time () && !apply_patches (writer, &error)))
      tk_writer_fail (writer, error);
    tk_queue_recycle (writer->parts->queue, job);
  }
  return NULL;
}

TkWriter *
tk_writer_new (TkWriterParts *parts, GError **error)
{
  TkWriter *writer = g_new0 (TkWriter, 1);

  g_mutex_init (&writer->failure_lock);
  writer->parts = parts;
  writer->lines = tk_manifest_writer_new (parts->manifest, parts->key, parts->keeper);
  writer->rewriter = tk_rewriter_new (parts, writer->lines);
  writer->hasher = tk_segment_hasher_new (parts->queue, parts->backend);
  writer->thread = g_thread_try_new ("tk-writer", run, writer, error);
  if (!writer->thread)
    g_clear_pointer (&writer, tk_writer_free);
  return writer;
}

void
tk_writer_join (TkWriter *writer)
{
  tk_queue_close (writer->parts->queue);
  if (writer->thread)
    g_thread_join (g_steal_pointer (&writer->thread));
}

void
tk_writer_free (TkWriter *writer)
{
  if (!writer)
    return;
  tk_writer_join (writer);
  tk_segment_hasher_free (writer->hasher);
  tk_rewriter_free (writer->rewriter);
  tk_manifest_writer_free (writer->lines);
  g_mutex_clear (&writer->failure_lock);
  g_free (writer->backup);
  g_free (writer);
}
