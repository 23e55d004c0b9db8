/* The kinds of memory that the GPU reads frames from without a copy by the CPU. */
#pragma once

#include "hash/backend.h"

#include <gst/gst.h>
#include <gst/video/video.h>

/* In pool.c. A pool of video buffers in pinned memory, which the GPU reads without the CPU's help.
 */

/* Adds a pool and its allocator to @query. They and their buffers may outlive @backend. */
void gst_tree_keccak_pool_propose (
    GstQuery *query, const GstVideoInfo *info, const TkBackend *backend);

/* In pinning.c. Pins the memory that comes again and again, be it from that pool or upstream's. */

/* Says that @memory is all of @pages, and takes their pinning over if they have one. */
void gst_tree_keccak_pinning_adopt (GstMemory *memory, TkPages *pages);

/* Points each of the frame's @planes to pinned memory where it can. Else it may have the memory
 * pinned for the next time: at once if it is from a pool, and otherwise when it has come twice. */
void gst_tree_keccak_pinning_find (
    const GstVideoFrame *frame, const TkBackend *gpu, TkSource *planes);

/* In cuda-memory.c. memory:CUDAMemory, as cudaupload and the NVDEC decoders make it.
 *
 * GStreamer's CUDA library has an unstable API and may be absent, so it is never linked or loaded.
 * Its few functions are looked up once an element upstream has brought it into the process.
 */
#define GST_TREE_KECCAK_CUDA_FEATURE "memory:CUDAMemory"

/* The flag that maps @buffer on its device, or 0 if it is not all CUDA memory. */
GstMapFlags gst_tree_keccak_cuda_map_flag (GstBuffer *buffer);

/* From GStreamer 1.24 on, mapping does not wait for the work that fills the buffer. */
void gst_tree_keccak_cuda_await_producer (GstBuffer *buffer);

/* Answers a query for a CUDA context with the one that we hash in, so that the GPU need not switch
 * between two. Returns FALSE for any other query. */
gboolean gst_tree_keccak_cuda_answer_context (GstQuery *query, guint device);
