/* The tree hash as two kernels. Each takes every piece of a slot in one launch. */
#pragma once

#include "keccak.cuh"
#include "launch.h"

constexpr uint32_t SUFFIX_NODE = 0x01;
constexpr uint32_t SUFFIX_ROOT = 0x02;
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

/* Walks through the blocks of one leaf in one piece, a rate at a time. */
template <class Sponge> struct LeafReader {
  const uint8_t *data;
  uint32_t size;
  uint32_t block_size;
  uint64_t gap; /* from the end of one of the leaf's blocks to the start of its next */
  uint32_t at;
  uint32_t block_end;

  __device__ __forceinline__ bool has_whole () const
  {
    return at + Sponge::rate <= size;
  }

  __device__ __forceinline__ void load_whole (Word (&block)[Sponge::rate_words])
  {
#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++)
      block[i] = __ldg ((const Word *) (data + at) + i);

    at += Sponge::rate;
    if (at == block_end) {
      at = (uint32_t) min (at + gap, (uint64_t) size);
      block_end = at + block_size;
    }
  }

  /* Loads block @number of the leaf's end: the bytes that fill no rate, its suffix (a zero), and
   * the padding. That is one block, or two if the suffix fills the first. Tells if more follow. */
  __device__ __forceinline__ bool load_end (
      Word (&block)[Sponge::rate_words], uint32_t number) const
  {
    const int rest = (int) (size - at) - (int) (number * Sponge::rate);
    const bool more = rest + 1 == Sponge::rate;

#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++) {
      const int bytes = rest - 8 * i;
      uint64_t word = bytes > 0 ? __ldg ((const uint64_t *) (data + at) + i) : 0;

      if (bytes > 0 && bytes < 8)
        word &= (1ull << 8 * bytes) - 1;
      if (bytes >= -1 && bytes < 7)
        word |= (uint64_t) Sponge::first_pad << 8 * (bytes + 1);
      block[i] = to_word (word);
    }
    if (!more)
      block[Sponge::rate_words - 1].y ^= 0x80000000;
    return more;
  }
};

template <class Sponge>
__device__ __forceinline__ void
add_block (Word (&state)[25], const Word (&block)[Sponge::rate_words])
{
#pragma unroll
  for (int i = 0; i < Sponge::rate_words; i++)
    state[i] ^= block[i];
}

template <class Sponge>
__device__ __forceinline__ void
store_value (Word *to, const Word (&state)[25])
{
#pragma unroll
  for (int i = 0; i < Sponge::value_words; i++)
    to[i] = state[i];
}

/* A thread for each leaf, and a row of the grid for each piece. */
template <class Sponge>
__global__ void
hash_leaves (const __grid_constant__ Work work)
{
  const TkGpuTree &tree = work.tree;
  const Piece &piece = work.pieces[blockIdx.y];
  const uint32_t leaf = blockIdx.x * blockDim.x + threadIdx.x;

  if (leaf >= piece.leaves)
    return;

  const uint64_t blocks_before = piece.position / tree.block_size;
  const uint64_t first_block = (leaf - blocks_before) & (tree.leaves - 1);
  const uint32_t start = (uint32_t) min (first_block * tree.block_size, (uint64_t) piece.size);
  LeafReader<Sponge> reader = { piece.data, piece.size, tree.block_size,
    (uint64_t) (tree.leaves - 1) * tree.block_size, start, start + tree.block_size };

  Word *saved = (Word *) work.memory.states + leaf;
  Word state[25], block[Sponge::rate_words];

#pragma unroll
  for (int i = 0; i < 25; i++)
    state[i] = leaf < blocks_before ? saved[i * tree.leaves] : Word{};

  /* The next block is loaded before each permutation, which hides the wait for memory. */
  bool loaded = reader.has_whole ();
  if (loaded)
    reader.load_whole (block);
  while (loaded) {
    add_block<Sponge> (state, block);
    loaded = reader.has_whole ();
    if (loaded)
      reader.load_whole (block);
    permute<Sponge> (state);
  }

  if (!piece.last) {
#pragma unroll
    for (int i = 0; i < 25; i++)
      saved[i * tree.leaves] = state[i];
    return;
  }

  for (uint32_t number = 0, more = true; more; number++) {
    more = reader.load_end (block, number);
    add_block<Sponge> (state, block);
    permute<Sponge> (state);
  }
  store_value<Sponge> (piece.values + leaf * VALUE_STRIDE, state);
}

/* Hashes the children of one node, then @trailer, which ends in the suffix and the first pad byte.
 * Only @present children have data, and their values lie @spacing apart. */
template <class Sponge>
__device__ __forceinline__ void
hash_children (Word (&state)[25], const Word *children, uint32_t spacing, uint32_t present,
    const Word *empty, uint32_t degree, const Word (&trailer)[2], uint32_t trailer_words)
{
  const uint32_t child_words = degree * Sponge::value_words;
  const uint32_t words = child_words + trailer_words;

#pragma unroll
  for (int i = 0; i < 25; i++)
    state[i] = {};

  for (uint32_t first = 0; first < words; first += Sponge::rate_words) {
#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++) {
      const uint32_t word = first + i, child = word / Sponge::value_words;
      const Word *value = child < present ? children + child * spacing * VALUE_STRIDE : empty;

      if (word < child_words)
        state[i] ^= value[word % Sponge::value_words];
      else if (word < words)
        state[i] ^= word == child_words ? trailer[0] : trailer[1];
    }
    if (first + Sponge::rate_words >= words)
      state[Sponge::rate_words - 1].y ^= 0x80000000;
    permute<Sponge> (state);
  }
}

/* A thread block for each piece climbs from the leaves to the root. A node's value replaces that
 * of its first child, which no other thread reads. */
template <class Sponge>
__global__ void
hash_nodes (const __grid_constant__ Work work)
{
  const TkGpuTree &tree = work.tree;
  const Piece &piece = work.pieces[blockIdx.x];

  if (!piece.last)
    return;

  Word *values = piece.values;
  uint32_t count = piece.leaves, spacing = 1;

  for (uint32_t level = 1; level <= tree.height; level++) {
    const bool root = level == tree.height;
    const uint32_t nodes = (count + tree.degree - 1) / tree.degree;
    const Word *empty = (const Word *) work.memory.empty_values + (level - 1) * VALUE_STRIDE;
    const Word trailer[2] = {
      root ? to_word (piece.position + piece.size)
           : Word{ SUFFIX_NODE | Sponge::first_pad << 8, 0 },
      { tree.block_size,
          tree.height | tree.degree << 8 | SUFFIX_ROOT << 16 | Sponge::first_pad << 24 },
    };

    for (uint32_t node = threadIdx.x; node < nodes; node += blockDim.x) {
      const uint32_t first = node * tree.degree;
      Word *children = values + first * spacing * VALUE_STRIDE;
      Word state[25];

      hash_children<Sponge> (
          state, children, spacing, count - first, empty, tree.degree, trailer, root ? 2 : 1);
      store_value<Sponge> (children, state);
    }
    count = nodes;
    spacing *= tree.degree;
    __syncthreads ();
  }

  if (threadIdx.x < 4)
    ((Word *) work.memory.digests)[4 * blockIdx.x + threadIdx.x] = values[threadIdx.x];
}
