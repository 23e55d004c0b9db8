/* What a recorder does about file systems that fail in their own time, as network shares do. */
#pragma once

#include "base/output.h"

/* tk_output_write(), tried again for up to @patience microseconds while access is denied. */
gboolean tk_store_patiently (TkOutput *output, guint64 offset, const void *data, gsize size,
    gint64 patience, GError **error);

/* Fails if closing @output would, but keeps it open and locked. NFS tells of a failed write only
 * then. @output may be NULL. */
gboolean tk_store_confirm (const TkOutput *output, GError **error);
