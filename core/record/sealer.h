/* Writes a manifest for a file that exists. */
#pragma once

#include "evidence/key.h"
#include "record/recorder.h"
#include "verify/demuxer.h"

typedef struct {
  const char *path;
  const char *manifest;
  const TkKey *key; /* or NULL */
  guint64 segment_size;
  gboolean replace; /* a manifest that is there */

  /* To cover frames: how to record them, but for the paths. Else NULL. */
  const TkRecorderOptions *frames;
  TkDemuxFunction demux;
} TkSealRequest;

/* The manifest appears whole or not at all. @backend is not used for frames. */
gboolean tk_seal_file (const TkSealRequest *request, TkBackend *backend, TkSeal *seal,
    TkDigest *receipt, GError **error);
