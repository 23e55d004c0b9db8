#include "frames/codecs.h"

#define OBU_TEMPORAL_DELIMITER 2
#define OBU_PADDING 15
#define ADTS_HEADER_SIZE 7

void
tk_pieces_add (GArray *pieces, const guint8 *data, gsize size, gboolean malformed)
{
  const TkPiece piece = { data, size, malformed };

  if (size > 0)
    g_array_append_val (pieces, piece);
}

/* Zeros at the end cannot be told from those of the next start code. */
static void
add_nal (GArray *pieces, const guint8 *data, gsize size, gboolean malformed)
{
  while (size > 0 && data[size - 1] == 0)
    size--;
  tk_pieces_add (pieces, data, size, malformed);
}

void
tk_pieces_of_annex_b (GArray *pieces, const guint8 *data, gsize size)
{
  const guint8 *end = data + size;

  for (gboolean before_first = TRUE;; before_first = FALSE) {
    const guint8 *code = memmem (data, (gsize) (end - data), "\0\0\1", 3);

    add_nal (pieces, data, (gsize) ((code ? code : end) - data), before_first);
    if (!code)
      return;
    data = code + 3;
  }
}

/* Takes one unit from the front, if it is all there. */
static gboolean
take_counted (GArray *pieces, const guint8 **data, const guint8 *end, guint length_size)
{
  gsize length = 0;

  if ((gsize) (end - *data) < length_size)
    return FALSE;
  for (guint i = 0; i < length_size; i++)
    length = length << 8 | (*data)[i];
  if (length > (gsize) (end - *data) - length_size)
    return FALSE;

  add_nal (pieces, *data + length_size, length, FALSE);
  *data += length_size + length;
  return TRUE;
}

void
tk_pieces_of_lengths (GArray *pieces, const guint8 *data, gsize size, guint length_size)
{
  const guint8 *end = data + size;

  while (take_counted (pieces, &data, end, length_size))
    ;
  tk_pieces_add (pieces, data, (gsize) (end - data), TRUE);
}

guint
tk_pieces_of_config (GArray *pieces, const guint8 *data, gsize size, gboolean is_h265)
{
  const gsize lengths_at = is_h265 ? 21 : 4;

  if (size < lengths_at + 2)
    return 4;

  /* Each list has a count of one byte in avcC. In hvcC that is the last of three. */
  const guint8 *at = data + lengths_at + (is_h265 ? 2 : 1), *end = data + size;
  const gssize head_size = is_h265 ? 3 : 1;
  gboolean whole = TRUE;

  for (guint list = 0; whole && list < (is_h265 ? data[22] : 2) && end - at >= head_size; list++) {
    guint count = is_h265 ? (guint) at[1] << 8 | at[2] : at[0] & (list == 0 ? 0x1F : 0xFF);

    for (at += head_size; whole && count > 0; count--)
      whole = take_counted (pieces, &at, end, 2);
  }
  return (data[lengths_at] & 3) + 1;
}

/* Of the OBU at @data with its header, or 0 where it does not fit. */
static gsize
measure_obu (const guint8 *data, gsize size)
{
  gsize at = data[0] & 0x04 ? 2 : 1;
  guint64 length = 0;

  if (!(data[0] & 0x02))
    return size;
  for (guint shift = 0; shift < 56 && at < size; shift += 7) {
    length |= (guint64) (data[at] & 0x7F) << shift;
    if (!(data[at++] & 0x80))
      return length <= size - at ? at + length : 0;
  }
  return 0;
}

void
tk_pieces_of_av1 (GArray *pieces, const guint8 *data, gsize size)
{
  for (gsize length; size > 0 && (length = measure_obu (data, size)) > 0;
       data += length, size -= length) {
    const guint type = data[0] >> 3 & 0x0F;

    if (type != OBU_TEMPORAL_DELIMITER && type != OBU_PADDING)
      tk_pieces_add (pieces, data, length, FALSE);
  }
  tk_pieces_add (pieces, data, size, TRUE);
}

void
tk_pieces_of_vp9 (GArray *pieces, const guint8 *data, gsize size)
{
  const guint8 marker = size > 0 ? data[size - 1] : 0;
  const gsize frames = (marker & 7) + 1, width = (marker >> 3 & 3) + 1;
  const gsize index_size = 2 + frames * width;
  guint64 sizes[8] = { 0 }, total = index_size;

  const gboolean has_index =
      marker >> 5 == 6 && size >= index_size && data[size - index_size] == marker;
  for (gsize i = 0; has_index && i < frames; total += sizes[i++])
    for (gsize byte = 0; byte < width; byte++)
      sizes[i] |= (guint64) data[size - index_size + 1 + i * width + byte] << 8 * byte;

  if (!has_index || total != size) {
    tk_pieces_add (pieces, data, size, FALSE);
    return;
  }
  for (gsize i = 0; i < frames; data += sizes[i++])
    tk_pieces_add (pieces, data, sizes[i], FALSE);
}

gsize
tk_adts_header_size (const guint8 *frame)
{
  return frame[1] & 1 ? ADTS_HEADER_SIZE : ADTS_HEADER_SIZE + 2;
}

void
tk_pieces_of_adts (GArray *pieces, const guint8 *data, gsize size)
{
  /* A frame of several raw blocks cannot be split without decoding it. */
  while (size >= ADTS_HEADER_SIZE && data[0] == 0xFF && (data[1] & 0xF6) == 0xF0 &&
      (data[6] & 3) == 0) {
    const gsize length = (gsize) (data[3] & 3) << 11 | (gsize) data[4] << 3 | data[5] >> 5;

    if (length <= tk_adts_header_size (data) || length > size)
      break;
    tk_pieces_add (pieces, data, length, FALSE);
    data += length;
    size -= length;
  }
  tk_pieces_add (pieces, data, size, TRUE);
}
