/* Frames in upstream's memory, which the sink pins where that is safe. A pinning that is stale
 * gives a wrong digest. Without TREEKECCAK_REQUIRE_GPU=1, only the digests are checked. */
#include "rig.h"

#include "gpu-required.h"

#include <gst/allocators/allocators.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CAPS "video/x-raw,format=GRAY8,width=1000,height=300"
#define FRAME_SIZE ((gsize) 300000)
#define CAMERA_BUFFERS 4

static int pinned; /* atomic */

static void
count_pinning (GstDebugCategory *category, GstDebugLevel level, const char *file,
    const char *function, int line, GObject *object, GstDebugMessage *message, gpointer data)
{
  g_atomic_int_add (&pinned, g_str_has_prefix (gst_debug_message_get (message), "pinned "));
}

/* Each frame is a segment. */
static Rig *
start (void)
{
  Rig *rig = rig_new ("segment-size=300000 durable=false", FALSE);

  if (is_gpu_required ()) {
    gst_debug_remove_log_function_by_data (NULL);
    gst_debug_add_log_function (count_pinning, NULL, NULL);
    gst_debug_set_threshold_for_name ("treekeccak*", GST_LEVEL_DEBUG);
  }
  rig_start (rig, CAPS);
  return rig;
}

static void
paint (GstBuffer *frame)
{
  g_autoptr (GstBuffer) picture = rig_buffer (FRAME_SIZE);
  GstMapInfo map;

  fail_unless (gst_buffer_map (frame, &map, GST_MAP_WRITE));
  gst_buffer_extract (picture, 0, map.data, FRAME_SIZE);
  gst_buffer_unmap (frame, &map);
}

/* Returns when the sink has let go of @frame. */
static void
show (Rig *rig, GstBuffer *frame)
{
  const GstMemory *memory = gst_buffer_peek_memory (frame, 0);

  paint (frame);
  fail_unless_equals_int (rig_push (rig, gst_buffer_ref (frame)), GST_FLOW_OK);
  while (GST_MINI_OBJECT_REFCOUNT_VALUE (frame) > 1 || GST_MINI_OBJECT_REFCOUNT_VALUE (memory) > 1)
    g_usleep (100);
}

static void
show_often (Rig *rig, GstBuffer *frame)
{
  for (int i = 0; i < 4; i++)
    show (rig, frame);
}

static void
finish (Rig *rig, int pinnings)
{
  gst_structure_free (rig_finish (rig));
  fail_unless_equals_string (rig_verdict (rig), "intact");
  if (is_gpu_required ())
    fail_unless_equals_int (g_atomic_int_get (&pinned), pinnings);
}

GST_START_TEST (test_memory_that_is_freed_and_mapped_again)
{
  g_autoptr (Rig) rig = start ();
  g_autoptr (GHashTable) addresses = g_hash_table_new (NULL, NULL);

  mallopt (M_MMAP_THRESHOLD, FRAME_SIZE / 2);
  mallopt (M_TRIM_THRESHOLD, 0);
  for (int i = 0; i < 20; i++) {
    g_autoptr (GstBuffer) frame = gst_buffer_new_allocate (NULL, 200 * FRAME_SIZE, NULL);

    gst_buffer_set_size (frame, FRAME_SIZE);
    g_hash_table_add (addresses, gst_buffer_peek_memory (frame, 0));
    show_often (rig, frame);
  }
  fail_if (is_gpu_required () && g_hash_table_size (addresses) == 20, "No address came twice");
  finish (rig, 20);
}
GST_END_TEST

GST_START_TEST (test_wrapped_memory_whose_pages_are_replaced)
{
  g_autoptr (Rig) rig = start ();
  const int rights = PROT_READ | PROT_WRITE, kind = MAP_PRIVATE | MAP_ANONYMOUS;
  void *data = mmap (NULL, FRAME_SIZE, rights, kind, -1, 0);
  g_autoptr (GstBuffer) frame =
      gst_buffer_new_wrapped_full (0, data, FRAME_SIZE, 0, FRAME_SIZE, NULL, NULL);

  for (int i = 0; i < 3; i++) {
    show_often (rig, frame);
    fail_unless (mmap (data, FRAME_SIZE, rights, kind | MAP_FIXED, -1, 0) == data);
  }
  finish (rig, 0);
  munmap (data, FRAME_SIZE);
}
GST_END_TEST

/* They share the page where one ends and the next begins, and each outlives the one before. */
GST_START_TEST (test_neighbours_on_the_heap)
{
  g_autoptr (Rig) rig = start ();
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  mallopt (M_MMAP_THRESHOLD, 4 * FRAME_SIZE);
  for (int i = 0; i < 6; i++)
    g_ptr_array_add (frames, gst_buffer_new_allocate (NULL, FRAME_SIZE, NULL));
  for (; frames->len > 0; g_ptr_array_remove_index (frames, 0))
    for (guint i = 0; i < frames->len; i++)
      show_often (rig, frames->pdata[i]);
  finish (rig, 6);
}
GST_END_TEST

/* After a fork, a write moves a private page unless the kernel knows that it is pinned. */
GST_START_TEST (test_host_that_forks)
{
  g_autoptr (Rig) rig = start ();
  g_autoptr (GstBuffer) frame = gst_buffer_new_allocate (NULL, FRAME_SIZE, NULL);

  show_often (rig, frame);

  const pid_t child = fork ();
  if (child == 0)
    _exit (pause ());
  fail_unless (child > 0);
  show_often (rig, frame);
  kill (child, SIGKILL);
  waitpid (child, NULL, 0);
  finish (rig, 1);
}
GST_END_TEST

GST_START_TEST (test_dmabuf_that_is_mapped_anew_for_each_frame)
{
  g_autoptr (Rig) rig = start ();
  g_autoptr (GstAllocator) allocator = gst_dmabuf_allocator_new ();

  for (int i = 0; i < 3; i++) {
    g_autoptr (GstBuffer) frame = gst_buffer_new ();
    const int fd = memfd_create ("frame", MFD_CLOEXEC);

    fail_unless_equals_int (ftruncate (fd, FRAME_SIZE), 0);
    gst_buffer_append_memory (frame, gst_dmabuf_allocator_alloc (allocator, fd, FRAME_SIZE));
    show_often (rig, frame);
  }
  finish (rig, 3);
}
GST_END_TEST

/* Were the sink to keep four frames until a fifth comes, this would wait for ever. */
GST_START_TEST (test_camera_of_four_buffers_never_starves)
{
  g_autoptr (Rig) rig = start ();
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, NULL, FRAME_SIZE, CAMERA_BUFFERS, CAMERA_BUFFERS);
  fail_unless (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  for (int i = 0; i < 100; i++) {
    GstBuffer *frame;

    fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &frame, NULL), GST_FLOW_OK);
    paint (frame);
    fail_unless_equals_int (rig_push (rig, frame), GST_FLOW_OK);
  }
  finish (rig, CAMERA_BUFFERS);
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST

static Suite *
pinning_suite (void)
{
  Suite *suite = suite_create ("pinning");
  TCase *cases = tcase_create ("upstream");

  suite_add_tcase (suite, cases);
  tcase_add_test (cases, test_memory_that_is_freed_and_mapped_again);
  tcase_add_test (cases, test_wrapped_memory_whose_pages_are_replaced);
  tcase_add_test (cases, test_neighbours_on_the_heap);
  tcase_add_test (cases, test_host_that_forks);
  tcase_add_test (cases, test_dmabuf_that_is_mapped_anew_for_each_frame);
  tcase_add_test (cases, test_camera_of_four_buffers_never_starves);
  return suite;
}

GST_CHECK_MAIN (pinning)
