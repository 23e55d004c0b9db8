#include "record/rewriter.h"

#include "record/storing.h"

#include <inttypes.h>

#define GATHER_TIME (2 * G_TIME_SPAN_SECOND)
#define MAX_GATHERED_SIZE ((gsize) 8 << 20)

/* Keeps a rewrite line far below the limit of its length. */
#define MAX_PATCHES 4096

/* A larger segment is not kept where it can be read back. */
#define MAX_KEPT_SIZE ((gsize) 8 << 20)

typedef enum {
  KEPT_HEADER,
  KEPT_UNIT,
  KEPT_LATEST,
  KEPT_COUNT,
} Kept;

/* Lies within one segment. */
typedef struct {
  TkRange range;
  gboolean sync_after;
  guint8 data[];
} Patch;

struct _TkRewriter {
  const TkWriterParts *parts;
  TkManifestWriter *lines;
  TkJob *kept[KEPT_COUNT];

  GPtrArray *patches;
  gsize gathered_size;
  gint64 deadline;
};

TkRewriter *
tk_rewriter_new (const TkWriterParts *parts, TkManifestWriter *lines)
{
  return TK_NEW (TkRewriter, .parts = parts, .lines = lines,
      .patches = g_ptr_array_new_with_free_func (g_free));
}

void
tk_rewriter_free (TkRewriter *rewriter)
{
  for (int i = 0; i < KEPT_COUNT; i++)
    tk_job_free (rewriter->kept[i]);
  g_ptr_array_unref (rewriter->patches);
  g_free (rewriter);
}

static gboolean
can_read_back (const TkRewriter *rewriter)
{
  return rewriter->parts->file && rewriter->parts->file->regular;
}

static void
replace_kept (TkRewriter *rewriter, Kept which, TkJob *job)
{
  tk_queue_recycle (rewriter->parts->queue, rewriter->kept[which]);
  rewriter->kept[which] = job;
}

void
tk_rewriter_keep (TkRewriter *rewriter, TkJob *job)
{
  if (can_read_back (rewriter) && job->pages->size > MAX_KEPT_SIZE) {
    tk_queue_recycle (rewriter->parts->queue, job);
  } else if (job->segment.index == 0) {
    replace_kept (rewriter, KEPT_HEADER, job);
  } else {
    replace_kept (rewriter, KEPT_LATEST, NULL);
    replace_kept (rewriter, job->opens_unit ? KEPT_UNIT : KEPT_LATEST, job);
  }
}

static TkPages *
find_kept (const TkRewriter *rewriter, const TkSegment *segment)
{
  for (int i = 0; i < KEPT_COUNT; i++)
    if (rewriter->kept[i] && rewriter->kept[i]->segment.index == segment->index)
      return rewriter->kept[i]->pages;
  return NULL;
}

gboolean
tk_rewriter_gather (TkRewriter *rewriter, const TkJob *job, GError **error)
{
  const guint64 end = job->offset + job->bytes->len;

  if (rewriter->parts->file && !tk_output_check_seekable (rewriter->parts->file, error))
    return FALSE;
  if (rewriter->patches->len == 0)
    rewriter->deadline = g_get_monotonic_time () + GATHER_TIME;

  for (guint64 offset = job->offset; offset < end;) {
    const TkSegment *segment = tk_manifest_writer_find (rewriter->lines, offset);
    const gsize size = MIN (end, segment->offset + segment->size) - offset;

    if (!can_read_back (rewriter) && !find_kept (rewriter, segment)) {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
          "The muxer went back to byte %" PRIu64 ", in segment %" PRIu64
          ", which is no longer in memory",
          offset, segment->index);
      return FALSE;
    }

    Patch *patch = g_malloc (sizeof *patch + size);
    patch->range = (TkRange){ offset, size };
    patch->sync_after = job->sync_after;
    memcpy (patch->data, job->bytes->data + (offset - job->offset), size);
    g_ptr_array_add (rewriter->patches, patch);
    rewriter->gathered_size += size;
    offset += size;
  }

  if (rewriter->gathered_size >= MAX_GATHERED_SIZE || rewriter->patches->len >= MAX_PATCHES)
    rewriter->deadline = 0;
  return TRUE;
}

gint64
tk_rewriter_deadline (const TkRewriter *rewriter)
{
  return rewriter->patches->len > 0 ? rewriter->deadline : G_MAXINT64;
}

static gboolean
hash (
    const TkRewriter *rewriter, const TkPages *pages, gsize size, TkDigest *digest, GError **error)
{
  TkMessage message = { .source = tk_source_pages (pages, 0, size) };

  if (!tk_backend_hash (rewriter->parts->backend, &message, 1, error))
    return FALSE;
  *digest = message.digest;
  return TRUE;
}

/* What someone else has changed in the meantime must not be given a new digest. */
static TkPages *
read_back (const TkRewriter *rewriter, const TkSegment *segment, GError **error)
{
  const TkOutput *file = rewriter->parts->file;
  const TkSource source = tk_source_file (file->fd, segment->offset, segment->size);
  g_autoptr (TkPages) pages = tk_pages_new (segment->size, error);
  TkDigest digest;

  if (!pages)
    return NULL;

  const int failure = tk_source_read (&source, 0, segment->size, pages->data);
  if (!failure && !hash (rewriter, pages, segment->size, &digest, error))
    return NULL;
  if (!failure && tk_digest_equal (&digest, &segment->digest))
    return g_steal_pointer (&pages);

  g_autofree char *name = g_filename_display_name (file->path);
  tk_fail (error, TK_ERROR_READ, "Cannot patch segment %" PRIu64 " of \"%s\": %s", segment->index,
      name,
      failure ? tk_source_strerror (failure)
              : "Something else has changed it since it was written");
  return NULL;
}

static void
patch_memory (Patch *const *patches, guint count, const TkSegment *segment, TkPages *pages)
{
  for (guint i = 0; i < count; i++)
    memcpy (pages->data + (patches[i]->range.offset - segment->offset), patches[i]->data,
        patches[i]->range.size);
}

/* The muxer's own order and syncs are kept, since a playable file after a crash depends on them. */
static gboolean
patch_file (Patch *const *patches, guint count, const TkWriterParts *parts, GError **error)
{
  TkOutput *file = parts->file;

  if (!tk_output_sync (file, error))
    return FALSE;

  for (guint i = 0; i < count; i++) {
    const Patch *patch = patches[i];

    if (!tk_store_patiently (file, patch->range.offset, patch->data, patch->range.size,
            parts->write_patience, error) ||
        (patch->sync_after && !tk_output_sync (file, error)))
      return FALSE;
  }
  return tk_output_sync (file, error);
}

static gboolean
rewrite_segment (
    TkRewriter *rewriter, const TkSegment *segment, guint count, gboolean *changed, GError **error)
{
  Patch *const *patches = (Patch **) rewriter->patches->pdata;
  g_autoptr (GArray) ranges = g_array_new (FALSE, FALSE, sizeof (TkRange));
  g_autoptr (TkPages) from_file = NULL;
  TkRewrite rewrite = { .index = segment->index, .changed = ranges };
  TkPages *pages = find_kept (rewriter, segment);

  if (!pages && !(pages = from_file = read_back (rewriter, segment, error)))
    return FALSE;

  for (guint i = 0; i < count; i++)
    g_array_append_val (ranges, patches[i]->range);
  tk_ranges_merge (ranges);

  /* The patches cover just what is zeroed, so the old bytes are not needed again. */
  for (guint i = 0; i < count; i++)
    memset (pages->data + (patches[i]->range.offset - segment->offset), 0, patches[i]->range.size);
  if (!hash (rewriter, pages, segment->size, &rewrite.rest, error))
    return FALSE;
  patch_memory (patches, count, segment, pages);
  if (!hash (rewriter, pages, segment->size, &rewrite.digest, error))
    return FALSE;

  *changed = !tk_digest_equal (&rewrite.digest, &segment->digest);
  return !*changed ||
      (tk_manifest_writer_add_rewrite (rewriter->lines, &rewrite, error) &&
          (!rewriter->parts->file || patch_file (patches, count, rewriter->parts, error)));
}

gboolean
tk_rewriter_apply_next (TkRewriter *rewriter, const TkSegment **changed, GError **error)
{
  Patch *const *patches = (Patch **) rewriter->patches->pdata;
  const TkSegment *segment = tk_manifest_writer_find (rewriter->lines, patches[0]->range.offset);
  gboolean differs;
  guint count = 0;

  while (count < rewriter->patches->len &&
      tk_manifest_writer_find (rewriter->lines, patches[count]->range.offset) == segment)
    rewriter->gathered_size -= patches[count++]->range.size;

  if (!rewrite_segment (rewriter, segment, count, &differs, error))
    return FALSE;
  g_ptr_array_remove_range (rewriter->patches, 0, count);
  *changed = differs ? segment : NULL;
  return TRUE;
}
