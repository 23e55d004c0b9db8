#include "sevestre-cpu.h"

#define RATE ((gsize) TK_SEVESTRE_RATE)
#define THREADS ((gsize) TK_SEVESTRE_THREADS)
#define NODES ((gsize) TK_SEVESTRE_NODES)

static inline guint32
rotate (guint32 lane, guint bits)
{
  return lane << bits % 32 | lane >> (32 - bits % 32) % 32;
}

static inline __attribute__ ((always_inline)) void
run_round (const guint32 *from, guint32 *to, guint32 constant)
{
  static const guint8 rho[5][5] = { { 0, 4, 3, 9, 18 }, { 1, 12, 10, 13, 2 }, { 30, 6, 11, 15, 29 },
    { 28, 23, 25, 21, 24 }, { 27, 20, 7, 8, 14 } };
  guint32 parity[5], effect[5], row[5];

#pragma GCC unroll 5
  for (int x = 0; x < 5; x++)
    parity[x] = from[x] ^ from[x + 5] ^ from[x + 10] ^ from[x + 15] ^ from[x + 20];
#pragma GCC unroll 5
  for (int x = 0; x < 5; x++)
    effect[x] = parity[(x + 4) % 5] ^ rotate (parity[(x + 1) % 5], 1);

#pragma GCC unroll 5
  for (int y = 0; y < 5; y++) {
#pragma GCC unroll 5
    for (int x = 0; x < 5; x++) {
      const int column = (x + 3 * y) % 5;

      row[x] = rotate (from[column + 5 * x] ^ effect[column], rho[column][x]);
    }
#pragma GCC unroll 5
    for (int x = 0; x < 5; x++)
      to[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
  }
  to[0] ^= constant;
}

static void
permute (TkSponge800 *sponge)
{
  static const guint32 constants[TK_SEVESTRE_ROUNDS] = { 0x00000001, 0x00008082, 0x0000808a,
    0x80008000, 0x0000808b, 0x80000001, 0x80008081, 0x00008009, 0x0000008a, 0x00000088, 0x80008009,
    0x8000000a, 0x8000808b, 0x0000008b, 0x00008089, 0x00008003, 0x00008002, 0x00000080, 0x0000800a,
    0x8000000a, 0x80008081, 0x00008080 };
  guint32 between[25];

  for (int round = 0; round < TK_SEVESTRE_ROUNDS; round += 2) {
    run_round (sponge->lanes, between, constants[round]);
    run_round (between, sponge->lanes, constants[round + 1]);
  }
}

static void
absorb_spaced (TkSponge800 *sponge, const guint32 *words, gsize count, gsize spacing)
{
  for (gsize done = 0; done < count; done += RATE) {
    for (gsize w = 0; w < RATE; w++)
      sponge->lanes[w] ^= words[(done + w) * spacing];
    permute (sponge);
  }
}

void
tk_sponge800_absorb (TkSponge800 *sponge, const guint32 *words, gsize count)
{
  absorb_spaced (sponge, words, count, 1);
}

static void
squeeze_spaced (TkSponge800 *sponge, guint32 *to, gsize count, gsize spacing)
{
  for (gsize w = 0; w < count; w++) {
    if (w > 0 && w % RATE == 0)
      permute (sponge);
    to[w * spacing] = sponge->lanes[w % RATE];
  }
}

/* Each of @count sponges takes every @count-th word of @from, and gives every @count-th of @to. */
static void
hash_side_by_side (gsize count, const guint32 *from, gsize from_words, guint32 *to, gsize to_words)
{
  for (gsize i = 0; i < count; i++) {
    TkSponge800 sponge = { { 0 } };

    absorb_spaced (&sponge, from + i, from_words / count, count);
    squeeze_spaced (&sponge, to + i, to_words / count, count);
  }
}

/* Zeroes the block from @size bytes on. */
static void
hash_block (int mode, guint32 *block, guint64 size, guint32 *values)
{
  guint32 leaves[2 * RATE * THREADS];

  memset ((guint8 *) block + size, 0, TK_SEVESTRE_BLOCK_SIZE - size);
  if (mode == 1) {
    hash_side_by_side (THREADS, block, TK_SEVESTRE_BLOCK_WORDS, values, RATE * THREADS);
  } else if (mode == 2) {
    hash_side_by_side (THREADS, block, TK_SEVESTRE_BLOCK_WORDS, leaves, G_N_ELEMENTS (leaves));
    hash_side_by_side (NODES, leaves, G_N_ELEMENTS (leaves), values, 2 * RATE * NODES);
  }
}

static void
mix_keystream (const TkSevestreWork *work, guint32 *block, guint64 counter)
{
  guint32 stream[RATE * TK_SEVESTRE_RATES];
  TkSponge800 keyed = { { 0 } };

  tk_sponge800_absorb (&keyed, work->key, RATE);
  tk_sponge800_absorb (&keyed, work->nonce, RATE);
  for (guint32 t = 0; t < THREADS; t++) {
    const guint32 place[RATE] = { t, (guint32) counter, (guint32) (counter >> 32) };
    TkSponge800 sponge = keyed;

    tk_sponge800_absorb (&sponge, place, RATE);
    squeeze_spaced (&sponge, stream, G_N_ELEMENTS (stream), 1);
    for (gsize w = 0; w < G_N_ELEMENTS (stream); w++)
      block[t + w * THREADS] =
          stream[w] ^ (work->cipher == TK_SEVESTRE_KEYSTREAM ? 0 : block[t + w * THREADS]);
  }
}

void
tk_sevestre_on_cpu (
    const TkSevestreWork *work, guint32 *data, guint64 size, guint64 first_block, guint32 *values)
{
  for (guint64 b = 0; b * TK_SEVESTRE_BLOCK_SIZE < size; b++) {
    const guint64 own_size = MIN (size - b * TK_SEVESTRE_BLOCK_SIZE, TK_SEVESTRE_BLOCK_SIZE);
    guint32 *block = data + b * TK_SEVESTRE_BLOCK_WORDS;

    if (work->cipher == TK_SEVESTRE_KEYSTREAM || work->cipher == TK_SEVESTRE_ENCRYPT)
      mix_keystream (work, block, first_block + b);
    hash_block (work->mode, block, own_size, values + b * TK_SEVESTRE_VALUE_WORDS (work->mode));
    if (work->cipher == TK_SEVESTRE_DECRYPT)
      mix_keystream (work, block, first_block + b);
  }
}
