#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <sys/stat.h>

#define SKIP_SIZE ((guint64) 1 << 20)

/* A range that a thread of its own is reading. */
typedef struct TkReadAhead {
  GThread *thread; /* or NULL */
  TkRange range;
  TkPages *pages;
  gssize got;
} ReadAhead;

gboolean
tk_input_fail (const char *path, int failure, GError **error)
{
  return tk_fail_to (error, TK_ERROR_READ, "read", path, "%s", tk_source_strerror (failure));
}

gboolean
tk_input_refresh (TkInput *input, GError **error)
{
  struct stat status;

  if (input->stream)
    return TRUE;
  if (fstat (input->fd, &status) != 0)
    return tk_input_fail (input->path, errno, error);
  if (S_ISBLK (status.st_mode))
    status.st_size = lseek (input->fd, 0, SEEK_END);
  else if (!S_ISREG (status.st_mode))
    return tk_input_fail (input->path, S_ISDIR (status.st_mode) ? EISDIR : ESPIPE, error);

  input->size = (guint64) status.st_size - MIN (input->taken_off, (guint64) status.st_size);
  return status.st_size >= 0 || tk_input_fail (input->path, errno, error);
}

TkInput *
tk_input_new (GInputStream *stream, const char *name, TkMeter *meter)
{
  TkInput *input = TK_NEW (TkInput, g_strdup (name), -1, .meter = meter);

  g_mutex_init (&input->lock);
  g_set_object (&input->stream, stream);
  input->can_seek = !stream ||
      (G_IS_SEEKABLE (stream) && g_seekable_seek (G_SEEKABLE (stream), 0, G_SEEK_END, NULL, NULL));
  if (stream && input->can_seek)
    input->size = input->position = (guint64) g_seekable_tell (G_SEEKABLE (stream));
  return input;
}

TkInput *
tk_input_of_bytes (GBytes *bytes, const char *name)
{
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (bytes);

  return tk_input_new (stream, name, NULL);
}

static TkInput *
open_remote (const char *path, TkMeter *meter, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GInputStream) stream =
      tk_remote_open (path, meter ? meter->cancellable : NULL, &failure);

  if (!stream)
    tk_fail_to (error, TK_ERROR_READ, "read", path, "%s", failure->message);
  return stream ? tk_input_new (stream, path, meter) : NULL;
}

TkInput *
tk_input_open (const char *path, TkMeter *meter, GError **error)
{
  if (tk_is_remote (path))
    return open_remote (path, meter, error);

  g_autoptr (TkInput) input = tk_input_new (NULL, path, meter);

  input->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  return (input->fd < 0 ? tk_input_fail (path, errno, error) : tk_input_refresh (input, error))
      ? g_steal_pointer (&input)
      : NULL;
}

TkInput *
tk_input_open_stream (const char *path, TkMeter *meter, GError **error)
{
  if (tk_is_remote (path))
    return open_remote (path, meter, error);

  const int fd =
      g_str_equal (path, "-") ? dup (STDIN_FILENO) : open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  g_autoptr (GInputStream) stream = fd < 0 ? NULL : g_unix_input_stream_new (fd, TRUE);

  return stream || tk_input_fail (path, errno, error) ? tk_input_new (stream, path, meter) : NULL;
}

static void
wait_for_read_ahead (TkInput *input)
{
  if (input->ahead && input->ahead->thread)
    g_thread_join (g_steal_pointer (&input->ahead->thread));
}

void
tk_input_free (TkInput *input)
{
  wait_for_read_ahead (input);
  if (input->ahead)
    tk_pages_free (input->ahead->pages);
  g_free (input->ahead);
  if (input->fd >= 0)
    close (input->fd);
  g_clear_object (&input->stream);
  g_mutex_clear (&input->lock);
  tk_pages_free (input->pages);
  g_free (input->path);
  g_free (input);
}

int
tk_input_count (TkInput *input, gsize bytes)
{
  TkMeter *meter = input ? input->meter : NULL;

  if (!meter)
    return 0;
  meter->done += bytes;
  tk_meter_tick (meter);
  return g_cancellable_is_cancelled (meter->cancellable) ? ECANCELED : 0;
}

/* Returns how many bytes the stream had at @offset, or -1. */
static gssize
pull (TkInput *input, guint64 offset, gsize size, guint8 *to, GError **error)
{
  GCancellable *cancellable = input->meter ? input->meter->cancellable : NULL;
  gboolean ok = TRUE;
  gssize skipped = 1;
  gsize got = 0;

  if (input->can_seek && offset >= input->size)
    return 0;
  if (input->can_seek && offset != input->position) {
    ok = g_seekable_seek (
        G_SEEKABLE (input->stream), (goffset) offset, G_SEEK_SET, cancellable, error);
    input->position = ok ? offset : G_MAXUINT64;
  } else if (offset < input->position) {
    ok = tk_fail (error, TK_ERROR_READ, "This takes a stream that can seek");
  }
  while (ok && skipped > 0 && input->position < offset) {
    skipped = g_input_stream_skip (
        input->stream, MIN (offset - input->position, SKIP_SIZE), cancellable, error);
    input->position += (guint64) MAX (skipped, 0);
    ok = skipped >= 0;
  }
  if (ok && input->position == offset && size > 0)
    ok = g_input_stream_read_all (input->stream, to, size, &got, cancellable, error);
  input->position += got;
  if (!input->can_seek)
    input->size = input->position;
  return ok ? (gssize) got : -1;
}

static gssize
pull_into (TkInput *input, TkRange range, TkPages **pages, GError **error)
{
  if (*pages && (*pages)->size < range.size)
    g_clear_pointer (pages, tk_pages_free);
  if (!*pages && !(*pages = tk_pages_new (range.size, error)))
    return -1;

  g_mutex_lock (&input->lock);
  const gssize got = pull (input, range.offset, range.size, (*pages)->data, error);
  g_mutex_unlock (&input->lock);
  return got;
}

/* The fault of a remote file stays, so the next read finds it again. */
static gpointer
read_ahead (gpointer data)
{
  TkInput *input = data;

  input->ahead->got = pull_into (input, input->ahead->range, &input->ahead->pages, NULL);
  return NULL;
}

void
tk_input_hold_next (TkInput *input, TkRange range)
{
  if (!input->stream || !input->can_seek || !tk_is_remote (input->path) ||
      range.offset >= input->size)
    return;

  wait_for_read_ahead (input);
  input->ahead = input->ahead ? input->ahead : g_new0 (ReadAhead, 1);
  *input->ahead = (ReadAhead){ NULL, range, input->ahead->pages, -1 };
  input->ahead->thread = g_thread_try_new ("tk-read-ahead", read_ahead, input, NULL);
}

gboolean
tk_input_hold (TkInput *input, TkRange range, GError **error)
{
  g_autoptr (GError) failure = NULL;
  ReadAhead *ahead = input->ahead;
  gssize got;

  if (!input->stream)
    return TRUE;

  wait_for_read_ahead (input);
  if (ahead && ahead->got >= 0 && ahead->range.offset == range.offset &&
      ahead->range.size == range.size) {
    TkPages *filled = ahead->pages;

    got = ahead->got;
    *ahead = (ReadAhead){ .pages = input->pages, .got = -1 };
    input->pages = filled;
  } else {
    got = pull_into (input, range, &input->pages, &failure);
  }
  input->held = (TkRange){ range.offset, (guint64) MAX (got, 0) };
  return got >= 0 || tk_fail_to (error, TK_ERROR_READ, "read", input->path, "%s", failure->message);
}

gboolean
tk_input_holds (const TkInput *input, TkRange range)
{
  return input->pages && range.offset >= input->held.offset &&
      range.offset + range.size <= input->held.offset + input->held.size;
}

int
tk_input_read_stream (TkInput *input, guint64 offset, gsize size, guint8 *to)
{
  if (tk_input_holds (input, (TkRange){ offset, size })) {
    memcpy (to, input->pages->data + (offset - input->held.offset), size);
    return 0;
  }

  g_mutex_lock (&input->lock);
  const gssize got = pull (input, offset, size, to, NULL);
  g_mutex_unlock (&input->lock);
  return got < 0 ? (input->can_seek ? EIO : ESPIPE) : (gsize) got < size ? TK_SOURCE_SHRANK : 0;
}

/* Bytes that need the patch have no descriptor, so that they are not mapped. */
TkSource
tk_input_source (TkInput *input, guint64 offset, guint64 size)
{
  const TkPatch *patch = &input->patch;
  const gboolean is_patched = offset < patch->offset + patch->size && patch->offset < offset + size;

  return (TkSource){ TK_SOURCE_FILE, size, .input = input, .fd = is_patched ? -1 : input->fd,
    .offset = offset };
}

gboolean
tk_input_read (TkInput *input, guint64 offset, gsize size, void *to, GError **error)
{
  const TkSource source = tk_input_source (input, offset, size);
  const int failure = tk_source_read (&source, 0, size, to);

  return !failure || tk_input_fail (input->path, failure, error);
}

gboolean
tk_input_check_network (TkInput *input, GError **error)
{
  wait_for_read_ahead (input);

  const GError *fault = tk_remote_find_fault (input->stream);
  return !fault || tk_fail_to (error, TK_ERROR_READ, "read", input->path, "%s", fault->message);
}

gboolean
tk_input_has_at (TkInput *input, guint64 offset, const char *expected, gsize size)
{
  guint8 found[16];

  return tk_input_read (input, offset, size, found, NULL) && memcmp (found, expected, size) == 0;
}

GBytes *
tk_read_small_file (const char *path, guint64 limit, GError **error)
{
  if (tk_is_remote (path)) {
    tk_fail_to (error, TK_ERROR_READ, "read", "a URL", "Keys and certificates must be local files");
    return NULL;
  }

  g_autoptr (TkInput) input = tk_input_open (path, NULL, error);
  const gsize size = input && input->size <= limit ? input->size : 0;
  g_autofree guint8 *bytes = g_malloc (size + 1);

  return input && tk_input_read (input, 0, size, bytes, error)
      ? g_bytes_new_take (g_steal_pointer (&bytes), size)
      : NULL;
}
