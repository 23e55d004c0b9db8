#include "manifest/manifest.h"

static void
clear_attestation (gpointer attestation)
{
  g_free (((TkAttestation *) attestation)->text);
}

TkManifest *
tk_manifest_new (void)
{
  TkManifest *manifest = g_new0 (TkManifest, 1);

  tk_shape_parse (&manifest->shape, NULL, NULL);
  manifest->shape_guessed = TRUE;
  manifest->segments = g_array_new (FALSE, FALSE, sizeof (TkSegment));
  manifest->rewrites = g_array_new (FALSE, FALSE, sizeof (TkListedRewrite));
  manifest->breaks = g_array_new (FALSE, FALSE, sizeof (TkBreak));
  manifest->signatures = g_array_new (FALSE, FALSE, sizeof (TkAttestation));
  manifest->timestamps = g_array_new (FALSE, FALSE, sizeof (TkAttestation));
  manifest->fields = g_array_new (FALSE, FALSE, sizeof (TkValue));
  manifest->markers = g_array_new (FALSE, FALSE, sizeof (TkMarker));
  manifest->playlists = g_array_new (FALSE, FALSE, sizeof (TkDigest));
  manifest->notices = g_array_new (FALSE, FALSE, sizeof (TkNotice));
  g_array_set_clear_func (manifest->markers, (GDestroyNotify) tk_value_clear);
  g_array_set_clear_func (manifest->notices, (GDestroyNotify) tk_notice_clear);
  g_array_set_clear_func (manifest->signatures, clear_attestation);
  g_array_set_clear_func (manifest->timestamps, clear_attestation);
  return manifest;
}

void
tk_manifest_free (TkManifest *manifest)
{
  if (!manifest)
    return;
  tk_remarks_clear (&manifest->faults);
  tk_remarks_clear (&manifest->notes);
  g_free (manifest->refusal);
  g_free (manifest->recording);
  g_free (manifest->created);
  tk_parts_free (manifest->parts);
  for (guint i = 0; i < manifest->segments->len; i++)
    tk_frame_list_unref (tk_segment_at (manifest->segments, i)->frame_list);
  for (guint i = 0; i < manifest->rewrites->len; i++)
    g_array_unref (g_array_index (manifest->rewrites, TkListedRewrite, i).rewrite.changed);
  g_array_unref (manifest->segments);
  g_array_unref (manifest->rewrites);
  g_array_unref (manifest->breaks);
  g_array_unref (manifest->playlists);
  g_array_unref (manifest->signatures);
  g_array_unref (manifest->timestamps);
  g_array_unref (manifest->fields);
  g_array_unref (manifest->markers);
  g_array_unref (manifest->notices);
  g_strfreev (manifest->certificates);
  g_clear_pointer (&manifest->receipts, g_tree_unref);
  g_free (manifest);
}

gboolean
tk_manifest_holds (const TkManifest *manifest, guint position)
{
  if (manifest->cuts)
    return !tk_segment_at (manifest->segments, position)->is_cut;
  return !manifest->is_excerpt || tk_excerpt_holds (&manifest->excerpt, position);
}

const TkValue *
tk_manifest_find_field (const TkManifest *manifest, const char *name)
{
  for (guint i = 0; i < manifest->fields->len; i++)
    if (g_ascii_strcasecmp (g_array_index (manifest->fields, TkValue, i).name, name) == 0)
      return &g_array_index (manifest->fields, TkValue, i);
  return NULL;
}

GPtrArray *
tk_manifest_list_values (const TkManifest *manifest)
{
  GPtrArray *values = g_ptr_array_new ();

  for (guint i = 0; i < manifest->fields->len; i++)
    g_ptr_array_add (values, &g_array_index (manifest->fields, TkValue, i));
  for (guint i = 0; i < manifest->markers->len; i++)
    g_ptr_array_add (values, &g_array_index (manifest->markers, TkMarker, i).value);
  return values;
}

gboolean
tk_manifest_is_of_size (const TkManifest *manifest, guint64 size)
{
  return manifest->sealed && !manifest->is_excerpt &&
      (manifest->covers == TK_COVERS_FILE ? manifest->seal.size : manifest->source.size) == size;
}

gboolean
tk_manifest_is_of_part (const TkManifest *manifest, const TkPart *part)
{
  return manifest->sealed && !manifest->is_excerpt && manifest->seal.size == part->size &&
      tk_digest_equal (&manifest->receipt, &part->receipt) &&
      tk_digest_equal (&manifest->seal.top, &part->top);
}

TkPeriod
tk_manifest_time (const TkManifest *manifest)
{
  return tk_segments_time (manifest->segments, 0, manifest->segments->len);
}

const TkRewrite *
tk_manifest_in_flight (const TkManifest *manifest, const TkPoint *point)
{
  return point->is_rewriting
      ? &g_array_index (manifest->rewrites, TkListedRewrite, point->rewrites - 1).rewrite
      : NULL;
}

gboolean
tk_manifest_claims_alike (const TkManifest *one, const TkManifest *other)
{
  return tk_digest_equal (&one->receipt, &other->receipt) &&
      one->markers->len == other->markers->len && one->is_excerpt == other->is_excerpt;
}
