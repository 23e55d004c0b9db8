/* Chooses the segments of an excerpt so that it plays. */
#pragma once

#include "input.h"
#include "manifest/manifest.h"

/* The container's header, and the segments that overlap @period from the last place before it where
 * a player can start. The manifest must be free of faults. */
gboolean tk_excerpt_plan (const TkManifest *manifest, const TkInput *input, TkPeriod period,
    TkExcerpt *excerpt, GError **error);
