#include "memory.h"

#include "plugin.h"

/* One being filled while one is on its way to the GPU. More are made as they are needed. */
#define MIN_BUFFERS 2

typedef struct {
  GstAllocator parent;
  TkPinFunction pin;
  int device;
} GstTreeKeccakAllocator;

typedef GstAllocatorClass GstTreeKeccakAllocatorClass;

static GType gst_tree_keccak_allocator_get_type (void);
G_DEFINE_TYPE (GstTreeKeccakAllocator, gst_tree_keccak_allocator, GST_TYPE_ALLOCATOR)

/* To all others the pages are system memory, which GStreamer maps, shares and frees itself. */
static GstMemory *
gst_tree_keccak_allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  const GstTreeKeccakAllocator *self = (GstTreeKeccakAllocator *) allocator;
  g_autoptr (GError) error = NULL;
  TkPages *pages = tk_pages_new (params->prefix + size + params->padding, &error);

  if (!pages) {
    GST_WARNING_OBJECT (allocator, "Keeping to ordinary memory: %s", error->message);
    return gst_allocator_alloc (NULL, size, params);
  }
  if (self->pin)
    self->pin (pages, self->device);

  GstMemory *memory = gst_memory_new_wrapped (params->flags, pages->data, pages->size,
      params->prefix, size, pages, (GDestroyNotify) tk_pages_free);
  gst_tree_keccak_pinning_adopt (memory, pages);
  return memory;
}

static void
gst_tree_keccak_allocator_class_init (GstTreeKeccakAllocatorClass *klass)
{
  klass->alloc = gst_tree_keccak_allocator_alloc;
}

static void
gst_tree_keccak_allocator_init (GstTreeKeccakAllocator *self)
{
  self->parent.mem_type = GST_ALLOCATOR_SYSMEM;
}

/* Upstream configures the pool anew, with the allocator that it finds in the query. */
void
gst_tree_keccak_pool_propose (GstQuery *query, const GstVideoInfo *info, const TkBackend *backend)
{
  g_autoptr (GstAllocator) allocator =
      gst_object_ref_sink (g_object_new (gst_tree_keccak_allocator_get_type (), NULL));
  g_autoptr (GstBufferPool) pool = gst_video_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstCaps *caps;

  ((GstTreeKeccakAllocator *) allocator)->pin = backend->klass->pin;
  ((GstTreeKeccakAllocator *) allocator)->device = backend->device;
  gst_query_parse_allocation (query, &caps, NULL);
  gst_buffer_pool_config_set_params (config, caps, (guint) info->size, MIN_BUFFERS, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  if (gst_buffer_pool_set_config (pool, config)) {
    gst_query_add_allocation_pool (query, pool, (guint) info->size, MIN_BUFFERS, 0);
    gst_query_add_allocation_param (query, allocator, NULL);
  }
}
