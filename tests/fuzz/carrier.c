/* Manifests inside a recording. The input is tried as a file, and as a unit of SEI. */
#include "manifest/embedded/embedded.h"
#include "target.h"

/* A carrier that can be made is found again, with the recording before it. */
static void
check_round_trip (TkInput *recording, const TkCarrier *found, const guint8 *data)
{
  g_autoptr (TkCarrier) made = tk_carrier_make (recording, found->lines, found->values, NULL);
  g_autoptr (GByteArray) both = g_byte_array_new ();
  gsize size;

  if (!made)
    return;

  const guint8 *tail = g_bytes_get_data (made->tail, &size);
  g_byte_array_append (
      g_byte_array_append (both, data, (guint) recording->size), tail, (guint) size);

  g_autoptr (GBytes) bytes = g_bytes_new_static (both->data, both->len);
  g_autoptr (TkInput) file = tk_input_of_bytes (bytes, "");
  g_autoptr (TkCarrier) again = tk_carrier_find (file);
  g_assert_true (again && g_bytes_equal (again->lines, found->lines));
  g_assert_true (g_bytes_equal (again->tail, made->tail));
}

static gboolean
is_record (const char *text, gsize size, gpointer unused)
{
  return tk_record_read (text, size, &(TkRecord){ 0 });
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (TkInput) file = tk_input_of_bytes (bytes, "");
  g_autoptr (TkCarrier) carrier = tk_carrier_find (file);
  TkSeiPlace place = { .is_h265 = size % 2 == 1, .in_band = size % 4 < 2 };

  if (size > 0)
    tk_sei_is_record (&(TkPiece){ data, size }, data[0] != 6, &(TkSieve){ is_record });
  g_assert_true (!tk_sei_find_place (data, size, &place) || place.offset < size);
  if (!carrier)
    return 0;

  tk_carrier_take_off (carrier, file);
  g_assert_cmpuint (file->size + g_bytes_get_size (carrier->tail), ==, size);

  g_autoptr (TkInput) lines = tk_carrier_open_lines (carrier, file);
  g_autoptr (GBytes) spelt = tk_manifest_spell (lines, &(TkDigest){ 0 }, NULL);
  check_round_trip (file, carrier, data);
  return 0;
}
