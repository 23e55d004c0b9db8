/* Writes the manifest for a recording that exists. */
#pragma once

#include "base/input.h"
#include "base/output.h"
#include "record/recorder.h"

/* Covers the bytes of @input with @backend, or without one its frames. Returns the draft of the
 * manifest of @options, for the caller to commit. */
TkDraft *tk_seal (
    TkInput *input, TkBackend *backend, const TkRecorderOptions *options, GError **error);

/* Recorders are kept out only while the input is open. A caller that has closed it commits the
 * draft under this one, which fails unless the file is still as it was @before. @action is a
 * verb for that error. */
TkInput *tk_reopen_unchanged (
    const char *path, const struct stat *before, const char *action, GError **error);

/* For a TkValueKeeper that adds to the GString @all; and to give @draft what that has gathered. */
gboolean tk_seal_gather_values (const GString *lines, gpointer all, GError **error);
gboolean tk_seal_add_values (
    TkDraft *draft, const TkInput *input, const GString *values, GError **error);

/* The part of that for frames, with a draft in @options. */
gboolean tk_seal_frames (TkInput *input, TkRecorderOptions options, GError **error);

/* In timing.c. The time of each segment of @segment_size bytes, as an array of TkPeriod; or NULL
 * where @input is no container that can be read to its end. */
GArray *tk_seal_find_times (TkInput *input, guint64 segment_size);
