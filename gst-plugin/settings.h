/* The properties that say how to record. They take effect on the way from READY to PAUSED. */
#pragma once

#include "record/recorder.h"

#include <gst/gst.h>

typedef enum {
  GST_TREE_KECCAK_COVERS_AUTO,
  GST_TREE_KECCAK_COVERS_FILE,
  GST_TREE_KECCAK_COVERS_FRAMES,
} GstTreeKeccakCovers;

/* Each has the properties of the one before, and more. */
typedef enum {
  GST_TREE_KECCAK_FOR_HASHING,
  GST_TREE_KECCAK_FOR_RECORDING,
  GST_TREE_KECCAK_FOR_WRITING,
} GstTreeKeccakPurpose;

/* The properties of progress.h and verify-settings.h, and an element's own, start here. */
#define GST_TREE_KECCAK_FIRST_PROGRESS_PROPERTY 50
#define GST_TREE_KECCAK_FIRST_VERIFY_PROPERTY 75
#define GST_TREE_KECCAK_FIRST_OWN_PROPERTY 100

#define GST_TREE_KECCAK_SETTING \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* Guarded by the element's object lock. */
typedef struct {
  char *location;
  char *manifest;
  char *key;
  char *passphrase_file;
  char *tree;
  GstTreeKeccakCovers covers;
  TkBackendOptions backend;
  guint64 segment_duration;
  guint64 segment_size;
  gboolean durable;
  gboolean overwrite;
} GstTreeKeccakSettings;

/* They are construct properties, so an element's settings start at their defaults. */
void gst_tree_keccak_settings_install (GObjectClass *klass, GstTreeKeccakPurpose purpose);

void gst_tree_keccak_set_string (char **string, const GValue *value);
void gst_tree_keccak_settings_set (GstTreeKeccakSettings *settings, guint id, const GValue *value);
void gst_tree_keccak_settings_get (const GstTreeKeccakSettings *settings, guint id, GValue *value);

/* The copy names its manifest, also where that is left to follow from the location. */
void gst_tree_keccak_settings_copy (const GstTreeKeccakSettings *from, GstTreeKeccakSettings *to);
void gst_tree_keccak_settings_clear (GstTreeKeccakSettings *settings);

/* @options borrows the strings of @settings, and @set, which may be NULL. */
gboolean gst_tree_keccak_settings_to_options (
    const GstTreeKeccakSettings *settings, TkSet *set, TkRecorderOptions *options, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstTreeKeccakSettings, gst_tree_keccak_settings_clear)
