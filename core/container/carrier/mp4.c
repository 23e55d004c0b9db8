/* In MP4 and QuickTime, a carrier is a "uuid" box at the top level. */
#include "container/carrier/forms.h"

#include <string.h>

#define KIND "uuid\x9b\x1e\x7c\x4a\x52\xd3\x4f\x86\xa1\xc9\x7e\x54\xb2\xd8\x6f\x31"
#define HEAD_SIZE 24
#define MFRO_SIZE 16
#define MAX_INDEX_SIZE ((guint64) 64 << 20)

guint64
tk_mp4_measure_last_index (TkInput *file)
{
  guint8 box[MFRO_SIZE];

  if (file->size < MFRO_SIZE ||
      !tk_input_read (file, file->size - MFRO_SIZE, MFRO_SIZE, box, NULL) ||
      memcmp (box, "\0\0\0\x10mfro", 8) != 0)
    return 0;

  const guint64 size = tk_read_big_endian (box + 12, 4);
  return size <= MIN (file->size, MAX_INDEX_SIZE) ? size : 0;
}

/* A box that is cut short, or a fragment without its samples, would take the carrier for those.
 * Returns where the last box starts, or G_MAXUINT64. */
static guint64
find_last_box (TkInput *recording)
{
  guint8 head[16] = { 0 };

  for (guint64 at = 0, size; recording->size - at >= 8; at += size) {
    if (!tk_input_read (recording, at, MIN (sizeof head, recording->size - at), head, NULL))
      break;
    size = tk_read_big_endian (head, 4);
    if (size == 1 && recording->size - at >= sizeof head)
      size = tk_read_big_endian (head + 8, 8);
    if (size < 8 || size > recording->size - at)
      break;
    if (size == recording->size - at)
      return memcmp (head + 4, "moof", 4) != 0 ? at : G_MAXUINT64;
  }
  return G_MAXUINT64;
}

/* Players look for the index of fragments at the very end, so it is repeated there. */
static const char *
wrap (TkInput *recording, const GByteArray *payload, TkWrapping *wrapping)
{
  const guint64 last = find_last_box (recording), index = tk_mp4_measure_last_index (recording);
  GByteArray *tail = g_byte_array_set_size (wrapping->tail, 4);

  if (last == G_MAXUINT64)
    return "The MP4 ends within a box or a fragment, as after a stop without EOS, so players would "
           "take the manifest for picture or sound";

  tk_write_big_endian (tail->data, 4, HEAD_SIZE + payload->len);
  g_byte_array_append (tail, (const guint8 *) KIND, HEAD_SIZE - 4);
  g_byte_array_append (tail, payload->data, payload->len);
  if (index != recording->size - last || !tk_input_has_at (recording, last + 4, "mfra", 4))
    return NULL;

  wrapping->payload_end = tail->len;
  g_byte_array_set_size (tail, tail->len + (guint) index);
  return tk_input_read (recording, last, index, tail->data + wrapping->payload_end, NULL)
      ? NULL
      : "Its end cannot be read";
}

const TkCarrierForm tk_carrier_mp4 = { "mp4", &tk_container_mp4, { HEAD_SIZE }, .wrap = wrap };
