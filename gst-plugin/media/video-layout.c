#include "video-layout.h"

#include "memory/memory.h"

#define V210_GROUP_PIXELS 6
#define V210_GROUP_SIZE 16

typedef struct {
  GstVideoFrame frame;
  guint8 *masked; /* a copy of its one plane, where the layout has a mask */
} Picture;

/* Three samples of 10 bits fill each word, in the order Cb Y Cr Y of any 4:2:2 format. */
static void
lay_out_v210 (GstTreeKeccakVideoLayout *layout)
{
  const gsize width = (gsize) layout->info.width, rest = width % V210_GROUP_PIXELS;

  layout->row_size[0] = (width + V210_GROUP_PIXELS - 1) / V210_GROUP_PIXELS * V210_GROUP_SIZE;
  layout->rows[0] = (gsize) layout->info.height;
  layout->mask_size = rest > 0 ? V210_GROUP_SIZE : 0;

  for (gsize sample = 0; sample < 12; sample++) {
    const gsize first_pixel = sample % 2 ? sample / 2 : sample / 4 * 2;
    const gsize first_bit = 32 * (sample / 3) + 10 * (sample % 3);

    for (gsize bit = first_bit; first_pixel < rest && bit < first_bit + 10; bit++)
      layout->mask[bit / 8] |= 1 << bit % 8;
  }
}

static gboolean
lay_out_components (GstTreeKeccakVideoLayout *layout)
{
  const GstVideoInfo *info = &layout->info;
  const GstVideoFormatInfo *format = info->finfo;

  if (format->n_components == 0 || GST_VIDEO_FORMAT_INFO_IS_TILED (format) ||
      GST_VIDEO_FORMAT_INFO_HAS_PALETTE (format))
    return FALSE;

  for (guint component = 0; component < format->n_components; component++) {
    const gsize step = (gsize) format->pixel_stride[component];
    const guint plane = format->plane[component];

    /* Two fields share out the subsampled rows in pairs. Whether a last odd row has its partner
     * depends on who made the frame. */
    if (step == 0 ||
        (GST_VIDEO_INFO_IS_INTERLACED (info) && format->h_sub[component] > 0 &&
            GST_VIDEO_INFO_COMP_HEIGHT (info, component) % 2))
      return FALSE;
    layout->row_size[plane] =
        MAX (layout->row_size[plane], step * (gsize) GST_VIDEO_INFO_COMP_WIDTH (info, component));
    layout->rows[plane] = (gsize) GST_VIDEO_INFO_COMP_HEIGHT (info, component);
  }

  /* Packed 4:2:2 of an odd width has room for one more luma sample. */
  const gsize luma_step = (gsize) format->pixel_stride[0];
  if (format->n_planes == 1 && layout->row_size[0] > luma_step * (gsize) info->width) {
    layout->mask_size = luma_step;
    memset (layout->mask, 0xFF, luma_step);
    memset (layout->mask + format->poffset[0], 0, luma_step / 2);
  }
  return TRUE;
}

gboolean
gst_tree_keccak_video_layout_from_caps (
    GstTreeKeccakVideoLayout *layout, const GstCaps *caps, GError **error)
{
  const GstVideoInfo *info = &layout->info;

  memset (layout, 0, sizeof *layout);
  if (!gst_video_info_from_caps (&layout->info, caps) || info->width < 1 || info->height < 1) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "The video caps are incomplete");
    return FALSE;
  }

  /* Such a buffer has more pictures, or fewer rows, than its caps say. */
  const gboolean is_split =
      GST_VIDEO_INFO_MULTIVIEW_MODE (info) == GST_VIDEO_MULTIVIEW_MODE_SEPARATED ||
      GST_VIDEO_INFO_INTERLACE_MODE (info) == GST_VIDEO_INTERLACE_MODE_ALTERNATE ||
      GST_VIDEO_INFO_INTERLACE_MODE (info) == GST_VIDEO_INTERLACE_MODE_FIELDS;
  if (!is_split && GST_VIDEO_INFO_FORMAT (info) == GST_VIDEO_FORMAT_v210) {
    lay_out_v210 (layout);
    return TRUE;
  }
  if (!is_split && lay_out_components (layout))
    return TRUE;

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s in the layout %s at %dx%d has no canonical form; convert it first, or set covers=file",
      is_split                                  ? "Video in separate fields or views"
          : GST_VIDEO_INFO_IS_INTERLACED (info) ? "Interlaced video"
                                                : "Video",
      GST_VIDEO_INFO_NAME (info), info->width, info->height);
  return FALSE;
}

/* Whether mapping @buffer shows all of its picture, and the buffer has just the one. */
static gboolean
buffer_fits (const GstVideoInfo *info, GstBuffer *buffer)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  if (!meta)
    return gst_buffer_get_size (buffer) / 2 < info->size;
  if (crop &&
      ((guint64) crop->x + crop->width > (guint) info->width ||
          (guint64) crop->y + crop->height > (guint) info->height))
    return FALSE;

  /* gst_video_frame_map() takes these for programming errors. */
  return meta->format == GST_VIDEO_INFO_FORMAT (info) && meta->width >= (guint) info->width &&
      meta->height >= (guint) info->height && meta->n_planes == GST_VIDEO_INFO_N_PLANES (info);
}

static gboolean
find_plane (const GstTreeKeccakVideoLayout *layout, const GstVideoFrame *frame, guint plane,
    gboolean on_device, TkSource *source)
{
  const GstMapInfo *map = &frame->map[frame->meta ? plane : 0];
  const gsize row_size = layout->row_size[plane], rows = layout->rows[plane];
  const gssize stride = GST_VIDEO_FRAME_PLANE_STRIDE (frame, plane);
  const gsize start = (guintptr) frame->data[plane] - (guintptr) map->data;

  if (stride < (gssize) row_size || start > map->size ||
      (rows - 1) * (gsize) stride + row_size > map->size - start)
    return FALSE;

  *source = (TkSource){
    .kind = on_device ? TK_SOURCE_DEVICE : TK_SOURCE_MEMORY,
    .size = rows * row_size,
    .data = frame->data[plane],
    .row_size = stride == (gssize) row_size ? 0 : row_size,
    .stride = (gsize) stride,
  };
  return TRUE;
}

static guint8 *
apply_mask (const GstTreeKeccakVideoLayout *layout, TkSource *plane)
{
  guint8 *copy = g_try_malloc (plane->size);

  if (!copy)
    return NULL;
  tk_source_read (plane, 0, plane->size, copy);
  for (gsize end = layout->row_size[0]; end <= plane->size; end += layout->row_size[0])
    for (gsize i = 0; i < layout->mask_size; i++)
      copy[end - layout->mask_size + i] &= layout->mask[i];

  *plane = tk_source_memory (copy, plane->size);
  return copy;
}

/* Each source costs a call to the driver, and planes often go on where the one before ends. */
static guint
join_planes (TkSource *planes, guint count)
{
  guint joined = 1;

  for (guint i = 1; i < count; i++) {
    TkSource *last = &planes[joined - 1];
    const gsize extent = last->row_size ? last->size / last->row_size * last->stride : last->size;

    if (planes[i].pages == last->pages && planes[i].row_size == last->row_size &&
        planes[i].stride == last->stride &&
        (guintptr) planes[i].data == (guintptr) last->data + extent)
      last->size += planes[i].size;
    else
      planes[joined++] = planes[i];
  }
  return joined;
}

gpointer
gst_tree_keccak_picture_open (const GstTreeKeccakVideoLayout *layout, GstBuffer *buffer,
    const TkBackend *gpu, TkSource *planes, guint *count)
{
  const GstMapFlags device_flag =
      gpu && layout->mask_size == 0 ? gst_tree_keccak_cuda_map_flag (buffer) : 0;
  Picture *picture = g_new0 (Picture, 1);
  gboolean ok = TRUE;

  if (!buffer_fits (&layout->info, buffer) ||
      !gst_video_frame_map (&picture->frame, &layout->info, buffer, GST_MAP_READ | device_flag)) {
    g_free (picture);
    return NULL;
  }
  if (device_flag)
    gst_tree_keccak_cuda_await_producer (buffer);

  for (guint plane = 0; ok && plane < GST_VIDEO_INFO_N_PLANES (&layout->info); plane++)
    ok = find_plane (layout, &picture->frame, plane, device_flag != 0, &planes[plane]);
  if (ok && layout->mask_size > 0)
    ok = (picture->masked = apply_mask (layout, &planes[0])) != NULL;
  else if (ok && gpu && !device_flag)
    gst_tree_keccak_pinning_find (&picture->frame, gpu, planes);

  if (!ok)
    g_clear_pointer (&picture, gst_tree_keccak_picture_close);
  else if (gst_buffer_n_memory (buffer) == 1)
    *count = join_planes (planes, GST_VIDEO_INFO_N_PLANES (&layout->info));
  else
    *count = GST_VIDEO_INFO_N_PLANES (&layout->info);
  return picture;
}

void
gst_tree_keccak_picture_close (gpointer picture)
{
  Picture *open = picture;

  gst_video_frame_unmap (&open->frame);
  g_free (open->masked);
  g_free (open);
}
