#include "progress.h"

void
gst_tree_keccak_progress_clear (GstTreeKeccakProgress *progress)
{
  g_free (progress->hardware);
  *progress = (GstTreeKeccakProgress){ 0 };
}

void
gst_tree_keccak_progress_set_backend (GstTreeKeccakProgress *progress, const TkBackend *backend)
{
  g_free (progress->hardware);
  progress->backend = backend->klass->name;
  progress->hardware = g_strdup (backend->description);
}

void
gst_tree_keccak_progress_take (GstTreeKeccakProgress *progress, const TkEvent *event)
{
  if (event->receipt && event->type != TK_EVENT_HEADER && event->type != TK_EVENT_SET_SEAL)
    progress->receipt = tk_digest_hex (event->receipt);

  if (event->type == TK_EVENT_SEGMENT) {
    progress->segments++;
    progress->size += event->segment->size;
  } else if (event->type == TK_EVENT_REWRITE) {
    progress->rewrites++;
  } else if (event->type == TK_EVENT_SEAL) {
    progress->top = tk_digest_hex (&event->seal->top);
  } else if (event->type == TK_EVENT_FAILOVER) {
    gst_tree_keccak_progress_set_backend (progress, event->backend);
  }
}

void
gst_tree_keccak_progress_add_stats (const GstTreeKeccakProgress *progress, GstStructure *stats)
{
  /* clang-format off */
  gst_structure_set (stats,
      "backend", G_TYPE_STRING, progress->backend,
      "hardware", G_TYPE_STRING, progress->hardware,
      "segments", G_TYPE_UINT64, progress->segments,
      "rewrites", G_TYPE_UINT64, progress->rewrites,
      "size", G_TYPE_UINT64, progress->size, NULL);
  /* clang-format on */
}
