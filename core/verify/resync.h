/* Finds segments again after bytes were cut out of a file or put into it. */
#pragma once

#include "verify/compare.h"

/* Turns mismatches in @findings into TK_SEGMENT_SHIFTED where their bytes lie elsewhere between
 * their neighbours. It only explains damage, so it gives up quietly. The segments must tile. */
void tk_resync (
    const TkManifest *manifest, const TkInput *input, TkBackend *backend, TkFindings *findings);
