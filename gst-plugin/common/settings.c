#include "settings.h"

#include "base/names.h"
#include "hash/workers.h"
#include "manifest/reader.h"
#include "media/times.h"
#include "record/set.h"

#include <sys/stat.h>

#define FLAGS GST_TREE_KECCAK_SETTING

#define MEMBER(name) (offset + (guint) G_STRUCT_OFFSET (GstTreeKeccakSettings, name))
#define BACKEND_MEMBER(name) (offset + (guint) G_STRUCT_OFFSET (TkBackendOptions, name))

static const GEnumValue covers_values[] = {
  { GST_TREE_KECCAK_COVERS_AUTO,
      "Frames for audio or video caps unless a file is written, else the file", "auto" },
  { GST_TREE_KECCAK_COVERS_FILE, "Every byte, as it ends up on disk", "file" },
  { GST_TREE_KECCAK_COVERS_FRAMES, "Pixels, samples or coded packets, with their format",
      "frames" },
  { 0, NULL, NULL },
};

static const GEnumValue backend_values[] = {
  { TK_BACKEND_AUTO, "The GPU where one works, else the CPU", "auto" },
  { TK_BACKEND_CUDA, "An NVIDIA GPU, or an error", "cuda" },
  { TK_BACKEND_CPU, "The CPU's vector kernels", "cpu" },
  { 0, NULL, NULL },
};

/* splitmuxsink's sink-properties hands "backend=cpu" on as a string. */
static void
string_to_enum (const GValue *string, GValue *value)
{
  const char *text = g_value_get_string (string);

  if (!text || !gst_value_deserialize (value, text))
    g_value_set_enum (value, -1); /* which GObject refuses, with a warning */
}

/* Called from class_init functions, which GObject runs one at a time. */
GType
gst_tree_keccak_enum_type (const char *name, const GEnumValue *values)
{
  GType type = g_type_from_name (name);

  if (!type) {
    type = g_enum_register_static (name, values);
    gst_type_mark_as_plugin_api (type, 0);
    g_value_register_transform_func (G_TYPE_STRING, type, string_to_enum);
  }
  return type;
}

void
gst_tree_keccak_install_backend (GObjectClass *klass, guint offset)
{
  g_object_class_install_property (klass, BACKEND_MEMBER (choice),
      g_param_spec_enum ("backend", "Back end", "What does the hashing",
          gst_tree_keccak_enum_type ("GstTreeKeccakBackend", backend_values), TK_BACKEND_AUTO,
          FLAGS));
  g_object_class_install_property (klass, BACKEND_MEMBER (device),
      g_param_spec_uint ("device", "Device", "The GPU, as \"treekeccak info\" counts them", 0,
          G_MAXINT, 0, FLAGS));
  g_object_class_install_property (klass, BACKEND_MEMBER (device_memory),
      g_param_spec_uint64 ("device-memory", "Device memory",
          "The most GPU memory that a track holds, in bytes; it borrows slots of up to 33 MiB as "
          "it needs them, and can always have one",
          1, G_MAXUINT64, TK_DEFAULT_DEVICE_MEMORY, FLAGS));
  g_object_class_install_property (klass, BACKEND_MEMBER (threads),
      g_param_spec_uint ("threads", "Threads",
          "The most CPU threads to hash or copy with (0 = one for each core)", 0, TK_MAX_THREADS, 0,
          FLAGS));
}

void
gst_tree_keccak_settings_install (GObjectClass *klass, guint offset, gboolean has_location)
{
  gst_tree_keccak_install_backend (klass, MEMBER (backend));
  if (has_location)
    g_object_class_install_property (klass, MEMBER (location),
        g_param_spec_string ("location", "Location",
            "The file to write, as filesink would (NULL = only hash what arrives)", NULL, FLAGS));
  if (has_location)
    gst_tree_keccak_file_settings_install (klass, MEMBER (file));
  g_object_class_install_property (klass, MEMBER (manifest),
      g_param_spec_string ("manifest", "Manifest",
          has_location ? "The manifest to write (NULL = the location with .tkm added, or none)"
                       : "The manifest to write (NULL = none)",
          NULL, FLAGS));
  g_object_class_install_property (klass, MEMBER (covers),
      g_param_spec_enum ("covers", "Covers", "What the hashes are of",
          gst_tree_keccak_enum_type ("GstTreeKeccakCovers", covers_values),
          GST_TREE_KECCAK_COVERS_AUTO, FLAGS));
  g_object_class_install_property (klass, MEMBER (tree),
      g_param_spec_string ("tree", "Tree",
          "The tree hash: shake256, keccak576, turboshake128, or in full SPONGE-hH-dD-bB",
          TK_DEFAULT_TREE, FLAGS));
  g_object_class_install_property (klass, MEMBER (segment_duration),
      g_param_spec_uint64 ("segment-duration", "Segment duration",
          "Cut at the first place after this many nanoseconds where a player can start, and at "
          "twice as many at the latest (0 = cut by size alone)",
          0, G_MAXUINT64, TK_DEFAULT_SEGMENT_DURATION * GST_USECOND, FLAGS));
  g_object_class_install_property (klass, MEMBER (segment_size),
      g_param_spec_uint64 ("segment-size", "Segment size",
          "Cut after this many bytes at the latest", 1, TK_MAX_SEGMENT_SIZE,
          TK_DEFAULT_SEGMENT_SIZE, FLAGS));
  g_object_class_install_property (klass, MEMBER (signing.key),
      g_param_spec_string ("key", "Key",
          "A private key to sign each line of the manifest: a file in PEM, DER or PKCS #12, or the "
          "pkcs11: URI of one in a token",
          NULL, FLAGS));
  g_object_class_install_property (klass, MEMBER (signing.passphrase_file),
      g_param_spec_string ("passphrase-file", "Passphrase file",
          "A file whose first line decrypts the key, or is the PIN of its token (NULL = go by "
          "TREEKECCAK_PASSPHRASE_FILE or TREEKECCAK_PASSPHRASE in the environment)",
          NULL, FLAGS));
  g_object_class_install_property (klass, MEMBER (signing.certificate),
      g_param_spec_string ("certificate", "Certificate",
          "A file with the key's certificate and its issuers', to go into the manifest (NULL = "
          "those in the key's PKCS #12 file, or none)",
          NULL, FLAGS));
  g_object_class_install_property (klass, MEMBER (fields),
      g_param_spec_boxed ("fields", "Fields",
          "What the recording is of, as strings such as \"fields,consult=(string)1042\". The "
          "manifest "
          "commits to them, and their values go into a file beside it",
          GST_TYPE_STRUCTURE, FLAGS));
  g_object_class_install_property (klass, MEMBER (follows),
      g_param_spec_string ("follows", "Follows",
          "The recording before, as for a call that was joined again: its receipt, or the path of "
          "it or its manifest (NULL = none)",
          NULL, FLAGS));
  g_object_class_install_property (klass, MEMBER (embed),
      g_param_spec_boolean ("embed", "Embed",
          has_location ? "Also put the manifest into the file, which is MP4, Matroska or MPEG-TS"
                       : "Put the records into the first track that is H.264 or H.265",
          FALSE, FLAGS));
  if (has_location)
    g_object_class_install_property (klass, MEMBER (embed_values),
        g_param_spec_boolean ("embed-values", "Embed values",
            "With \"embed\", also put the values of the fields and markers there", FALSE, FLAGS));
  g_object_class_install_property (klass, MEMBER (durable),
      g_param_spec_boolean ("durable", "Durable",
          "Sync the file and the manifest at each segment, so that a power cut cannot look like "
          "tampering",
          TRUE, FLAGS));
  g_object_class_install_property (klass, MEMBER (overwrite),
      g_param_spec_boolean ("overwrite", "Overwrite",
          "Replace an earlier recording and its manifest, as filesink would (false = fail, and "
          "leave them)",
          TRUE, FLAGS));
}

void
gst_tree_keccak_set_member (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  tk_property_set (object, id, value, spec);
  GST_OBJECT_UNLOCK (object);
}

void
gst_tree_keccak_get_member (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  tk_property_get (object, id, value, spec);
  GST_OBJECT_UNLOCK (object);
}

/* A pipe or a device has no place beside it. /dev/stdout has none even where it leads to a file. */
static gboolean
is_special (const char *path)
{
  struct stat status;

  return g_str_has_prefix (path, "/dev/std") || g_str_has_prefix (path, "/dev/fd/") ||
      g_str_has_prefix (path, "/proc/") ||
      (stat (path, &status) == 0 && !S_ISREG (status.st_mode) && !S_ISDIR (status.st_mode));
}

char *
gst_tree_keccak_settings_dup_manifest (const GstTreeKeccakSettings *settings)
{
  if (settings->manifest || !settings->location || is_special (settings->location))
    return g_strdup (settings->manifest);
  return tk_manifest_of_file (settings->location);
}

void
gst_tree_keccak_settings_copy (const GstTreeKeccakSettings *from, GstTreeKeccakSettings *to)
{
  *to = *from;
  to->location = g_strdup (from->location);
  to->manifest = gst_tree_keccak_settings_dup_manifest (from);
  to->signing = (TkKeySource){ g_strdup (from->signing.key),
    g_strdup (from->signing.passphrase_file), g_strdup (from->signing.certificate) };
  to->fields = from->fields ? gst_structure_copy (from->fields) : NULL;
  to->follows = g_strdup (from->follows);
  to->tree = g_strdup (from->tree);
}

void
gst_tree_keccak_settings_clear (GstTreeKeccakSettings *settings)
{
  g_clear_pointer (&settings->location, g_free);
  g_clear_pointer (&settings->manifest, g_free);
  tk_key_source_clear (&settings->signing);
  gst_clear_structure (&settings->fields);
  g_clear_pointer (&settings->follows, g_free);
  g_clear_pointer (&settings->tree, g_free);
}

gboolean
gst_tree_keccak_settings_to_options (
    const GstTreeKeccakSettings *settings, TkSet *set, TkRecorderOptions *options, GError **error)
{
  if (settings->location && settings->covers == GST_TREE_KECCAK_COVERS_FRAMES)
    return tk_fail (error, TK_ERROR_INVALID,
        "With covers=frames no file is written; leave out \"location\" and set \"manifest\", and "
        "use a tee to record too");
  if ((settings->signing.passphrase_file || settings->signing.certificate) &&
      !settings->signing.key)
    return tk_fail (error, TK_ERROR_INVALID,
        "There is a \"%s\" but no \"key\", so nothing would be signed",
        settings->signing.certificate ? "certificate" : "passphrase-file");
  if (settings->embed_values && !settings->embed)
    return tk_fail (error, TK_ERROR_INVALID, "There is \"embed-values\" but no \"embed\"");
  if (settings->location && !settings->manifest) {
    g_autofree char *name = g_filename_display_name (settings->location);

    return tk_fail (error, TK_ERROR_INVALID,
        "No manifest can lie beside \"%s\"; set \"manifest\" to a path for it", name);
  }

  g_autofree char *usual = tk_manifest_of_file (settings->location);
  if (set && g_strcmp0 (settings->manifest, usual) != 0)
    return tk_fail (error, TK_ERROR_INVALID,
        "Inside splitmuxsink each file gets a manifest beside it; leave out \"manifest\"");

  *options = (TkRecorderOptions){
    .location = settings->location,
    .manifest = settings->manifest,
    .needed = { settings->signing.key, settings->signing.passphrase_file,
        settings->signing.certificate, settings->follows },
    .tree = settings->tree,
    .backend = settings->backend,
    .segment_duration = gst_tree_keccak_microseconds (settings->segment_duration),
    .segment_size = settings->segment_size,
    .durable = settings->durable,
    .keeps_old = !settings->overwrite,
    .embeds = settings->embed,
    .embeds_values = settings->embed_values,
    .set = set,
  };
  return gst_tree_keccak_file_settings_apply (&settings->file, options, error);
}

/* GStreamer reads patient=0042 as the number 34, and the text is gone by the time it gets here. */
static GStrv
list_fields (const GstStructure *fields, GError **error)
{
  const guint count = fields ? (guint) gst_structure_n_fields (fields) : 0;
  g_auto (GStrv) pairs = g_new0 (char *, count + 1);

  for (guint i = 0; i < count; i++) {
    const char *name = gst_structure_nth_field_name (fields, i);
    const char *value = gst_structure_get_string (fields, name);

    if (!value) {
      tk_fail (error, TK_ERROR_INVALID,
          "The field \"%s\" is not a string, and might be sealed otherwise than it was typed; "
          "write %s=(string)VALUE",
          name, name);
      return NULL;
    }
    pairs[i] = g_strconcat (name, "=", value, NULL);
  }
  return g_steal_pointer (&pairs);
}

/* The recording before may be gone by the time of a later part, so a set looks for it once. */
TkContext *
gst_tree_keccak_settings_to_context (
    const GstTreeKeccakSettings *settings, TkSet *set, GError **error)
{
  g_autoptr (TkContext) first = set ? tk_set_ref_context (set) : NULL;
  g_auto (GStrv) pairs = list_fields (settings->fields, error);
  TkLink link = first ? first->link : (TkLink){ 0 };

  if (!pairs || (!first && settings->follows && !tk_link_find (settings->follows, &link, error)))
    return NULL;
  return tk_context_new (
      pairs, (first ? first->has_link : !!settings->follows) ? &link : NULL, error);
}
