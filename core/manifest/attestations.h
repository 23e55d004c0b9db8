/* The lines by which others speak for a manifest: signatures and timestamps. */
#pragma once

#include "manifest/json.h"
#include "manifest/manifest.h"

/* Whether @line is a signature that is right for its own key and "prev". That is slow, and any
 * thread may do it. @last_key is the caller's, and saves reading the same key again. */
gboolean tk_signature_is_valid (const json_t *line, TkKey **last_key);
