#include "memory.h"

#include <dlfcn.h>

#define LIBRARY "libgstcuda-1.0.so.0"
#define MEMORY_TYPE "gst.cuda.memory"
#define CONTEXT_TYPE "gst.cuda.context"
#define MAP_CUDA ((GstMapFlags) (GST_MAP_FLAG_LAST << 1))

typedef struct {
  GstObject *(*wrap_context) (gpointer context, int device);
  GstContext *(*new_context) (GstObject *wrapped);
  void (*sync_memory) (GstMemory *memory);
} Library;

/* Call it only once there is a sign that the library is loaded. Any function may be NULL. */
static const Library *
get_library (void)
{
  static Library library;
  static gsize looked;

  if (g_once_init_enter (&looked)) {
    void *handle = dlopen (LIBRARY, RTLD_LAZY | RTLD_NOLOAD);

    if (handle) {
      library.wrap_context = dlsym (handle, "gst_cuda_context_new_wrapped");
      library.new_context = dlsym (handle, "gst_context_new_cuda_context");
      library.sync_memory = dlsym (handle, "gst_cuda_memory_sync");
    }
    g_once_init_leave (&looked, TRUE);
  }
  return &library;
}

GstMapFlags
gst_tree_keccak_cuda_map_flag (GstBuffer *buffer)
{
  const guint count = gst_buffer_n_memory (buffer);

  for (guint i = 0; i < count; i++)
    if (!gst_memory_is_type (gst_buffer_peek_memory (buffer, i), MEMORY_TYPE))
      return 0;
  return count > 0 ? MAP_CUDA : 0;
}

void
gst_tree_keccak_cuda_await_producer (GstBuffer *buffer)
{
  const Library *library = get_library ();

  for (guint i = 0; library->sync_memory && i < gst_buffer_n_memory (buffer); i++)
    library->sync_memory (gst_buffer_peek_memory (buffer, i));
}

/* A wrapper destroys its context when it goes, so each is kept for the life of the process. */
static GstContext *
get_context (guint device)
{
  static GMutex lock;
  static GHashTable *contexts;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  const Library *library = get_library ();

  if (!contexts)
    contexts = g_hash_table_new (NULL, NULL);

  GstContext *context = g_hash_table_lookup (contexts, GUINT_TO_POINTER (device));
  if (context || !library->wrap_context || !library->new_context)
    return context;

  gpointer primary = tk_backend_cuda_context (device);
  g_autoptr (GstObject) wrapped = primary ? library->wrap_context (primary, (int) device) : NULL;
  if (!wrapped)
    return NULL;

  context = library->new_context (wrapped);
  GST_OBJECT_FLAG_SET (wrapped, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  GST_MINI_OBJECT_FLAG_SET (context, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  g_hash_table_insert (contexts, GUINT_TO_POINTER (device), context);
  return context;
}

gboolean
gst_tree_keccak_cuda_answer_context (GstQuery *query, guint device)
{
  const char *type = NULL;

  gst_query_parse_context_type (query, &type);
  GstContext *context = g_strcmp0 (type, CONTEXT_TYPE) == 0 ? get_context (device) : NULL;
  if (context)
    gst_query_set_context (query, context);
  return context != NULL;
}
