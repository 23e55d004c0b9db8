/**
 * TkSealer:
 *
 * Writes manifests for recordings that exist. A manifest appears whole or not at all.
 */
#include "record/sealer.h"
#include "api/private.h"
#include "manifest/reader.h"

#define MEMBER(name) G_STRUCT_OFFSET (TkSealer, name)

struct _TkSealer {
  TkProcessor parent;
  char *tree;
  TkKeySource source;
  GStrv fields;
  char *follows;
  guint64 segment_size;
  gboolean frames;
  gboolean replace;

  TkShape shape;
  TkKey *key;
  TkContext *context;
};

G_DEFINE_TYPE (TkSealer, tk_sealer, TK_TYPE_PROCESSOR)

static void
tk_sealer_constructed (GObject *object)
{
  TkSealer *self = TK_SEALER (object);
  GError **failure = &self->parent.failure;
  TkLink link;

  G_OBJECT_CLASS (tk_sealer_parent_class)->constructed (object);
  if (tk_shape_parse (&self->shape, self->tree, failure) &&
      (!self->follows || tk_link_find (self->follows, &link, failure)) &&
      (self->context = tk_context_new (self->fields, self->follows ? &link : NULL, failure)))
    self->key = tk_key_load (&self->source, failure);

  g_autofree char *fault = tk_key_find_certificate_fault (self->key);
  if (fault)
    tk_fail (failure, TK_ERROR_INVALID, "No verifier would accept the certificate: %s", fault);
}

static void
tk_sealer_finalize (GObject *object)
{
  TkSealer *self = TK_SEALER (object);

  g_free (self->tree);
  tk_key_source_clear (&self->source);
  g_strfreev (self->fields);
  g_free (self->follows);
  tk_context_unref (self->context);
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
  tk_install_key (object_class, MEMBER (source));
  g_object_class_install_property (object_class, MEMBER (source.certificate),
      g_param_spec_string ("certificate", NULL,
          "The path of the key's certificate and its issuers', to go into the manifest", NULL,
          TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (fields),
      g_param_spec_boxed (
          "fields", NULL, "What the recording is of, each as NAME=VALUE", G_TYPE_STRV, TK_SETTING));
  g_object_class_install_property (object_class, MEMBER (follows),
      g_param_spec_string ("follows", NULL,
          "The recording before: its receipt, or the path of it or its manifest", NULL,
          TK_SETTING));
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

/* What the caller is told of the manifest is read back from it. */
TkResult *
tk_inspect_sealed (
    const char *name, const char *path, const TkBackendOptions *options, GError **error)
{
  g_autoptr (TkResult) result = tk_result_new (name, name);
  g_autoptr (TkInput) lines = tk_input_open (path, NULL, &result->error);

  result->task = TK_TASK_SEAL;
  if (lines)
    tk_checker_run (&(TkChecker){ { *options } }, result, NULL, lines);
  return tk_pass_on (error, result->error) ? g_steal_pointer (&result) : NULL;
}

TkRecorderOptions
tk_sealer_get_options (TkSealer *sealer)
{
  return (TkRecorderOptions){
    .key = sealer->key,
    .context = sealer->context,
    .tree = sealer->shape.name,
    .backend = sealer->parent.backend,
    .segment_duration = TK_DEFAULT_SEGMENT_DURATION,
    .segment_size = sealer->segment_size,
    .keeps_old = !sealer->replace,
  };
}

TkResult *
tk_sealer_draft (TkSealer *sealer, TkInput *input, const char *manifest, const TkMembership *part,
    TkBackend **backend, guint threads, TkDraft **draft, GError **error)
{
  TkRecorderOptions options = tk_sealer_get_options (sealer);

  options.manifest = manifest;
  options.part = part;
  options.backend.threads = threads;
  options.backend.work = 1 + input->size;
  if (sealer->frames || tk_backend_renew (backend, &sealer->shape, &options.backend, error))
    *draft = tk_seal (input, sealer->frames ? NULL : *backend, &options, error);
  return *draft ? tk_inspect_sealed (manifest, (*draft)->output->path, &options.backend, error)
                : NULL;
}

static TkReport *
seal (TkSealer *self, gpointer source, GFile *manifest, GCancellable *cancellable, GError **error)
{
  g_autoptr (TkDraft) draft = NULL;
  g_autoptr (TkResult) result = NULL;
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, self, cancellable, error))
    return NULL;

  const char *path = tk_local_path (manifest, &failure);
  g_autoptr (TkInput) input = path ? tk_call_open (&call, source, FALSE, &failure) : NULL;
  if (input) {
    call.total = input->size;
    result = tk_sealer_draft (
        self, input, path, NULL, &call.backend, self->parent.backend.threads, &draft, &failure);
  }
  if (!result || !tk_draft_commit (draft, &failure))
    return tk_call_finish (&call, NULL, failure, error);

  call.meter.cancellable = NULL; /* it is too late */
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

/**
 * tk_sealer_seal_playlist:
 * @playlist: a local HLS playlist, whose files lie in its folder or below
 *
 * Seals the playlist and the bytes of its files as one set.
 *
 * Returns: (transfer full): a report on the set's manifest
 */
TkReport *
tk_sealer_seal_playlist (
    TkSealer *sealer, GFile *playlist, GCancellable *cancellable, GError **error)
{
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, sealer, cancellable, error) ||
      (sealer->frames &&
          !tk_fail (error, TK_ERROR_INVALID, "The files of a playlist are sealed by their bytes")))
    return NULL;

  TkResult *result = tk_call_seal_playlist (&call, playlist, &failure);
  return tk_call_finish (&call, result, failure, error);
}

/**
 * tk_sealer_embed:
 * @file: a local recording that is sealed
 * @manifest: (nullable): %NULL for the one beside @file or inside it
 * @target: (nullable): a local file, or %NULL to replace @file
 * @with_values: whether the values of its fields and markers go in too
 *
 * Writes the recording with its manifest inside, and checks that. A sealer with a key adds its
 * signature. If the recording is modified, the call fails and writes nothing.
 *
 * Returns: (transfer full): the report on the new file
 */
TkReport *
tk_sealer_embed (TkSealer *sealer, GFile *file, GFile *manifest, GFile *target,
    gboolean with_values, GCancellable *cancellable, GError **error)
{
  const TkEmbedOrder order = { target, sealer->replace, with_values, sealer->key };
  GError *failure = NULL;
  g_auto (TkCall) call;

  if (!tk_call_begin (&call, sealer, cancellable, error))
    return NULL;

  TkResult *result = tk_call_embed (&call, file, manifest, &order, &failure);
  return tk_call_finish (&call, result, failure, error);
}
