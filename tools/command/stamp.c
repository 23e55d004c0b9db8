#include "base/lines.h"
#include "base/names.h"
#include "base/output.h"
#include "command.h"
#include "evidence/timestamp.h"
#include "manifest/reader.h"
#include "manifest/writer.h"
#include "process/terminal.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_REPLY_FILE_SIZE ((guint64) 256 * 1024)

typedef struct {
  char *authority, *request, *reply, *ca_path;
  int seconds;
  TkAuthorities *authorities;
} Order;

static void
order_clear (Order *order)
{
  g_free (order->authority);
  g_free (order->request);
  g_free (order->reply);
  g_free (order->ca_path);
  tk_authorities_free (order->authorities);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Order, order_clear)

static TkManifest *
load_sound_manifest (const char *path, GError **error)
{
  g_autoptr (TkManifest) manifest = tk_manifest_load (path, error);

  if (manifest && manifest->faults.total > 0)
    tk_fail_to (
        error, TK_ERROR_INVALID, "stamp", path, "It has been altered or damaged; verify says how");
  else if (manifest && manifest->refusal)
    tk_fail_to (error, TK_ERROR_INVALID, "use the manifest", path,
        "This version of TreeKeccak does not know %s", manifest->refusal);
  else
    return g_steal_pointer (&manifest);
  return NULL;
}

/* A line of ours would not be one in any other file. */
static gboolean
is_utf8 (const TkOutput *output, GError **error)
{
  guint8 start[4];

  return pread (output->fd, start, sizeof start, 0) != sizeof start ||
      !tk_text_find_utf16 (start, sizeof start) ||
      tk_fail_to (error, TK_ERROR_INVALID, "stamp", output->path,
          "It has been saved as UTF-16; convert it to UTF-8 first");
}

static char *
get_token (const Order *order, const TkDigest *receipt, GError **error)
{
  g_autoptr (GBytes) request = order->reply ? NULL : tk_stamp_request (receipt, error);
  g_autoptr (GBytes) reply = order->reply
      ? tk_read_small_file (order->reply, MAX_REPLY_FILE_SIZE, error)
      : request ? tk_authority_ask (order->authority, request, order->seconds, error)
                : NULL;

  return reply ? tk_stamp_unwrap (reply, request, receipt, error) : NULL;
}

static gboolean
append_stamp (const Order *order, const char *path, GError **error)
{
  /* The lock keeps a recorder and another stamp out until the line is written. */
  g_autoptr (TkOutput) output =
      tk_output_claim (path, TK_OUTPUT_DURABLE | TK_OUTPUT_CREATE_LATE, error);
  g_autoptr (TkManifest) manifest = output ? load_sound_manifest (path, error) : NULL;
  g_autofree char *token =
      manifest && is_utf8 (output, error) ? get_token (order, &manifest->receipt, error) : NULL;

  if (!token)
    return FALSE;

  g_autoptr (TkStamp) stamp = tk_stamp_read (token, &manifest->receipt, order->authorities);
  if (!stamp || stamp->doubt)
    return tk_fail (error, TK_ERROR_INVALID, "The timestamp is not taken: %s",
        stamp ? stamp->doubt : "it has no valid time");

  g_autoptr (TkManifestWriter) lines =
      tk_manifest_writer_resume (output, manifest->file_size, &manifest->last_line);
  if (!tk_manifest_writer_add_timestamp (lines, &manifest->receipt, token, error))
    return FALSE;

  g_autofree char *line = g_strdup_printf ("%s: STAMPED  %s%s%s%s", path, stamp->time,
      stamp->authority ? ", by " : " (not checked; --ca does that)",
      stamp->authority ? stamp->authority : "",
      manifest->sealed ? "" : "; the recording has no seal");
  g_autofree char *safe = tk_escape (line);
  puts (safe);
  return TRUE;
}

static gboolean
write_request (const Order *order, const char *path, GError **error)
{
  g_autoptr (TkManifest) manifest = load_sound_manifest (path, error);
  g_autoptr (GBytes) request = manifest ? tk_stamp_request (&manifest->receipt, error) : NULL;

  return request &&
      tk_draft_write (order->request, FALSE, g_bytes_get_data (request, NULL),
          g_bytes_get_size (request), error);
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
  if (order.ca_path && !(order.authorities = tk_authorities_load (order.ca_path, &error)))
    return tk_complain ("%s", error->message);

  for (char **path = paths; *path; path++) {
    g_autofree char *manifest = tk_manifest_named_by (*path);

    if (!(order.request ? write_request : append_stamp) (&order, manifest, &error)) {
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
  "The recording itself is not read, so verify it too.\n"
  "A user and a password in the URL are sent as HTTP basic authentication.\n\n"
  "Examples:\n"
  "  treekeccak stamp --authority https://tsa.example.org/ --ca tsa.pem consult.mp4\n"
  "  treekeccak stamp --request consult.tsq consult.mp4    # on a closed network\n"
  "  treekeccak stamp --reply consult.tsr consult.mp4\n",
  run_stamp,
};
