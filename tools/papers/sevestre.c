#include "sevestre.h"

#include "hash/workers.h"
#include "host.h"

#define MAX_SLOTS 4
#define VALUES_SIZE (TK_SEVESTRE_BIG_BLOCK_SIZE / TK_SEVESTRE_RATES)
#define XOR_SHARE ((gsize) 256 * 1024)

const char *const tk_sevestre_schedule_names[] = { "cpu", "plain", "overlapped", "streams", NULL };

/* Room for a big block, and after it its values. */
typedef struct {
  guint8 *device;
  TkPages *host;
  cudaStream_t stream;
  cudaEvent_t done;

  /* What it holds: @size bytes from @at of the job, after @skipped bytes of its first block. */
  const TkSevestreJob *job;
  guint64 at, size, skipped;
} Slot;

struct _TkSevestre {
  TkSevestreSchedule schedule;
  guint count;
  Slot slots[MAX_SLOTS];
};

TkSevestre *
tk_sevestre_new (TkSevestreSchedule schedule, GError **error)
{
  static const guint counts[TK_SEVESTRE_SCHEDULES] = { 1, 1, 2, MAX_SLOTS };
  const gsize room = TK_SEVESTRE_BIG_BLOCK_SIZE + VALUES_SIZE;
  const gboolean on_gpu = schedule != TK_SEVESTRE_ON_CPU;
  g_autoptr (TkSevestre) engine = TK_NEW (TkSevestre, schedule, counts[schedule]);
  gboolean ok = TRUE;

  for (Slot *slot = engine->slots; ok && slot < engine->slots + engine->count; slot++)
    ok = (slot->host = tk_host_new_pages (room, on_gpu, error)) &&
        (!on_gpu ||
            (TK_CUDA (cudaMalloc ((void **) &slot->device, room)) &&
                TK_CUDA (cudaMemset (slot->device, 0, room)) &&
                tk_host_new_stream (&slot->stream, error) &&
                tk_host_new_event (&slot->done, error)));
  return ok && (!on_gpu || TK_CUDA (cudaDeviceSynchronize ())) ? g_steal_pointer (&engine) : NULL;
}

void
tk_sevestre_free (TkSevestre *engine)
{
  if (!engine)
    return;
  for (const Slot *slot = engine->slots; slot < engine->slots + engine->count; slot++) {
    tk_host_free_stream (slot->stream);
    tk_host_free_event (slot->done);
    if (slot->device)
      cudaFree (slot->device);
    tk_pages_free (slot->host);
  }
  g_free (engine);
}

static gsize
count_value_words (const Slot *slot)
{
  return (slot->size + TK_SEVESTRE_BLOCK_SIZE - 1) / TK_SEVESTRE_BLOCK_SIZE *
      TK_SEVESTRE_VALUE_WORDS (slot->job->work.mode);
}

static guint32 *
values_in (guint8 *room)
{
  return (guint32 *) (room + TK_SEVESTRE_BIG_BLOCK_SIZE);
}

static void
work_on_cpu (const Slot *slot)
{
  const TkSevestreJob *job = slot->job;
  guint8 *room = slot->host->data;

  if (job->in)
    memcpy (room + slot->skipped, job->in + slot->at, slot->size);
  tk_sevestre_on_cpu (
      &job->work, (guint32 *) room, slot->skipped + slot->size, job->block, values_in (room));
  if (job->out)
    memcpy (job->out + slot->at, room + slot->skipped, slot->size);
}

static gboolean
start_on_gpu (const Slot *slot, cudaStream_t stream, GError **error)
{
  const TkSevestreJob *job = slot->job;
  guint8 *bytes = slot->device + slot->skipped;
  guint8 *out = job->xor_threads > 0 ? slot->host->data : job->out ? job->out + slot->at : NULL;
  TkSevestreWork work = job->work;

  if (job->xor_threads > 0)
    work.cipher = TK_SEVESTRE_KEYSTREAM;
  return (work.cipher == TK_SEVESTRE_KEYSTREAM ||
             TK_CUDA (cudaMemcpyAsync (
                 bytes, job->in + slot->at, slot->size, cudaMemcpyHostToDevice, stream))) &&
      TK_CUDA (tk_sevestre_launch (&work, (guint32 *) slot->device, slot->skipped + slot->size,
          job->block, values_in (slot->device), stream)) &&
      (!out ||
          TK_CUDA (cudaMemcpyAsync (out, bytes, slot->size, cudaMemcpyDeviceToHost, stream))) &&
      (work.mode == 0 ||
          TK_CUDA (cudaMemcpyAsync (values_in (slot->host->data), values_in (slot->device),
              count_value_words (slot) * sizeof (guint32), cudaMemcpyDeviceToHost, stream))) &&
      TK_CUDA (cudaEventRecord (slot->done, stream));
}

static void
mix_share (gpointer data, gsize share, guint worker)
{
  typedef guint8 Bytes __attribute__ ((vector_size (16), aligned (1), may_alias));
  const Slot *slot = data;
  const guint8 *in = slot->job->in + slot->at, *keystream = slot->host->data;
  guint8 *out = slot->job->out + slot->at;
  const gsize end = MIN ((share + 1) * XOR_SHARE, slot->size);
  gsize i = share * XOR_SHARE;

  for (; i + sizeof (Bytes) <= end; i += sizeof (Bytes))
    *(Bytes *) (out + i) = *(const Bytes *) (in + i) ^ *(const Bytes *) (keystream + i);
  for (; i < end; i++)
    out[i] = in[i] ^ keystream[i];
}

static gboolean
finish (Slot *slot, GError **error)
{
  if (!slot->job)
    return TRUE;

  const gboolean ok = !slot->device || TK_CUDA (cudaEventSynchronize (slot->done));
  if (ok && slot->device && slot->job->xor_threads > 0)
    tk_workers_run (
        slot->job->xor_threads, (slot->size + XOR_SHARE - 1) / XOR_SHARE, mix_share, slot);
  if (ok && slot->job->top)
    tk_sponge800_absorb (slot->job->top, values_in (slot->host->data), count_value_words (slot));
  slot->job = NULL;
  return ok;
}

static gboolean
start (const TkSevestre *engine, Slot *slot, TkSevestreJob *job, guint64 at, GError **error)
{
  slot->job = job;
  slot->at = at;
  slot->skipped = job->within_block;
  slot->size = MIN (job->size - at, TK_SEVESTRE_BIG_BLOCK_SIZE - slot->skipped);

  const guint64 end = slot->skipped + slot->size;
  if (end / TK_SEVESTRE_BLOCK_SIZE > G_MAXUINT64 - job->block)
    return tk_fail (error, TK_ERROR_INVALID, "The keystream of this key and nonce is used up");

  if (!slot->device)
    work_on_cpu (slot);
  else if (!start_on_gpu (slot,
               (engine->schedule == TK_SEVESTRE_STREAMS ? slot : engine->slots)->stream, error))
    return FALSE;
  job->block += end / TK_SEVESTRE_BLOCK_SIZE;
  job->within_block = (guint32) (end % TK_SEVESTRE_BLOCK_SIZE);
  return TRUE;
}

gboolean
tk_sevestre_run (TkSevestre *engine, TkSevestreJob *job, GError **error)
{
  gboolean ok = TRUE;
  guint turn = 0;

  for (guint64 at = 0; ok && at < job->size; at += engine->slots[turn++ % engine->count].size) {
    Slot *slot = &engine->slots[turn % engine->count];

    ok = finish (slot, error) && start (engine, slot, job, at, error);
  }

  /* After a failure too, so that nothing is written once this has returned. */
  for (guint i = 0; i < engine->count; i++)
    ok = finish (&engine->slots[(turn + i) % engine->count], ok ? error : NULL) && ok;
  return ok;
}

gboolean
tk_sevestre_hash (TkSevestre *engine, const TkSevestreWork *work, const guint8 *data, guint64 size,
    guint32 digest[TK_SEVESTRE_RATE], GError **error)
{
  TkSponge800 top = { { 0 } };

  if (size == 0 || size % TK_SEVESTRE_BIG_BLOCK_SIZE != 0)
    return tk_fail (error, TK_ERROR_INVALID,
        "Sevestre's trees have no padding, so they take only whole big blocks of 8 MiB, and not "
        "%" G_GUINT64_FORMAT " bytes",
        size);
  if (!tk_sevestre_run (engine, &(TkSevestreJob){ *work, data, NULL, size, &top }, error))
    return FALSE;
  memcpy (digest, top.lanes, TK_SEVESTRE_DIGEST_SIZE);
  return TRUE;
}
