/* A segment's anchor: a rolling checksum of the bytes in its middle, by which it can be found
 * again after it has been shifted. It proves nothing; only the digest does. */
#pragma once

#include "base/source.h"

#define TK_ANCHOR_WINDOW 256
#define TK_ANCHOR_BITS 48
#define TK_ANCHOR_MASK (((guint64) 1 << TK_ANCHOR_BITS) - 1)
#define TK_ANCHOR_FACTOR G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)

/* Also that of a window of zeros, which would be found everywhere. */
#define TK_NO_ANCHOR 0

static inline guint64
tk_anchor_offset (guint64 segment_size)
{
  return (segment_size - TK_ANCHOR_WINDOW) / 2;
}

static inline guint64
tk_anchor_add_byte (guint64 sum, guint8 byte)
{
  return (sum + byte) * TK_ANCHOR_FACTOR;
}

/* What a byte has been multiplied by when it leaves the window. */
static inline guint64
tk_anchor_leaving_factor (void)
{
  guint64 factor = 1;

  for (gsize i = 0; i < TK_ANCHOR_WINDOW; i++)
    factor *= TK_ANCHOR_FACTOR;
  return factor;
}

static inline guint64
tk_anchor_from_sum (guint64 sum)
{
  return sum >> (64 - TK_ANCHOR_BITS);
}

static inline guint64
tk_anchor_of (const TkSource *segment)
{
  guint8 window[TK_ANCHOR_WINDOW];
  guint64 sum = 0;

  if (segment->size < sizeof window ||
      tk_source_read (segment, tk_anchor_offset (segment->size), sizeof window, window) != 0)
    return TK_NO_ANCHOR;
  for (gsize i = 0; i < sizeof window; i++)
    sum = tk_anchor_add_byte (sum, window[i]);
  return tk_anchor_from_sum (sum);
}
