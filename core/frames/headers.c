#include "frames/headers.h"

#define XIPH_HEADERS 3

/* Vorbis's first header has three hints at the bit rate here. */
#define VORBIS_RATES_AT 16
#define VORBIS_RATES_END 28

typedef struct {
  const guint8 *data;
  gsize size;
} Bytes;

static gboolean
set_digest (TkHeaders *headers, const Bytes *parts, gsize count, GError **error)
{
  g_autoptr (TkShake) shake = tk_shake_new ();

  for (gsize i = 0; i < count; i++) {
    tk_shake_update_le64 (shake, parts[i].size);
    tk_shake_update (shake, parts[i].data, parts[i].size);
  }
  headers->is_known = TRUE;
  return tk_shake_finish (shake, &headers->digest, error);
}

/* Either a 2 and the first two sizes in Xiph's lacing come first, or each has 16 bits of size. */
static gboolean
split_xiph (Bytes all, Bytes parts[XIPH_HEADERS])
{
  const gboolean is_laced = all.size > 0 && all.data[0] == XIPH_HEADERS - 1;
  gsize at = is_laced;

  for (int i = 0; is_laced && i < XIPH_HEADERS - 1; i++)
    for (guint byte = 255; byte == 255 && at < all.size; parts[i].size += byte)
      byte = all.data[at++];
  for (int i = 0; i < XIPH_HEADERS; i++) {
    if (!is_laced && all.size - at >= 2) {
      parts[i].size = (gsize) all.data[at] << 8 | all.data[at + 1];
      at += 2;
    } else if (i == XIPH_HEADERS - 1) {
      parts[i].size = all.size - at;
    }
    if (parts[i].size == 0 || parts[i].size > all.size - at)
      return FALSE;
    parts[i].data = all.data + at;
    at += parts[i].size;
  }
  return at == all.size;
}

/* A decoder may refuse a stream whose comment is not one: its type is the next after the first's.
 */
static gboolean
is_comment (Bytes comment, Bytes first)
{
  return comment.size > 7 && first.size > VORBIS_RATES_END &&
      memcmp (comment.data + 1, first.data + 1, 6) == 0 &&
      comment.data[0] == (first.data[0] == 1 ? 3 : first.data[0] + 1);
}

static gboolean
configure_xiph (TkHeaders *headers, Bytes config, GError **error)
{
  Bytes parts[XIPH_HEADERS] = { { NULL } };

  if (!split_xiph (config, parts) || !is_comment (parts[1], parts[0]))
    return set_digest (headers, &config, 1, error);

  g_autofree guint8 *first = g_memdup2 (parts[0].data, parts[0].size);
  if (first[0] == 1)
    memset (first + VORBIS_RATES_AT, 0, VORBIS_RATES_END - VORBIS_RATES_AT);
  return set_digest (headers, (Bytes[]){ { first, parts[0].size }, parts[2] }, 2, error);
}

static Bytes
without_end_zeros (Bytes bytes)
{
  while (bytes.size > 0 && bytes.data[bytes.size - 1] == 0)
    bytes.size--;
  return bytes;
}

gboolean
tk_headers_configure (
    TkHeaders *headers, TkHeaderKind kind, const guint8 *config, gsize size, GError **error)
{
  const Bytes bytes = without_end_zeros ((Bytes){ config, size });

  tk_headers_clear (headers);
  headers->kind = kind;
  if (kind == TK_HEADERS_NONE || bytes.size == 0)
    return TRUE;
  if (kind == TK_HEADERS_XIPH)
    return configure_xiph (headers, (Bytes){ config, size }, error);
  headers->config = g_bytes_new (bytes.data, bytes.size);
  return set_digest (headers, &bytes, 1, error);
}

/* How many bytes come before the start code of the first picture, or of its group. */
static gsize
measure_lead (TkHeaderKind kind, Bytes packet)
{
  const guint8 *end = packet.data + packet.size;
  const guint8 picture = kind == TK_HEADERS_MPEG2 ? 0x00 : 0xB6;
  const guint8 group = kind == TK_HEADERS_MPEG2 ? 0xB8 : 0xB3;

  for (const guint8 *code = packet.data;
       (code = memmem (code, (gsize) (end - code), "\0\0\1", 3)) && end - code > 3; code += 3)
    if (code[3] == picture || code[3] == group)
      return (gsize) (code - packet.data);
  return 0;
}

gboolean
tk_headers_take (TkHeaders *headers, const guint8 **packet, gsize *size, GError **error)
{
  const gsize length = headers->kind >= TK_HEADERS_MPEG2
      ? measure_lead (headers->kind, (Bytes){ *packet, *size })
      : 0;
  const Bytes lead = without_end_zeros ((Bytes){ *packet, length });
  g_autoptr (GBytes) config = lead.size > 0 ? g_steal_pointer (&headers->config) : NULL;
  Bytes parts[] = { lead, { NULL } };

  *packet += length;
  *size -= length;
  if (lead.size == 0)
    return TRUE;

  /* A decoder keeps some of what the container's headers told it, so other ones still count. */
  if (config)
    parts[1].data = g_bytes_get_data (config, &parts[1].size);
  const gboolean repeats = !config ||
      (parts[1].size <= lead.size && memcmp (lead.data, parts[1].data, parts[1].size) == 0);
  return set_digest (headers, parts, repeats ? 1 : 2, error);
}

void
tk_headers_name (const TkHeaders *headers, const char *type, char format[TK_MAX_FORMAT_LENGTH + 1])
{
  g_snprintf (format, TK_MAX_FORMAT_LENGTH + 1, TK_OPAQUE "%.*s%s%s", (int) strcspn (type, " "),
      type, headers->is_known ? " headers=" : "",
      headers->is_known ? tk_digest_hex (&headers->digest).text : "");
}

void
tk_headers_clear (TkHeaders *headers)
{
  g_clear_pointer (&headers->config, g_bytes_unref);
  headers->is_known = FALSE;
}
