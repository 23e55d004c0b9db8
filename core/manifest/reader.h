/* Reads a whole manifest, and checks its chain. It knows nothing of whom the user trusts. */
#pragma once

#include "base/input.h"
#include "manifest/manifest.h"

/* Fails only where no check is possible: an I/O error, an empty file, or not a manifest at all.
 * @sought is a receipt whose line is to be noted, or NULL. */
TkManifest *tk_manifest_read (
    TkInput *input, const TkDigest *sought, guint threads, GError **error);

/* Like tk_input_open(). Where there is no such file, it takes the manifest within the recording of
 * that name, and without one the error is G_IO_ERROR_NOT_FOUND. */
TkInput *tk_manifest_open (const char *path, TkMeter *meter, GError **error);

/* Opens and reads it, for a caller that checks no evidence. */
TkManifest *tk_manifest_load (const char *path, GError **error);

/* Gives its fields and markers their @values. A value that is not the one
 * which was sealed is a fault of the manifest. */
gboolean tk_manifest_disclose (TkManifest *manifest, TkInput *values, GError **error);

/* Reads what a user gives for the recording before: its receipt, or the path of it or its manifest.
 */
gboolean tk_link_find (const char *given, TkLink *link, GError **error);

/* Reads no more than the header, for the set that it names. Fails where there is no header. */
gboolean tk_manifest_peek (const char *path, TkMembership *membership);
