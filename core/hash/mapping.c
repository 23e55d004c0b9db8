#include "base/input.h"
#include "hash/backend.h"

#include "hash/workers.h"

#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

/* For less than this, setting up a mapping costs more than the copy. */
#define MIN_MAPPING_SIZE ((gsize) 4 << 20)

#define CACHE_SAMPLES 16

/* Removing the pages again is much of the work, so threads share it, a part each. */
#define PART_SIZE ((gsize) 32 << 20)

typedef struct {
  guint8 *data;
  gsize size;
  int fd;
  guint64 offset;
} Mapping;

static gboolean allowed;

/* For the signal handler. Of Mapping; set by one caller at a time. */
static GArray *current;
static int faulted;

/* Zeros take the file's place, so that the threads run to their end. Their digests are dropped. */
static void
take_bus_error (int number, siginfo_t *info, void *context)
{
  const GArray *mappings = g_atomic_pointer_get (&current);
  const int saved_errno = errno;

  for (guint i = 0; mappings && i < mappings->len; i++) {
    const Mapping *mapping = &g_array_index (mappings, Mapping, i);

    if ((guintptr) info->si_addr - (guintptr) mapping->data < mapping->size &&
        mmap (mapping->data, mapping->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
            0) != MAP_FAILED) {
      g_atomic_int_set (&faulted, TRUE);
      errno = saved_errno;
      return;
    }
  }
  (void) signal (number, SIG_DFL);
  (void) raise (number);
}

void
tk_mapping_allow (void)
{
  const struct sigaction action = { .sa_sigaction = take_bus_error, .sa_flags = SA_SIGINFO };

  allowed = sigaction (SIGBUS, &action, NULL) == 0;
}

/* Threads go through a mapping in no order, which suits memory but not a disk. mincore() would call
 * any file cached that we may not write to. */
static gboolean
is_cached (int fd, guint64 offset, guint64 size)
{
  struct statfs system;
  guint8 byte;
  const struct iovec one = { &byte, 1 };

  if (fstatfs (fd, &system) == 0 && system.f_type == TMPFS_MAGIC)
    return TRUE;
  for (guint64 i = 0; i < CACHE_SAMPLES; i++)
    if (preadv2 (
            fd, &one, 1, (off_t) (offset + (size - 1) / (CACHE_SAMPLES - 1) * i), RWF_NOWAIT) != 1)
      return FALSE;
  return TRUE;
}

/* Maps the messages from @first on that follow each other in one file. Returns the one after them.
 */
static gsize
map_run (TkMessage *messages, gsize first, gsize count, GArray *mappings)
{
  const TkSource start = messages[first].source;
  guint64 end = start.offset;
  gsize next = first;

  for (;
       next < count && messages[next].source.fd == start.fd && messages[next].source.offset == end;
       next++)
    end += messages[next].source.size;
  if (start.fd < 0 || end - start.offset < MIN_MAPPING_SIZE || end - start.offset > G_MAXSSIZE ||
      !is_cached (start.fd, start.offset, end - start.offset))
    return next;

  Mapping mapping = { .fd = start.fd,
    .offset = start.offset - start.offset % (guint64) getpagesize () };
  mapping.size = end - mapping.offset;
  mapping.data = mmap (NULL, mapping.size, PROT_READ, MAP_SHARED, start.fd, (off_t) mapping.offset);
  if (mapping.data == MAP_FAILED)
    return next;

  g_array_append_val (mappings, mapping);
  for (gsize i = first; i < next; i++) {
    TkSource *source = &messages[i].source;

    source->kind = TK_SOURCE_MEMORY;
    source->is_mapped = TRUE;
    source->data = mapping.data + (source->offset - mapping.offset);
  }
  return next;
}

static void
remove_part (gpointer parts, gsize index, guint worker)
{
  const Mapping *part = (const Mapping *) parts + index;

  (void) madvise (part->data, part->size, MADV_DONTNEED);
}

static void
remove_pages (const GArray *mappings, guint threads)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (Mapping));

  for (guint i = 0; i < mappings->len; i++) {
    const Mapping *whole = &g_array_index (mappings, Mapping, i);

    for (gsize at = 0; at < whole->size; at += PART_SIZE) {
      const Mapping part = { whole->data + at, MIN (PART_SIZE, whole->size - at) };

      g_array_append_val (parts, part);
    }
  }
  tk_workers_run (threads, parts->len, remove_part, parts->data);
}

/* Returns whether they showed the files' own bytes. A cut within the last page raises no signal. */
static gboolean
unmap_all (const GArray *mappings)
{
  gboolean sound = !g_atomic_int_get (&faulted);

  for (guint i = 0; i < mappings->len; i++) {
    const Mapping *mapping = &g_array_index (mappings, Mapping, i);
    struct stat status;

    sound = sound && fstat (mapping->fd, &status) == 0 &&
        (guint64) status.st_size >= mapping->offset + mapping->size;
    munmap (mapping->data, mapping->size);
  }
  return sound;
}

gboolean
tk_hash_files (TkBackend *backend, TkMessage *messages, gsize count, GError **error)
{
  g_autoptr (GArray) mappings = g_array_new (FALSE, FALSE, sizeof (Mapping));

  if (!allowed || count == 0 || !g_atomic_pointer_compare_and_exchange (&current, NULL, mappings))
    return tk_backend_hash (backend, messages, count, error);

  g_autofree TkMessage *mapped = g_memdup2 (messages, count * sizeof *messages);
  g_atomic_int_set (&faulted, FALSE);
  for (gsize first = 0; first < count;)
    first = map_run (mapped, first, count, mappings);

  const gboolean hashed = tk_backend_hash (backend, mapped, count, error);

  remove_pages (mappings, backend->threads);

  const gboolean sound = unmap_all (mappings);
  g_atomic_pointer_set (&current, NULL);

  /* Plain reads tell which messages the trouble is in, and what it is. */
  if (hashed && !sound)
    return tk_backend_hash (backend, messages, count, error);

  for (gsize i = 0; i < count; i++) {
    messages[i].digest = mapped[i].digest;
    messages[i].failure = mapped[i].failure;
    messages[i].hashed_by = mapped[i].hashed_by;
  }
  return hashed;
}

gboolean
tk_hash_input (TkInput *input, const TkShape *shape, TkBackendOptions options, TkDigest *digest,
    GError **error)
{
  TkMessage message = { tk_input_source (input, 0, input->size) };

  options.work = input->size + 1;
  g_autoptr (TkBackend) backend = tk_backend_new (shape, &options, error);
  if (!backend || !tk_hash_files (backend, &message, 1, error))
    return FALSE;
  *digest = message.digest;
  return !message.failure || tk_input_fail (input->path, message.failure, error);
}
