#include "hash/copier.h"

#include "hash/workers.h"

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

typedef struct {
  TkCopier *copier;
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
  TkCopier *copier;
  GDestroyNotify release;
  gpointer data;
} Loan;

struct _TkCopier {
  TkGpu *gpu;
  TkBackend *backend;
  TkGpuSlot *slot;

  /* Pinned bytes that are due in the slot. */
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

static void
run_read (gpointer data, gsize index, guint worker)
{
  const Read *read = (const Read *) data + index;
  const int failure = tk_source_read (&read->source, read->position, read->size, read->to);

  if (failure)
    g_atomic_int_set (read->failure, failure);
}

static void
run_reads (TkCopier *copier)
{
  const gsize shares = MAX (copier->copy.size / READ_SIZE, 1);

  tk_workers_run ((guint) MIN (copier->backend->threads, shares), copier->reads->len, run_read,
      copier->reads->data);
  g_array_set_size (copier->reads, 0);
}

static void
return_staging (gpointer data)
{
  Staging *staging = data;

  /* To the front, so that a slow stream keeps to one set of pages. */
  g_async_queue_push_front (staging->copier->idle_staging, staging);
}

void
tk_copier_flush (TkCopier *copier)
{
  run_reads (copier);
  if (copier->copy.size > 0)
    tk_gpu_copy (copier->slot, copier->copy.offset, copier->copy.from, copier->copy.size, 0, 1);
  if (copier->staging)
    tk_gpu_after_copies (copier->gpu, return_staging, g_steal_pointer (&copier->staging));
  memset (&copier->copy, 0, sizeof copier->copy);
}

static void
copy_pinned (TkCopier *copier, const TkPages *pages, const guint8 *from, gsize offset, gsize size)
{
  if (copier->copy.pages != pages ||
      from - copier->copy.from != (gssize) (offset - copier->copy.offset)) {
    tk_copier_flush (copier);
    copier->copy.pages = pages;
    copier->copy.from = from;
    copier->copy.offset = offset;
  }
  copier->copy.size = offset + size - copier->copy.offset;
}

/* Copies the end of a row, whole rows, and the start of a row. */
static void
copy_rows (TkCopier *copier, const TkSource *source, guint64 position, gsize offset, gsize size)
{
  const gsize row_size = source->row_size ? source->row_size : source->size;

  tk_copier_flush (copier);
  while (size > 0) {
    const gsize column = position % row_size;
    const gsize width = MIN (size, row_size - column);
    const gsize rows = width == row_size ? size / row_size : 1;

    tk_gpu_copy (copier->slot, offset, source->data + position / row_size * source->stride + column,
        width, source->stride, rows);
    position += width * rows;
    offset += width * rows;
    size -= width * rows;
  }
}

static gboolean
start_staging (TkCopier *copier, gsize offset)
{
  tk_copier_flush (copier);

  Staging *staging = g_async_queue_pop (copier->idle_staging);
  if (!staging->pages || staging->pages->size < copier->staging_size) {
    g_autoptr (GError) error = NULL;

    tk_pages_free (staging->pages);
    staging->pages = tk_backend_new_pages (copier->backend, copier->staging_size, &error);
    if (!staging->pages) {
      tk_gpu_fail (copier->gpu, error->message);
      return_staging (staging);
      return FALSE;
    }
  }

  copier->staging = staging;
  copier->copy.from = staging->pages->data;
  copier->copy.offset = offset;
  return TRUE;
}

static void
stage (TkCopier *copier, Read read, gsize offset, gsize size)
{
  for (const gsize end = offset + size; offset < end; offset += read.size) {
    if ((!copier->staging || offset - copier->copy.offset >= copier->staging->pages->size) &&
        !start_staging (copier, offset))
      return;

    const gsize at = offset - copier->copy.offset;
    read.size = MIN (MIN (end - offset, READ_SIZE), copier->staging->pages->size - at);
    read.to = copier->staging->pages->data + at;
    g_array_append_val (copier->reads, read);
    copier->copy.size = at + read.size;
    read.position += read.size;
  }
}

void
tk_copier_expect (TkCopier *copier, guint64 work)
{
  copier->staging_size = MIN_STAGING_SIZE;
  while (copier->staging_size < MIN (work, MAX_STAGING_SIZE))
    copier->staging_size *= 2;
}

static gboolean
is_pinned (const TkSource *source)
{
  return source->pages && source->pages->unpin && source->size >= MIN_DIRECT_SIZE;
}

gboolean
tk_copier_is_direct (const TkSource *source)
{
  return is_pinned (source) || source->kind == TK_SOURCE_DEVICE;
}

void
tk_copier_add (TkCopier *copier, const TkCopy *copy)
{
  const TkSource *source = copy->source;
  /* The format after a frame is not worth a set of staging pages. */
  const gboolean is_inline = source->kind == TK_SOURCE_MEMORY && !source->pages &&
      source->size <= MAX_INLINE_SIZE && copy->follows && !copier->staging;

  copier->slot = copy->slot;
  if (is_pinned (source) && source->row_size == 0)
    copy_pinned (copier, source->pages, source->data + copy->position, copy->offset, copy->size);
  else if (tk_copier_is_direct (source) || is_inline)
    copy_rows (copier, source, copy->position, copy->offset, copy->size);
  else
    stage (copier,
        (Read){ .source = *source, .position = copy->position, .failure = copy->failure },
        copy->offset, copy->size);
}

void
tk_copier_read (TkCopier *copier)
{
  if (copier->copy.size >= MIN_STAGING_SIZE)
    tk_copier_flush (copier);
  else
    run_reads (copier);
}

static void
return_loan (gpointer data)
{
  g_autofree Loan *loan = data;
  TkCopier *copier = loan->copier;

  if (loan->release)
    loan->release (loan->data);

  g_mutex_lock (&copier->lock);
  copier->loans--;
  g_cond_signal (&copier->loan_returned);
  g_mutex_unlock (&copier->lock);
}

void
tk_copier_borrow (TkCopier *copier, GDestroyNotify release, gpointer data)
{
  const Loan loan = { copier, release, data };

  g_mutex_lock (&copier->lock);
  copier->loans++;
  g_mutex_unlock (&copier->lock);

  tk_copier_flush (copier);
  tk_gpu_after_copies (copier->gpu, return_loan, g_memdup2 (&loan, sizeof loan));

  g_mutex_lock (&copier->lock);
  while (copier->loans > (release ? MAX_LOANS - 1 : 0))
    g_cond_wait (&copier->loan_returned, &copier->lock);
  g_mutex_unlock (&copier->lock);
}

TkCopier *
tk_copier_new (TkGpu *gpu, TkBackend *backend)
{
  TkCopier *copier = TK_NEW (TkCopier, .gpu = gpu, .backend = backend,
      .reads = g_array_new (FALSE, FALSE, sizeof (Read)), .idle_staging = g_async_queue_new ());

  for (gsize i = 0; i < STAGING_COUNT; i++) {
    copier->ring[i].copier = copier;
    return_staging (&copier->ring[i]);
  }
  g_mutex_init (&copier->lock);
  g_cond_init (&copier->loan_returned);
  return copier;
}

void
tk_copier_free (TkCopier *copier)
{
  for (gsize i = 0; i < STAGING_COUNT; i++)
    tk_pages_free (copier->ring[i].pages);
  g_async_queue_unref (copier->idle_staging);
  g_array_unref (copier->reads);
  g_mutex_clear (&copier->lock);
  g_cond_clear (&copier->loan_returned);
  g_free (copier);
}
