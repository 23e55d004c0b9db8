/* A manifest of frames describes a file that someone else writes. The new manifest begins before
 * that file does, so a start that fails in between would leave the old recording without its proof.
 * The old manifest is therefore kept beside the new one until that recording is under way. */
#pragma once

#include "base/output.h"

#define TK_BACKUP_SUFFIX ".replaced"

/* Makes a durable copy of what @manifest holds. A backup that is there already stays, since the
 * manifest is then that of a start which failed. Returns the backup's path, or NULL for none. */
char *tk_backup_make (const TkOutput *manifest);
