#include "hash/copier.h"

#include "hash/workers.h"

/* What a thread stages at a time, and before it is sent. Only the feeder calls the driver, since
 * calls from many threads slow each other down. */
#define READ_SIZE ((gsize) 256 * 1024)
#define SENT_FOR_A_THREAD ((gsize) 1 << 20)
#define MAX_SENT_SIZE ((gsize) 16 << 20)

/* Starting a copy costs as much as staging this many bytes. */
#define MIN_DIRECT_SIZE ((gsize) 16 * 1024)

/* Enough to keep the link busy. None waits for a later one, so no pool upstream can starve. */
#define MAX_LOANS 8

typedef struct {
  TkSource source;
  guint64 position;
  gsize size;
  gsize offset; /* in its run */
  int *failure;
  guint8 *to;
} Read;

/* A stretch of the slot that goes through one piece of staging memory. */
typedef struct {
  gsize offset;
  gsize size;
  guint first_read, end_read;
} Run;

/* Sources that the caller has lent until they are copied. */
typedef struct {
  TkCopier *copier;
  GDestroyNotify release;
  gpointer data;
} Loan;

struct _TkCopier {
  guint threads;
  TkGpuSlot *slot;

  /* Pinned bytes that are due in the slot. */
  struct {
    const TkPages *pages;
    const guint8 *from;
    gsize offset;
    gsize size;
  } copy;

  GArray *reads;
  GArray *runs;
  gboolean run_is_open; /* nothing else has been put behind the last one */

  GMutex lock;
  GCond loan_returned;
  guint loans;
};

static void
run_read (gpointer reads, gsize index, guint worker)
{
  const Read *read = (const Read *) reads + index;
  const int failure = tk_source_read (&read->source, read->position, read->size, read->to);

  if (failure)
    g_atomic_int_set (read->failure, failure);
}

/* Stages and sends some runs from @first on, and returns the one after them. */
static const Run *
send_runs (const TkCopier *copier, const Run *first, const Run *end)
{
  const gsize enough = MIN (copier->threads * SENT_FOR_A_THREAD, MAX_SENT_SIZE);
  Read *reads = (Read *) (void *) copier->reads->data;
  const Run *run = first;
  gsize size = 0;

  for (guint8 *to;
       run < end && size < enough && (to = tk_gpu_stage (copier->slot, run->offset, run->size));
       size += run++->size)
    for (guint i = run->first_read; i < run->end_read; i++)
      reads[i].to = to + reads[i].offset;
  if (run == first)
    return end; /* the GPU has failed */

  tk_workers_run ((guint) CLAMP (size / READ_SIZE, 1, copier->threads),
      run[-1].end_read - first->first_read, run_read, reads + first->first_read);
  tk_gpu_send_staged (copier->slot);
  return run;
}

static void
flush_pinned (TkCopier *copier)
{
  if (copier->copy.size > 0)
    tk_gpu_copy (copier->slot, copier->copy.offset, copier->copy.from, copier->copy.size, 0, 1);
  memset (&copier->copy, 0, sizeof copier->copy);
}

void
tk_copier_flush (TkCopier *copier)
{
  flush_pinned (copier);
  for (const Run *runs = (const Run *) (void *) copier->runs->data, *run = runs;
       run && run < runs + copier->runs->len;)
    run = send_runs (copier, run, runs + copier->runs->len);
  g_array_set_size (copier->runs, 0);
  g_array_set_size (copier->reads, 0);
  copier->run_is_open = FALSE;
}

static void
copy_pinned (TkCopier *copier, const TkPages *pages, const guint8 *from, gsize offset, gsize size)
{
  if (copier->copy.pages != pages ||
      from - copier->copy.from != (gssize) (offset - copier->copy.offset)) {
    flush_pinned (copier);
    copier->copy.pages = pages;
    copier->copy.from = from;
    copier->copy.offset = offset;
  }
  copier->copy.size = offset + size - copier->copy.offset;
}

/* Copies the end of a row, whole rows, and the start of a row. */
static void
copy_rows (TkGpuSlot *slot, const TkSource *source, guint64 position, gsize offset, gsize size)
{
  const gsize row_size = source->row_size ? source->row_size : source->size;

  while (size > 0) {
    const gsize column = position % row_size;
    const gsize width = MIN (size, row_size - column);
    const gsize rows = width == row_size ? size / row_size : 1;

    tk_gpu_copy (slot, offset, source->data + position / row_size * source->stride + column, width,
        source->stride, rows);
    position += width * rows;
    offset += width * rows;
    size -= width * rows;
  }
}

static Run *
find_run (TkCopier *copier, gsize offset)
{
  GArray *runs = copier->runs;

  if (!copier->run_is_open ||
      offset - g_array_index (runs, Run, runs->len - 1).offset >= TK_GPU_STAGING_SIZE)
    g_array_append_vals (runs, &(Run){ offset, .first_read = copier->reads->len }, 1);
  copier->run_is_open = TRUE;
  return &g_array_index (runs, Run, runs->len - 1);
}

static void
stage (TkCopier *copier, const TkCopy *copy)
{
  Read read = { *copy->source, copy->position, .failure = copy->failure };

  for (gsize done = 0; done < copy->size; done += read.size, read.position += read.size) {
    Run *run = find_run (copier, copy->offset + done);

    read.offset = copy->offset + done - run->offset;
    read.size = MIN (MIN (copy->size - done, READ_SIZE), TK_GPU_STAGING_SIZE - read.offset);
    g_array_append_val (copier->reads, read);
    run->size = read.offset + read.size;
    run->end_read = copier->reads->len;
  }
}

static gboolean
is_pinned (const TkSource *source)
{
  return source->pages && source->pages->unpin && source->size >= MIN_DIRECT_SIZE;
}

gboolean
tk_copier_is_direct (const TkSource *source)
{
  return is_pinned (source) || (source->kind == TK_SOURCE_DEVICE && source->size > 0);
}

void
tk_copier_add (TkCopier *copier, const TkCopy *copy)
{
  const TkSource *source = copy->source;

  /* A merged copy takes the gaps between its parts along, so nothing else may lie in one. */
  copier->slot = copy->slot;
  copier->run_is_open &= !tk_copier_is_direct (source);
  if (is_pinned (source) && source->row_size == 0) {
    copy_pinned (copier, source->pages, source->data + copy->position, copy->offset, copy->size);
    return;
  }

  flush_pinned (copier);
  if (tk_copier_is_direct (source))
    copy_rows (copy->slot, source, copy->position, copy->offset, copy->size);
  else
    stage (copier, copy);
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

  tk_gpu_after_copies (copier->slot, return_loan, g_memdup2 (&loan, sizeof loan));

  g_mutex_lock (&copier->lock);
  while (copier->loans > (release ? MAX_LOANS - 1 : 0))
    g_cond_wait (&copier->loan_returned, &copier->lock);
  g_mutex_unlock (&copier->lock);
}

TkCopier *
tk_copier_new (guint threads)
{
  TkCopier *copier = TK_NEW (TkCopier, threads, .reads = g_array_new (FALSE, FALSE, sizeof (Read)),
      .runs = g_array_new (FALSE, FALSE, sizeof (Run)));

  g_mutex_init (&copier->lock);
  g_cond_init (&copier->loan_returned);
  return copier;
}

void
tk_copier_free (TkCopier *copier)
{
  g_array_unref (copier->reads);
  g_array_unref (copier->runs);
  g_mutex_clear (&copier->lock);
  g_cond_clear (&copier->loan_returned);
  g_free (copier);
}
