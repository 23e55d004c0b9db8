#include "verify-settings.h"

enum {
  PROP_MANIFEST = GST_TREE_KECCAK_FIRST_VERIFY_PROPERTY,
  PROP_TRUST,
  PROP_MAX_WAIT,
  PROP_FATAL,
  PROP_STRICT,
};

void
gst_tree_keccak_verify_settings_install (GObjectClass *klass)
{
  const GParamFlags at_any_time =
      G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;

  g_object_class_install_property (klass, PROP_MANIFEST,
      g_param_spec_string ("manifest", "Manifest",
          "The sender's manifest (NULL = its records come on the records pad)", NULL,
          GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, PROP_TRUST,
      g_param_spec_string ("trust", "Trust",
          "Public keys or certificates, or a folder of them, one of which must have signed each "
          "record (NULL = take the records at their word)",
          NULL, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, PROP_MAX_WAIT,
      g_param_spec_uint64 ("max-wait", "Longest wait",
          "How many nanoseconds frames wait for their record, and a record for its frames; more "
          "than twice the sender's segment-duration",
          0, 3600 * GST_SECOND, 10 * GST_SECOND, GST_TREE_KECCAK_SETTING));
  g_object_class_install_property (klass, PROP_FATAL,
      g_param_spec_boolean ("fatal", "Fatal",
          "Make the first mismatch an error that stops the stream, and not a warning", FALSE,
          at_any_time));
  g_object_class_install_property (klass, PROP_STRICT,
      g_param_spec_boolean ("strict", "Strict",
          "Count missing frames and missing records as a mismatch too", FALSE, at_any_time));
  gst_tree_keccak_settings_install (klass, GST_TREE_KECCAK_FOR_HASHING);
}

void
gst_tree_keccak_verify_settings_set (
    GstTreeKeccakVerifySettings *settings, guint id, const GValue *value)
{
  switch (id) {
    case PROP_MANIFEST:
      gst_tree_keccak_set_string (&settings->manifest, value);
      break;
    case PROP_TRUST:
      gst_tree_keccak_set_string (&settings->trust, value);
      break;
    case PROP_MAX_WAIT:
      settings->max_wait = g_value_get_uint64 (value);
      break;
    case PROP_FATAL:
      settings->fatal = g_value_get_boolean (value);
      break;
    case PROP_STRICT:
      settings->strict = g_value_get_boolean (value);
      break;
    default:
      gst_tree_keccak_settings_set (&settings->common, id, value);
  }
}

void
gst_tree_keccak_verify_settings_get (
    const GstTreeKeccakVerifySettings *settings, guint id, GValue *value)
{
  switch (id) {
    case PROP_MANIFEST:
      g_value_set_string (value, settings->manifest);
      break;
    case PROP_TRUST:
      g_value_set_string (value, settings->trust);
      break;
    case PROP_MAX_WAIT:
      g_value_set_uint64 (value, settings->max_wait);
      break;
    case PROP_FATAL:
      g_value_set_boolean (value, settings->fatal);
      break;
    case PROP_STRICT:
      g_value_set_boolean (value, settings->strict);
      break;
    default:
      gst_tree_keccak_settings_get (&settings->common, id, value);
  }
}

void
gst_tree_keccak_verify_settings_clear (GstTreeKeccakVerifySettings *settings)
{
  gst_tree_keccak_settings_clear (&settings->common);
  g_clear_pointer (&settings->manifest, g_free);
  g_clear_pointer (&settings->trust, g_free);
}
