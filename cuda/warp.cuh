/* Keccak-p[1600] with one state in the registers of a warp: thread x + 5y has the word (x, y), and
 * gets the others by shuffles. It does a fraction of the work of keccak.cuh in a given time, but
 * one state is done sooner, so it is for when there are too few to fill the chip. */
#pragma once

#include "keccak.cuh"

constexpr unsigned WARP = 32;

static __constant__ uint8_t rho_offsets[25] = { KECCAK_RHO };

/* By an amount that differs from thread to thread. */
__device__ __forceinline__ Word
rotate_by (Word a, unsigned bits)
{
  const Word b = bits & 32 ? Word{ a.y, a.x } : a;

  return { __funnelshift_l (b.y, b.x, bits), __funnelshift_l (b.x, b.y, bits) };
}

/* All 32 threads take part, and the last seven repeat the first. */
struct WarpState {
  Word word = {};
  unsigned index;

  __device__ __forceinline__ WarpState () : index (threadIdx.x % WARP % 25)
  {
    const unsigned x = index % 5, y = index / 5;

    rho = rho_offsets[index];
    left = (x + 4) % 5;
    right = (x + 1) % 5;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
      column[i] = (index + 5 * (i + 1)) % 25;
      /* Pi brings the word ((x + 3y) mod 5, x) to (x, y). */
#pragma unroll
    for (unsigned i = 0; i < 3; i++)
      row[i] = (x + i + 3 * y) % 5 + 5 * ((x + i) % 5);
  }

  /* A shuffle takes far longer than the logic, so there are only three in a row. */
  __device__ __forceinline__ void round (uint64_t constant)
  {
    const Word parity =
        logic<XOR3> (logic<XOR3> (word, from (word, column[0]), from (word, column[1])),
            from (word, column[2]), from (word, column[3]));
    const Word moved =
        rotate_by (logic<XOR3> (word, from (parity, left), rotate (from (parity, right), 1)), rho);

    word = logic<CHI> (from (moved, row[0]), from (moved, row[1]), from (moved, row[2]));
    word ^= to_word (index == 0 ? constant : 0);
  }

  template <class Sponge> __device__ __forceinline__ void permute ()
  {
#pragma unroll
    for (int i = 24 - Sponge::rounds; i < 24; i++)
      round (round_constants[i]);
  }

private:
  unsigned rho, left, right, column[4], row[3];

  static __device__ __forceinline__ Word from (Word own, unsigned thread)
  {
    return { __shfl_sync (~0u, own.x, thread), __shfl_sync (~0u, own.y, thread) };
  }
};
