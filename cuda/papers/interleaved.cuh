/* A team of one thread with bit interleaving (Sevestre, 7.1): the even bits of a word are one half
 * and the odd bits the other, so that a rotation is two rotations of 32 bits. */
#pragma once

#include "../warp.cuh"

/* Swaps the bits under @mask with those @distance above them. */
__host__ __device__ constexpr uint64_t
swap_bits (uint64_t word, uint64_t mask, int distance)
{
  const uint64_t differing = (word ^ word >> distance) & mask;

  return word ^ differing ^ differing << distance;
}

template <bool Apart>
__host__ __device__ constexpr uint64_t
deal_bits (uint64_t word)
{
  constexpr uint64_t masks[] = { 0x2222222222222222, 0x0C0C0C0C0C0C0C0C, 0x00F000F000F000F0,
    0x0000FF000000FF00, 0x00000000FFFF0000 };

  for (int i = 0; i < 5; i++)
    word = swap_bits (word, masks[Apart ? i : 4 - i], 1 << (Apart ? i : 4 - i));
  return word;
}

struct InterleavedConstants {
  uint64_t values[24] = {};

  /* Each has seven bits from one shift register, at the places 2^j - 1. */
  constexpr InterleavedConstants ()
  {
    unsigned bits = 1;

    for (uint64_t &value : values) {
      for (int j = 0; j < 7; j++, bits = (bits << 1 ^ (bits >> 7) * 0x71) & 0xFF)
        value |= (uint64_t) (bits & 1) << ((1 << j) - 1);
      value = deal_bits<true> (value);
    }
  }
};

static __constant__ InterleavedConstants interleaved_constants;

struct InterleavedRotation {
  static __device__ __forceinline__ Word apply (Word a, int bits)
  {
    const Word b = bits % 2 ? Word{ a.y, a.x } : a;

    return { __funnelshift_l (b.x, b.x, (bits + 1) / 2), __funnelshift_l (b.y, b.y, bits / 2) };
  }
};

struct Interleaved {
  static constexpr unsigned size = 1, per_warp = WARP, words = 25, shared_words = 1;
  Word state[25] = {};

  template <bool Apart> static __device__ __forceinline__ Word deal (Word a)
  {
    return to_word (deal_bits<Apart> ((uint64_t) a.y << 32 | a.x));
  }

  __device__ __forceinline__ Interleaved (uint32_t *)
  {
  }
  __device__ __forceinline__ unsigned index (unsigned i) const
  {
    return i;
  }
  __device__ __forceinline__ void add (unsigned i, Word value)
  {
    state[i] ^= deal<true> (value);
  }
  __device__ __forceinline__ Word value (unsigned i) const
  {
    return deal<false> (state[i]);
  }

  __device__ __forceinline__ void round (int number)
  {
    keccak_round<InterleavedRotation> (state, interleaved_constants.values[number]);
  }
};
