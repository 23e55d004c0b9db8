/* A remote file as a stream. A large read is one request for just its range. Small ones share a
 * window, which grows for as long as they go forward. */
#include "base/remote/transfer.h"

#include "base/module.h"

#include <stdio.h>

#define ATTEMPTS 5
#define FIRST_PAUSE ((gint64) G_USEC_PER_SEC / 5)
#define MIN_WINDOW ((gsize) 16 << 10)
#define MAX_WINDOW ((gsize) 8 << 20)
#define LARGE_READ ((gsize) 256 << 10)

#define fail(error, code, ...) \
  (g_set_error (error, G_IO_ERROR, G_IO_ERROR_##code, __VA_ARGS__), FALSE)

G_DECLARE_FINAL_TYPE (TkObject, tk_object, TK, OBJECT, GInputStream)

struct _TkObject {
  GInputStream parent;
  const TkTransport *transport;
  TkRequest *request;
  GError *fault;

  /* From the first reply. Without ranges, the size is not known. */
  gboolean is_known, has_ranges;
  guint64 size;
  char *version;

  TkTransfer *transfer; /* or NULL */
  guint64 next;         /* the offset of its next byte */

  guint64 position;
  GByteArray *window;
  guint64 window_start;
};

static void seekable_init (GSeekableIface *iface);

G_DEFINE_TYPE_WITH_CODE (TkObject, tk_object, G_TYPE_INPUT_STREAM,
    G_IMPLEMENT_INTERFACE (G_TYPE_SEEKABLE, seekable_init))

/* Of the server's own text, only S3's name for the error is repeated. */
static gboolean
fail_by_status (TkObject *self, long status, GError **error)
{
  char body[1024] = "", name[65] = "";

  self->transport->read (self->transfer, (guint8 *) body, sizeof body - 1, NULL, NULL);
  if (self->request->signing && strstr (body, "<Code>"))
    (void) sscanf (strstr (body, "<Code>"), "<Code>%64[A-Za-z0-9]", name);

  const GIOErrorEnum code = status == 401 || status == 403 ? G_IO_ERROR_PERMISSION_DENIED
      : status == 408 || status == 429 || status >= 500    ? G_IO_ERROR_TIMED_OUT
      : (status == 404 || status == 410) && !g_str_equal (name, "NoSuchBucket")
      ? G_IO_ERROR_NOT_FOUND
      : G_IO_ERROR_FAILED;
  g_set_error (error, G_IO_ERROR, (int) code, "%s (HTTP %ld%s%s)",
      code == G_IO_ERROR_PERMISSION_DENIED ? "The server refuses access"
          : code == G_IO_ERROR_NOT_FOUND   ? "The server has no such file"
                                           : "The server has answered with an error",
      status, *name ? ", " : "", name);
  return FALSE;
}

static gboolean
take_reply (TkObject *self, guint64 offset, GError **error)
{
  const TkTransport *transport = self->transport;
  const long status = transport->get_status (self->transfer);
  g_autofree char *range = transport->get_header (self->transfer, "Content-Range"),
                  *type = transport->get_header (self->transfer, "Content-Type"),
                  *coding = transport->get_header (self->transfer, "Content-Encoding"),
                  *tag = transport->get_header (self->transfer, "ETag");
  g_autofree char *version =
      tag ? g_strdup (tag) : transport->get_header (self->transfer, "Last-Modified");
  const gboolean is_part = status == 206;
  const guint64 first =
      range && is_part ? g_ascii_strtoull (range + strcspn (range, " "), NULL, 10) : 0;
  guint64 size = 0;

  /* An empty file has no range to give. Asking for all of it tells whether that is the cause. */
  if (status == 416 && self->has_ranges && !self->is_known) {
    self->has_ranges = FALSE;
    return fail (error, TIMED_OUT, "The server gives no range of it");
  }
  if (status != 200 && !is_part)
    return fail_by_status (self, status, error);
  if (is_part &&
      (!range || first != offset || !strchr (range, '/') ||
          !g_ascii_string_to_unsigned (strchr (range, '/') + 1, 10, 1, G_MAXINT64, &size, NULL)))
    return fail (error, FAILED, "The server has sent another range than was asked for");
  if (self->is_known &&
      (is_part != self->has_ranges || size != self->size || g_strcmp0 (version, self->version) ||
          (!is_part && !version)))
    return fail (error, FAILED, "It has changed while it was being read");
  if (!is_part && !transport->is_delimited (self->transfer))
    return fail (
        error, FAILED, "The server does not say how long it is, so a break would go unnoticed");
  if (type && g_str_has_prefix (type, "text/html") &&
      (transport->was_redirected (self->transfer) ||
          !g_regex_match_simple (
              "^[^?]*\\.html?(\\?|\\z)", self->request->url, G_REGEX_RAW | G_REGEX_CASELESS, 0)))
    return fail (
        error, PERMISSION_DENIED, "The server has sent a web page in its place, as for a login");
  if (coding && g_regex_match_simple ("gzip|deflate|br|zstd", coding, G_REGEX_RAW, 0))
    return fail (error, FAILED, "The server has sent it compressed");

  g_free (self->version);
  self->version = g_steal_pointer (&version);
  self->is_known = TRUE;
  self->has_ranges = is_part;
  self->size = size;
  self->next = first;
  return TRUE;
}

/* Returns how many bytes it got before the end, or before an error. */
static gsize
fetch_once (TkObject *self, guint64 offset, gsize size, guint8 *to, GCancellable *cancellable,
    GError **error)
{
  g_autofree char *range = self->has_ranges
      ? g_strdup_printf ("%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT, offset, offset + size - 1)
      : NULL;

  if (!self->transfer &&
      !((self->transfer = self->transport->begin (self->request, range, cancellable, error)) &&
          take_reply (self, offset, error)))
    return 0;
  if (self->has_ranges)
    size = MIN (size, self->size - offset);

  /* Without ranges, a second attempt has to pass over what it has had. */
  for (gsize got = 1; self->next < offset && !*error; self->next += got)
    if (!(got = self->transport->read (
              self->transfer, to, MIN (size, offset - self->next), cancellable, error)))
      return *error ? 0 : (gsize) fail (error, FAILED, "It has changed while it was being read");

  const gsize got =
      *error ? 0 : self->transport->read (self->transfer, to, size, cancellable, error);
  self->next += got;
  if (self->has_ranges && got < size && !*error)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "The server has sent too little");
  return got;
}

static gboolean
pause_after (guint attempt, GCancellable *cancellable)
{
  const gint64 pause = (FIRST_PAUSE << attempt) / 4 * g_random_int_range (3, 6);

  for (gint64 slept = 0; slept < pause && !g_cancellable_is_cancelled (cancellable);
       slept += FIRST_PAUSE / 4)
    g_usleep (FIRST_PAUSE / 4);
  return !g_cancellable_is_cancelled (cancellable);
}

/* Gives fewer bytes only at the end, or with a fault. An attempt that brings enough does not count.
 */
static gsize
fetch (TkObject *self, guint64 offset, gsize size, guint8 *to, GCancellable *cancellable)
{
  gsize done = 0;

  for (guint attempt = 0;; g_clear_error (&self->fault)) {
    const gsize got =
        fetch_once (self, offset + done, size - done, to + done, cancellable, &self->fault);

    done += got;
    if (self->fault || self->has_ranges)
      g_clear_pointer (&self->transfer, self->transport->end);
    if (done == size || (self->has_ranges && self->is_known && offset + done == self->size))
      g_clear_error (&self->fault);
    if (!g_error_matches (self->fault, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
      return done;
    if (got >= LARGE_READ)
      continue;
    if (attempt + 1 == ATTEMPTS || !pause_after (attempt, cancellable))
      return done;
    attempt++;
  }
}

static void
move_window (TkObject *self, gsize size, GCancellable *cancellable)
{
  const gsize before = self->window->len;
  const gboolean goes_forward =
      self->position >= self->window_start && self->position <= self->window_start + 2 * before;

  size = MAX (size, CLAMP (goes_forward ? 2 * before : 0, MIN_WINDOW, MAX_WINDOW));
  g_byte_array_set_size (self->window, (guint) size);
  self->window_start = self->position;
  g_byte_array_set_size (
      self->window, (guint) fetch (self, self->position, size, self->window->data, cancellable));
}

static gssize
tk_object_read (
    GInputStream *stream, void *to, gsize size, GCancellable *cancellable, GError **error)
{
  TkObject *self = TK_OBJECT (stream);
  const gboolean is_held = self->position >= self->window_start &&
      self->position < self->window_start + self->window->len;

  if (self->fault || (self->has_ranges && self->position >= self->size)) {
    size = 0;
  } else if (!is_held && size >= LARGE_READ) {
    size = fetch (self, self->position, size, to, cancellable);
  } else {
    if (!is_held)
      move_window (self, size, cancellable);
    size = MIN (size, self->window_start + self->window->len - self->position);
    memcpy (to, self->window->data + (self->position - self->window_start), size);
  }
  self->position += size;
  if (self->fault)
    g_propagate_error (error, g_error_copy (self->fault));
  return self->fault ? -1 : (gssize) size;
}

static goffset
tk_object_tell (GSeekable *seekable)
{
  return (goffset) TK_OBJECT (seekable)->position;
}

static gboolean
tk_object_can_seek (GSeekable *seekable)
{
  return TK_OBJECT (seekable)->has_ranges;
}

static gboolean
tk_object_seek (
    GSeekable *seekable, goffset offset, GSeekType type, GCancellable *cancellable, GError **error)
{
  TkObject *self = TK_OBJECT (seekable);

  if (!self->has_ranges)
    return fail (error, NOT_SUPPORTED, "The server gives no ranges");
  self->position = (type == G_SEEK_END          ? self->size
                           : type == G_SEEK_CUR ? self->position
                                                : 0) +
      (guint64) offset;
  return TRUE;
}

static void
seekable_init (GSeekableIface *iface)
{
  iface->tell = tk_object_tell;
  iface->can_seek = tk_object_can_seek;
  iface->seek = tk_object_seek;
}

static void
tk_object_finalize (GObject *object)
{
  TkObject *self = TK_OBJECT (object);

  if (self->transfer)
    self->transport->end (self->transfer);
  tk_request_free (self->request);
  g_clear_error (&self->fault);
  g_free (self->version);
  g_byte_array_unref (self->window);
  G_OBJECT_CLASS (tk_object_parent_class)->finalize (object);
}

static void
tk_object_class_init (TkObjectClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = tk_object_finalize;
  G_INPUT_STREAM_CLASS (klass)->read_fn = tk_object_read;
}

static void
tk_object_init (TkObject *self)
{
  self->window = g_byte_array_new ();
}

static GInputStream *
open_object (TkRequest *request, gboolean wants_ranges, GCancellable *cancellable, GError **error)
{
  g_autoptr (TkObject) self = g_object_new (tk_object_get_type (), NULL);

  self->request = request;
  self->has_ranges = wants_ranges;
  self->transport =
      TK_HAS_CURL ? tk_module_find ("libcurl", "curl.so", "tk_curl_transport", error) : NULL;
  if (!TK_HAS_CURL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "This build has no libcurl");
  if (!self->transport)
    return NULL;

  move_window (self, 0, cancellable);
  if (!self->fault)
    return G_INPUT_STREAM (g_steal_pointer (&self));
  g_propagate_error (error, g_steal_pointer (&self->fault));
  return NULL;
}

GInputStream *
tk_remote_open (const char *path, GCancellable *cancellable, GError **error)
{
  return open_object (tk_request_new (path, NULL), TRUE, cancellable, error);
}

GInputStream *
tk_request_open (TkRequest *request, GError **error)
{
  return open_object (request, FALSE, NULL, error);
}

const GError *
tk_remote_find_fault (GInputStream *stream)
{
  return stream && TK_IS_OBJECT (stream) ? TK_OBJECT (stream)->fault : NULL;
}
