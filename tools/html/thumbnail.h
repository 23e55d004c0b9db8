/* Pictures from a recording. The ffmpeg program decodes them, so that damaged video is never parsed
 * in the process that gives the verdict. */
#pragma once

#include <glib.h>

gboolean tk_thumbnail_is_available (void);

/* A JPEG in base64, from @microseconds after the file's start; or NULL. */
char *tk_thumbnail_take (const char *path, gint64 microseconds);
