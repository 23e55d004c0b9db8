/**
 * TkSealer:
 *
 * Writes manifests for recordings that exist. A manifest appears whole or not at all.
 */
#include "record/sealer.h"
#include "api/private.h"

#include <stdatomic.h>

#define MEMBER(name) G_STRUCT_OFFSET (TkSealer, name)

struct _TkSealer {
  TkProcessor parent;
  char *tree;
  char *key_file;
  char *passphrase_file;
  guint64 segment_size;
  gboolean frames;
  gboolean replace;

  TkShape shape;
  TkKey *key;
  _Atomic guint64 work; /* of all calls so far, since many small files are worth a GPU too */
};

G_DEFINE_TYPE (TkSealer, tk_sealer, TK_TYPE_PROCESSOR)

static void
tk_sealer_constructed (GObject *object)
{
  TkSealer *self = TK_SEALER (object);
  GError **failure = &self->parent.failure;

  G_OBJECT_CLASS (tk_sealer_parent_class)->constructed (object);
  if (self->passphrase_file && !self->key_file)
    tk_fail (failure, TK_ERROR_INVALID,
        "There is a passphrase file but no key, so nothing would be signed");
  else if (tk_shape_parse (&self->shape, self->tree, failure) && self->key_file)
    self->key = tk_key_load (self->key_file, self->passphrase_file, failure);
}

static void
tk_sealer_finalize (GObject *object)
{
  TkSealer *self = TK_SEALER (object);

  g_free (self->tree);
  g_free (self->key_file);
  g_free (self->passphrase_file);
  tk_key_unref (self->key);
  G_OBJECT_CLASS (tk_sealer_parent_class)->finalize (object);
}

static void
tk_sealer_class_init (TkSealerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = tk_property_set;
  object_class->get_property = tk_property_get;
  object_class->constructed = tk_sealer_constructed;
  object_class->finalize = tk_sealer_finalize;
  g_object_class_install_property (object_class, MEMBER (tree),
      g_param_spec_string ("tree", NULL, "The name of the tree hash", TK_DEFAULT_TREE, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (key_file),
      g_param_spec_string (
          "key", NULL, "The path of a private key to sign with", NULL, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (passphrase_file),
      g_param_spec_string (
          "passphrase-file", NULL, "A file whose first line decrypts the key", NULL, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (segment_size),
      g_param_spec_uint64 ("segment-size", NULL, "The most bytes in a segment", 1,
          TK_MAX_SEGMENT_SIZE, TK_DEFAULT_SEGMENT_SIZE, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (frames),
      g_param_spec_boolean (
          "frames", NULL, "Cover the frames in a container, and not its bytes", FALSE, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (replace),
      g_param_spec_boolean ("replace", NULL, "Replace a manifest that exists", FALSE, TK_SETTING));
}

static void
tk_sealer_init (TkSealer *self)
{
}

static gboolean
write_manifest (TkSealer *self, TkCall *call, gpointer source, GFile *manifest, GError **error)
{
  TkRecorderOptions options = {
    .manifest = tk_local_path (manifest, error),
    .key = self->key,
    .tree = self->shape.name,
    .backend = self->parent.backend,
    .segment_duration = TK_DEFAULT_SEGMENT_DURATION,
    .segment_size = self->segment_size,
    .keeps_old = !self->replace,
  };
  g_autoptr (TkInput) input = options.manifest ? tk_call_open (call, source, FALSE, error) : NULL;

  if (!input)
    return FALSE;
  call->total = input->size;
  options.backend.work =
      1 + input->size + (self->frames ? 0 : atomic_fetch_add (&self->work, input->size));
  return (self->frames ||
             tk_backend_renew (&call->backend, &self->shape, &options.backend, error)) &&
      tk_seal (input, self->frames ? NULL : call->backend, &options, error);
}

static TkReport *
seal (TkSealer *self, gpointer source, GFile *manifest, GCancellable *cancellable, GError **error)
{
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, self, cancellable, error))
    return NULL;
  if (!write_manifest (self, &call, source, manifest, &failure))
    return tk_call_finish (&call, NULL, failure, error);

  call.meter.cancellable = NULL; /* it is too late */
  g_autoptr (TkResult) result =
      tk_call_check (&call, &(TkCheckOptions){ self->parent.backend }, NULL, manifest);
  if (result->error)
    return tk_call_finish (&call, NULL, g_steal_pointer (&result->error), error);
  result->task = TK_TASK_SEAL;
  return tk_call_finish (&call, g_steal_pointer (&result), NULL, error);
}

/**
 * tk_sealer_seal:
 * @manifest: (nullable): a local file named *.tkm, or %NULL for the name of @file with that added
 *
 * Returns: (transfer full): a report on the new manifest alone, which has its top and its receipt
 */
TkReport *
tk_sealer_seal (
    TkSealer *sealer, GFile *file, GFile *manifest, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) chosen = manifest ? g_object_ref (manifest) : tk_manifest_beside (file, FALSE);

  return seal (sealer, file, chosen, cancellable, error);
}

/**
 * tk_sealer_seal_stream:
 * @stream: read from its start if it can seek, which it must for frames; it stays open
 *
 * Returns: (transfer full):
 */
TkReport *
tk_sealer_seal_stream (TkSealer *sealer, GInputStream *stream, GFile *manifest,
    GCancellable *cancellable, GError **error)
{
  return seal (sealer, stream, manifest, cancellable, error);
}
