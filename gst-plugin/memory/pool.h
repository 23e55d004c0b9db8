/* A pool of video buffers in pinned memory, which the GPU reads without the CPU's help. */
#pragma once

#include "hash/backend.h"

#include <gst/video/video.h>

/* Adds a pool and its allocator to an ALLOCATION query. They and their buffers may outlive
 * @backend. */
void gst_tree_keccak_pool_propose (
    GstQuery *query, const GstVideoInfo *info, const TkBackend *backend);

/* The pages that hold @memory, if it is from such a pool. */
const TkPages *gst_tree_keccak_pool_find_pages (GstMemory *memory);
