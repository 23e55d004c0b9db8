/* Finds the visible bytes of a raw picture, wherever its memory is. */
#pragma once

#include "record/recorder.h"

#include <gst/video/video.h>

#define GST_TREE_KECCAK_MAX_GROUP_SIZE 16

typedef struct {
  GstVideoInfo info;
  gsize row_size[GST_VIDEO_MAX_PLANES];
  gsize rows[GST_VIDEO_MAX_PLANES];

  /* For a packed row that ends in a partly visible group of pixels: the bits of it that count. */
  gsize mask_size;
  guint8 mask[GST_TREE_KECCAK_MAX_GROUP_SIZE];
} GstTreeKeccakVideoLayout;

gboolean gst_tree_keccak_video_layout_from_caps (
    GstTreeKeccakVideoLayout *layout, const GstCaps *caps, GError **error);

/* Fills in up to a source for each plane, which are in device memory only for a @gpu.
 * Returns what keeps them valid until gst_tree_keccak_picture_close(), which any thread may call;
 * or NULL. */
gpointer gst_tree_keccak_picture_open (const GstTreeKeccakVideoLayout *layout, GstBuffer *buffer,
    const TkBackend *gpu, TkSource *planes, guint *count);
void gst_tree_keccak_picture_close (gpointer picture);
