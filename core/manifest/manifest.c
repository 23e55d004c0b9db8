#include "manifest/manifest.h"

#define MAX_REMARKS 20

void
tk_remarks_add (TkRemarks *remarks, const char *format, ...)
{
  va_list arguments;

  if (++remarks->total > MAX_REMARKS)
    return;
  if (!remarks->sentences)
    remarks->sentences = g_ptr_array_new_with_free_func (g_free);

  va_start (arguments, format);
  g_ptr_array_add (remarks->sentences, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

void
tk_remarks_clear (TkRemarks *remarks)
{
  g_clear_pointer (&remarks->sentences, g_ptr_array_unref);
  remarks->total = 0;
}

TkManifest *
tk_manifest_new (void)
{
  TkManifest *manifest = g_new0 (TkManifest, 1);

  tk_shape_parse (&manifest->shape, NULL, NULL);
  manifest->shape_guessed = TRUE;
  manifest->formats = g_string_chunk_new (256);
  manifest->segments = g_array_new (FALSE, FALSE, sizeof (TkSegment));
  manifest->signers = g_ptr_array_new_with_free_func (g_free);
  manifest->vouched.rewritten = g_array_new (FALSE, FALSE, sizeof (guint64));
  return manifest;
}

void
tk_manifest_free (TkManifest *manifest)
{
  if (!manifest)
    return;
  tk_remarks_clear (&manifest->faults);
  tk_remarks_clear (&manifest->notes);
  g_string_chunk_free (manifest->formats);
  g_free (manifest->refusal);
  g_free (manifest->recording);
  g_free (manifest->created);
  tk_parts_free (manifest->parts);
  g_array_unref (manifest->segments);
  g_clear_pointer (&manifest->in_flight.changed, g_array_unref);
  g_ptr_array_unref (manifest->signers);
  g_array_unref (manifest->vouched.rewritten);
  g_free (manifest);
}

gboolean
tk_manifest_has_top (const TkManifest *manifest, const TkDigest *top)
{
  return top && manifest->top_agrees && tk_digest_equal (top, &manifest->seal.top);
}
