/* A file being written: the recording or its manifest. Every error names the path. */
#pragma once

#include "base/error.h"

typedef struct _TkOutput TkOutput;

typedef enum {
  TK_OUTPUT_DURABLE = 1 << 0,     /* without it, the syncs below do nothing */
  TK_OUTPUT_CREATE_LATE = 1 << 1, /* a file that is not there appears at tk_output_begin() */
  TK_OUTPUT_LOCK_LATE = 1 << 2,   /* and one that is there is left alone until tk_output_lock() */
} TkOutputFlags;

/* Opens and locks @path, which may be a pipe or a device, and leaves its content as it is. A
 * failure sets errno too. */
TkOutput *tk_output_claim (const char *path, TkOutputFlags flags, GError **error);

/* Opens and locks a file that is there, unless that is done. It waits a little for its last writer.
 */
gboolean tk_output_lock (TkOutput *output, GError **error);

gboolean tk_output_has_content (const TkOutput *output);
/* Fails where it has, for a recorder that may not replace anything. @output may be NULL. */
gboolean tk_output_check_empty (const TkOutput *output, GError **error);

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

/* While this is set, a write fails once a pipe has taken nothing for three seconds. Any thread may
 * call it. */
void tk_output_set_impatient (TkOutput *output, gboolean impatient);

/* Both give up the lock, and remove a file that tk_output_claim() created, if it is still empty and
 * was never begun. */
void tk_output_close (TkOutput *output);
void tk_output_free (TkOutput *output);

/* Sets G_IO_ERROR_EXISTS, to which a front end adds how to replace the file. Returns FALSE. */
gboolean tk_refuse_to_replace (const char *path, GError **error);

/* Whether both paths lead to one regular file. Either may be NULL. */
gboolean tk_same_file (const char *a, const char *b);

/* Makes the directory entry of @path durable. */
gboolean tk_sync_directory_of (const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkOutput, tk_output_free)
