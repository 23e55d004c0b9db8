#include "verify/follow/arrival.h"

#include "frames/formats.h"
#include "frames/mark-maker.h"

struct _TkComparer {
  TkBackendOptions options;
  TkBackend *backend;
  TkMarkMaker *mark_maker;
  GError *failure;
};

TkComparer *
tk_comparer_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  g_autoptr (TkComparer) comparer = g_new0 (TkComparer, 1);

  comparer->options = *options;
  comparer->backend = tk_backend_new (shape, options, error);
  if (comparer->backend)
    comparer->mark_maker = tk_mark_maker_new (shape, options, error);
  return comparer->mark_maker ? g_steal_pointer (&comparer) : NULL;
}

void
tk_comparer_free (TkComparer *comparer)
{
  if (!comparer)
    return;
  tk_backend_free (comparer->backend);
  tk_mark_maker_free (comparer->mark_maker);
  g_clear_error (&comparer->failure);
  g_free (comparer);
}

void
tk_comparer_set_shape (TkComparer *comparer, const TkShape *shape)
{
  TkMarkMaker *mark_maker = tk_mark_maker_new (shape, &comparer->options, &comparer->failure);

  if (!mark_maker)
    return;
  tk_mark_maker_free (comparer->mark_maker);
  comparer->mark_maker = mark_maker;

  tk_backend_renew (&comparer->backend, shape, &comparer->options, &comparer->failure);
}

const TkMark *
tk_comparer_mark (TkComparer *comparer, TkArrival *arrival)
{
  if (!arrival->has_mark)
    arrival->has_mark = tk_mark_maker_mark (comparer->mark_maker, &arrival->frames, &arrival->mark);
  return &arrival->mark;
}

gboolean
tk_comparer_proves (TkComparer *comparer, const TkSegment *segment, GArray *parts)
{
  TkTrailer trailer;
  const TkSource format = tk_trailer_fill (&trailer, segment->frame_list->format);
  guint64 size = 0;
  TkDigest digest;

  for (guint i = 0; i < parts->len; i++)
    size += g_array_index (parts, TkSource, i).size;
  g_array_append_val (parts, format);
  return size == segment->size && !segment->lost && !comparer->failure &&
      tk_backend_hash_parts (
          comparer->backend, (TkSource *) parts->data, parts->len, &digest, &comparer->failure) &&
      tk_digest_equal (&digest, &segment->digest);
}

const GError *
tk_comparer_failure (const TkComparer *comparer)
{
  return comparer->failure;
}
