/* Keccak-f[800] with one state in the registers of one thread. */
#pragma once

#include "../keccak.cuh"
#include "sevestre-launch.h"

/* With @Complemented, six lanes are kept inverted. On a CPU that saves four of the five NOTs in
 * each row of chi (Sevestre, 7.1). */
template <bool Complemented> struct Sponge800 {
  uint32_t lanes[25];

  static __device__ constexpr bool is_inverted (int i)
  {
    return Complemented && (i == 1 || i == 2 || i == 8 || i == 12 || i == 17 || i == 20);
  }

  static __device__ constexpr bool has_inverted_parity (int x)
  {
    return is_inverted (x) ^ is_inverted (x + 5) ^ is_inverted (x + 10) ^ is_inverted (x + 15) ^
        is_inverted (x + 20);
  }

  /* What theta makes of the lane that pi brings to (x, y). */
  static __device__ constexpr bool arrives_inverted (int x, int y)
  {
    const int from = (x + 3 * y) % 5;

    return is_inverted (from + 5 * (x % 5)) ^ has_inverted_parity ((from + 4) % 5) ^
        has_inverted_parity ((from + 1) % 5);
  }

  static __device__ __forceinline__ uint32_t invert_if (bool condition, uint32_t lane)
  {
    return condition ? ~lane : lane;
  }

  static __device__ __forceinline__ uint32_t sum (uint32_t a, uint32_t b, uint32_t c)
  {
    return logic<XOR3> (a, b, c);
  }

  __device__ __forceinline__ Sponge800 ()
  {
#pragma unroll
    for (int i = 0; i < 25; i++)
      lanes[i] = invert_if (is_inverted (i), 0);
  }

  __device__ __forceinline__ uint32_t lane (int i) const
  {
    return invert_if (is_inverted (i), lanes[i]);
  }

  __device__ __forceinline__ void round (uint32_t constant)
  {
    constexpr int rho[25] = { KECCAK_RHO };
    uint32_t parity[5], moved[25];

#pragma unroll
    for (int x = 0; x < 5; x++)
      parity[x] = sum (sum (lanes[x], lanes[x + 5], lanes[x + 10]), lanes[x + 15], lanes[x + 20]);
#pragma unroll
    for (int i = 0; i < 25; i++) {
      const int x = i % 5, y = i / 5;
      const uint32_t right = parity[(x + 1) % 5];
      const uint32_t mixed = sum (lanes[i], parity[(x + 4) % 5], __funnelshift_l (right, right, 1));

      moved[y + 5 * ((2 * x + 3 * y) % 5)] = __funnelshift_l (mixed, mixed, rho[i] % 32);
    }
#pragma unroll
    for (int i = 0; i < 25; i++) {
      const int x = i % 5, y = i / 5;
      const uint32_t next = invert_if (!arrives_inverted (x + 1, y), moved[(x + 1) % 5 + 5 * y]);
      const uint32_t last = invert_if (arrives_inverted (x + 2, y), moved[(x + 2) % 5 + 5 * y]);

      lanes[i] = invert_if (arrives_inverted (x, y) != is_inverted (i), moved[i] ^ (next & last));
    }
    lanes[0] ^= constant;
  }

  __device__ __forceinline__ void permute ()
  {
#pragma unroll 2
    for (int number = 0; number < TK_SEVESTRE_ROUNDS; number++)
      round ((uint32_t) round_constants[number]);
  }

  __device__ __forceinline__ void absorb (const uint32_t *words, unsigned spacing = 1)
  {
#pragma unroll
    for (int w = 0; w < TK_SEVESTRE_RATE; w++)
      lanes[w] ^= words[w * spacing];
    permute ();
  }

  /* Permutes between rates, but not after the last. */
  template <int Rates> __device__ __forceinline__ void squeeze (uint32_t *to, unsigned spacing)
  {
#pragma unroll
    for (int w = 0; w < Rates * TK_SEVESTRE_RATE; w++) {
      if (w > 0 && w % TK_SEVESTRE_RATE == 0)
        permute ();
      to[w * spacing] = lane (w % TK_SEVESTRE_RATE);
    }
  }
};
