/* The properties that say how to verify. */
#pragma once

#include "settings.h"

/* Guarded by the element's object lock. */
typedef struct {
  GstTreeKeccakSettings common; /* for the back end */
  char *manifest;
  char *trust;
  guint64 max_wait;
  gboolean fatal;
  gboolean strict;
} GstTreeKeccakVerifySettings;

void gst_tree_keccak_verify_settings_install (GObjectClass *klass);
void gst_tree_keccak_verify_settings_set (
    GstTreeKeccakVerifySettings *settings, guint id, const GValue *value);
void gst_tree_keccak_verify_settings_get (
    const GstTreeKeccakVerifySettings *settings, guint id, GValue *value);
void gst_tree_keccak_verify_settings_clear (GstTreeKeccakVerifySettings *settings);
