/* Pools hand the same few buffers round, so it pays to pin them: the GPU then reads each frame
 * where it lies. A pinning that outlived its pages would hash whatever they held last. So it ends
 * before its memory is freed, and is made only where the pages cannot change until then. */
#include "memory.h"

#include "plugin.h"

#include <gst/allocators/allocators.h>
#include <sys/mman.h>
#include <unistd.h>

/* Smaller frames are copied as fast as their DMA could be started. */
#define MIN_SIZE ((gsize) 256 * 1024)

/* Pinned memory cannot be swapped, so upstream's takes at most this part of the RAM. */
#define RAM_DIVISOR 8

/* GStreamer's own allocator puts the data behind the GstMemory, with this much more at most. */
#define MAX_HEADER_SIZE 256

#define PINNING_QUARK g_quark_from_static_string ("treekeccak-pinning")

typedef enum {
  STATE_SEEN, /* once, and perhaps never again */
  STATE_TRIED,
  STATE_PINNED,
} State;

typedef struct {
  int state;        /* atomic */
  TkPages view;     /* of all of the memory */
  gboolean is_ours; /* from our pool */
  gboolean is_twin; /* the view is a mapping of our own */
  gboolean is_counted;
  TkPinFunction pin;
  int device;
} Pinning;

static _Atomic guint64 pinned_size;

static void
pinning_free (gpointer data)
{
  g_autofree Pinning *pinning = data;

  if (pinning->view.unpin)
    pinning->view.unpin (&pinning->view);
  if (pinning->is_twin)
    munmap (pinning->view.data, pinning->view.size);
  if (pinning->is_counted)
    pinned_size -= pinning->view.size;
}

static Pinning *
attach (GstMemory *memory, Pinning pinning)
{
  Pinning *attached = g_memdup2 (&pinning, sizeof pinning);

  gst_mini_object_set_qdata (GST_MINI_OBJECT (memory), PINNING_QUARK, attached, pinning_free);
  return attached;
}

/* The owner of wrapped memory may map other pages into its place, so that does not count. */
static gboolean
is_plain (const GstMemory *memory, const guint8 *start)
{
  return gst_memory_is_type ((GstMemory *) memory, GST_ALLOCATOR_SYSMEM) &&
      (guintptr) start - (guintptr) memory <= MAX_HEADER_SIZE + memory->align;
}

static gboolean
count_in (Pinning *pinning)
{
  const guint64 ram = (guint64) sysconf (_SC_PHYS_PAGES) * (guint64) sysconf (_SC_PAGESIZE);

  pinning->is_counted = pinned_size + pinning->view.size <= ram / RAM_DIVISOR;
  if (pinning->is_counted)
    pinned_size += pinning->view.size;
  return pinning->is_counted;
}

/* GStreamer maps a camera's dmabuf anew for each frame, so the GPU gets a mapping that stays. */
static gboolean
map_twin (GstMemory *memory, Pinning *pinning)
{
  void *data = mmap (NULL, pinning->view.size, PROT_READ | PROT_WRITE, MAP_SHARED,
      gst_dmabuf_memory_get_fd (memory), 0);

  pinning->is_twin = data != MAP_FAILED;
  pinning->view.data = data;
  return pinning->is_twin;
}

static void
pin (gpointer data, gpointer unused)
{
  g_autoptr (GstMemory) memory = data;
  Pinning *pinning = gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), PINNING_QUARK);

  if (GST_MINI_OBJECT_REFCOUNT_VALUE (memory) == 1 || (!pinning->is_ours && !count_in (pinning)))
    return;
  if (!gst_is_dmabuf_memory (memory) || map_twin (memory, pinning))
    pinning->pin (&pinning->view, pinning->device);
  GST_DEBUG ("%s %zu bytes of upstream's memory", pinning->view.unpin ? "pinned" : "cannot pin",
      pinning->view.size);
  if (pinning->view.unpin)
    g_atomic_int_set (&pinning->state, STATE_PINNED);
}

/* It takes as long as staging a frame or two, which no stream should wait for. */
static void
pin_later (GstMemory *memory, Pinning *pinning, const TkBackend *backend)
{
  static GThreadPool *pinner;

  if (!pinner)
    pinner = g_thread_pool_new (pin, NULL, 1, FALSE, NULL);
  pinning->pin = backend->klass->pin;
  pinning->device = backend->device;
  g_atomic_int_set (&pinning->state, STATE_TRIED);
  g_thread_pool_push (pinner, gst_memory_ref (memory), NULL);
}

void
gst_tree_keccak_pinning_adopt (GstMemory *memory, TkPages *pages)
{
  attach (memory, (Pinning){ pages->unpin ? STATE_PINNED : STATE_SEEN, *pages, .is_ours = TRUE });
  pages->unpin = NULL;
}

/* All of the memory of @map, if it is pinned. @start is where that has been mapped. */
static const TkPages *
sight (const GstMapInfo *map, guint8 *start, gboolean is_pooled, const TkBackend *gpu)
{
  static GMutex lock;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstMemory *memory = map->memory->parent ? map->memory->parent : map->memory;
  Pinning *pinning = gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), PINNING_QUARK);
  const gboolean comes_round = pinning || is_pooled;

  if (!pinning && memory->maxsize >= MIN_SIZE &&
      (is_plain (memory, start) || gst_is_dmabuf_memory (memory)))
    pinning = attach (memory, (Pinning){ STATE_SEEN, { start, memory->maxsize } });
  if (pinning && comes_round && g_atomic_int_get (&pinning->state) == STATE_SEEN)
    pin_later (memory, pinning, gpu);
  return pinning && g_atomic_int_get (&pinning->state) == STATE_PINNED ? &pinning->view : NULL;
}

void
gst_tree_keccak_pinning_find (const GstVideoFrame *frame, const TkBackend *gpu, TkSource *planes)
{
  const GstMemory *latest = NULL;
  const TkPages *pages = NULL;

  for (guint plane = 0; gpu->klass->pin && plane < GST_VIDEO_FRAME_N_PLANES (frame); plane++) {
    const GstMapInfo *map = &frame->map[frame->meta ? plane : 0];
    guint8 *start = map->data - map->memory->offset;

    if (map->memory != latest)
      pages = sight (map, start, frame->buffer->pool != NULL, gpu);
    latest = map->memory;
    if (pages) {
      planes[plane].pages = pages;
      planes[plane].data = pages->data + (planes[plane].data - start);
    }
  }
}
