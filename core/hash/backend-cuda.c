/* Packs messages into the slots of a GPU, and launches those.
 *
 * The GPU keeps its first failure and then does nothing but call back, so the code here runs on
 * regardless and the failure comes out in cuda_check().
 */
#include "hash/copier.h"
#include "hash/tree.h"

typedef struct CudaBackend CudaBackend;

/* A slot being filled, and then on the GPU. */
typedef struct {
  CudaBackend *cuda;
  TkGpuSlot *slot;
  guint count;
  TkGpuPiece pieces[TK_GPU_MAX_PIECES];
  TkMessage *messages[TK_GPU_MAX_PIECES]; /* NULL for an appended message */
} Launch;

struct CudaBackend {
  TkBackend base;
  TkGpu *gpu;
  TkCopier *copier;
  Launch *launch;
  TkGpuPiece *piece; /* the last one of the launch, while its message is open */
};

GStrv
tk_backend_list_devices (GError **error)
{
  g_autoptr (GError) cause = NULL;
  GStrv devices = tk_gpu_list (&cause);

  if (!devices)
    g_set_error_literal (error, TK_ERROR, TK_ERROR_DEVICE, cause->message);
  return devices;
}

gpointer
tk_backend_cuda_context (guint device)
{
  return tk_gpu_context ((int) MIN (device, G_MAXINT));
}

static void
unpin (TkPages *pages)
{
  tk_gpu_unpin (pages->device, pages->data);
}

static void
cuda_pin (TkPages *pages, int device)
{
  pages->device = device;
  if (tk_gpu_pin (pages->device, pages->data, pages->size))
    pages->unpin = unpin;
}

static void
take_digests (gpointer data, const guint8 *digests)
{
  g_autofree Launch *launch = data;

  for (guint i = 0; i < launch->count; i++) {
    TkDigest digest = { { 0 } };

    if (!launch->pieces[i].last)
      continue;
    if (digests)
      memcpy (digest.bytes, digests + (gsize) i * TK_DIGEST_SIZE, TK_DIGEST_SIZE);
    if (launch->messages[i])
      launch->messages[i]->digest = digest;
    else
      tk_backend_deliver (&launch->cuda->base, digests ? &digest : NULL);
  }
}

static void
launch_slot (CudaBackend *cuda)
{
  if (!cuda->launch)
    return;
  tk_copier_flush (cuda->copier);

  Launch *launch = g_steal_pointer (&cuda->launch);
  tk_gpu_launch (launch->slot, launch->pieces, launch->count, take_digests, launch);
  cuda->piece = NULL;
}

static gsize
values_size (const CudaBackend *cuda, guint64 message_size)
{
  const TkShape *shape = &cuda->base.shape;

  return MIN (message_size / shape->block_size + 1, shape->leaves) * TK_GPU_VALUE_SIZE;
}

/* Starts a piece of @message at @position. Only a piece that is sure to hold all of its message,
 * @size bytes, shares a slot with earlier ones. */
static void
open_piece (CudaBackend *cuda, TkMessage *message, guint64 position, guint64 size)
{
  gsize offset = 0;

  if (cuda->launch) {
    const TkGpuPiece *before = &cuda->launch->pieces[cuda->launch->count - 1];

    offset = TK_GPU_ALIGN (
        before->offset + (before->resident ? values_size (cuda, before->size) : before->size));
    if (cuda->launch->count == TK_GPU_MAX_PIECES || size > TK_GPU_SLOT_SIZE - offset)
      launch_slot (cuda);
  }
  if (!cuda->launch) {
    offset = 0;
    cuda->launch = g_new (Launch, 1);
    cuda->launch->cuda = cuda;
    cuda->launch->slot = tk_gpu_acquire (cuda->gpu);
    cuda->launch->count = 0;
  }

  cuda->launch->messages[cuda->launch->count] = message;
  cuda->piece = &cuda->launch->pieces[cuda->launch->count++];
  *cuda->piece = (TkGpuPiece){ .position = position, .offset = (guint32) offset };
}

/* Adds @source to the open piece, and goes on in further slots as they fill. */
static void
feed (CudaBackend *cuda, const TkSource *source, int *failure)
{
  /* A message is only ever broken off between two blocks. */
  const gsize full = TK_GPU_SLOT_SIZE - TK_GPU_SLOT_SIZE % cuda->base.shape.block_size;

  for (guint64 done = 0; done < source->size;) {
    TkGpuPiece *piece = cuda->piece;
    const gsize offset = piece->offset + piece->size;
    const gsize room = (cuda->launch->count > 1 ? TK_GPU_SLOT_SIZE : full) - offset;
    const gsize size = MIN (room, source->size - done);

    if (room == 0) {
      open_piece (cuda, cuda->launch->messages[0], piece->position + piece->size, G_MAXUINT64);
      continue;
    }

    tk_copier_add (cuda->copier,
        &(TkCopy){ source, done, size, cuda->launch->slot, offset, piece->size > 0, failure });
    piece->size += (guint32) size;
    done += size;
  }
}

static void
await_producer (const CudaBackend *cuda, const TkSource *source)
{
  if (source->kind == TK_SOURCE_DEVICE && source->size > 0)
    tk_gpu_await_producer (cuda->gpu, source->data);
}

static gboolean
can_stay (const TkSource *source)
{
  return source->kind == TK_SOURCE_DEVICE && source->row_size == 0 && source->size <= G_MAXINT32 &&
      ((guintptr) source->data | source->size) % 8 == 0;
}

static gboolean
cuda_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  CudaBackend *cuda = (CudaBackend *) backend;
  guint64 work = 0;

  for (gsize i = 0; i < count; i++)
    work += messages[i].source.size;
  tk_copier_expect (cuda->copier, work);

  for (gsize i = 0; i < count; i++) {
    const TkSource *source = &messages[i].source;

    await_producer (cuda, source);
    if (can_stay (source)) {
      open_piece (cuda, &messages[i], 0, values_size (cuda, source->size));
      tk_copier_flush (cuda->copier);
      cuda->piece->resident = source->data;
      cuda->piece->size = (guint32) source->size;
    } else {
      open_piece (cuda, &messages[i], 0, source->size);
      feed (cuda, source, &messages[i].failure);
    }
    cuda->piece->last = TRUE;
  }
  launch_slot (cuda);
  tk_gpu_wait (cuda->gpu);
  return TRUE;
}

static int
cuda_append (
    TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release, gpointer data)
{
  CudaBackend *cuda = (CudaBackend *) backend;
  gboolean lent = FALSE;
  guint64 work = 0;
  int failure = 0;

  for (guint i = 0; i < count; i++)
    work += sources[i].size;
  tk_copier_expect (cuda->copier, work);

  if (!cuda->piece)
    open_piece (cuda, NULL, 0, G_MAXUINT64);
  for (guint i = 0; i < count; i++) {
    await_producer (cuda, &sources[i]);
    feed (cuda, &sources[i], &failure);
    lent |= tk_copier_is_direct (&sources[i]);
  }
  tk_copier_read (cuda->copier);

  if (lent)
    tk_copier_borrow (cuda->copier, release, data);
  else if (release)
    release (data);
  return failure;
}

static void
cuda_close (TkBackend *backend)
{
  CudaBackend *cuda = (CudaBackend *) backend;

  if (!cuda->piece)
    open_piece (cuda, NULL, 0, G_MAXUINT64);
  cuda->piece->last = TRUE;
  launch_slot (cuda);
}

static gboolean
cuda_check (TkBackend *backend, GError **error)
{
  const char *failure = tk_gpu_failure (((CudaBackend *) backend)->gpu);

  if (failure)
    tk_fail (error, TK_ERROR_DEVICE, "The GPU has failed: %s", failure);
  return !failure;
}

static void
cuda_free (TkBackend *backend)
{
  CudaBackend *cuda = (CudaBackend *) backend;

  tk_gpu_close (cuda->gpu);
  g_free (cuda->launch);
  tk_copier_free (cuda->copier);
}

static const TkBackendClass cuda_class = {
  .name = "cuda",
  .pin = cuda_pin,
  .hash = cuda_hash,
  .append = cuda_append,
  .close = cuda_close,
  .check = cuda_check,
  .free = cuda_free,
};

TkBackend *
tk_backend_cuda_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  g_autoptr (GError) cause = NULL;
  TkEmptyValues empty;

  tk_tree_empty_values (shape, &empty);

  const TkGpuTree tree = {
    .rate = (guint32) shape->sponge->rate,
    .height = shape->height,
    .degree = shape->degree,
    .block_size = (guint32) shape->block_size,
    .leaves = (guint32) shape->leaves,
  };
  TkGpu *gpu = tk_gpu_open ((int) MIN (options->device, G_MAXINT), &tree, &empty.level[0][0],
      options->device_memory ? options->device_memory : TK_DEFAULT_DEVICE_MEMORY, &cause);
  if (!gpu) {
    g_set_error_literal (error, TK_ERROR, TK_ERROR_DEVICE, cause->message);
    return NULL;
  }

  CudaBackend *cuda = g_new0 (CudaBackend, 1);
  tk_backend_init (&cuda->base, &cuda_class, shape, options);
  cuda->base.description = g_strdup (tk_gpu_name (gpu));
  cuda->gpu = gpu;
  cuda->base.device = (int) options->device;
  cuda->copier = tk_copier_new (gpu, &cuda->base);
  return &cuda->base;
}
