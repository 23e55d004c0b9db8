#include "frames/mark-maker.h"

#include "hash/tree.h"

/* Hashing all of a picture twice would halve the speed, so its mark is of a few spots. The golden
 * ratio spreads them over rows and columns alike. */
#define SPOTS 128
#define SPOT_SIZE 8
#define SPOT_STEP 0x9E3779B9U

struct _TkMarkMaker {
  TkShape shape;
  TkTree *tree;
};

TkMarkMaker *
tk_mark_maker_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  const TkKernel *kernel = tk_kernel_find (options->kernel, error);
  g_autoptr (TkMarkMaker) mark_maker = g_new0 (TkMarkMaker, 1);

  mark_maker->shape = *shape;
  if (kernel)
    mark_maker->tree =
        tk_tree_new (&mark_maker->shape, kernel, tk_backend_count_threads (options), error);
  return mark_maker->tree ? g_steal_pointer (&mark_maker) : NULL;
}

void
tk_mark_maker_free (TkMarkMaker *mark_maker)
{
  if (!mark_maker)
    return;
  tk_tree_free (mark_maker->tree);
  g_free (mark_maker);
}

static void
read_spot (const TkFrames *picture, guint64 position, gsize size, guint8 *to)
{
  for (const TkSource *plane = picture->sources; size > 0; plane++) {
    const gsize part = position < plane->size ? MIN (size, plane->size - position) : 0;

    if (part > 0)
      tk_source_read (plane, position, part, to);
    position -= MIN (position, plane->size);
    to += part;
    size -= part;
  }
}

static void
absorb_spots (TkTree *tree, const TkFrames *picture)
{
  const guint64 size = tk_frames_size (picture), width = MIN (size, SPOT_SIZE);
  guint8 spots[SPOTS * SPOT_SIZE];
  const TkSource source = tk_source_memory (spots, SPOTS * width);

  for (guint32 i = 0; i < SPOTS; i++)
    read_spot (
        picture, (guint32) (i * SPOT_STEP) * (size - width + 1) >> 32, width, spots + i * width);
  tk_tree_absorb (tree, &source, 1);
}

gboolean
tk_mark_maker_mark (TkMarkMaker *mark_maker, const TkFrames *frame, TkMark *mark)
{
  TkDigest digest;

  if (frame->sources[0].kind == TK_SOURCE_DEVICE)
    return FALSE;
  if (frame->picture)
    absorb_spots (mark_maker->tree, frame);
  else
    tk_tree_absorb (mark_maker->tree, frame->sources, frame->count);
  tk_tree_finish (mark_maker->tree, &digest);
  memcpy (mark->bytes, digest.bytes, sizeof mark->bytes);
  return TRUE;
}
