/* What befell frames in a container, in words. */
#pragma once

#include "verify/report.h"

/* "2 frames are missing", to follow the place of @span; or NULL for a kind that a file has too. */
char *tk_word_frames (const TkSpan *span);
