#include "frames/codecs.h"

#define STOP_BYTE 0x80

/* Reads a NAL unit without the bytes that keep it from looking like a start code. */
typedef struct {
  const TkPiece *nal;
  gsize at;
} Reader;

static guint
read_byte (Reader *reader)
{
  const TkPiece *nal = reader->nal;

  if (reader->at >= 2 && reader->at < nal->size &&
      memcmp (nal->data + reader->at - 2, "\0\0\3", 3) == 0)
    reader->at++;
  return reader->at++ < nal->size ? nal->data[reader->at - 1] : 0;
}

static gsize
read_number (Reader *reader)
{
  gsize number = 0;

  for (guint byte = 0xFF; byte == 0xFF; number += byte)
    byte = read_byte (reader);
  return number;
}

/* The timing of a decoder's buffer, filling, a maker's notes, the list of active parameter sets,
 * and hints for displays with a high dynamic range. */
static gboolean
is_spare_message (gsize type)
{
  return type == 0 || type == 3 || type == 5 || type == 129 || type == 137 || type == 144;
}

gboolean
tk_nal_is_spare (const TkPiece *nal, gboolean is_h265)
{
  const int type = is_h265 ? nal->data[0] >> 1 & 0x3F : nal->data[0] & 0x1F;
  const gboolean is_filling = type == (is_h265 ? 38 : 12);
  const gboolean has_messages = is_h265 ? type == 39 || type == 40 : type == 6;
  Reader reader = { nal, is_h265 ? 2 : 1 };

  if (nal->malformed || (!is_filling && !has_messages) ||
      memmem (nal->data, nal->size, "\0\0\1", 3))
    return FALSE;
  while (has_messages && reader.at + 1 < nal->size) {
    if (!is_spare_message (read_number (&reader)))
      return FALSE;
    for (gsize left = read_number (&reader); left > 0 && reader.at < nal->size; left--)
      read_byte (&reader);
  }
  return is_filling || (reader.at + 1 == nal->size && nal->data[reader.at] == STOP_BYTE);
}
