#include "recording.h"

#include "evidence/certificate.h"
#include "messages.h"

#define MEMBER(name) (offset + (guint) G_STRUCT_OFFSET (GstTreeKeccakProgress, name))
#define READ_ONLY (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

void
gst_tree_keccak_progress_install (GObjectClass *klass, guint offset)
{
  g_object_class_install_property (klass, MEMBER (top),
      g_param_spec_string ("top", "Top hash",
          "The hash over all segments, in hex (NULL until the recording is sealed)", NULL,
          READ_ONLY));
  g_object_class_install_property (klass, MEMBER (receipt),
      g_param_spec_string ("receipt", "Receipt",
          "The hash that pins the manifest so far, in hex (NULL until the first segment)", NULL,
          READ_ONLY));
  g_object_class_install_property (klass, offset,
      g_param_spec_boxed ("stats", "Statistics",
          "The back end, and the segments, rewrites and bytes so far", GST_TYPE_STRUCTURE,
          READ_ONLY));
}

void
gst_tree_keccak_progress_clear (GstTreeKeccakProgress *progress)
{
  g_free (progress->hardware);
  g_free (progress->top);
  g_free (progress->receipt);
  *progress = (GstTreeKeccakProgress){ 0 };
}

GstStructure *
gst_tree_keccak_progress_describe (
    GstElement *element, const GstTreeKeccakProgress *progress, GstStructure *stats)
{
  GST_OBJECT_LOCK (element);
  /* clang-format off */
  gst_structure_set (stats,
      "backend", G_TYPE_STRING, progress->backend,
      "hardware", G_TYPE_STRING, progress->hardware,
      "segments", G_TYPE_UINT64, progress->segments,
      "gpu-segments", G_TYPE_UINT64, progress->gpu_segments,
      "rewrites", G_TYPE_UINT64, progress->rewrites,
      "size", G_TYPE_UINT64, progress->size, NULL);
  /* clang-format on */
  GST_OBJECT_UNLOCK (element);
  return stats;
}

static void
set_backend (GstTreeKeccakProgress *progress, const TkBackend *backend)
{
  g_free (progress->hardware);
  progress->backend = backend->klass->name;
  progress->hardware = g_strdup (backend->description);
}

/* @digest may be NULL. */
static void
set_hash (GstElement *element, const char *name, char **hex, const TkDigest *digest)
{
  GST_OBJECT_LOCK (element);
  g_autofree char *before = *hex;
  *hex = digest ? g_strdup (tk_digest_hex (digest).text) : NULL;
  GST_OBJECT_UNLOCK (element);
  if (before || digest)
    g_object_notify (G_OBJECT (element), name);
}

void
gst_tree_keccak_progress_take (
    GstElement *element, GstTreeKeccakProgress *progress, const TkEvent *event)
{
  GST_OBJECT_LOCK (element);
  progress->segments += event->type == TK_EVENT_SEGMENT;
  progress->size += event->type == TK_EVENT_SEGMENT ? event->segment->size : 0;
  progress->gpu_segments += g_strcmp0 (event->hashed_by, "cuda") == 0 && !event->segment->lost;
  progress->rewrites += event->type == TK_EVENT_REWRITE;
  if (event->type == TK_EVENT_BACKEND || event->type == TK_EVENT_FAILOVER)
    set_backend (progress, event->backend);
  GST_OBJECT_UNLOCK (element);

  if (event->receipt && event->type != TK_EVENT_HEADER && event->type != TK_EVENT_SET_SEAL)
    set_hash (element, "receipt", &progress->receipt, event->receipt);
  if (event->type == TK_EVENT_SEAL)
    set_hash (element, "top", &progress->top, &event->seal->top);
  gst_tree_keccak_post_event (element, event);
}

/* It is no reason not to record. */
static void
warn_of_certificate (GstElement *element, const TkKey *key)
{
  g_autofree char *fault = tk_key_find_certificate_fault (key);

  if (fault)
    GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS,
        ("No verifier will accept the certificate, since %s.", fault), (NULL));
}

TkRecorder *
gst_tree_keccak_open_recorder (GstElement *element, const GstTreeKeccakSettings *settings,
    TkSet *set, TkListener listener, GstTreeKeccakProgress *progress)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (TkKey) key = NULL;
  g_autoptr (TkContext) context = NULL;
  TkRecorder *recorder = NULL;
  TkRecorderOptions options;

  set_hash (element, "top", &progress->top, NULL);
  set_hash (element, "receipt", &progress->receipt, NULL);
  if (gst_tree_keccak_settings_to_options (settings, set, &options, &error) &&
      (context = gst_tree_keccak_settings_to_context (settings, set, &error)) &&
      (!settings->signing.key ||
          (key = gst_tree_keccak_load_key (element, &settings->signing, set, &error)))) {
    options.key = key;
    options.context = context;
    options.listener = listener;
    recorder = tk_recorder_new (&options, &error);
  }

  const TkBackend *backend = recorder ? tk_recorder_backend (recorder) : NULL;
  GST_OBJECT_LOCK (element);
  gst_tree_keccak_progress_clear (progress);
  if (backend)
    set_backend (progress, backend);
  GST_OBJECT_UNLOCK (element);
  if (!backend) {
    gst_tree_keccak_post_error (element, error, TRUE);
    return NULL;
  }

  GST_INFO_OBJECT (element, "opened file %s, manifest %s, %s, tree %s, on %s",
      GST_STR_NULL (options.location), GST_STR_NULL (options.manifest), key ? "signed" : "unsigned",
      backend->shape.name, backend->description);
  gst_tree_keccak_post_backend (element, backend);
  warn_of_certificate (element, key);
  return recorder;
}

void
gst_tree_keccak_check_under_way (GstElement *element, TkRecorder *recorder)
{
  g_autoptr (GstObject) top = gst_object_ref (element);

  for (GstObject *parent; (parent = gst_object_get_parent (top)); top = parent)
    gst_object_unref (top);

  GST_OBJECT_LOCK (top);
  if (GST_IS_ELEMENT (top) && GST_STATE (top) == GST_STATE_PLAYING)
    tk_recorder_note_under_way (recorder);
  GST_OBJECT_UNLOCK (top);
}

void
gst_tree_keccak_settle_backup (GstElement *element, TkRecorder *recorder)
{
  const char *backup = tk_recorder_settle_backup (recorder);
  g_autofree char *name = backup ? g_filename_display_name (backup) : NULL;

  if (name)
    GST_ELEMENT_INFO (element, RESOURCE, WRITE,
        ("The recording did not get under way, so the manifest before it is kept as \"%s\".", name),
        (NULL));
}
