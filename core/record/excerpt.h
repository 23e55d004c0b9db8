/* Copies a span of a recording so that it plays, with the proof that it belongs there. */
#pragma once

#include "base/input.h"
#include "base/output.h"

/* @clip gets the container's header, and the segments that overlap @period from the last place
 * before it where a player can start. @proof gets the manifest, which the caller has found free of
 * faults. */
gboolean tk_excerpt_write (TkInput *input, TkInput *manifest, TkPeriod period, TkOutput *clip,
    TkOutput *proof, GError **error);

/* Sets the error for a reason why there can be none, and returns FALSE. */
#define tk_excerpt_refuse(error, input, ...) \
  tk_fail_to (error, TK_ERROR_INVALID, "make an excerpt of", (input)->path, __VA_ARGS__)
