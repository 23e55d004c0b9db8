/* Hashes cached files where they lie, which saves copying them out of the kernel. */
#pragma once

#include "hash/backend.h"

/* Lets tk_hash_files() map files. A mapped file that shrinks or has a bad sector raises SIGBUS, so
 * this takes that signal over: it is for a program of our own, never for a host's. */
void tk_mapping_allow (void);

/* tk_backend_hash() for messages in files, with the same results and the same failures. */
gboolean tk_hash_files (TkBackend *backend, TkMessage *messages, gsize count, GError **error);
