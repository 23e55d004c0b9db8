/* The properties that say how to record. They take effect on the way from READY to PAUSED. */
#pragma once

#include "base/properties.h"
#include "filesink.h"

#include <gst/gst.h>

typedef enum {
  GST_TREE_KECCAK_COVERS_AUTO,
  GST_TREE_KECCAK_COVERS_FILE,
  GST_TREE_KECCAK_COVERS_FRAMES,
} GstTreeKeccakCovers;

#define GST_TREE_KECCAK_SETTING \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* Guarded by the element's object lock. */
typedef struct {
  char *location;
  char *manifest;
  TkKeySource signing;
  GstStructure *fields;
  char *follows;
  char *tree;
  GstTreeKeccakCovers covers;
  TkBackendOptions backend;
  guint64 segment_duration;
  guint64 segment_size;
  gboolean embed, embed_values;
  gboolean durable;
  gboolean overwrite;
  GstTreeKeccakFileSettings file;
} GstTreeKeccakSettings;

/* Registers the type on the first call. */
GType gst_tree_keccak_enum_type (const char *name, const GEnumValue *values);

/* Each of these installs construct properties for a struct that lies at @offset in the instance.
 * The second includes the first. */
void gst_tree_keccak_install_backend (GObjectClass *klass, guint offset);
void gst_tree_keccak_settings_install (GObjectClass *klass, guint offset, gboolean has_location);

/* tk_property_set() and tk_property_get() under the object lock. */
void gst_tree_keccak_set_member (GObject *object, guint id, const GValue *value, GParamSpec *spec);
void gst_tree_keccak_get_member (GObject *object, guint id, GValue *value, GParamSpec *spec);

/* Both name the manifest, also where that is left to follow from the location. */
char *gst_tree_keccak_settings_dup_manifest (const GstTreeKeccakSettings *settings);
void gst_tree_keccak_settings_copy (const GstTreeKeccakSettings *from, GstTreeKeccakSettings *to);
void gst_tree_keccak_settings_clear (GstTreeKeccakSettings *settings);

/* @options borrows the strings of @settings, and @set, which may be NULL. Its key and its context
 * are left out. */
gboolean gst_tree_keccak_settings_to_options (
    const GstTreeKeccakSettings *settings, TkSet *set, TkRecorderOptions *options, GError **error);

TkContext *gst_tree_keccak_settings_to_context (
    const GstTreeKeccakSettings *settings, TkSet *set, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstTreeKeccakSettings, gst_tree_keccak_settings_clear)
