/* The canonical form of coded streams. The input is a byte that picks the codec, the packing and
 * the edition, and then the configuration and each packet, behind its size in a byte. */
#include "frames/canon.h"
#include "frames/formats.h"
#include "target.h"

typedef struct {
  const guint8 *start;
  const guint8 *next; /* where the next unit may start */
  const guint8 *end;
} Packet;

/* Units are stretches of their packet, in its order, unless they are from the configuration. */
static gboolean
check_unit (const TkFrames *unit, gpointer data)
{
  const TkSource *prefix = &unit->sources[0], *bytes = &unit->sources[1];
  Packet *packet = data;

  g_assert_true (tk_format_is_legal (unit->format));
  g_assert_cmpuint (bytes->size, >, 0);
  g_assert_cmpuint (prefix->data[0] | prefix->data[1] << 8, ==, bytes->size);
  g_assert_cmpint (unit->length, >=, 0);
  if (bytes->data >= packet->start && bytes->data < packet->end) {
    g_assert_true (bytes->data >= packet->next && bytes->data + bytes->size <= packet->end);
    packet->next = bytes->data + bytes->size;
  }
  return TRUE;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (TkCanon) canon = tk_canon_new ();

  for (gsize at = 1, length; at < size; at += 1 + length) {
    length = MIN (data[at], size - at - 1);

    /* A block of its own, so that a sanitizer sees a read past its end. */
    g_autofree guint8 *bytes = g_memdup2 (data + at + 1, length);
    if (at == 1)
      tk_canon_configure (canon,
          &(TkCoding){
              data[0] % 8, bytes, length, data[0] / 8 % 2, data[0] / 16 % 8, data[0] / 128 });
    else if (bytes)
      g_assert_true (tk_canon_split (canon, bytes, length, &(TkFrames){ 0 },
          &(TkFrameTaker){ check_unit, &(Packet){ bytes, bytes, bytes + length } }, NULL));
  }
  return 0;
}
