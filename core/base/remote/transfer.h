/* One GET, and the module that carries it out. */
#pragma once

#include "base/remote/remote.h"

typedef struct {
  char *url;
  char *login;             /* "user:password", or NULL */
  char *signing;           /* for S3: libcurl's name of the scheme and the region. Else NULL */
  const char *token;       /* of a session in S3, or NULL */
  const char *authorities; /* a file of certificates in the place of the system's, or NULL */
  gint64 patience;         /* in microseconds: how long the server may stay silent */
} TkRequest;

/* In address.c. With a @query, it is for the bucket of @path. */
TkRequest *tk_request_new (const char *path, const char *query);
void tk_request_free (TkRequest *request);

/* In object.c. Takes @request, and asks for all of it at once. */
GInputStream *tk_request_open (TkRequest *request, GError **error);

typedef struct _TkTransfer TkTransfer;

/* A fault that may pass is G_IO_ERROR_TIMED_OUT. */
typedef struct {
  /* Returns once the reply has begun. @range is as in HTTP, or NULL. */
  TkTransfer *(*begin) (
      const TkRequest *request, const char *range, GCancellable *cancellable, GError **error);

  long (*get_status) (TkTransfer *transfer);
  char *(*get_header) (TkTransfer *transfer, const char *name);
  gboolean (*was_redirected) (TkTransfer *transfer);

  /* Whether its end can be told from a broken connection. */
  gboolean (*is_delimited) (TkTransfer *transfer);

  /* Fills @to unless the reply ends. It may have an error and give some bytes too. */
  gsize (*read) (
      TkTransfer *transfer, guint8 *to, gsize size, GCancellable *cancellable, GError **error);
  void (*end) (TkTransfer *transfer);
} TkTransport;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (TkRequest, tk_request_free)
