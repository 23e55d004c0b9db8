/* The speed that an MP4 edit list gives a track. Some players obey it, and FFmpeg does not read it.
 */
#pragma once

#include "input.h"

#define TK_NORMAL_SPEED 0x10000

/* Of the track that comes @number in the file: that of the edit which is furthest from normal. */
gint32 tk_edit_lists_find_speed (const TkInput *input, guint number);
