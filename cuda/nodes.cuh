/* The levels of the tree hash above its leaves. */
#pragma once

#include "tree.cuh"

constexpr uint32_t SUFFIX_NODE = 0x01;
constexpr uint32_t SUFFIX_ROOT = 0x02;
constexpr unsigned NODE_THREADS = 256;

/* The input of one node: its children, and then a trailer that ends in the suffix and the first pad
 * byte. Only @present children have data, and their values lie @spacing apart. */
template <class Sponge> struct NodeReader {
  Word *children;
  uint32_t spacing, present;
  const Word *empty;
  uint32_t child_words;
  Word trailer[2];
  uint32_t words;

  /* Of the block that starts with the word @first. */
  __device__ __forceinline__ Word word (uint32_t first, int i) const
  {
    const uint32_t at = first + i, child = at / Sponge::value_words;
    const Word *value = child < present ? children + child * spacing * VALUE_STRIDE : empty;
    Word result = {};

    if (at < child_words)
      result = value[at % Sponge::value_words];
    else if (at < words)
      result = at == child_words ? trailer[0] : trailer[1];
    if (i == Sponge::rate_words - 1 && first + Sponge::rate_words >= words)
      result.y ^= 0x80000000;
    return result;
  }
};

/* A node's value replaces that of its first child, which no other node reads. */
template <class Sponge>
__device__ __forceinline__ void
hash_node_by_thread (const NodeReader<Sponge> &reader)
{
  Word state[25] = {};

  for (uint32_t first = 0; first < reader.words; first += Sponge::rate_words) {
#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++)
      state[i] ^= reader.word (first, i);
    permute<Sponge> (state);
  }
  store_value<Sponge> (reader.children, state);
}

template <class Sponge>
__device__ __forceinline__ void
hash_node_by_warp (const NodeReader<Sponge> &reader)
{
  WarpState state;

  for (uint32_t first = 0; first < reader.words; first += Sponge::rate_words) {
    state.word ^= state.index < Sponge::rate_words ? reader.word (first, state.index) : Word{};
    state.permute<Sponge> ();
  }
  __syncwarp ();
  if (threadIdx.x % WARP < Sponge::value_words)
    reader.children[state.index] = state.word;
}

/* The nodes of one piece at one height. */
template <class Sponge> struct Level {
  const Work &work;
  const Piece &piece;
  uint32_t number = 1, spacing = 1, children;

  __device__ __forceinline__ Level (const Work &all, unsigned index, uint32_t first)
      : work (all), piece (all.pieces[index]), children (piece.leaves)
  {
    while (number < first)
      climb ();
  }

  __device__ __forceinline__ uint32_t count_nodes () const
  {
    return (children + work.tree.degree - 1) / work.tree.degree;
  }

  __device__ __forceinline__ void climb ()
  {
    children = count_nodes ();
    spacing *= work.tree.degree;
    number++;
  }

  __device__ __forceinline__ NodeReader<Sponge> read (uint32_t node) const
  {
    const TkGpuTree &tree = work.tree;
    const uint32_t child_words = tree.degree * Sponge::value_words;
    const bool root = number == tree.height;

    return { piece.values + node * tree.degree * spacing * VALUE_STRIDE, spacing,
      children - node * tree.degree,
      (const Word *) work.memory.empty_values + (number - 1) * VALUE_STRIDE, child_words,
      { root ? to_word (piece.position + piece.size)
             : Word{ SUFFIX_NODE | Sponge::first_pad << 8, 0 },
          { tree.block_size,
              tree.height | tree.degree << 8 | SUFFIX_ROOT << 16 | Sponge::first_pad << 24 } },
      child_words + (root ? 2 : 1) };
  }
};

/* One level that is too wide for a thread block, with a row of the grid for each piece. */
template <class Sponge>
__global__ void
__launch_bounds__ (NODE_THREADS)
    hash_wide_level (const __grid_constant__ Work work, uint32_t number)
{
  const Level<Sponge> level (work, blockIdx.y, number);
  const uint32_t node = blockIdx.x * NODE_THREADS + threadIdx.x;

  if (level.piece.last && node < level.count_nodes ())
    hash_node_by_thread (level.read (node));
}

/* A thread block for each piece climbs from the level @first to the root. Once it has a warp for
 * each node of a level, it uses them. */
template <class Sponge>
__global__ void
__launch_bounds__ (NODE_THREADS) hash_nodes (const __grid_constant__ Work work, uint32_t first)
{
  Level<Sponge> level (work, blockIdx.x, first);

  if (!level.piece.last)
    return;

  for (; level.number <= work.tree.height; level.climb ()) {
    const uint32_t nodes = level.count_nodes ();

    if (nodes > NODE_THREADS / WARP)
      for (uint32_t node = threadIdx.x; node < nodes; node += NODE_THREADS)
        hash_node_by_thread (level.read (node));
    else if (threadIdx.x / WARP < nodes)
      hash_node_by_warp (level.read (threadIdx.x / WARP));
    __syncthreads ();
  }

  if (threadIdx.x < 4)
    ((Word *) work.memory.digests)[4 * blockIdx.x + threadIdx.x] = level.piece.values[threadIdx.x];
}
