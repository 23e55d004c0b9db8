/* In Matroska and WebM, a carrier is a Void element at the end of the Segment. A Segment that gives
 * its size grows by that of the carrier. */
#include "container/carrier/forms.h"

#define SEGMENT_ID 0x18538067
#define CLUSTER_ID 0x1F43B675
#define VOID_ID 0xEC
#define HEAD_SIZE 9
#define UNKNOWN_SIZE G_MAXUINT64

typedef struct {
  guint64 id, size;
  guint64 start; /* of its content */
  guint width;   /* of its size */
} Element;

static guint
width_of (guint8 first)
{
  return first ? 9 - g_bit_storage (first) : 9;
}

/* The value with all bits set stands for an unknown size. */
static guint64
all_bits (guint width)
{
  return ((guint64) 1 << 7 * width) - 1;
}

static gboolean
read_element (TkInput *file, guint64 at, Element *element)
{
  guint8 head[13] = { 0 };

  if (at >= file->size || !tk_input_read (file, at, MIN (12, file->size - at), head, NULL))
    return FALSE;

  const guint id_width = width_of (head[0]), width = id_width <= 4 ? width_of (head[id_width]) : 9;
  if (width > 8 || id_width + width > file->size - at)
    return FALSE;

  const guint64 size = tk_read_big_endian (head + id_width, width) & all_bits (width);
  *element = (Element){ tk_read_big_endian (head, id_width),
    size == all_bits (width) ? UNKNOWN_SIZE : size, at + id_width + width, width };
  return TRUE;
}

static gboolean
find_segment (TkInput *file, Element *segment)
{
  return read_element (file, 0, segment) && segment->size != UNKNOWN_SIZE &&
      read_element (file, segment->start + segment->size, segment) && segment->id == SEGMENT_ID;
}

/* An excerpt may end within a cluster. Within a block, the carrier would be taken for its rest. */
static gboolean
ends_between_blocks (TkInput *recording, guint64 at)
{
  for (Element element; at < recording->size;) {
    if (!read_element (recording, at, &element))
      return FALSE;

    const gboolean is_whole = element.size <= recording->size - element.start;
    if (!is_whole && element.id != CLUSTER_ID)
      return FALSE;
    at = element.start + (is_whole ? element.size : 0);
  }
  return TRUE;
}

static TkPatch
resize (const Element *segment, guint64 size)
{
  TkPatch patch = { segment->start - segment->width, segment->width };

  tk_write_big_endian (patch.bytes, patch.size, size + all_bits (segment->width) + 1);
  return patch;
}

static const char *
wrap (TkInput *recording, const GByteArray *payload, TkWrapping *wrapping)
{
  GByteArray *tail = g_byte_array_set_size (wrapping->tail, HEAD_SIZE);
  Element segment;

  if (!find_segment (recording, &segment) || segment.size < recording->size - segment.start)
    return "The Matroska file has other data beside its one Segment";
  if (!ends_between_blocks (recording, segment.start))
    return "The Matroska file ends within a block, so players would take the manifest for picture "
           "or sound";

  tail->data[0] = VOID_ID;
  tk_write_big_endian (tail->data + 1, 8, payload->len + all_bits (8) + 1);
  g_byte_array_append (tail, payload->data, payload->len);
  if (segment.size == UNKNOWN_SIZE)
    return NULL;

  wrapping->patch = resize (&segment, segment.size + tail->len);
  return segment.size + tail->len < all_bits (segment.width)
      ? NULL
      : "The Matroska file has no room for a larger size of its Segment";
}

/* A Segment that ends just before the carrier was not patched yet when its recorder crashed. */
static TkPatch
unpatch (TkInput *file, guint64 size)
{
  Element segment;

  return find_segment (file, &segment) && segment.size != UNKNOWN_SIZE && segment.size >= size &&
          segment.start + segment.size + size != file->size
      ? resize (&segment, segment.size - size)
      : (TkPatch){ 0 };
}

const TkCarrierForm tk_carrier_matroska = { "mkv", &tk_container_matroska, { HEAD_SIZE },
  .wrap = wrap, .unpatch = unpatch };
