#include "opening.h"

#include "messages.h"
#include "plugin.h"

TkRecorder *
gst_tree_keccak_open_recorder (GstElement *element, const GstTreeKeccakSettings *settings,
    TkSet *set, TkListener listener, GstTreeKeccakProgress *progress)
{
  g_autoptr (GError) error = NULL;
  TkRecorder *recorder = NULL;
  TkRecorderOptions options;

  if (gst_tree_keccak_settings_to_options (settings, set, &options, &error)) {
    options.listener = listener;
    recorder = tk_recorder_new (&options, &error);
  }
  if (!recorder) {
    gst_tree_keccak_post_start_error (element, error);
    return NULL;
  }

  const TkBackend *backend = tk_recorder_backend (recorder);
  GST_INFO_OBJECT (element, "opened file %s, manifest %s, %s, tree %s, on %s",
      GST_STR_NULL (options.location), GST_STR_NULL (options.manifest),
      options.key ? "signed" : "unsigned", backend->shape.name, backend->description);
  GST_OBJECT_LOCK (element);
  gst_tree_keccak_progress_set_backend (progress, backend);
  GST_OBJECT_UNLOCK (element);
  gst_tree_keccak_post_backend (element, backend);
  return recorder;
}
