/* Reads a header bit by bit, from the top of each byte. */
#pragma once

#include <glib.h>

typedef struct {
  const guint8 *data;
  gsize size;
  gsize at;       /* in bits */
  gboolean ended; /* a read went past the end, and gave zeros */
} TkBits;

/* Of more than 32 bits, the last 32 are kept. */
static inline guint32
tk_bits_read (TkBits *bits, guint count)
{
  guint32 value = 0;

  for (; count > 0; count--, bits->at++) {
    bits->ended |= bits->at / 8 >= bits->size;
    value = value << 1 | (bits->ended ? 0 : bits->data[bits->at / 8] >> (7 - bits->at % 8) & 1);
  }
  return value;
}

/* Exp-Golomb. */
static inline guint32
tk_bits_read_golomb (TkBits *bits)
{
  guint zeros = 0;

  while (zeros < 31 && tk_bits_read (bits, 1) == 0)
    zeros++;
  return ((guint32) 1 << zeros) - 1 + tk_bits_read (bits, zeros);
}
