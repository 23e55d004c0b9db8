/* Writes a manifest for a recording that exists. */
#pragma once

#include "record/recorder.h"

/* Covers the bytes of @input with @backend, or without one its frames. The manifest of @options
 * appears whole or not at all. */
gboolean tk_seal (
    TkInput *input, TkBackend *backend, const TkRecorderOptions *options, GError **error);

/* The part of that for frames, with a draft in @options. */
gboolean tk_seal_frames (TkInput *input, TkRecorderOptions options, GError **error);
