#include "verify/carrier.h"

#include "manifest/reader.h"

#define INSIDE "the manifest inside the file "

TkCarrier *
tk_check_take_off_carrier (const TkResult *result, TkInput *input)
{
  const TkManifest *manifest = result->manifest;
  TkCarrier *carrier =
      manifest->origin != TK_ORIGIN_CARRIER && tk_manifest_is_of_size (manifest, input->size)
      ? NULL
      : tk_carrier_find (input);

  if (carrier)
    tk_carrier_take_off (carrier, input);
  return carrier;
}

static TkManifest *
read_inside (const TkCarrier *carrier, const TkInput *input, const TkDigest *sought)
{
  g_autoptr (TkInput) lines = tk_carrier_open_lines (carrier, input);

  return tk_manifest_read (lines, sought, 1, NULL);
}

/* Whether @carrier ends with the very line that @manifest does, which spares reading it. */
static gboolean
ends_alike (const TkCarrier *carrier, const TkManifest *manifest)
{
  g_autoptr (TkShake) shake = tk_shake_new ();
  gsize end;
  const char *text = g_bytes_get_data (carrier->lines, &end);
  gsize start = end -= end > 0;
  TkDigest last;

  while (start > 0 && text[start - 1] != '\n')
    start--;
  tk_shake_update (shake, text ? text + start : "", end - start);
  return tk_shake_finish (shake, &last, NULL) && tk_digest_equal (&last, &manifest->last_line);
}

gboolean
tk_check_prefers_carrier (const TkResult *result, const TkCarrier *carrier, const TkInput *input)
{
  const TkManifest *beside = result->manifest;
  g_autoptr (TkManifest) inside = beside->faults.total > 0 || ends_alike (carrier, beside)
      ? NULL
      : read_inside (carrier, input, &beside->last_line);

  return inside && inside->sought.line > 0 && !inside->refusal &&
      tk_manifest_claims_alike (inside, beside);
}

static gboolean
is_as_made (const TkCarrier *carrier, TkInput *input)
{
  g_autoptr (TkInput) lines = tk_carrier_open_lines (carrier, input);
  g_autoptr (GBytes) spelt = tk_manifest_spell (lines, &(TkDigest){ 0 }, NULL);
  g_autoptr (TkCarrier) again =
      spelt ? tk_carrier_make (input, spelt, carrier->values, NULL) : NULL;

  return again && g_bytes_equal (again->tail, carrier->tail);
}

static gboolean
has_only_its_values (TkManifest *inside, const TkCarrier *carrier)
{
  g_autoptr (TkInput) values = tk_input_of_bytes (carrier->values, "");
  g_autoptr (GBytes) again =
      tk_manifest_disclose (inside, values, NULL) ? tk_manifest_spell_values (inside) : NULL;

  return again && g_bytes_equal (again, carrier->values);
}

static void
compare (TkResult *result, const TkManifest *inside)
{
  TkManifest *beside = result->manifest;

  if (inside->covers != beside->covers)
    tk_remarks_add (&result->notes, INSIDE "covers its %s, and was not used",
        inside->covers == TK_COVERS_FILE ? "bytes" : "frames");
  else if (tk_manifest_claims_alike (inside, beside))
    tk_remarks_add (&result->notes,
        INSIDE "has other signatures or timestamps than the one beside it, which was used");
  else if (inside->sought.line > 0)
    tk_remarks_add (&result->notes,
        INSIDE "goes on further than the one beside it, which was used; move that away to use it");
  else
    tk_remarks_add (&beside->faults, INSIDE "disagrees with the one beside it");
}

void
tk_check_carrier (TkResult *result, const TkCarrier *carrier, TkInput *input)
{
  TkManifest *manifest = result->manifest;
  const gboolean is_same = manifest->origin == TK_ORIGIN_CARRIER || ends_alike (carrier, manifest);
  const gboolean needs_reading = !is_same || g_bytes_get_size (carrier->values) > 0;
  g_autoptr (TkManifest) inside =
      needs_reading ? read_inside (carrier, input, &manifest->last_line) : NULL;

  /* A carrier that is made for a damaged recording comes out differently. */
  if ((!tk_result_first (result, TK_SPANS_DAMAGED) && !is_as_made (carrier, input)) ||
      (needs_reading &&
          (!inside || inside->faults.total > 0 || !has_only_its_values (inside, carrier))))
    tk_remarks_add (&manifest->faults,
        "the end of the file is not just a sound manifest, as it would have been embedded there");
  else if (!is_same)
    compare (result, inside);
}
