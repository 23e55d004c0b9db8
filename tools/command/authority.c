#include "base/error.h"
#include "command.h"
#include "evidence/crypto.h"

#include <openssl/http.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <signal.h>

/* A token with a chain of certificates has some 6 KB, and must fit a line of the manifest. */
#define MAX_REPLY_SIZE ((gsize) 256 * 1024)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SSL_CTX, SSL_CTX_free)

typedef struct {
  char *url; /* without a login */
  STACK_OF (CONF_VALUE) * headers;
  char *host, *port, *path;
  int uses_tls;
  int seconds;
  BIO *tls;
} Server;

static void
server_clear (Server *server)
{
  g_free (server->url);
  sk_CONF_VALUE_pop_free (server->headers, X509V3_conf_free);
  OPENSSL_free (server->host);
  OPENSSL_free (server->port);
  OPENSSL_free (server->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Server, server_clear)

/* Moves the "user:password@" of @url into a header for basic authentication (RFC 7617). An @ behind
 * the host may be the end of a password with a slash in it, whose start would be taken for the
 * host.
 */
static gboolean
take_login (Server *server, const char *url, GError **error)
{
  g_auto (GStrv) pieces =
      g_regex_split_simple ("\\A(https?://|)([^/?#]*)@", url, G_REGEX_RAW | G_REGEX_CASELESS, 0);
  const gboolean has_login = g_strv_length (pieces) > 1;
  g_autofree char *login = has_login ? g_uri_unescape_string (pieces[2], NULL) : NULL;

  server->url = has_login ? g_strconcat (pieces[1], pieces[3], NULL) : g_strdup (url);
  if (strchr (server->url, '@') || (has_login && !login))
    return tk_fail (error, TK_ERROR_INVALID,
        "The URL of the authority is not clear. In a user or a password, write %%2F for /, "
        "%%3F for ?, %%23 for # and %%25 for %%; in a path, write %%40 for @");
  if (!has_login)
    return TRUE;

  g_autofree char *pair = g_strconcat (login, strchr (pieces[2], ':') ? "" : ":", NULL);
  g_autofree char *encoded = g_base64_encode ((const guint8 *) pair, strlen (pair));
  g_autofree char *value = g_strconcat ("Basic ", encoded, NULL);
  return X509V3_add_value ("Authorization", value, &server->headers) ||
      tk_fail (error, TK_ERROR_INVALID, "OpenSSL cannot make a header for the login");
}

static BIO *
start_tls (Server *server, BIO *socket)
{
  g_autoptr (SSL_CTX) context = SSL_CTX_new (TLS_client_method ());
  g_autoptr (BIO) tls =
      context && SSL_CTX_set_default_verify_paths (context) ? BIO_new_ssl (context, TRUE) : NULL;
  SSL *session = NULL;

  if (!tls || BIO_get_ssl (tls, &session) != 1 || !SSL_set1_host (session, server->host) ||
      !SSL_set_tlsext_host_name (session, server->host))
    return NULL;
  if (OSSL_HTTP_adapt_proxy (NULL, NULL, server->host, TRUE) &&
      !OSSL_HTTP_proxy_connect (
          socket, server->host, server->port, NULL, NULL, server->seconds, NULL, NULL))
    return NULL;

  SSL_set_verify (session, SSL_VERIFY_PEER, NULL);
  server->tls = g_steal_pointer (&tls);
  return BIO_push (server->tls, socket);
}

/* libcrypto calls this once it has connected, and again before it disconnects. */
static BIO *
update_connection (BIO *connection, void *data, int connecting, int detail)
{
  Server *server = data;

  if (connecting)
    return server->uses_tls ? start_tls (server, connection) : connection;
  if (server->tls) {
    connection = BIO_pop (server->tls);
    BIO_free (g_steal_pointer (&server->tls));
  }
  return connection;
}

GBytes *
tk_authority_ask (const char *url, GBytes *request, int seconds, GError **error)
{
  g_auto (Server) server = { .seconds = seconds };
  g_autoptr (BIO) body =
      BIO_new_mem_buf (g_bytes_get_data (request, NULL), (int) g_bytes_get_size (request));
  g_autoptr (BIO) reply = NULL;
  char *query = NULL, *bytes;

  if (!take_login (&server, url, error))
    return NULL;

  /* A server that hangs up early is an error like any other. */
  (void) signal (SIGPIPE, SIG_IGN);
  if (OSSL_HTTP_parse_url (server.url, &server.uses_tls, NULL, &server.host, &server.port, NULL,
          &server.path, &query, NULL)) {
    g_autofree char *target = g_strconcat (server.path, *query ? "?" : "", query, NULL);

    reply = OSSL_HTTP_transfer (NULL, server.host, server.port, target, server.uses_tls, NULL, NULL,
        NULL, NULL, update_connection, &server, 0, server.headers, "application/timestamp-query",
        body, NULL, TRUE, MAX_REPLY_SIZE, seconds, FALSE);
    OPENSSL_free (query);
  }
  if (!reply) {
    g_autofree char *reason = tk_crypto_take_error ("it sent no reply");

    tk_fail (error, TK_ERROR_READ, "Cannot get a timestamp from %s: %s", server.url, reason);
    return NULL;
  }

  const long size = BIO_get_mem_data (reply, &bytes);
  return g_bytes_new (bytes, (gsize) size);
}
