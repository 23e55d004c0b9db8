/* The transport, through libcurl. It is a module, since libcurl is slow to load. */
#include "base/remote/transfer.h"

#include <curl/curl.h>

#define MAX_REDIRECTS 5L
#define MAX_IDLE 64
#define POLL_MS 100
#define BUFFER_SIZE (512L << 10)
#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

struct _TkTransfer {
  CURLM *multi; /* which keeps the connections from one transfer to the next */
  CURL *easy;
  struct curl_slist *headers;
  gint64 patience;
  gboolean has_ended, is_paused;
  CURLcode result;

  guint8 *to; /* the reader's memory */
  gsize room;
  GByteArray *spill; /* what did not fit there */
  gsize spent;
};

static GAsyncQueue *idle;

static size_t
take_bytes (char *bytes, size_t one, size_t size, void *data)
{
  TkTransfer *transfer = data;
  const gsize fitting = MIN (size, transfer->room);

  if (transfer->spill->len > 0) {
    transfer->is_paused = TRUE;
    return CURL_WRITEFUNC_PAUSE;
  }
  if (fitting > 0) {
    memcpy (transfer->to, bytes, fitting);
    transfer->to += fitting;
    transfer->room -= fitting;
  }
  g_byte_array_append (transfer->spill, (const guint8 *) bytes + fitting, (guint) (size - fitting));
  return size;
}

static gboolean
may_pass (CURLcode result)
{
  return result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT ||
      result == CURLE_PARTIAL_FILE || result == CURLE_GOT_NOTHING || result == CURLE_SEND_ERROR ||
      result == CURLE_RECV_ERROR || result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM;
}

/* Until more has come than there is room for, or all. libcurl's longer messages may have the URL.
 */
static gboolean
run (TkTransfer *transfer, GCancellable *cancellable, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + transfer->patience;

  while (!transfer->has_ended && transfer->spill->len == 0) {
    const gsize room = transfer->room;
    int count;

    if (transfer->is_paused) {
      transfer->is_paused = FALSE;
      curl_easy_pause (transfer->easy, CURLPAUSE_CONT);
    }
    curl_multi_perform (transfer->multi, &count);

    const CURLMsg *message = curl_multi_info_read (transfer->multi, &count);
    if (transfer->room < room || transfer->spill->len > 0)
      deadline = g_get_monotonic_time () + transfer->patience;
    if (message || g_get_monotonic_time () > deadline) {
      transfer->has_ended = TRUE;
      transfer->result = message ? message->data.result : CURLE_OPERATION_TIMEDOUT;
    } else if (g_cancellable_set_error_if_cancelled (cancellable, error)) {
      return FALSE;
    } else if (transfer->spill->len == 0) {
      curl_multi_poll (transfer->multi, NULL, 0, POLL_MS, NULL);
    }
  }
  if (transfer->result == CURLE_OK || transfer->spill->len > 0)
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR,
      may_pass (transfer->result) ? G_IO_ERROR_TIMED_OUT : G_IO_ERROR_FAILED,
      curl_easy_strerror (transfer->result));
  return FALSE;
}

static void
end (TkTransfer *transfer)
{
  curl_multi_remove_handle (transfer->multi, transfer->easy);
  curl_easy_cleanup (transfer->easy);
  curl_slist_free_all (transfer->headers);
  if (transfer->multi && g_async_queue_length (idle) < MAX_IDLE)
    g_async_queue_push (idle, transfer->multi);
  else
    curl_multi_cleanup (transfer->multi);
  g_byte_array_unref (transfer->spill);
  g_free (transfer);
}

/* libcurl gives a login to no other host, but would pass on a token. So S3 gets no redirects. */
static void
configure (TkTransfer *transfer, const TkRequest *request, const char *range)
{
  g_autofree char *token = g_strconcat ("x-amz-security-token: ", request->token, NULL);
  CURL *easy = transfer->easy;

  if (request->signing) {
    transfer->headers = curl_slist_append (NULL, "x-amz-content-sha256: " SHA256_OF_NOTHING);
    if (request->token)
      transfer->headers = curl_slist_append (transfer->headers, token);
    if (request->login)
      curl_easy_setopt (easy, CURLOPT_AWS_SIGV4, request->signing);
  }
  if (request->authorities)
    curl_easy_setopt (easy, CURLOPT_CAINFO, request->authorities);
  curl_easy_setopt (easy, CURLOPT_URL, request->url);
  curl_easy_setopt (easy, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt (easy, CURLOPT_USERPWD, request->login);
  curl_easy_setopt (easy, CURLOPT_HTTPHEADER, transfer->headers);
  curl_easy_setopt (easy, CURLOPT_RANGE, range);
  curl_easy_setopt (easy, CURLOPT_USERAGENT, "treekeccak");
  curl_easy_setopt (easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt (easy, CURLOPT_REDIR_PROTOCOLS_STR,
      g_ascii_strncasecmp (request->url, "https:", 6) == 0 ? "https" : "http,https");
  curl_easy_setopt (easy, CURLOPT_FOLLOWLOCATION, (long) !request->signing);
  curl_easy_setopt (easy, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
  curl_easy_setopt (easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt (easy, CURLOPT_BUFFERSIZE, BUFFER_SIZE);
  curl_easy_setopt (easy, CURLOPT_WRITEFUNCTION, take_bytes);
  curl_easy_setopt (easy, CURLOPT_WRITEDATA, transfer);
}

static TkTransfer *
begin (const TkRequest *request, const char *range, GCancellable *cancellable, GError **error)
{
  TkTransfer *transfer = g_new0 (TkTransfer, 1);

  if (g_once_init_enter (&idle)) {
    curl_global_init (CURL_GLOBAL_DEFAULT);
    g_once_init_leave (&idle, g_async_queue_new ());
  }
  if (!(transfer->multi = g_async_queue_try_pop (idle)))
    transfer->multi = curl_multi_init ();
  transfer->easy = curl_easy_init ();
  transfer->patience = request->patience;
  transfer->spill = g_byte_array_new ();
  configure (transfer, request, range);
  if (curl_multi_add_handle (transfer->multi, transfer->easy) != CURLM_OK) {
    transfer->has_ended = TRUE;
    transfer->result = CURLE_FAILED_INIT;
  }
  if (!run (transfer, cancellable, error))
    g_clear_pointer (&transfer, end);
  return transfer;
}

static long
get_number (TkTransfer *transfer, CURLINFO which)
{
  long number = 0;

  curl_easy_getinfo (transfer->easy, which, &number);
  return number;
}

static long
get_status (TkTransfer *transfer)
{
  return get_number (transfer, CURLINFO_RESPONSE_CODE);
}

static char *
get_header (TkTransfer *transfer, const char *name)
{
  struct curl_header *header;

  return curl_easy_header (transfer->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
      ? g_strdup (header->value)
      : NULL;
}

static gboolean
was_redirected (TkTransfer *transfer)
{
  return get_number (transfer, CURLINFO_REDIRECT_COUNT) > 0;
}

static gboolean
is_delimited (TkTransfer *transfer)
{
  g_autofree char *length = get_header (transfer, "Content-Length"),
                  *chunks = get_header (transfer, "Transfer-Encoding");

  return length || chunks || get_number (transfer, CURLINFO_HTTP_VERSION) >= CURL_HTTP_VERSION_2_0;
}

static gsize
read_reply (TkTransfer *transfer, guint8 *to, gsize size, GCancellable *cancellable, GError **error)
{
  const gsize kept = MIN (size, transfer->spill->len - transfer->spent);

  if (kept > 0)
    memcpy (to, transfer->spill->data + transfer->spent, kept);
  transfer->spent += kept;
  if (transfer->spent == transfer->spill->len)
    transfer->spent = g_byte_array_set_size (transfer->spill, 0)->len;
  transfer->to = to + kept;
  transfer->room = size - kept;
  run (transfer, cancellable, error);
  size -= transfer->room;
  transfer->room = 0;
  return size;
}

__attribute__ ((visibility ("default"))) const TkTransport tk_curl_transport = { begin, get_status,
  get_header, was_redirected, is_delimited, read_reply, end };
