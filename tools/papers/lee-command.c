#include "cli.h"
#include "host.h"
#include "lee.h"
#include "process/terminal.h"

#include <stdio.h>

/* Each file has its own tree, and this many are on the GPU at once (VI). */
#define BATCH 16

typedef struct {
  TkPages *content;
  TkLee *lee;
} File;

static gboolean
hash_batch (
    const TkShape *shape, const TkLeeOptions *options, char **paths, guint count, GError **error)
{
  File files[BATCH] = { { NULL } };
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < count; i++) {
    guint64 size;

    ok = (files[i].content = tk_cli_read (paths[i], TRUE, &size, error)) &&
        (files[i].lee = tk_lee_new (shape, options, files[i].content->data, size, error));
  }
  for (guint i = 0; ok && i < count; i++)
    ok = tk_lee_start (files[i].lee, error);

  for (guint i = 0; i < count; i++) {
    g_autofree char *name = tk_escape (paths[i]);
    TkDigest digest;

    if ((ok = ok && tk_lee_finish (files[i].lee, &digest, error)))
      printf ("%s  %s\n", tk_digest_hex (&digest).text, name);
    tk_lee_free (files[i].lee);
    tk_pages_free (files[i].content);
  }
  return ok;
}

static gboolean
run_lee (const TkPapersCommand *command, char **argv, GError **error)
{
  g_autofree char *tree = NULL, *team = NULL, *loop = NULL, *launcher = NULL;
  gboolean prefetch = TRUE, plain = FALSE, root_on_gpu = FALSE;
  int streams = 1, team_number = TK_LEE_ONE_THREAD;
  const GOptionEntry entries[] = {
    { "tree", 0, 0, G_OPTION_ARG_STRING, &tree, "Default: " TK_LEE_TREE, "TREE" },
    { "team", 0, 0, G_OPTION_ARG_STRING, &team,
        "The threads of a state: one, sheets or planes (5), lanes or shuffles (25), or interleaved "
        "(1)",
        "TEAM" },
    { "loop", 0, 0, G_OPTION_ARG_STRING, &loop,
        "Over the rounds: while, inverted, pairs or unrolled", "LOOP" },
    { "no-prefetch", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &prefetch,
        "Load each block when it is needed", NULL },
    { "plain-layout", 0, 0, G_OPTION_ARG_NONE, &plain,
        "Lay shared memory out without regard to its banks", NULL },
    { "launcher", 0, 0, G_OPTION_ARG_STRING, &launcher, "Of the levels: host, manager or graph",
        "WHO" },
    { "root-on-gpu", 0, 0, G_OPTION_ARG_NONE, &root_on_gpu, "And not on the CPU", NULL },
    { "streams", 0, 0, G_OPTION_ARG_INT, &streams, "Split the leaves over this many, up to 16",
        "N" },
    G_OPTION_ENTRY_NULL,
  };
  g_auto (GStrv) paths = tk_cli_parse (command, argv, entries, 1, G_MAXUINT, error);
  TkShape shape;

  if (!paths || !tk_shape_parse (&shape, tree ? tree : TK_LEE_TREE, error) ||
      !tk_cli_choose ("--team", team, tk_lee_team_names, &team_number, error))
    return FALSE;

  int loop_number = (int) tk_lee_options (team_number).kernel.loop,
      launcher_number = TK_LEE_BY_HOST;
  if (!tk_cli_choose ("--loop", loop, tk_lee_loop_names, &loop_number, error) ||
      !tk_cli_choose ("--launcher", launcher, tk_lee_launcher_names, &launcher_number, error))
    return FALSE;
  if (streams < 1 || streams > TK_LEE_MAX_STREAMS)
    return tk_fail (error, TK_ERROR_INVALID, "--streams goes from 1 to %d", TK_LEE_MAX_STREAMS);

  const TkLeeOptions options = { { team_number, loop_number, prefetch, plain }, launcher_number,
    root_on_gpu, (guint) streams };
  g_autofree char *gpu = tk_host_open_gpu (error);
  gboolean ok = gpu != NULL;

  for (guint done = 0, count = g_strv_length (paths); ok && done < count; done += BATCH)
    ok = hash_batch (&shape, &options, paths + done, MIN (count - done, BATCH), error);
  return ok;
}

const TkPapersCommand tk_papers_lee = { "lee", "FILE...",
  "Hash files with any variant of Lee et al.", run_lee };
