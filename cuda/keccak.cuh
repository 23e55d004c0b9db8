/* Keccak-p[1600] with one state in the registers of one thread. */
#pragma once

#include <stdint.h>

/* The GPU's logic is 32 bits wide, so a word is a pair: x is the low half. */
using Word = uint2;

template <int RateWords, int ValueWords, int Rounds, uint32_t FirstPad> struct Sponge {
  static constexpr int rate_words = RateWords;
  static constexpr uint32_t rate = 8 * RateWords;
  static constexpr int value_words = ValueWords;
  static constexpr int rounds = Rounds;
  static constexpr uint32_t first_pad = FirstPad;
};

using Shake256 = Sponge<17, 8, 24, 0x1F>;
using Keccak576 = Sponge<16, 8, 24, 0x01>;
using TurboShake128 = Sponge<21, 4, 12, 0x1F>;

#define KECCAK_RHO \
  0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14

static __constant__ uint64_t round_constants[24] = { 0x0000000000000001, 0x0000000000008082,
  0x800000000000808a, 0x8000000080008000, 0x000000000000808b, 0x0000000080000001,
  0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
  0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b,
  0x8000000000008089, 0x8000000000008003, 0x8000000000008002, 0x8000000000000080,
  0x000000000000800a, 0x800000008000000a, 0x8000000080008081, 0x8000000000008080,
  0x0000000080000001, 0x8000000080008008 };

__device__ __forceinline__ Word
to_word (uint64_t value)
{
  return { (uint32_t) value, (uint32_t) (value >> 32) };
}

__device__ __forceinline__ void
operator^= (Word &a, Word b)
{
  a.x ^= b.x;
  a.y ^= b.y;
}

/* Any function of three bits, given by its truth table, is one instruction. Left to itself, the
 * compiler regroups theta's sums into more of them. */
template <int Table>
__device__ __forceinline__ uint32_t
logic (uint32_t a, uint32_t b, uint32_t c)
{
  uint32_t result;

  asm ("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(Table));
  return result;
}

template <int Table>
__device__ __forceinline__ Word
logic (Word a, Word b, Word c)
{
  return { logic<Table> (a.x, b.x, c.x), logic<Table> (a.y, b.y, c.y) };
}

constexpr int XOR3 = 0x96;
constexpr int CHI = 0xD2;

__device__ __forceinline__ Word
rotate (Word a, int bits)
{
  if (bits >= 32)
    a = { a.y, a.x };
  return { __funnelshift_l (a.y, a.x, bits % 32), __funnelshift_l (a.x, a.y, bits % 32) };
}

struct FunnelRotation {
  static __device__ __forceinline__ Word apply (Word a, int bits)
  {
    return rotate (a, bits);
  }
};

/* 180 instructions. Every index is a constant once the loops are unrolled. */
template <class Rotation = FunnelRotation>
__device__ __forceinline__ void
keccak_round (Word (&state)[25], uint64_t constant)
{
  constexpr int rho[25] = { KECCAK_RHO };
  Word parity[5], moved[25];

#pragma unroll
  for (int x = 0; x < 5; x++)
    parity[x] = logic<XOR3> (
        logic<XOR3> (state[x], state[x + 5], state[x + 10]), state[x + 15], state[x + 20]);

#pragma unroll
  for (int i = 0; i < 25; i++) {
    const int x = i % 5, y = i / 5;
    const Word mixed =
        logic<XOR3> (state[i], parity[(x + 4) % 5], Rotation::apply (parity[(x + 1) % 5], 1));

    moved[y + 5 * ((2 * x + 3 * y) % 5)] = Rotation::apply (mixed, rho[i]);
  }

#pragma unroll
  for (int i = 0; i < 25; i++) {
    const int plane = i - i % 5;

    state[i] = logic<CHI> (moved[i], moved[plane + (i + 1) % 5], moved[plane + (i + 2) % 5]);
  }
  state[0] ^= to_word (constant);
}

template <class Sponge>
__device__ __forceinline__ void
permute (Word (&state)[25])
{
  /* Two rounds stay in the instruction cache; all 24 do not. */
#pragma unroll 2
  for (int round = 24 - Sponge::rounds; round < 24; round++)
    keccak_round (state, round_constants[round]);
}
