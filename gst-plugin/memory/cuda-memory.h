/* memory:CUDAMemory, as cudaupload and the NVDEC decoders make it.
 *
 * GStreamer's CUDA library has an unstable API and may be absent, so it is never linked or loaded.
 * Its few functions are looked up once an element upstream has brought it into the process.
 */
#pragma once

#include <gst/gst.h>

#define GST_TREE_KECCAK_CUDA_FEATURE "memory:CUDAMemory"

/* The flag that maps @buffer on its device, or 0 if it is not all CUDA memory. */
GstMapFlags gst_tree_keccak_cuda_map_flag (GstBuffer *buffer);

/* From GStreamer 1.24 on, mapping does not wait for the work that fills the buffer. */
void gst_tree_keccak_cuda_await_producer (GstBuffer *buffer);

/* Answers a query for a CUDA context with the one that we hash in, so that the GPU need not switch
 * between two. Returns FALSE for any other query. */
gboolean gst_tree_keccak_cuda_answer_context (GstQuery *query, guint device);
