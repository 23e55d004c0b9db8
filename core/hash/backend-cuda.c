/* Packs messages into the slots of a GPU, and launches those.
 *
 * The GPU keeps its first failure and then does nothing but call back, so the code here runs on
 * regardless and the failure comes out in cuda_check().
 */
#include "hash/copier.h"
#include "hash/tree.h"

/* Small parts of a message, such as coded frames, wait in ordinary memory. So a thin stream calls
 * the driver once for each segment, and holds nothing of the GPU's in between. */
#define MAX_SMALL_SIZE ((guint64) 256 * 1024)
#define MAX_GATHERED_SIZE ((guint64) 4 << 20)

#define UNKNOWN_SIZE G_MAXUINT64

typedef struct CudaBackend CudaBackend;

/* A slot being filled, and then on the GPU. */
typedef struct {
  CudaBackend *cuda;
  TkGpuSlot *slot;
  gsize room;
  guint count;
  TkGpuPiece pieces[TK_GPU_MAX_PIECES];
  TkMessage *messages[TK_GPU_MAX_PIECES]; /* NULL for an appended message */
} Launch;

struct CudaBackend {
  TkBackend base;
  TkGpu *gpu;
  TkCopier *copier;
  Launch *launch;
  TkGpuPiece *piece;    /* the last one of the launch, while its message is open */
  GByteArray *gathered; /* the bytes that follow it */
  guint64 ahead;        /* the room that the whole messages still to come will take */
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

void
tk_backend_cuda_start (guint device)
{
  tk_gpu_start ((int) MIN (device, G_MAXINT));
}

gboolean
tk_backend_cuda_has_started (guint device)
{
  return tk_gpu_has_started ((int) MIN (device, G_MAXINT));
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
  tk_gpu_launch (launch->slot, launch->pieces, launch->count, launch->messages[0] != NULL,
      take_digests, launch);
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
    if (cuda->launch->count == TK_GPU_MAX_PIECES || size > cuda->launch->room - offset)
      launch_slot (cuda);
  }
  if (!cuda->launch) {
    offset = 0;
    cuda->launch = g_new (Launch, 1);
    cuda->launch->cuda = cuda;
    cuda->launch->slot = tk_gpu_acquire (cuda->gpu, MAX (size, cuda->ahead), &cuda->launch->room);
    cuda->launch->count = 0;
  }

  cuda->launch->messages[cuda->launch->count] = message;
  cuda->piece = &cuda->launch->pieces[cuda->launch->count++];
  *cuda->piece = (TkGpuPiece){ .position = position, .offset = (guint32) offset };
}

/* A message is only ever broken off between two blocks, and only where it has a slot to itself. */
static gsize
count_room (const CudaBackend *cuda)
{
  const Launch *launch = cuda->launch;
  const gboolean may_break = launch->count == 1 && launch->room == TK_GPU_SLOT_SIZE;

  return launch->room - (may_break ? launch->room % cuda->base.shape.block_size : 0);
}

/* Adds @source to the open piece, and goes on in further slots as they fill. */
static void
feed (CudaBackend *cuda, const TkSource *source, int *failure)
{
  if (source->kind == TK_SOURCE_DEVICE && source->size > 0)
    tk_gpu_await_producer (cuda->launch->slot, source->data);

  for (guint64 done = 0; done < source->size;) {
    TkGpuPiece *piece = cuda->piece;
    const gsize offset = piece->offset + piece->size;
    const gsize room = count_room (cuda) - offset;
    const gsize size = MIN (room, source->size - done);

    if (room == 0) {
      open_piece (cuda, cuda->launch->messages[0], piece->position + piece->size, UNKNOWN_SIZE);
      continue;
    }

    tk_copier_add (
        cuda->copier, &(TkCopy){ source, done, size, cuda->launch->slot, offset, failure });
    piece->size += (guint32) size;
    done += size;
  }
}

static gboolean
can_stay (const TkSource *source)
{
  return source->kind == TK_SOURCE_DEVICE && source->row_size == 0 && source->size <= G_MAXINT32 &&
      ((guintptr) source->data | source->size) % 8 == 0;
}

static guint64
room_for (const CudaBackend *cuda, const TkSource *source)
{
  return can_stay (source) ? values_size (cuda, source->size) : (source->size + 7) / 8 * 8;
}

static gboolean
cuda_hash (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  CudaBackend *cuda = (CudaBackend *) backend;

  for (gsize i = 0; i < count; i++)
    cuda->ahead += room_for (cuda, &messages[i].source);

  for (gsize i = 0; i < count; i++) {
    const TkSource *source = &messages[i].source;

    open_piece (cuda, &messages[i], 0, room_for (cuda, source));
    if (can_stay (source)) {
      tk_copier_flush (cuda->copier);
      if (source->size > 0)
        tk_gpu_await_producer (cuda->launch->slot, source->data);
      cuda->piece->resident = source->data;
      cuda->piece->size = (guint32) source->size;
    } else {
      feed (cuda, source, &messages[i].failure);
    }
    cuda->piece->last = TRUE;
    cuda->ahead -= room_for (cuda, source);
  }
  launch_slot (cuda);
  tk_gpu_wait (cuda->gpu);
  return TRUE;
}

static int
gather (CudaBackend *cuda, const TkSource *sources, guint count)
{
  int failure = 0;

  for (const TkSource *source = sources; source < sources + count && !failure; source++) {
    const guint at = cuda->gathered->len;

    g_byte_array_set_size (cuda->gathered, at + (guint) source->size);
    failure = tk_source_read (source, 0, source->size, cuda->gathered->data + at);
  }
  return failure;
}

/* @size is that of the whole message, if this opens it. */
static void
feed_gathered (CudaBackend *cuda, guint64 size)
{
  const TkSource source = tk_source_memory (cuda->gathered->data, cuda->gathered->len);
  int unused;

  if (!cuda->piece)
    open_piece (cuda, NULL, 0, size);
  feed (cuda, &source, &unused);
  tk_copier_flush (cuda->copier);
  g_byte_array_set_size (cuda->gathered, 0);
}

static int
cuda_append (
    TkBackend *backend, const TkSource *sources, guint count, GDestroyNotify release, gpointer data)
{
  CudaBackend *cuda = (CudaBackend *) backend;
  gboolean lent = FALSE;
  guint64 work = 0;
  int failure = 0;

  for (guint i = 0; i < count; i++) {
    work += sources[i].size;
    lent |= tk_copier_is_direct (&sources[i]);
  }

  const gboolean is_small = !lent && work <= MAX_SMALL_SIZE;
  if (!is_small || cuda->gathered->len + work > MAX_GATHERED_SIZE)
    feed_gathered (cuda, UNKNOWN_SIZE);
  if (is_small) {
    failure = gather (cuda, sources, count);
  } else {
    for (guint i = 0; i < count; i++)
      feed (cuda, &sources[i], &failure);
    tk_copier_flush (cuda->copier);
  }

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

  feed_gathered (cuda, cuda->gathered->len);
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
  g_byte_array_unref (cuda->gathered);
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
  TkEmptyValues empty = { 0 };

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
  cuda->copier = tk_copier_new (cuda->base.threads);
  cuda->gathered = g_byte_array_new ();
  return &cuda->base;
}
