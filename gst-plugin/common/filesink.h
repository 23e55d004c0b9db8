/* What the sink takes over from filesink, so that it can stand in the same pipelines. */
#pragma once

#include "record/recorder.h"

#include <gst/gst.h>

/* The values are filesink's. */
typedef enum {
  GST_TREE_KECCAK_BUFFER_DEFAULT = -1,
  GST_TREE_KECCAK_BUFFER_FULL,
  GST_TREE_KECCAK_BUFFER_LINE,
  GST_TREE_KECCAK_BUFFER_NONE,
} GstTreeKeccakBufferMode;

/* All zeros suits an element that writes no file. */
typedef struct {
  gboolean append;
  GstTreeKeccakBufferMode buffer_mode;
  guint buffer_size;
  gboolean o_sync;
  int max_transient_error_timeout;
} GstTreeKeccakFileSettings;

/* Installs construct properties for the struct at @offset in the instance. */
void gst_tree_keccak_file_settings_install (GObjectClass *klass, guint offset);

/* Adds them to @options, which has its location. Fails where they cannot be obeyed. */
gboolean gst_tree_keccak_file_settings_apply (
    const GstTreeKeccakFileSettings *settings, TkRecorderOptions *options, GError **error);

/* Makes an element that has a "location" a handler of file: URIs. */
void gst_tree_keccak_file_uri_handler_init (gpointer interface, gpointer unused);

/* Answers the queries for the URI, the formats and the position in bytes of such an element, if it
 * has a location. Returns FALSE for any other. */
gboolean gst_tree_keccak_file_answer (GstElement *sink, GstQuery *query, guint64 position);
