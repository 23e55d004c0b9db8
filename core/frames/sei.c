#include "frames/sei.h"

#include <string.h>

#define H264_HEADER 0x06
#define H265_HEADER 0x4E
#define USER_DATA 5
#define STOP_BYTE 0x80
#define UUID "\x9b\x1e\x7c\x4a\x52\xd3\x4f\x86\xa1\xc9\x7e\x54\xb2\xd8\x6f\x31"
#define UUID_SIZE 16

gboolean
tk_sei_is_record (const TkPiece *nal, gboolean is_h265, const TkSieve *sieve)
{
  const guint8 *at = nal->data + (is_h265 ? 2 : 1), *stop = nal->data + nal->size - 1;
  gsize size = 0;

  if (!sieve->claims || nal->malformed || nal->size < UUID_SIZE + 6 ||
      nal->data[0] != (is_h265 ? H265_HEADER : H264_HEADER) ||
      (is_h265 && (nal->data[1] < 1 || nal->data[1] > 7)) || *at++ != USER_DATA ||
      *stop != STOP_BYTE)
    return FALSE;

  for (guint8 byte = 0xFF; byte == 0xFF && at < stop; size += byte)
    byte = *at++;
  if (size != (gsize) (stop - at) || size <= UUID_SIZE || memcmp (at, UUID, UUID_SIZE) != 0)
    return FALSE;

  const char *text = (const char *) at + UUID_SIZE;
  for (gsize i = 0; i < size - UUID_SIZE; i++)
    if (!g_ascii_isprint (text[i]) && text[i] != '\n')
      return FALSE;
  return sieve->claims (text, size - UUID_SIZE, sieve->data);
}

/* In H.264, a prefix unit belongs to the slice after it. */
static gboolean
starts_picture (const TkPiece *nal, gboolean is_h265)
{
  const int type = is_h265 ? nal->data[0] >> 1 & 0x3F : nal->data[0] & 0x1F;

  return !nal->malformed && nal->size >= 2 &&
      (is_h265 ? type < 32 && (nal->data[1] & 7) != 0 : (type >= 1 && type <= 5) || type == 14);
}

gboolean
tk_sei_find_place (const guint8 *packet, gsize size, TkSeiPlace *place)
{
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (TkPiece));

  if (place->in_band)
    tk_pieces_of_annex_b (pieces, packet, size);
  else
    tk_pieces_of_lengths (pieces, packet, size, 4);

  for (guint i = 0; i < pieces->len; i++) {
    const TkPiece *nal = &g_array_index (pieces, TkPiece, i);
    const gsize start = (gsize) (nal->data - packet);

    if (starts_picture (nal, place->is_h265)) {
      place->offset = start - (place->in_band && (start < 4 || packet[start - 4] != 0) ? 3 : 4);
      place->layer = nal->data[1];
      return TRUE;
    }
  }
  return FALSE;
}

static void
append_byte (GByteArray *units, guint byte)
{
  g_byte_array_append (units, &(guint8){ (guint8) byte }, 1);
}

void
tk_sei_append (GByteArray *units, const TkSeiPlace *place, const char *text)
{
  const guint start = g_byte_array_set_size (units, units->len + 4)->len;
  guint size = UUID_SIZE + (guint) strlen (text);

  append_byte (units, place->is_h265 ? H265_HEADER : H264_HEADER);
  if (place->is_h265)
    append_byte (units, place->layer & 7);
  append_byte (units, USER_DATA);
  for (; size >= 0xFF; size -= 0xFF)
    append_byte (units, 0xFF);
  append_byte (units, size);
  g_byte_array_append (units, (const guint8 *) UUID, UUID_SIZE);
  g_byte_array_append (units, (const guint8 *) text, (guint) strlen (text));
  append_byte (units, STOP_BYTE);

  const guint32 prefix = GUINT32_TO_BE (place->in_band ? 1 : units->len - start);
  memcpy (units->data + start - sizeof prefix, &prefix, sizeof prefix);
}
