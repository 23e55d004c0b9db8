/* How many bytes of files this process has gone through, for a display of progress. */
#pragma once

#include <glib.h>

/* Any thread may call them. */
void tk_tally_add (gsize bytes);
guint64 tk_tally_get (void);
