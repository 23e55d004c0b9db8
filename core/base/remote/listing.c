/* The objects below a prefix in S3, page by page. */
#include "base/remote/transfer.h"

#include "base/error.h"

#define MAX_PAGE_SIZE ((gsize) 16 << 20)
#define MAX_PAGES 100000
#define MAX_OBJECTS 10000000

typedef struct {
  const char *bucket, *prefix; /* the first as a path, with its slash */
  GPtrArray *files;
  gboolean is_listing, is_truncated;
  char *token;
} Page;

static void
take_key (const Page *page, char *encoded, GError **error)
{
  g_autofree char *key = g_uri_unescape_string (g_strdelimit (encoded, "+", ' '), NULL);

  if (!key || !g_str_has_prefix (key, page->prefix) ||
      g_regex_match_simple ("(\\A|/)\\.\\.(/|\\z)", key, G_REGEX_RAW, 0))
    tk_fail (error, TK_ERROR_READ, "The server lists an object that lies elsewhere");
  else if (!g_str_has_suffix (key, "/")) /* consoles make such objects to show folders */
    g_ptr_array_add (page->files, g_strconcat (page->bucket, key, NULL));
}

static void
take_text (
    GMarkupParseContext *context, const char *bytes, gsize size, gpointer data, GError **error)
{
  const char *element = g_markup_parse_context_get_element (context);
  g_autofree char *text = g_strndup (bytes, size);
  Page *page = data;

  if (g_strcmp0 (element, "Key") == 0) {
    take_key (page, text, error);
  } else if (g_strcmp0 (element, "IsTruncated") == 0) {
    page->is_listing = TRUE;
    page->is_truncated = !g_str_equal (text, "false");
  } else if (g_strcmp0 (element, "NextContinuationToken") == 0 && size > 0 && !page->token) {
    page->token = g_uri_escape_string (text, NULL, FALSE);
  }
}

/* The parameters are in the order in which they are signed. */
static gboolean
read_page (Page *page, const char *token, GError **error)
{
  g_autofree char *prefix = g_uri_escape_string (page->prefix, NULL, FALSE);
  g_autofree char *query = g_strconcat (token ? "continuation-token=" : "", token ? token : "",
      token ? "&" : "", "encoding-type=url&list-type=2&prefix=", prefix, NULL);
  g_autoptr (GInputStream) stream = tk_request_open (tk_request_new (page->bucket, query), error);
  const GMarkupParser parser = { .text = take_text };
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, page, NULL);
  g_autofree char *text = g_malloc (MAX_PAGE_SIZE);
  gsize size;

  if (!stream || !g_input_stream_read_all (stream, text, MAX_PAGE_SIZE, &size, NULL, error) ||
      !g_markup_parse_context_parse (context, text, (gssize) size, error) ||
      !g_markup_parse_context_end_parse (context, error))
    return FALSE;
  return (page->is_listing &&
             (!page->is_truncated || (page->token && g_strcmp0 (page->token, token)))) ||
      tk_fail (error, TK_ERROR_READ, "The server has sent no whole listing");
}

gboolean
tk_remote_list (const char *folder, guint limit, GPtrArray *files, GError **error)
{
  if (g_ascii_strncasecmp (folder, "s3:", 3) != 0)
    return tk_fail (error, TK_ERROR_READ, "A web server lists no folders");

  g_autofree char *whole = g_build_filename (folder, "/", NULL), *token = NULL;
  const char *slash = strchr (whole + MIN (strlen (whole), strlen ("s3://")), '/');
  g_autofree char *bucket = slash ? g_strndup (whole, (gsize) (slash + 1 - whole)) : NULL;

  if (!bucket)
    return tk_fail (error, TK_ERROR_READ, "It names no bucket");
  for (guint pages = 0; pages < MAX_PAGES && files->len <= MAX_OBJECTS; pages++) {
    Page page = { bucket, slash + 1, files };
    const gboolean ok = read_page (&page, token, error);

    g_free (token);
    token = page.token;
    if (!ok || !page.is_truncated || files->len >= limit)
      return ok;
  }
  return tk_fail (error, TK_ERROR_READ, "It is past the limit of %d objects", MAX_OBJECTS);
}
