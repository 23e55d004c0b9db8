#include "progress.h"

enum {
  PROP_TOP = GST_TREE_KECCAK_FIRST_PROGRESS_PROPERTY,
  PROP_RECEIPT,
  PROP_STATS,
};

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

static void
add_stats (const GstTreeKeccakProgress *progress, GstStructure *stats)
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

gboolean
gst_tree_keccak_progress_get (const GstTreeKeccakProgress *progress, guint id, GValue *value)
{
  if (id == PROP_TOP || id == PROP_RECEIPT) {
    const char *hex = id == PROP_TOP ? progress->top.text : progress->receipt.text;

    g_value_set_string (value, *hex ? hex : NULL);
  } else if (id == PROP_STATS) {
    if (!g_value_get_boxed (value))
      g_value_take_boxed (value, gst_structure_new_empty ("application/x-treekeccak-stats"));
    add_stats (progress, g_value_get_boxed (value));
  }
  return id >= PROP_TOP && id <= PROP_STATS;
}

void
gst_tree_keccak_progress_install (GObjectClass *klass)
{
  const GParamFlags read_only = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  g_object_class_install_property (klass, PROP_TOP,
      g_param_spec_string ("top", "Top hash",
          "The hash over all segments, in hex (NULL until the recording is sealed)", NULL,
          read_only));
  g_object_class_install_property (klass, PROP_RECEIPT,
      g_param_spec_string ("receipt", "Receipt",
          "The hash that pins the manifest so far, in hex (NULL until the first segment)", NULL,
          read_only));
  g_object_class_install_property (klass, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "The back end, and the segments, rewrites and bytes so far", GST_TYPE_STRUCTURE,
          read_only));
}
