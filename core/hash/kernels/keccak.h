/* The body of every CPU kernel. The file that includes it gets absorb(), and first defines:
 *
 *   WIDTH                 the number of states
 *   Vector                one word of each state, as a type with C's bit operators
 *   load_words (v, i, o)  fills v[0] to v[WIDTH - 1] with the words from byte o of the inputs i
 *
 * It may define the operations below too, where its instruction set has a better way.
 */
#pragma once

#include "hash/kernels/kernel.h"

#ifndef ROTATE
#define ROTATE(a, bits) ((a) << (bits) | (a) >> (64 - (bits)))
#endif
#ifndef XOR3
#define XOR3(a, b, c) ((a) ^ (b) ^ (c))
#endif
#ifndef CHI
#define CHI(a, b, c) ((a) ^ (~(b) & (c)))
#endif

/* Theta adds two columns' parities to each word. Without a three-way XOR, the compiler finds that
 * their sum is the same for the five words of a column. */
#ifndef THETA
#define THETA(word, left, right) XOR3 (left, ROTATE (right, 1), word)
#endif
#ifndef THETA_RHO
#define THETA_RHO(word, left, right, bits) ROTATE (THETA (word, left, right), bits)
#endif

#define ALWAYS_INLINE static inline __attribute__ ((always_inline))

static const guint64 round_constants[24] = { 0x0000000000000001, 0x0000000000008082,
  0x800000000000808a, 0x8000000080008000, 0x000000000000808b, 0x0000000080000001,
  0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
  0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b,
  0x8000000000008089, 0x8000000000008003, 0x8000000000008002, 0x8000000000000080,
  0x000000000000800a, 0x800000008000000a, 0x8000000080008081, 0x8000000000008080,
  0x0000000080000001, 0x8000000080008008 };

ALWAYS_INLINE void
chi_plane (Vector *plane, Vector b0, Vector b1, Vector b2, Vector b3, Vector b4)
{
  plane[0] = CHI (b0, b1, b2);
  plane[1] = CHI (b1, b2, b3);
  plane[2] = CHI (b2, b3, b4);
  plane[3] = CHI (b3, b4, b0);
  plane[4] = CHI (b4, b0, b1);
}

/* Writes the next state one plane at a time, which keeps few vectors live. Pi is the choice of
 * words for each plane, and rho the number beside each. */
ALWAYS_INLINE void
keccak_round (Vector *restrict to, const Vector *restrict from, guint64 constant)
{
  Vector parity[5];

#pragma GCC unroll 5
  for (int x = 0; x < 5; x++)
    parity[x] = XOR3 (XOR3 (from[x], from[x + 5], from[x + 10]), from[x + 15], from[x + 20]);

#define B(word, bits) \
  THETA_RHO (from[word], parity[((word) + 4) % 5], parity[((word) + 1) % 5], bits)
  chi_plane (
      to, THETA (from[0], parity[4], parity[1]), B (6, 44), B (12, 43), B (18, 21), B (24, 14));
  to[0] ^= constant;
  chi_plane (to + 5, B (3, 28), B (9, 20), B (10, 3), B (16, 45), B (22, 61));
  chi_plane (to + 10, B (1, 1), B (7, 6), B (13, 25), B (19, 8), B (20, 18));
  chi_plane (to + 15, B (4, 27), B (5, 36), B (11, 10), B (17, 15), B (23, 56));
  chi_plane (to + 20, B (2, 62), B (8, 55), B (14, 39), B (15, 41), B (21, 2));
#undef B
}

ALWAYS_INLINE void
add_block (Vector *state, const guint8 *const *inputs, gsize offset, gsize words)
{
#pragma GCC unroll 21
  for (gsize done = 0; done < words; done += WIDTH) {
    /* The last load steps back so as to end with the block. */
    const gsize first = MIN (done, words - WIDTH);
    Vector loaded[WIDTH];

    load_words (loaded, inputs, offset + 8 * first);
#pragma GCC unroll 8
    for (gsize i = done - first; i < WIDTH; i++)
      state[first + i] ^= loaded[i];
  }
}

ALWAYS_INLINE void
absorb_blocks (
    guint64 *states, const guint8 *const *inputs, gsize blocks, gsize ahead, gsize rate, int rounds)
{
  Vector *stored = (Vector *) (void *) states;
  Vector state[TK_STATE_WORDS], other[TK_STATE_WORDS];

#pragma GCC unroll 25
  for (int word = 0; word < TK_STATE_WORDS; word++)
    state[word] = stored[word];

  for (gsize offset = 0; offset < blocks * rate; offset += rate) {
    add_block (state, inputs, offset, rate / 8);

#pragma GCC unroll 8
    for (int i = 0; i < WIDTH; i++)
#pragma GCC unroll 3
      for (gsize line = 0; line < rate; line += 64)
        __builtin_prefetch ((const void *) ((guintptr) inputs[i] + offset + ahead + line), 0, 2);

#pragma GCC unroll 1
    for (int round = 24 - rounds; round < 24; round += 2) {
      keccak_round (other, state, round_constants[round]);
      keccak_round (state, other, round_constants[round + 1]);
    }
  }

#pragma GCC unroll 25
  for (int word = 0; word < TK_STATE_WORDS; word++)
    stored[word] = state[word];
}

static void
absorb (TkSpongeId sponge, guint64 *states, const guint8 *const *inputs, gsize blocks, gsize ahead)
{
  switch (sponge) {
    case TK_SPONGE_SHAKE256:
      absorb_blocks (states, inputs, blocks, ahead, 136, 24);
      break;
    case TK_SPONGE_KECCAK576:
      absorb_blocks (states, inputs, blocks, ahead, 128, 24);
      break;
    case TK_SPONGE_TURBOSHAKE128:
      absorb_blocks (states, inputs, blocks, ahead, 168, 12);
      break;
  }
}
