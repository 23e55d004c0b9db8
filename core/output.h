/* A file being written: the recording or its manifest. Every error names the path. */
#pragma once

#include "treekeccak.h"

typedef struct _TkOutput TkOutput;

/* Opens and locks @path, which may be a pipe or a device, and leaves its content as it is. Without
 * @durable, the syncs below do nothing. A failure sets errno too. */
TkOutput *tk_output_claim (const char *path, gboolean durable, GError **error);

/* Empties the file, and makes that and its directory entry durable. */
gboolean tk_output_begin (TkOutput *output, GError **error);

gboolean tk_output_write (
    TkOutput *output, guint64 offset, const void *data, gsize size, GError **error);
gboolean tk_output_sync (TkOutput *output, GError **error);

/* Fails for a pipe, with the reason. */
gboolean tk_output_check_seekable (const TkOutput *output, GError **error);

gboolean tk_output_is_regular (const TkOutput *output);
const char *tk_output_path (const TkOutput *output);

/* Open for reading too, where the file is a regular one. */
int tk_output_fd (const TkOutput *output);

/* Removes a file that tk_output_claim() created and that was never begun. */
void tk_output_free (TkOutput *output);

/* Makes the directory entry of @path durable. */
gboolean tk_sync_directory_of (const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkOutput, tk_output_free)
