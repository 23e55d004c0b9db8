/* The read-only properties that say how far an element's recording has come. */
#pragma once

#include "settings.h"

/* Guarded by the element's object lock. All zeros is a recording that has not started. */
typedef struct {
  const char *backend;
  char *hardware;
  guint64 segments;
  guint64 rewrites;
  guint64 size;
  TkHex top; /* empty until the seal */
  TkHex receipt;
} GstTreeKeccakProgress;

void gst_tree_keccak_progress_install (GObjectClass *klass);

/* Returns FALSE for any other property. Statistics are added to those that @value holds. */
gboolean gst_tree_keccak_progress_get (
    const GstTreeKeccakProgress *progress, guint id, GValue *value);

void gst_tree_keccak_progress_set_backend (
    GstTreeKeccakProgress *progress, const TkBackend *backend);
void gst_tree_keccak_progress_take (GstTreeKeccakProgress *progress, const TkEvent *event);
void gst_tree_keccak_progress_clear (GstTreeKeccakProgress *progress);
