/* Files on a web server or in S3. Their paths are URLs, and never hold a secret. */
#pragma once

#include <gio/gio.h>

/* Whether @path starts with http://, https:// or s3://. */
gboolean tk_is_remote (const char *path);

/* A URL or a local path as a user gave it. While this lives, its login and its query go with the
 * requests for @path and for whatever lies in the same folder or below. */
typedef struct {
  char *path;
  char *login, *query; /* either may be NULL */
} TkAddress;

TkAddress *tk_address_new (const char *url);
void tk_address_free (TkAddress *address);

/* @text without the login and the query of a URL that it ends in. */
char *tk_without_secrets (const char *text);

/* The path of @name within a remote @folder; or NULL where it would lead out of that. */
char *tk_remote_join (const char *folder, const char *name);

/* The stream can seek if the server gives ranges. It tries again where a fault may pass, and fails
 * if the object changes. G_IO_ERROR_NOT_FOUND and G_IO_ERROR_PERMISSION_DENIED are the server's. */
GInputStream *tk_remote_open (const char *path, GCancellable *cancellable, GError **error);

/* The fault after which a stream from tk_remote_open() gives no more bytes; NULL for any other. */
const GError *tk_remote_find_fault (GInputStream *stream);

/* Adds the paths of the objects below a prefix in S3 to @files, until it has @limit or more. */
gboolean tk_remote_list (const char *folder, guint limit, GPtrArray *files, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkAddress, tk_address_free)
