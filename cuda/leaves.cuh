/* The leaves of the tree hash: with a thread for each, or with a warp where they are few. */
#pragma once

#include "tree.cuh"

/* Walks through the blocks of one leaf in one piece, a rate at a time. */
template <class Sponge> struct LeafReader {
  const uint8_t *data;
  uint32_t size;
  uint32_t block_size;
  uint64_t gap; /* from the end of one of the leaf's blocks to the start of its next */
  uint32_t at;
  uint32_t block_end;
  bool has_state; /* from an earlier piece */

  __device__ __forceinline__ LeafReader (const TkGpuTree &tree, const Piece &piece, uint32_t leaf)
      : data (piece.data), size (piece.size), block_size (tree.block_size),
        gap ((uint64_t) (tree.leaves - 1) * tree.block_size)
  {
    const uint64_t blocks_before = piece.position / block_size;
    const uint64_t first_block = (leaf - blocks_before) & (tree.leaves - 1);

    at = (uint32_t) min (first_block * block_size, (uint64_t) size);
    block_end = at + block_size;
    has_state = leaf < blocks_before;
  }

  __device__ __forceinline__ bool has_whole () const
  {
    return at + Sponge::rate <= size;
  }

  __device__ __forceinline__ Word word (int i) const
  {
    return __ldg ((const Word *) (data + at) + i);
  }

  __device__ __forceinline__ void advance ()
  {
    at += Sponge::rate;
    if (at == block_end) {
      at = (uint32_t) min (at + gap, (uint64_t) size);
      block_end = at + block_size;
    }
  }

  __device__ __forceinline__ void load_whole (Word (&block)[Sponge::rate_words])
  {
#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++)
      block[i] = word (i);
    advance ();
  }

  /* The leaf's end is the bytes that fill no rate, its suffix (a zero), and the padding. That is
   * one block, or two if the suffix fills the first. */
  __device__ __forceinline__ uint32_t count_end_blocks () const
  {
    return size - at + 1 == Sponge::rate ? 2 : 1;
  }

  __device__ __forceinline__ Word end_word (uint32_t block, int i) const
  {
    const int bytes = (int) (size - at) - (int) (block * Sponge::rate) - 8 * i;
    uint64_t value = bytes > 0 ? __ldg ((const uint64_t *) (data + at) + i) : 0;

    if (bytes > 0 && bytes < 8)
      value &= (1ull << 8 * bytes) - 1;
    if (bytes >= -1 && bytes < 7)
      value |= (uint64_t) Sponge::first_pad << 8 * (bytes + 1);
    if (i == Sponge::rate_words - 1 && block + 1 == count_end_blocks ())
      value ^= 1ull << 63;
    return to_word (value);
  }
};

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

  LeafReader<Sponge> reader (tree, piece, leaf);
  Word *saved = (Word *) work.memory.states + leaf;
  Word state[25], block[Sponge::rate_words];

#pragma unroll
  for (int i = 0; i < 25; i++)
    state[i] = reader.has_state ? saved[i * tree.leaves] : Word{};

  /* The next block is loaded before each permutation, which hides the wait for memory. */
  bool loaded = reader.has_whole ();
  if (loaded)
    reader.load_whole (block);
  while (loaded) {
#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++)
      state[i] ^= block[i];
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

#pragma unroll 1
  for (uint32_t number = 0; number < reader.count_end_blocks (); number++) {
#pragma unroll
    for (int i = 0; i < Sponge::rate_words; i++)
      state[i] ^= reader.end_word (number, i);
    permute<Sponge> (state);
  }
  store_value<Sponge> (piece.values + leaf * VALUE_STRIDE, state);
}

/* The same with a warp for each leaf. */
template <class Sponge>
__global__ void
hash_few_leaves (const __grid_constant__ Work work)
{
  const Piece &piece = work.pieces[blockIdx.y];
  const uint32_t leaf = (blockIdx.x * blockDim.x + threadIdx.x) / WARP;

  if (leaf >= piece.leaves)
    return;

  LeafReader<Sponge> reader (work.tree, piece, leaf);
  WarpState state;
  Word *saved = (Word *) work.memory.states + leaf + state.index * work.tree.leaves;
  const bool absorbs = state.index < Sponge::rate_words;

  state.word = reader.has_state ? *saved : Word{};
  Word next = absorbs && reader.has_whole () ? reader.word (state.index) : Word{};
  while (reader.has_whole ()) {
    state.word ^= next;
    reader.advance ();
    next = absorbs && reader.has_whole () ? reader.word (state.index) : Word{};
    state.permute<Sponge> ();
  }

#pragma unroll 1
  for (uint32_t number = 0; piece.last && number < reader.count_end_blocks (); number++) {
    state.word ^= absorbs ? reader.end_word (number, state.index) : Word{};
    state.permute<Sponge> ();
  }

  __syncwarp ();
  if (threadIdx.x % WARP < (piece.last ? Sponge::value_words : 25))
    *(piece.last ? piece.values + leaf * VALUE_STRIDE + state.index : saved) = state.word;
}
