#include "base/names.h"
#include "command.h"
#include "manifest/reader.h"
#include "manifest/sequel.h"
#include "process/terminal.h"
#include "record/embedding.h"

#include <stdio.h>

#define MAX_REPLY_FILE_SIZE ((guint64) 256 * 1024)

typedef struct {
  char *authority, *request, *reply, *ca_path;
  int seconds;
  gboolean renews;
  TkCertificates *authorities;
} Order;

static void
order_clear (Order *order)
{
  g_free (order->authority);
  g_free (order->request);
  g_free (order->reply);
  g_free (order->ca_path);
  tk_certificates_free (order->authorities);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Order, order_clear)

static TkStamped
name_stamped (const TkManifest *manifest, gboolean is_of_all)
{
  return (TkStamped){ is_of_all ? manifest->last_line : manifest->receipt, is_of_all };
}

/* Every release reads a token over the last claim, and that is enough where no later line has a
 * time that matters. */
static gboolean
needs_all (const Order *order, const TkManifest *manifest)
{
  return order->renews || manifest->certificates || manifest->notices->len > 0 ||
      (!manifest->sealed && manifest->markers->len > 0);
}

/* Whoever brings a reply need not say again how the request was made. */
static char *
get_token (const Order *order, const TkManifest *manifest, TkStamped *stamped, GError **error)
{
  *stamped = name_stamped (manifest, needs_all (order, manifest));

  g_autoptr (GBytes) request = order->reply ? NULL : tk_stamp_request (stamped, error);
  g_autoptr (GBytes) reply = order->reply
      ? tk_read_small_file (order->reply, MAX_REPLY_FILE_SIZE, error)
      : request ? tk_authority_ask (order->authority, request, order->seconds, error)
                : NULL;
  const TkStamped other = name_stamped (manifest, !stamped->is_of_all);
  char *token = reply && !request ? tk_stamp_unwrap (reply, NULL, &other, NULL) : NULL;

  if (token)
    *stamped = other;
  return token || !reply ? token : tk_stamp_unwrap (reply, request, stamped, error);
}

static gboolean
append_stamp (const Order *order, const char *path, gboolean is_embedded, GError **error)
{
  g_autoptr (TkSequel) own = is_embedded ? NULL : tk_sequel_open (path, "stamp", error);
  g_autoptr (TkEmbedding) embedding =
      is_embedded ? tk_embedding_open (path, NULL, path, NULL, error) : NULL;
  TkSequel *sequel = embedding ? embedding->sequel : own;
  TkStamped stamped;
  g_autofree char *token = sequel ? get_token (order, sequel->manifest, &stamped, error) : NULL;

  if (!token)
    return FALSE;

  g_autoptr (TkStamp) stamp =
      tk_stamp_read (token, &stamped, &(TkStampTrust){ order->authorities });
  if (!stamp || stamp->doubt)
    return tk_fail (error, TK_ERROR_INVALID, "The timestamp is not taken: %s",
        stamp ? stamp->doubt : "it has no valid time");
  if (!tk_sequel_add_timestamp (sequel, &stamped, token, error))
    return FALSE;

  g_autoptr (TkDraft) draft = embedding ? tk_embedding_draft (embedding, path, TRUE, error) : NULL;
  if (embedding && !(draft && tk_draft_commit (draft, error)))
    return FALSE;

  g_autofree char *line =
      g_strdup_printf ("%s: STAMPED  %s%s%s%s", path, tk_words_date (stamp->seconds).text,
          stamp->authority ? ", by " : " (not checked; --ca does that)",
          stamp->authority ? stamp->authority : "",
          sequel->manifest->sealed ? "" : "; the recording has no seal");
  g_autofree char *safe = tk_escape (line);
  puts (safe);
  return TRUE;
}

static gboolean
write_request (const Order *order, const char *path, gboolean is_embedded, GError **error)
{
  g_autoptr (TkInput) lines = is_embedded ? tk_embedding_choose (path, NULL, error) : NULL;
  g_autoptr (TkManifest) manifest = !is_embedded ? tk_manifest_load_sound (path, "stamp", error)
      : lines                                    ? tk_manifest_read (lines, NULL, 1, error)
                                                 : NULL;

  if (!manifest || !tk_manifest_check_sound (manifest, path, "stamp", error))
    return FALSE;

  const TkStamped stamped = name_stamped (manifest, needs_all (order, manifest));
  g_autoptr (GBytes) request = tk_stamp_request (&stamped, error);
  return request &&
      tk_draft_write (order->request, FALSE, g_bytes_get_data (request, NULL),
          g_bytes_get_size (request), error);
}

/* A file that was sealed again, with its carrier, must stay as it is. */
static gboolean
has_carrier (const char *path)
{
  g_autoptr (TkInput) file = tk_input_open (path, NULL, NULL);
  g_autofree char *usual = file && tk_carrier_is_in (file) ? tk_find_manifest (path) : NULL;
  g_autoptr (TkManifest) manifest = usual ? tk_manifest_load (usual, NULL) : NULL;

  return usual && !(manifest && tk_manifest_is_of_size (manifest, file->size));
}

static int
run_stamp (const TkCommand *command, char **argv)
{
  g_auto (Order) order = { .seconds = 30 };
  const GOptionEntry entries[] = {
    { "authority", 0, 0, G_OPTION_ARG_STRING, &order.authority, "Ask this RFC 3161 server", "URL" },
    { "timeout", 0, 0, G_OPTION_ARG_INT, &order.seconds, "Wait this long for it (default: 30)",
        "SECONDS" },
    { "request", 0, 0, G_OPTION_ARG_FILENAME, &order.request, "Only write the request", "FILE" },
    { "reply", 0, 0, G_OPTION_ARG_FILENAME, &order.reply, "Take the reply to such a request",
        "FILE" },
    { "ca", 0, 0, G_OPTION_ARG_FILENAME, &order.ca_path,
        "Take only a token that leads to one of these certificates", "FILE" },
    { "renew", 0, 0, G_OPTION_ARG_NONE, &order.renews,
        "Cover all lines, with their signatures and earlier timestamps", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_command_parse (command, argv, entries, NULL, NULL);
  g_autoptr (GError) error = NULL;
  int status = 0;

  if (!paths)
    return TK_EXIT_TROUBLE;
  if (!!order.authority + !!order.request + !!order.reply != 1)
    return tk_complain_of_usage (command,
        "One of --authority, --request and --reply is needed; there is no default authority");
  if (!paths[0] || (paths[1] && !order.authority))
    return tk_complain_of_usage (
        command, "%s recording is needed", order.authority ? "A" : "Just one");
  if (order.seconds < 1)
    return tk_complain_of_usage (command, "--timeout is 1 or more");
  if (order.ca_path &&
      !(order.authorities = tk_certificates_load ((const char *[]){ order.ca_path, NULL }, &error)))
    return tk_complain ("%s", error->message);

  for (char **path = paths; *path; path++) {
    const gboolean is_embedded = has_carrier (*path);
    g_autofree char *manifest = is_embedded ? g_strdup (*path) : tk_manifest_named_by (*path);

    if (!(order.request ? write_request : append_stamp) (&order, manifest, is_embedded, &error)) {
      status = tk_complain ("%s", error->message);
      tk_point_to_other_spelling (manifest);
    }
    g_clear_error (&error);
  }
  return status;
}

const TkCommand tk_command_stamp = {
  "stamp",
  "PATH...",
  "Add a trusted timestamp to manifests",
  "A PATH is a recording, its manifest, or that of a set. The authority is sent only a hash.\n"
  "The recording itself is not checked, so verify it too.\n"
  "A user and a password in the URL are sent as HTTP basic authentication.\n\n"
  "Examples:\n"
  "  treekeccak stamp --authority https://tsa.example.org/ --ca tsa.pem consult.mp4\n"
  "  treekeccak stamp --request consult.tsq consult.mp4    # on a closed network\n"
  "  treekeccak stamp --reply consult.tsr consult.mp4\n",
  run_stamp,
};
