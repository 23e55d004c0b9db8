#include "hash/team.h"

#include "hash/workers.h"

/* The GPU's last steps on a batch take a third of a millisecond, for which its thread is idle. */
#define BATCH_SIZE ((guint64) 16 << 20)
#define MIN_BATCHES_EACH 2

/* More than these would only wait for the link. */
#define MAX_FEEDERS 8

typedef struct {
  TkBackend *cpu, *gpu;
  gboolean has_tried_gpu;
  GError *error;
} Member;

struct _TkTeam {
  TkShape shape;
  TkBackendOptions options; /* of a member */
  guint size;
  Member *members;

  TkMessage *messages;
  GArray *starts; /* of gsize: each batch's first message, and then their end */
};

gboolean
tk_team_can_share (const TkMessage *messages, gsize count, guint threads)
{
  guint64 total = 0, largest = BATCH_SIZE;

  for (const TkMessage *message = messages; message < messages + count; message++) {
    if (message->source.kind != TK_SOURCE_FILE && !message->source.is_mapped)
      return FALSE;
    total += message->source.size;
    largest = MAX (largest, message->source.size);
  }
  return total / largest >= (guint64) threads * MIN_BATCHES_EACH;
}

TkTeam *
tk_team_new (const TkShape *shape, const TkBackendOptions *options)
{
  const guint size = tk_backend_count_threads (options);
  TkTeam *team = TK_NEW (TkTeam, *shape, *options, size, g_new0 (Member, size),
      .starts = g_array_new (FALSE, FALSE, sizeof (gsize)));

  team->options.threads = 1;
  return team;
}

void
tk_team_free (TkTeam *team)
{
  if (!team)
    return;
  for (Member *member = team->members; member < team->members + team->size; member++) {
    tk_backend_free (member->cpu);
    tk_backend_free (member->gpu);
  }
  g_array_unref (team->starts);
  g_free (team->members);
  g_free (team);
}

static void
hash_batch (gpointer data, gsize index, guint worker)
{
  const TkTeam *team = data;
  const gsize *start = &g_array_index (team->starts, gsize, index), count = start[1] - start[0];
  TkMessage *messages = team->messages + start[0];
  Member *member = &team->members[worker];

  if (worker < MAX_FEEDERS && !member->has_tried_gpu &&
      tk_backend_cuda_has_started (team->options.device)) {
    member->has_tried_gpu = TRUE;
    member->gpu = tk_backend_cuda_new (&team->shape, &team->options, NULL);
  }
  if (member->error || (member->gpu && tk_backend_hash (member->gpu, messages, count, NULL)))
    return;

  g_clear_pointer (&member->gpu, tk_backend_free);
  if (!member->cpu)
    member->cpu = tk_backend_cpu_new (&team->shape, &team->options, &member->error);
  if (member->cpu)
    tk_backend_hash (member->cpu, messages, count, &member->error);
}

gboolean
tk_team_hash (TkTeam *team, TkMessage *messages, gsize count, GError **error)
{
  guint64 size = BATCH_SIZE;
  gboolean ok = TRUE;

  team->messages = messages;
  g_array_set_size (team->starts, 0);
  for (gsize i = 0; i < count; size += messages[i++].source.size) {
    if (size >= BATCH_SIZE) {
      g_array_append_val (team->starts, i);
      size = 0;
    }
  }
  g_array_append_val (team->starts, count);

  tk_workers_run (team->size, team->starts->len - 1, hash_batch, team);
  for (Member *member = team->members; member < team->members + team->size; member++) {
    ok = ok && tk_pass_on (error, member->error);
    g_clear_error (&member->error);
  }
  return ok;
}
