/* What the kernels of the tree hash share. Each takes every piece of a slot in one launch. */
#pragma once

#include "launch.h"
#include "warp.cuh"

constexpr uint32_t VALUE_STRIDE = TK_GPU_VALUE_SIZE / 8;

struct Piece {
  uint64_t position;
  const uint8_t *data;
  Word *values;
  uint32_t size;
  uint32_t leaves : 31; /* those that have data so far; 1 for an empty message */
  uint32_t last : 1;
};

struct Work {
  TkGpuTree tree;
  TkGpuMemory memory;
  Piece pieces[TK_GPU_MAX_PIECES];
};

template <class Sponge>
__device__ __forceinline__ void
store_value (Word *to, const Word (&state)[25])
{
#pragma unroll
  for (int i = 0; i < Sponge::value_words; i++)
    to[i] = state[i];
}
