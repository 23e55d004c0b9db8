#include "settings.h"

#include "hash/workers.h"
#include "manifest/names.h"
#include "times.h"

#include <sys/stat.h>

#define FLAGS GST_TREE_KECCAK_SETTING

enum {
  PROP_LOCATION = 1,
  PROP_MANIFEST,
  PROP_COVERS,
  PROP_TREE,
  PROP_BACKEND,
  PROP_DEVICE,
  PROP_DEVICE_MEMORY,
  PROP_THREADS,
  PROP_SEGMENT_DURATION,
  PROP_SEGMENT_SIZE,
  PROP_KEY,
  PROP_PASSPHRASE_FILE,
  PROP_DURABLE,
  PROP_OVERWRITE,
  PROP_COUNT,
};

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
static GType
get_enum_type (const char *name, const GEnumValue *values)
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
gst_tree_keccak_settings_install (GObjectClass *klass, GstTreeKeccakPurpose purpose)
{
  GParamSpec *specs[PROP_COUNT] = {
    [PROP_LOCATION] = g_param_spec_string ("location", "Location",
        "The file to write, as filesink would (NULL = only hash what arrives)", NULL, FLAGS),
    [PROP_MANIFEST] = g_param_spec_string ("manifest", "Manifest",
        purpose == GST_TREE_KECCAK_FOR_WRITING
            ? "The manifest to write (NULL = the location with .tkm added, or none)"
            : "The manifest to write (NULL = none)",
        NULL, FLAGS),
    [PROP_COVERS] = g_param_spec_enum ("covers", "Covers", "What the hashes are of",
        get_enum_type ("GstTreeKeccakCovers", covers_values), GST_TREE_KECCAK_COVERS_AUTO, FLAGS),
    [PROP_TREE] = g_param_spec_string ("tree", "Tree",
        "The tree hash: shake256, keccak576, turboshake128, or in full SPONGE-hH-dD-bB",
        TK_DEFAULT_TREE, FLAGS),
    [PROP_BACKEND] = g_param_spec_enum ("backend", "Back end", "What does the hashing",
        get_enum_type ("GstTreeKeccakBackend", backend_values), TK_BACKEND_AUTO, FLAGS),
    [PROP_DEVICE] = g_param_spec_uint (
        "device", "Device", "The GPU, as \"treekeccak info\" counts them", 0, G_MAXINT, 0, FLAGS),
    [PROP_DEVICE_MEMORY] = g_param_spec_uint64 ("device-memory", "Device memory",
        "The most GPU memory to use for a track, in bytes; it is taken in slots of 33 MiB as they "
        "are needed, and one slot is always taken",
        1, G_MAXUINT64, TK_DEFAULT_DEVICE_MEMORY, FLAGS),
    [PROP_THREADS] = g_param_spec_uint ("threads", "Threads",
        "The most CPU threads to hash or copy with (0 = one for each core)", 0, TK_MAX_THREADS, 0,
        FLAGS),
    [PROP_SEGMENT_DURATION] = g_param_spec_uint64 ("segment-duration", "Segment duration",
        "Cut at the first place after this many nanoseconds where a player can start, and at "
        "twice as many at the latest (0 = cut by size alone)",
        0, G_MAXUINT64, TK_DEFAULT_SEGMENT_DURATION * GST_USECOND, FLAGS),
    [PROP_SEGMENT_SIZE] = g_param_spec_uint64 ("segment-size", "Segment size",
        "Cut after this many bytes at the latest", 1, TK_MAX_SEGMENT_SIZE, TK_DEFAULT_SEGMENT_SIZE,
        FLAGS),
    [PROP_KEY] = g_param_spec_string ("key", "Key",
        "A PEM file with an Ed25519 or ECDSA P-256 private key, to sign each line of the manifest",
        NULL, FLAGS),
    [PROP_PASSPHRASE_FILE] = g_param_spec_string ("passphrase-file", "Passphrase file",
        "A file whose first line decrypts the key (NULL = go by TREEKECCAK_PASSPHRASE_FILE or "
        "TREEKECCAK_PASSPHRASE in the environment)",
        NULL, FLAGS),
    [PROP_DURABLE] = g_param_spec_boolean ("durable", "Durable",
        "Sync the file and the manifest at each segment, so that a power cut cannot look like "
        "tampering",
        TRUE, FLAGS),
    [PROP_OVERWRITE] = g_param_spec_boolean ("overwrite", "Overwrite",
        "Replace an earlier recording and its manifest, as filesink would (false = fail, and leave "
        "them)",
        TRUE, FLAGS),
  };

  for (guint id = 1; id < PROP_COUNT; id++) {
    const GstTreeKeccakPurpose least = id == PROP_LOCATION ? GST_TREE_KECCAK_FOR_WRITING
        : id >= PROP_BACKEND && id <= PROP_THREADS         ? GST_TREE_KECCAK_FOR_HASHING
                                                           : GST_TREE_KECCAK_FOR_RECORDING;

    if (purpose >= least)
      g_object_class_install_property (klass, id, specs[id]);
    else
      g_param_spec_unref (specs[id]);
  }
}

void
gst_tree_keccak_set_string (char **string, const GValue *value)
{
  g_free (*string);
  *string = g_value_dup_string (value);
}

void
gst_tree_keccak_settings_set (GstTreeKeccakSettings *settings, guint id, const GValue *value)
{
  switch (id) {
    case PROP_LOCATION:
      gst_tree_keccak_set_string (&settings->location, value);
      break;
    case PROP_MANIFEST:
      gst_tree_keccak_set_string (&settings->manifest, value);
      break;
    case PROP_COVERS:
      settings->covers = (GstTreeKeccakCovers) g_value_get_enum (value);
      break;
    case PROP_TREE:
      gst_tree_keccak_set_string (&settings->tree, value);
      break;
    case PROP_BACKEND:
      settings->backend.choice = (TkBackendChoice) g_value_get_enum (value);
      break;
    case PROP_DEVICE:
      settings->backend.device = g_value_get_uint (value);
      break;
    case PROP_DEVICE_MEMORY:
      settings->backend.device_memory = g_value_get_uint64 (value);
      break;
    case PROP_THREADS:
      settings->backend.threads = g_value_get_uint (value);
      break;
    case PROP_SEGMENT_DURATION:
      settings->segment_duration = g_value_get_uint64 (value);
      break;
    case PROP_SEGMENT_SIZE:
      settings->segment_size = g_value_get_uint64 (value);
      break;
    case PROP_KEY:
      gst_tree_keccak_set_string (&settings->key, value);
      break;
    case PROP_PASSPHRASE_FILE:
      gst_tree_keccak_set_string (&settings->passphrase_file, value);
      break;
    case PROP_DURABLE:
      settings->durable = g_value_get_boolean (value);
      break;
    case PROP_OVERWRITE:
      settings->overwrite = g_value_get_boolean (value);
      break;
    default:
      g_warn_if_reached ();
  }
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

static char *
dup_manifest (const GstTreeKeccakSettings *settings)
{
  if (settings->manifest || !settings->location || is_special (settings->location))
    return g_strdup (settings->manifest);
  return tk_manifest_of_file (settings->location);
}

void
gst_tree_keccak_settings_get (const GstTreeKeccakSettings *settings, guint id, GValue *value)
{
  switch (id) {
    case PROP_LOCATION:
      g_value_set_string (value, settings->location);
      break;
    case PROP_MANIFEST:
      g_value_take_string (value, dup_manifest (settings));
      break;
    case PROP_COVERS:
      g_value_set_enum (value, (int) settings->covers);
      break;
    case PROP_TREE:
      g_value_set_string (value, settings->tree);
      break;
    case PROP_BACKEND:
      g_value_set_enum (value, (int) settings->backend.choice);
      break;
    case PROP_DEVICE:
      g_value_set_uint (value, settings->backend.device);
      break;
    case PROP_DEVICE_MEMORY:
      g_value_set_uint64 (value, settings->backend.device_memory);
      break;
    case PROP_THREADS:
      g_value_set_uint (value, settings->backend.threads);
      break;
    case PROP_SEGMENT_DURATION:
      g_value_set_uint64 (value, settings->segment_duration);
      break;
    case PROP_SEGMENT_SIZE:
      g_value_set_uint64 (value, settings->segment_size);
      break;
    case PROP_KEY:
      g_value_set_string (value, settings->key);
      break;
    case PROP_PASSPHRASE_FILE:
      g_value_set_string (value, settings->passphrase_file);
      break;
    case PROP_DURABLE:
      g_value_set_boolean (value, settings->durable);
      break;
    case PROP_OVERWRITE:
      g_value_set_boolean (value, settings->overwrite);
      break;
    default:
      g_warn_if_reached ();
  }
}

void
gst_tree_keccak_settings_copy (const GstTreeKeccakSettings *from, GstTreeKeccakSettings *to)
{
  *to = *from;
  to->location = g_strdup (from->location);
  to->manifest = dup_manifest (from);
  to->key = g_strdup (from->key);
  to->passphrase_file = g_strdup (from->passphrase_file);
  to->tree = g_strdup (from->tree);
}

void
gst_tree_keccak_settings_clear (GstTreeKeccakSettings *settings)
{
  g_clear_pointer (&settings->location, g_free);
  g_clear_pointer (&settings->manifest, g_free);
  g_clear_pointer (&settings->key, g_free);
  g_clear_pointer (&settings->passphrase_file, g_free);
  g_clear_pointer (&settings->tree, g_free);
}

gboolean
gst_tree_keccak_settings_to_options (
    const GstTreeKeccakSettings *settings, TkSet *set, TkRecorderOptions *options, GError **error)
{
  if (settings->location && settings->covers == GST_TREE_KECCAK_COVERS_FRAMES) {
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "With covers=frames no file is written; leave out \"location\" and set \"manifest\", and "
        "use a tee to record too");
    return FALSE;
  }
  if (settings->passphrase_file && !settings->key) {
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "There is a \"passphrase-file\" but no \"key\", so nothing would be signed");
    return FALSE;
  }
  if (settings->location && !settings->manifest) {
    g_autofree char *name = g_filename_display_name (settings->location);

    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "No manifest can lie beside \"%s\"; set \"manifest\" to a path for it", name);
    return FALSE;
  }

  g_autofree char *usual = tk_manifest_of_file (settings->location);
  if (set && g_strcmp0 (settings->manifest, usual) != 0) {
    g_set_error (error, TK_ERROR, TK_ERROR_INVALID,
        "Inside splitmuxsink each file gets a manifest beside it; leave out \"manifest\"");
    return FALSE;
  }

  *options = (TkRecorderOptions){
    .location = settings->location,
    .manifest = settings->manifest,
    .key = settings->key,
    .passphrase_file = settings->passphrase_file,
    .tree = settings->tree,
    .backend = settings->backend,
    .segment_duration = gst_tree_keccak_microseconds (settings->segment_duration),
    .segment_size = settings->segment_size,
    .durable = settings->durable,
    .keeps_old = !settings->overwrite,
    .set = set,
  };
  return TRUE;
}
