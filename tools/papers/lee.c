#include "lee.h"

#include "hash/backend.h"
#include "hash/tree.h"
#include "host.h"

#define ROOM(size) (((size) + 255) & ~(guint64) 255)

const char *const tk_lee_team_names[] = { "one", "sheets", "planes", "lanes", "shuffles",
  "interleaved", NULL };
const char *const tk_lee_loop_names[] = { "while", "inverted", "pairs", "unrolled", NULL };
const char *const tk_lee_launcher_names[] = { "host", "manager", "graph", NULL };

/* What comes back from the device. */
typedef struct {
  guint8 values[TK_MAX_DEGREE * TK_LEE_VALUE_SIZE]; /* of the last level */
  int status;                                       /* the manager's */
} Result;

struct _TkLee {
  TkShape shape;
  TkLeeOptions options;
  const guint8 *message;
  guint64 size;

  guint8 *memory; /* on the device: the message, the values of each level, and the status */
  int *status;
  TkLeeLevels levels;
  TkPages *result;

  cudaStream_t streams[TK_LEE_MAX_STREAMS]; /* the first also has all that follows the leaves */
  cudaEvent_t handover, done;
  cudaGraphExec_t graph;
};

TkLeeOptions
tk_lee_options (TkLeeTeam team)
{
  const gboolean is_alone = team == TK_LEE_ONE_THREAD || team == TK_LEE_INTERLEAVED;

  return (
      TkLeeOptions){ { team, is_alone ? TK_LEE_UNROLLED : TK_LEE_INVERTED, TRUE }, .streams = 1 };
}

/* The rest of the root's input lies behind the values of its children. */
static gboolean
lay_out (TkLee *lee, GError **error)
{
  const TkShape *shape = &lee->shape;
  const guint64 values_room = ROOM (2 * shape->leaves * TK_LEE_VALUE_SIZE) +
      ROOM (TK_ROOT_TRAILER_SIZE + TK_LEE_VALUE_SIZE);
  guint8 trailer[TK_ROOT_TRAILER_SIZE];

  if (!TK_CUDA (cudaMalloc ((void **) &lee->memory, ROOM (lee->size) + values_room + sizeof (int))))
    return FALSE;
  lee->status = (int *) (lee->memory + ROOM (lee->size) + values_room);

  TkLeeLevel level = { lee->memory, lee->size, (guint32) shape->block_size, (guint32) shape->leaves,
    TK_SUFFIX_LEAF, lee->memory + ROOM (lee->size), 0, (guint32) shape->leaves };
  for (guint height = 0; height < shape->height; height++) {
    const guint64 size = (guint64) level.sponges * TK_LEE_VALUE_SIZE;
    const guint32 parents = level.sponges / shape->degree;

    lee->levels.levels[lee->levels.count++] = level;
    level = (TkLeeLevel){ level.values, size, shape->degree * TK_LEE_VALUE_SIZE, parents,
      TK_SUFFIX_NODE, level.values + size, 0, parents };
  }

  guint8 *behind = level.values;
  if (lee->options.root_on_gpu)
    lee->levels.levels[lee->levels.count++] =
        (TkLeeLevel){ level.input, level.size + sizeof trailer, TK_MAX_BLOCK_SIZE, 1,
          TK_SUFFIX_ROOT, behind + ROOM (sizeof trailer), 0, 1 };

  tk_tree_root_trailer (shape, lee->size, trailer);
  return TK_CUDA (cudaMemcpy (behind, trailer, sizeof trailer, cudaMemcpyHostToDevice)) &&
      (!lee->options.resident ||
          TK_CUDA (cudaMemcpy (lee->memory, lee->message, lee->size, cudaMemcpyHostToDevice))) &&
      TK_CUDA (cudaDeviceSynchronize ());
}

/* The blocks of some leaves are a band through the stripes of the message. */
static gboolean
copy_leaves (const TkLee *lee, const TkLeeLevel *leaves, cudaStream_t stream, GError **error)
{
  const guint64 stripe = (guint64) leaves->sponges * leaves->block_size;
  const guint64 width = (guint64) leaves->count * leaves->block_size;
  guint64 at = (guint64) leaves->first * leaves->block_size;

  if (width == stripe)
    return TK_CUDA (
        cudaMemcpyAsync (lee->memory, lee->message, lee->size, cudaMemcpyHostToDevice, stream));

  /* The driver takes no larger pitch. */
  const guint64 rows = stripe <= G_MAXINT32 ? lee->size / stripe : 0;
  gboolean ok = rows == 0 ||
      TK_CUDA (cudaMemcpy2DAsync (lee->memory + at, stripe, lee->message + at, stripe, width, rows,
          cudaMemcpyHostToDevice, stream));

  for (at += rows * stripe; ok && at < lee->size; at += stripe)
    ok = TK_CUDA (cudaMemcpyAsync (lee->memory + at, lee->message + at, MIN (width, lee->size - at),
        cudaMemcpyHostToDevice, stream));
  return ok;
}

static gboolean
make_wait (const TkLee *lee, cudaStream_t waiting, cudaStream_t awaited, GError **error)
{
  return TK_CUDA (cudaEventRecord (lee->handover, awaited)) &&
      TK_CUDA (cudaStreamWaitEvent (waiting, lee->handover, 0));
}

static gboolean
split_leaves (const TkLee *lee, GError **error)
{
  const guint count = lee->options.streams;
  gboolean ok = TRUE;

  for (guint i = 1; ok && i < count; i++)
    ok = make_wait (lee, lee->streams[i], lee->streams[0], error);
  for (guint i = 0; ok && i < count; i++) {
    TkLeeLevel leaves = lee->levels.levels[0];

    leaves.first = leaves.sponges * i / count;
    leaves.count = leaves.sponges * (i + 1) / count - leaves.first;
    ok = (lee->options.resident || copy_leaves (lee, &leaves, lee->streams[i], error)) &&
        TK_CUDA (tk_lee_launch_level (&lee->options.kernel, &leaves, lee->streams[i]));
  }
  for (guint i = 1; ok && i < count; i++)
    ok = make_wait (lee, lee->streams[0], lee->streams[i], error);
  return ok;
}

static gboolean
launch_levels (const TkLee *lee, guint first, GError **error)
{
  const TkLeeKernel *kernel = &lee->options.kernel;
  Result *result = (Result *) lee->result->data;
  TkLeeLevels rest = { lee->levels.count - first };
  gboolean ok = TRUE;

  memcpy (rest.levels, lee->levels.levels + first, rest.count * sizeof *rest.levels);
  if (lee->options.launcher == TK_LEE_BY_MANAGER)
    return TK_CUDA (tk_lee_launch_manager (kernel, &rest, lee->status, lee->streams[0])) &&
        TK_CUDA (cudaMemcpyAsync (
            &result->status, lee->status, sizeof (int), cudaMemcpyDeviceToHost, lee->streams[0]));

  for (guint i = 0; ok && i < rest.count; i++)
    ok = TK_CUDA (tk_lee_launch_level (kernel, &rest.levels[i], lee->streams[0]));
  return ok;
}

static gboolean
enqueue (const TkLee *lee, GError **error)
{
  const TkLeeLevel *last = &lee->levels.levels[lee->levels.count - 1];
  const gboolean is_split = lee->options.streams > 1;

  return (is_split ? split_leaves (lee, error)
                   : lee->options.resident ||
                     copy_leaves (lee, &lee->levels.levels[0], lee->streams[0], error)) &&
      launch_levels (lee, is_split, error) &&
      TK_CUDA (cudaMemcpyAsync (lee->result->data, last->values,
          (gsize) last->count * TK_LEE_VALUE_SIZE, cudaMemcpyDeviceToHost, lee->streams[0]));
}

static gboolean
capture (TkLee *lee, GError **error)
{
  cudaGraph_t graph = NULL;

  if (!TK_CUDA (cudaStreamBeginCapture (lee->streams[0], cudaStreamCaptureModeThreadLocal)))
    return FALSE;

  const gboolean is_whole = enqueue (lee, error);
  const cudaError_t status = cudaStreamEndCapture (lee->streams[0], &graph);
  const gboolean ok =
      is_whole && TK_CUDA (status) && TK_CUDA (cudaGraphInstantiate (&lee->graph, graph, 0));

  if (graph)
    cudaGraphDestroy (graph);
  return ok;
}

TkLee *
tk_lee_new (const TkShape *shape, const TkLeeOptions *options, const guint8 *message, guint64 size,
    GError **error)
{
  g_autoptr (TkLee) lee = TK_NEW (TkLee, *shape, *options, message, size);

  if (shape->sponge->id != TK_SPONGE_KECCAK576) {
    tk_fail (error, TK_ERROR_INVALID, "These kernels have only the paper's sponge, keccak576");
    return NULL;
  }

  lee->options.streams =
      (guint) CLAMP (options->streams, 1, MIN (TK_LEE_MAX_STREAMS, shape->leaves));
  for (guint i = 0; i < lee->options.streams; i++)
    if (!tk_host_new_stream (&lee->streams[i], error))
      return NULL;

  const gboolean ok = (lee->result = tk_host_new_pages (sizeof (Result), TRUE, error)) &&
      tk_host_new_event (&lee->handover, error) && tk_host_new_event (&lee->done, error) &&
      lay_out (lee, error) && (options->launcher != TK_LEE_BY_GRAPH || capture (lee, error));
  return ok ? g_steal_pointer (&lee) : NULL;
}

void
tk_lee_free (TkLee *lee)
{
  if (!lee)
    return;
  for (guint i = 0; i < TK_LEE_MAX_STREAMS; i++)
    tk_host_free_stream (lee->streams[i]);
  if (lee->graph)
    cudaGraphExecDestroy (lee->graph);
  tk_host_free_event (lee->handover);
  tk_host_free_event (lee->done);
  if (lee->memory)
    cudaFree (lee->memory);
  tk_pages_free (lee->result);
  g_free (lee);
}

/* The last result is wiped, so that it cannot pass for that of a run which did nothing. */
gboolean
tk_lee_start (TkLee *lee, GError **error)
{
  memset (lee->result->data, 0, sizeof (Result));
  return (lee->graph ? TK_CUDA (cudaGraphLaunch (lee->graph, lee->streams[0]))
                     : enqueue (lee, error)) &&
      TK_CUDA (cudaEventRecord (lee->done, lee->streams[0]));
}

gboolean
tk_lee_finish (TkLee *lee, TkDigest *digest, GError **error)
{
  const Result *result = (const Result *) lee->result->data;

  if (!TK_CUDA (cudaEventSynchronize (lee->done)) || !TK_CUDA ((cudaError_t) result->status))
    return FALSE;
  if (lee->options.root_on_gpu)
    memcpy (digest->bytes, result->values, TK_DIGEST_SIZE);
  else
    tk_tree_hash_root (&lee->shape, &tk_kernel_portable, result->values, lee->size, digest);
  return TRUE;
}

gboolean
tk_lee_reference (
    const TkShape *shape, const guint8 *message, guint64 size, TkDigest *digest, GError **error)
{
  g_autoptr (TkBackend) cpu =
      tk_backend_cpu_new (shape, &(TkBackendOptions){ TK_BACKEND_CPU }, error);
  TkMessage whole = { tk_source_memory (message, size) };

  if (!cpu || !tk_backend_hash (cpu, &whole, 1, error))
    return FALSE;
  *digest = whole.digest;
  return TRUE;
}
