/* The guesses at a muxer's buffers. The input is a byte that picks the caps, and then for each
 * buffer a byte of flags, its size less one in a byte, and its bytes. */
#include "container/container.h"
#include "target.h"

enum {
  HAS_TIME = 1,
  HAS_DURATION = 2,
  IS_DELTA = 4,
  IS_HEADER = 8,
};

static void
classify (TkMuxing *muxing, guint8 flags, const guint8 *data, gsize size)
{
  /* A block of its own, so that a sanitizer sees a read past its end. */
  g_autofree guint8 *bytes = g_memdup2 (data, size);

  TkWrite write = { .data = bytes, .size = size };

  write.time = flags & HAS_TIME ? (TkPeriod){ 1000, 2000 } : TK_NO_PERIOD;
  write.has_duration = flags & HAS_DURATION;
  write.is_delta = flags & IS_DELTA;
  write.is_header = flags & IS_HEADER;
  tk_muxing_classify (muxing, &write);

  /* A wrong guess may move a cut, but not change what is hashed or make a time illegal. */
  g_assert_cmpmem (write.data, write.size, data, size);
  g_assert_true ((write.time.start == TK_NO_TIME) == (write.time.end == TK_NO_TIME));
  g_assert_true (write.time.start >= TK_NO_TIME && write.time.start <= write.time.end);
  g_assert_cmpint (write.time.end, <=, TK_MAX_INTEGER);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  static const char *const types[] = { "video/x-matroska", "video/quicktime", "video/mpegts",
    "video/x-flv", "video/x-msvideo", "application/ogg" };
  if (size == 0)
    return 0;

  TkMuxing muxing = { tk_container_for_media_type (types[data[0] % G_N_ELEMENTS (types)]) };
  for (gsize at = 1, length; at + 2 < size; at += 2 + length) {
    length = MIN ((gsize) data[at + 1] + 1, size - at - 2);
    classify (&muxing, data[at], data + at + 2, length);
  }
  return 0;
}
