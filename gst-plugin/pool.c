#include "pool.h"

#include "plugin.h"

/* One being filled while one is on its way to the GPU. More are made as they are needed. */
#define MIN_BUFFERS 2

typedef struct {
  GstVideoBufferPool parent;
  TkPinFunction pin;
  int device;
  GstAllocationParams params;
} GstTreeKeccakPool;

typedef struct {
  GstVideoBufferPoolClass parent;
} GstTreeKeccakPoolClass;

static GType gst_tree_keccak_pool_get_type (void);
G_DEFINE_TYPE (GstTreeKeccakPool, gst_tree_keccak_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static GQuark
pages_quark (void)
{
  return g_quark_from_static_string ("treekeccak-pages");
}

const TkPages *
gst_tree_keccak_pool_find_pages (GstMemory *memory)
{
  if (memory && memory->parent)
    memory = memory->parent;
  return memory ? gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), pages_quark ()) : NULL;
}

static gboolean
gst_tree_keccak_pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  return GST_BUFFER_POOL_CLASS (gst_tree_keccak_pool_parent_class)->set_config (pool, config) &&
      gst_buffer_pool_config_get_allocator (config, NULL, &((GstTreeKeccakPool *) pool)->params);
}

/* The parent works out the size, the strides and the meta. Only its memory is exchanged. */
static GstFlowReturn
gst_tree_keccak_pool_alloc_buffer (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  const GstTreeKeccakPool *self = (GstTreeKeccakPool *) pool;
  const GstFlowReturn result = GST_BUFFER_POOL_CLASS (gst_tree_keccak_pool_parent_class)
                                   ->alloc_buffer (pool, buffer, params);

  if (result != GST_FLOW_OK)
    return result;

  const gsize size = gst_buffer_get_size (*buffer);
  g_autoptr (GError) error = NULL;
  TkPages *pages = tk_pages_new (self->params.prefix + size + self->params.padding, &error);

  if (!pages) {
    GST_WARNING_OBJECT (pool, "Keeping to ordinary memory: %s", error->message);
    return GST_FLOW_OK;
  }
  if (self->pin)
    self->pin (pages, self->device);

  GstMemory *memory = gst_memory_new_wrapped (0, pages->data, pages->size, self->params.prefix,
      size, pages, (GDestroyNotify) tk_pages_free);
  gst_mini_object_set_qdata (GST_MINI_OBJECT (memory), pages_quark (), pages, NULL);
  gst_buffer_replace_all_memory (*buffer, memory);
  return GST_FLOW_OK;
}

static void
gst_tree_keccak_pool_class_init (GstTreeKeccakPoolClass *klass)
{
  GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS (klass);

  pool_class->set_config = gst_tree_keccak_pool_set_config;
  pool_class->alloc_buffer = gst_tree_keccak_pool_alloc_buffer;
}

static void
gst_tree_keccak_pool_init (G_GNUC_UNUSED GstTreeKeccakPool *self)
{
}

void
gst_tree_keccak_pool_propose (GstQuery *query, const GstVideoInfo *info, const TkBackend *backend)
{
  g_autoptr (GstBufferPool) pool =
      gst_object_ref_sink (g_object_new (gst_tree_keccak_pool_get_type (), NULL));
  GstTreeKeccakPool *self = (GstTreeKeccakPool *) pool;
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GstCaps *caps;

  self->pin = backend->klass->pin;
  self->device = backend->device;

  gst_query_parse_allocation (query, &caps, NULL);
  gst_buffer_pool_config_set_params (config, caps, (guint) info->size, MIN_BUFFERS, 0);
  if (gst_buffer_pool_set_config (pool, config))
    gst_query_add_allocation_pool (query, pool, (guint) info->size, MIN_BUFFERS, 0);
}
