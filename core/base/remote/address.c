/* From what a user typed to a request. Messages and reports name paths, so secrets are kept apart.
 */
#include "base/remote/transfer.h"

#include "base/error.h"

#define DEFAULT_TIMEOUT 30
#define S3 "s3://"

G_LOCK_DEFINE_STATIC (addresses);
static GQueue addresses; /* those with a secret */

static gboolean
has_scheme (const char *path, const char *scheme)
{
  return g_ascii_strncasecmp (path, scheme, strlen (scheme)) == 0;
}

gboolean
tk_is_remote (const char *path)
{
  return has_scheme (path, "http://") || has_scheme (path, "https://") || has_scheme (path, S3);
}

/* The pieces are: what is before the URL, its scheme, its login, its place and its query. A
 * password may have a slash in it, so an @ after a colon ends a login unless a port and a path come
 * between. */
static GStrv
take_apart (const char *text)
{
  return g_regex_split_simple (
      "(https?://)(?:([^/?#]*|[^/?#:\\[]*:(?!\\d*/).*?)@)?([^?#]*)(?:\\?([^#]*))?.*", text,
      G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0);
}

char *
tk_without_secrets (const char *text)
{
  g_auto (GStrv) pieces = take_apart (text);

  return g_strv_length (pieces) > 3 ? g_strconcat (pieces[0], pieces[1], pieces[3], NULL)
                                    : g_strdup (text);
}

TkAddress *
tk_address_new (const char *url)
{
  if (!tk_is_remote (url) || has_scheme (url, S3))
    return TK_NEW (TkAddress, g_strdup (url));

  g_auto (GStrv) pieces = take_apart (url);
  TkAddress *address = TK_NEW (TkAddress, tk_without_secrets (url),
      *pieces[2] ? g_uri_unescape_string (pieces[2], NULL) : NULL,
      pieces[4] && *pieces[4] ? g_strdup (pieces[4]) : NULL);

  G_LOCK (addresses);
  if (address->login || address->query)
    g_queue_push_head (&addresses, address);
  G_UNLOCK (addresses);
  return address;
}

void
tk_address_free (TkAddress *address)
{
  G_LOCK (addresses);
  g_queue_remove (&addresses, address);
  G_UNLOCK (addresses);
  g_free (address->path);
  g_free (address->login);
  g_free (address->query);
  g_free (address);
}

char *
tk_remote_join (const char *folder, const char *name)
{
  g_autofree char *escaped = g_uri_escape_string (name, "/", FALSE);

  /* Servers differ in what they take for a step up, and some decode a name twice. */
  if (g_regex_match_simple (
          "\\A/|\\\\|(\\A|/)\\.\\.|%(2[ef5]|5c)", name, G_REGEX_RAW | G_REGEX_CASELESS, 0))
    return NULL;
  return g_build_filename (folder, has_scheme (folder, S3) ? name : escaped, NULL);
}

/* The value of the first of two variables that is set, or NULL. */
static const char *
get_setting (const char *name, const char *other)
{
  const char *value = g_getenv (name);

  return value && *value ? value : other ? get_setting (other, NULL) : NULL;
}

/* libcurl signs a URL as it is written, so this writes it as S3 wants it signed. */
static void
aim_at_bucket (TkRequest *request, const char *path, const char *query)
{
  const char *endpoint = get_setting ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
             *region = get_setting ("AWS_REGION", "AWS_DEFAULT_REGION"),
             *id = get_setting ("AWS_ACCESS_KEY_ID", NULL), *slash = path + strcspn (path, "/");
  g_autofree char *name = g_strndup (path, (gsize) (slash - path));
  g_autofree char *bucket = g_uri_escape_string (name, NULL, FALSE),
                  *key = g_uri_escape_string (query || !*slash ? "" : slash + 1, "/", FALSE);

  region = region ? region : "us-east-1";

  /* The certificate of a host is not for a bucket with a dot in its name. */
  g_autofree char *base = endpoint ? g_build_filename (endpoint, bucket, NULL)
      : strchr (bucket, '.') ? g_strdup_printf ("https://s3.%s.amazonaws.com/%s", region, bucket)
                             : g_strdup_printf ("https://%s.s3.%s.amazonaws.com", bucket, region);
  request->url = g_strconcat (base, "/", key, query ? "?" : NULL, query, NULL);
  request->login = id ? g_strconcat (id, ":", g_getenv ("AWS_SECRET_ACCESS_KEY"), NULL) : NULL;
  request->signing = g_strdup_printf ("aws:amz:%s:s3", region);
  request->token = get_setting ("AWS_SESSION_TOKEN", NULL);
  request->authorities = get_setting ("AWS_CA_BUNDLE", "SSL_CERT_FILE");
}

/* How much of @path is the folder of @address, or more where it is that very file. */
static gsize
measure_match (const TkAddress *address, const char *path)
{
  const gsize folder = (gsize) (strrchr (address->path, '/') + 1 - address->path);

  return g_str_equal (address->path, path)                                     ? G_MAXSIZE
      : folder > strlen ("https://") && !strncmp (address->path, path, folder) ? folder
                                                                               : 0;
}

static void
aim_at_server (TkRequest *request, const char *path)
{
  const TkAddress *best = NULL;

  G_LOCK (addresses);
  for (const GList *each = addresses.head; each; each = each->next)
    if (measure_match (each->data, path) > (best ? measure_match (best, path) : 0))
      best = each->data;
  request->url =
      g_strconcat (path, best && best->query ? "?" : NULL, best ? best->query : NULL, NULL);
  request->login = g_strdup (best ? best->login : NULL);
  G_UNLOCK (addresses);
  request->authorities = get_setting ("SSL_CERT_FILE", NULL);
}

TkRequest *
tk_request_new (const char *path, const char *query)
{
  const char *typed = get_setting ("TREEKECCAK_TIMEOUT", NULL);
  const double seconds = typed ? g_ascii_strtod (typed, NULL) : 0;
  TkRequest *request = TK_NEW (TkRequest,
      .patience = (gint64) ((seconds > 0 ? MIN (seconds, 1e6) : DEFAULT_TIMEOUT) * G_USEC_PER_SEC));

  if (has_scheme (path, S3))
    aim_at_bucket (request, path + strlen (S3), query);
  else
    aim_at_server (request, path);
  return request;
}

void
tk_request_free (TkRequest *request)
{
  g_free (request->url);
  g_free (request->login);
  g_free (request->signing);
  g_free (request);
}
