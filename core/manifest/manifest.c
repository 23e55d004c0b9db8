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

static void
signer_free (gpointer data)
{
  TkSigner *signer = data;

  g_free (signer->key);
  g_free (signer->name);
  g_free (signer);
}

TkManifest *
tk_manifest_new (void)
{
  TkManifest *manifest = g_new0 (TkManifest, 1);

  tk_shape_parse (&manifest->shape, NULL, NULL);
  manifest->shape_guessed = TRUE;
  manifest->segments = g_array_new (FALSE, FALSE, sizeof (TkSegment));
  manifest->signers = g_ptr_array_new_with_free_func (signer_free);
  manifest->stamps = g_ptr_array_new_with_free_func ((GDestroyNotify) tk_stamp_free);
  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++)
    manifest->reach[voucher].rewritten = g_array_new (FALSE, FALSE, sizeof (TkFormerDigest));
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
    tk_roster_unref (g_array_index (manifest->segments, TkSegment, i).roster);
  g_array_unref (manifest->segments);
  g_clear_pointer (&manifest->in_flight.changed, g_array_unref);
  g_ptr_array_unref (manifest->signers);
  g_ptr_array_unref (manifest->stamps);
  for (int voucher = 0; voucher < TK_VOUCHERS; voucher++) {
    g_clear_pointer (&manifest->reach[voucher].in_flight.changed, g_array_unref);
    g_array_unref (manifest->reach[voucher].rewritten);
  }
  g_free (manifest);
}

gboolean
tk_manifest_has_top (const TkManifest *manifest, const TkDigest *top)
{
  return top && manifest->top_agrees && tk_digest_equal (top, &manifest->seal.top);
}

void
tk_manifest_vouch (TkManifest *manifest, TkVoucher voucher, guint64 line)
{
  TkReach *reach = &manifest->reach[voucher];

  g_clear_pointer (&reach->in_flight.changed, g_array_unref);
  *reach = (TkReach){ line, TRUE, manifest->sealed, manifest->segments->len, manifest->in_flight,
    g_array_set_size (reach->rewritten, 0) };
  if (reach->in_flight.changed)
    g_array_ref (reach->in_flight.changed);
}

gboolean
tk_manifest_holds (const TkManifest *manifest, guint position)
{
  return !manifest->is_excerpt || tk_excerpt_holds (&manifest->excerpt, position);
}
