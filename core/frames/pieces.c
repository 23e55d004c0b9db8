#include "frames/codecs.h"

#define OBU_TEMPORAL_DELIMITER 2
#define OBU_REDUNDANT_HEADER 7
#define OBU_PADDING 15
#define OBU_HAS_EXTENSION 0x04
#define OBU_HAS_SIZE 0x02
#define MAX_SIZE_BYTES 8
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

void
tk_pieces_split_at_start_codes (GArray *pieces)
{
  const guint count = pieces->len;

  for (guint i = 0; i < count; i++) {
    const TkPiece piece = g_array_index (pieces, TkPiece, i);
    const guint8 *code = piece.malformed ? NULL : memmem (piece.data, piece.size, "\0\0\1", 3);
    const gsize first = code ? (gsize) (code - piece.data) : piece.size;

    if (code)
      add_nal (pieces, piece.data, first, FALSE);
    else
      g_array_append_val (pieces, piece);
    tk_pieces_of_annex_b (pieces, piece.data + first, piece.size - first);
  }
  g_array_remove_range (pieces, 0, count);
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
  gsize at = data[0] & OBU_HAS_EXTENSION ? 2 : 1;
  guint64 length = 0;

  if (!(data[0] & OBU_HAS_SIZE))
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

/* Writes the head of the OBU @piece with the shortest size, and returns where its payload starts.
 */
static gsize
shorten_obu_head (TkPiece piece, guint8 *head, gsize *head_size)
{
  gsize at = *head_size = MIN (piece.data[0] & OBU_HAS_EXTENSION ? 2U : 1U, piece.size);

  memcpy (head, piece.data, at);
  head[0] |= OBU_HAS_SIZE;
  for (gboolean goes_on = piece.data[0] & OBU_HAS_SIZE; goes_on; at++)
    goes_on = piece.data[at] & 0x80;
  for (gsize left = piece.size - at, more = 1; more; left >>= 7) {
    more = left > 0x7F;
    head[(*head_size)++] = (guint8) ((left & 0x7F) | more << 7);
  }
  return at;
}

void
tk_pieces_tidy_av1 (GArray *pieces, GByteArray *room)
{
  gsize most = 0, used = 0;
  guint kept = 0;

  for (guint i = 0; i < pieces->len; i++)
    most += g_array_index (pieces, TkPiece, i).size + MAX_SIZE_BYTES;
  g_byte_array_set_size (room, (guint) most);

  for (guint i = 0; i < pieces->len; i++) {
    TkPiece piece = g_array_index (pieces, TkPiece, i);
    guint8 *head = room->data + used;
    gsize head_size = 0;
    const gsize at = piece.malformed ? 0 : shorten_obu_head (piece, head, &head_size);

    if (!piece.malformed && (piece.data[0] >> 3 & 0x0F) == OBU_REDUNDANT_HEADER)
      continue;
    if (head_size != at) {
      memcpy (head + head_size, piece.data + at, piece.size - at);
      piece = (TkPiece){ head, head_size + piece.size - at };
      used += piece.size;
    }
    g_array_index (pieces, TkPiece, kept++) = piece;
  }
  g_array_set_size (pieces, kept);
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
