/* Writes manifests for a recording that exists: one for all of it, or one for an excerpt. */
#pragma once

#include "base/input.h"
#include "base/output.h"
#include "record/recorder.h"

/* Covers the bytes of @input with @backend, or without one its frames. Returns the draft of the
 * manifest of @options, for the caller to commit. */
TkDraft *tk_seal (
    TkInput *input, TkBackend *backend, const TkRecorderOptions *options, GError **error);

/* Recorders are kept out only while the input is open. A caller that has closed it commits the
 * draft under this one, which fails unless the file is still as it was @before. */
TkInput *tk_seal_reopen (const char *path, const struct stat *before, GError **error);

/* The part of that for frames, with a draft in @options. */
gboolean tk_seal_frames (TkInput *input, TkRecorderOptions options, GError **error);

/* In excerpt.c. Copies a span of a recording so that it plays, with the proof that it belongs
 * there. */

/* @clip gets the container's header, and the segments that overlap @period from the last place
 * before it where a player can start. @proof gets the manifest, which the caller has found free of
 * faults. */
gboolean tk_excerpt_write (TkInput *input, TkInput *manifest, TkPeriod period, TkOutput *clip,
    TkOutput *proof, GError **error);

/* Sets the error for a reason why there can be none, and returns FALSE. */
#define tk_excerpt_refuse(error, input, ...) \
  tk_fail_to (error, TK_ERROR_INVALID, "make an excerpt of", (input)->path, __VA_ARGS__)
