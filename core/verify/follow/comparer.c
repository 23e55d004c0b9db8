#include "verify/follow/arrival.h"

#include "frames/formats.h"
#include "frames/marker.h"

struct _TkComparer {
  TkBackendOptions options;
  TkBackend *backend;
  TkMarker *marker;
  GError *failure;
};

TkComparer *
tk_comparer_new (const TkShape *shape, const TkBackendOptions *options, GError **error)
{
  g_autoptr (TkComparer) comparer = g_new0 (TkComparer, 1);

  comparer->options = *options;
  comparer->backend = tk_backend_new (shape, options, error);
  if (comparer->backend)
    comparer->marker = tk_marker_new (shape, options, error);
  return comparer->marker ? g_steal_pointer (&comparer) : NULL;
}

void
tk_comparer_free (TkComparer *comparer)
{
  if (!comparer)
    return;
  tk_backend_free (comparer->backend);
  tk_marker_free (comparer->marker);
  g_clear_error (&comparer->failure);
  g_free (comparer);
}

void
tk_comparer_set_shape (TkComparer *comparer, const TkShape *shape)
{
  TkMarker *marker = tk_marker_new (shape, &comparer->options, &comparer->failure);

  if (!marker)
    return;
  tk_marker_free (comparer->marker);
  comparer->marker = marker;

  tk_backend_renew (&comparer->backend, shape, &comparer->options, &comparer->failure);
}

const TkMark *
tk_comparer_mark (TkComparer *comparer, TkArrival *arrival)
{
  if (!arrival->has_mark)
    arrival->has_mark = tk_marker_mark (comparer->marker, &arrival->frames, &arrival->mark);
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
