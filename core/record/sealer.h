/* Writes a manifest for a file that exists. */
#pragma once

#include "evidence/key.h"
#include "hash/backend.h"
#include "manifest/records.h"

typedef struct {
  const char *path;
  const char *manifest;
  const TkKey *key; /* or NULL */
  guint64 segment_size;
  gboolean replace; /* a manifest that is there */
} TkSealRequest;

/* The manifest appears whole or not at all. */
gboolean tk_seal_file (const TkSealRequest *request, TkBackend *backend, TkSeal *seal,
    TkDigest *receipt, GError **error);
