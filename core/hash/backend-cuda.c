/* Feeds the GPU: packs messages into slots, and brings their bytes there by the shortest way.
 * Pinned and device memory are copied directly. Everything else is first read into pinned staging
 * pages, by several threads.
 *
 * The GPU keeps its first failure and then does nothing but call back, so the code here runs on
 * regardless and the failure comes out in cuda_check().
 */
#include "hash/backend.h"

#include "gpu.h"
#include "hash/tree.h"
#include "hash/workers.h"

#include <string.h>

/* One set of staging pages is filled while the others are on their way. */
#define STAGING_COUNT 3
#define MIN_STAGING_SIZE ((gsize) 1 << 20)
#define MAX_STAGING_SIZE ((gsize) 16 << 20)
#define READ_SIZE ((gsize) 256 * 1024)

/* Starting a copy costs as much as staging this many bytes. */
#define MIN_DIRECT_SIZE ((gsize) 16 * 1024)

/* The driver takes this few bytes along with the command, as it would a kernel's arguments. */
#define MAX_INLINE_SIZE 512

/* Enough to keep the link busy, and few enough that upstream's pools do not starve. */
#define MAX_LOANS 8

typedef struct CudaBackend CudaBackend;

typedef struct {
  CudaBackend *cuda;
  TkPages *pages;
} Staging;

typedef struct {
  TkSource source;
  guint64 position;
  gsize size;
  guint8 *to;
  int *failure;
} Read;

/* Sources that the caller has lent until they are copied. */
typedef struct {
  CudaBackend *cuda;
  GDestroyNotify release;
  gpointer data;
} Loan;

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

  Launch *launch;
  TkGpuPiece *piece; /* the last one of the launch, while its message is open */

  /* Pinned bytes that are due in the slot. Neighbours are merged into one copy. */
  struct {
    const TkPages *pages;
    const guint8 *from;
    gsize offset;
    gsize size;
  } copy;

  Staging ring[STAGING_COUNT];
  GAsyncQueue *idle_staging;
  Staging *staging;   /* being filled, for the copy above */
  gsize staging_size; /* that the present work calls for */
  GArray *reads;      /* of Read, due in the staging pages */

  GMutex lock;
  GCond loan_returned;
  guint loans;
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
run_read (gpointer data, gsize index, G_GNUC_UNUSED guint worker)
{
  const Read *read = (const Read *) data + index;
  const int failure = tk_source_read (&read->source, read->position, read->size, read->to);

  if (failure)
    g_atomic_int_set (read->failure, failure);
}

static void
run_reads (CudaBackend *cuda)
{
  const gsize shares = MAX (cuda->copy.size / READ_SIZE, 1);

  tk_workers_run (
      (guint) MIN (cuda->base.threads, shares), cuda->reads->len, run_read, cuda->reads->data);
  g_array_set_size (cuda->reads, 0);
}

static void
return_staging (gpointer data)
{
  Staging *staging = data;

  /* To the front, so that a slow stream keeps to one set of pages. */
  g_async_queue_push_front (staging->cuda->idle_staging, staging);
}

static void
start_copy (CudaBackend *cuda)
{
  run_reads (cuda);
  if (cuda->copy.size > 0)
    tk_gpu_copy (cuda->launch->slot, cuda->copy.offset, cuda->copy.from, cuda->copy.size, 0, 1);
  if (cuda->staging)
    tk_gpu_after_copies (cuda->gpu, return_staging, g_steal_pointer (&cuda->staging));
  memset (&cuda->copy, 0, sizeof cuda->copy);
}

static void
copy_pinned (CudaBackend *cuda, const TkPages *pages, const guint8 *from, gsize offset, gsize size)
{
  if (cuda->copy.pages != pages ||
      from - cuda->copy.from != (gssize) (offset - cuda->copy.offset)) {
    start_copy (cuda);
    cuda->copy.pages = pages;
    cuda->copy.from = from;
    cuda->copy.offset = offset;
  }
  cuda->copy.size = offset + size - cuda->copy.offset;
}

/* Copies the end of a row, whole rows, and the start of a row. */
static void
copy_rows (CudaBackend *cuda, const TkSource *source, guint64 position, gsize offset, gsize size)
{
  const gsize row_size = source->row_size ? source->row_size : source->size;

  start_copy (cuda);
  while (size > 0) {
    const gsize column = position % row_size;
    const gsize width = MIN (size, row_size - column);
    const gsize rows = width == row_size ? size / row_size : 1;

    tk_gpu_copy (cuda->launch->slot, offset,
        source->data + position / row_size * source->stride + column, width, source->stride, rows);
    position += width * rows;
    offset += width * rows;
    size -= width * rows;
  }
}

static gboolean
start_staging (CudaBackend *cuda, gsize offset)
{
  start_copy (cuda);

  Staging *staging = g_async_queue_pop (cuda->idle_staging);
  if (!staging->pages || staging->pages->size < cuda->staging_size) {
    g_autoptr (GError) error = NULL;

    tk_pages_free (staging->pages);
    staging->pages = tk_backend_new_pages (&cuda->base, cuda->staging_size, &error);
    if (!staging->pages) {
      tk_gpu_fail (cuda->gpu, error->message);
      return_staging (staging);
      return FALSE;
    }
  }

  cuda->staging = staging;
  cuda->copy.from = staging->pages->data;
  cuda->copy.offset = offset;
  return TRUE;
}

static void
stage (CudaBackend *cuda, Read read, gsize offset, gsize size)
{
  for (const gsize end = offset + size; offset < end; offset += read.size) {
    if ((!cuda->staging || offset - cuda->copy.offset >= cuda->staging->pages->size) &&
        !start_staging (cuda, offset))
      return;

    const gsize at = offset - cuda->copy.offset;
    read.size = MIN (MIN (end - offset, READ_SIZE), cuda->staging->pages->size - at);
    read.to = cuda->staging->pages->data + at;
    g_array_append_val (cuda->reads, read);
    cuda->copy.size = at + read.size;
    read.position += read.size;
  }
}

static void
size_staging (CudaBackend *cuda, guint64 work)
{
  cuda->staging_size = MIN_STAGING_SIZE;
  while (cuda->staging_size < MIN (work, MAX_STAGING_SIZE))
    cuda->staging_size *= 2;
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
  start_copy (cuda);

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

/* Adds @source to the open piece, and goes on in further slots as they fill. Returns whether the
 * GPU is to read the source itself. */
static gboolean
feed (CudaBackend *cuda, const TkSource *source, int *failure)
{
  const gboolean pinned = source->pages && source->pages->unpin && source->size >= MIN_DIRECT_SIZE;
  const gboolean direct = pinned || source->kind == TK_SOURCE_DEVICE;
  /* The format after a frame is not worth a set of staging pages. */
  const gboolean is_inline = source->kind == TK_SOURCE_MEMORY && !source->pages &&
      source->size <= MAX_INLINE_SIZE && cuda->piece->size > 0 && !cuda->staging;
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

    if (pinned && source->row_size == 0)
      copy_pinned (cuda, source->pages, source->data + done, offset, size);
    else if (direct || is_inline)
      copy_rows (cuda, source, done, offset, size);
    else
      stage (cuda, (Read){ .source = *source, .position = done, .failure = failure }, offset, size);
    piece->size += (guint32) size;
    done += size;
  }
  return direct;
}

static gboolean
can_stay (const TkSource *source)
{
  return source->kind == TK_SOURCE_DEVICE && source->row_size == 0 && source->size <= G_MAXINT32 &&
      ((guintptr) source->data | source->size) % 8 == 0;
}

static gboolean
cuda_hash (TkBackend *backend, TkMessage *messages, gsize count, G_GNUC_UNUSED GError **error)
{
  CudaBackend *cuda = (CudaBackend *) backend;
  guint64 work = 0;

  for (gsize i = 0; i < count; i++)
    work += messages[i].source.size;
  size_staging (cuda, work);

  for (gsize i = 0; i < count; i++) {
    const TkSource *source = &messages[i].source;

    if (can_stay (source)) {
      open_piece (cuda, &messages[i], 0, values_size (cuda, source->size));
      start_copy (cuda);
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

static void
return_loan (gpointer data)
{
  g_autofree Loan *loan = data;
  CudaBackend *cuda = loan->cuda;

  if (loan->release)
    loan->release (loan->data);

  g_mutex_lock (&cuda->lock);
  cuda->loans--;
  g_cond_signal (&cuda->loan_returned);
  g_mutex_unlock (&cuda->lock);
}

static void
borrow (CudaBackend *cuda, GDestroyNotify release, gpointer data)
{
  const Loan loan = { cuda, release, data };

  g_mutex_lock (&cuda->lock);
  cuda->loans++;
  g_mutex_unlock (&cuda->lock);

  start_copy (cuda);
  tk_gpu_after_copies (cuda->gpu, return_loan, g_memdup2 (&loan, sizeof loan));

  g_mutex_lock (&cuda->lock);
  while (cuda->loans > (release ? MAX_LOANS - 1 : 0))
    g_cond_wait (&cuda->loan_returned, &cuda->lock);
  g_mutex_unlock (&cuda->lock);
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
  size_staging (cuda, work);

  if (!cuda->piece)
    open_piece (cuda, NULL, 0, G_MAXUINT64);
  for (guint i = 0; i < count; i++)
    lent |= feed (cuda, &sources[i], &failure);

  /* Small pieces wait in the staging pages for more. */
  if (cuda->copy.size >= MIN_STAGING_SIZE)
    start_copy (cuda);
  else
    run_reads (cuda);

  if (lent)
    borrow (cuda, release, data);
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
    g_set_error (error, TK_ERROR, TK_ERROR_DEVICE, "The GPU has failed: %s", failure);
  return !failure;
}

static void
cuda_free (TkBackend *backend)
{
  CudaBackend *cuda = (CudaBackend *) backend;

  tk_gpu_close (cuda->gpu);
  g_free (cuda->launch);
  for (gsize i = 0; i < STAGING_COUNT; i++)
    tk_pages_free (cuda->ring[i].pages);
  g_async_queue_unref (cuda->idle_staging);
  g_array_unref (cuda->reads);
  g_mutex_clear (&cuda->lock);
  g_cond_clear (&cuda->loan_returned);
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
  cuda->reads = g_array_new (FALSE, FALSE, sizeof (Read));
  cuda->idle_staging = g_async_queue_new ();
  for (gsize i = 0; i < STAGING_COUNT; i++) {
    cuda->ring[i].cuda = cuda;
    return_staging (&cuda->ring[i]);
  }
  g_mutex_init (&cuda->lock);
  g_cond_init (&cuda->loan_returned);
  return &cuda->base;
}
