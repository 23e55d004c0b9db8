/* The kernel that hashes one level of a tree, for any team, and the manager that launches them. */
#pragma once

#include "../warp.cuh"
#include "lee-launch.h"

constexpr unsigned LEVEL_THREADS = 128;
constexpr unsigned RATE_WORDS = TK_LEE_RATE / 8;

/* What one sponge of a level absorbs, a rate at a time. */
struct LevelReader {
  const uint8_t *at;
  uint64_t gap; /* from the end of a block to the start of this sponge's next */
  uint32_t block_size, left_in_block;
  int64_t left; /* of its input; less than 0 past the end */
  uint32_t ending;

  __device__ __forceinline__ LevelReader (const TkLeeLevel &level, uint32_t sponge)
      : at (level.input + (uint64_t) sponge * level.block_size),
        gap ((uint64_t) (level.sponges - 1) * level.block_size), block_size (level.block_size),
        left_in_block (level.block_size), ending (level.suffix | Keccak576::first_pad << 8)
  {
    const uint64_t stripe = gap + block_size, rest = level.size % stripe;
    const uint64_t before = (uint64_t) sponge * block_size;

    left =
        level.size / stripe * block_size + min (rest - min (rest, before), (uint64_t) block_size);
  }

  /* With its suffix and the first byte of padding. */
  __device__ __forceinline__ uint32_t count_rates () const
  {
    return (left + 1) / TK_LEE_RATE + 1;
  }

  __device__ __forceinline__ Word load_near_end (unsigned index) const
  {
    const int64_t bytes = left - 8 * index;
    uint64_t word = bytes > 0 ? ((const uint64_t *) at)[index] : 0;

    if (bytes >= 0 && bytes < 8)
      word = (word & ((1ull << 8 * bytes) - 1)) | (uint64_t) ending << 8 * bytes;
    if (bytes == -1)
      word = ending >> 8;
    return to_word (index == RATE_WORDS - 1 && left + 1 < TK_LEE_RATE ? word | 1ull << 63 : word);
  }

  template <class Team>
  __device__ __forceinline__ void load (const Team &team, Word (&to)[Team::words])
  {
    if (left >= TK_LEE_RATE) {
#pragma unroll
      for (unsigned i = 0; i < Team::words; i++)
        to[i] = team.index (i) < RATE_WORDS ? ((const Word *) at)[team.index (i)] : Word{};
    } else {
#pragma unroll
      for (unsigned i = 0; i < Team::words; i++)
        to[i] = team.index (i) < RATE_WORDS ? load_near_end (team.index (i)) : Word{};
    }

    left -= TK_LEE_RATE;
    left_in_block -= TK_LEE_RATE;
    at += TK_LEE_RATE + (left_in_block == 0 ? gap : 0);
    left_in_block = left_in_block == 0 ? block_size : left_in_block;
  }
};

template <TkLeeLoop Loop, class Team>
__device__ __forceinline__ void
run_rounds (Team &team, bool again)
{
  if constexpr (Loop == TK_LEE_WHILE) {
    /* The compiler inverts any loop that it understands. This one has the two jumps of a while loop
     * all the same, since it cannot tell that the second is always taken. */
    int number = 0;

#pragma unroll 1
    do {
      asm volatile ("" : "+r"(number));
      if (number >= 24)
        break;
      team.round (number++);
    } while (again);
  } else {
#pragma unroll Loop == TK_LEE_INVERTED ? 1 : Loop == TK_LEE_PAIRS ? 2 : 24
    for (int number = 0; number < 24; number++)
      team.round (number);
  }
}

/* The teams of a warp keep in step, so all take as many turns as the first, whose input is longest.
 */
template <class Team, TkLeeLoop Loop, bool Prefetch>
__global__ void
__launch_bounds__ (LEVEL_THREADS) hash_level (const TkLeeLevel level)
{
  __shared__ __align__ (8) uint32_t boards[LEVEL_THREADS / WARP][Team::shared_words];
  const uint32_t leader = (blockIdx.x * LEVEL_THREADS + threadIdx.x) / WARP * Team::per_warp;
  const uint32_t place = threadIdx.x % WARP / Team::size;

  if (leader >= level.count || place >= Team::per_warp)
    return;

  const bool is_spare = leader + place >= level.count;
  const uint32_t sponge = level.first + leader + (is_spare ? 0 : place);
  const uint32_t turns = LevelReader (level, level.first + leader).count_rates ();
  LevelReader reader (level, sponge);
  const uint32_t own_turns = is_spare ? 0 : reader.count_rates ();
  Team team (boards[threadIdx.x / WARP]);
  Word next[Team::words];

  if (Prefetch)
    reader.load (team, next);
#pragma unroll 1
  for (uint32_t turn = 1; turn <= turns; turn++) {
    if (!Prefetch)
      reader.load (team, next);
#pragma unroll
    for (unsigned i = 0; i < Team::words; i++)
      team.add (i, next[i]);
    if (Prefetch)
      reader.load (team, next);
    run_rounds<Loop> (team, level.suffix < 256);

    if (turn == own_turns) {
#pragma unroll
      for (unsigned i = 0; i < Team::words; i++)
        if (team.index (i) < TK_LEE_VALUE_SIZE / 8)
          ((Word *) (level.values + (uint64_t) sponge * TK_LEE_VALUE_SIZE))[team.index (i)] =
              team.value (i);
    }
  }
}

template <class Team>
__host__ __device__ unsigned
count_blocks (const TkLeeLevel &level)
{
  constexpr unsigned per_block = LEVEL_THREADS / WARP * Team::per_warp;

  return (level.count + per_block - 1) / per_block;
}

/* A kernel can no longer wait for its children, as the paper's did. Those in its tail stream run
 * one after another once it has ended. */
template <class Team, TkLeeLoop Loop, bool Prefetch>
__global__ void
manage_levels (const __grid_constant__ TkLeeLevels work, int *status)
{
  *status = cudaSuccess;
  for (uint32_t i = 0; i < work.count && *status == cudaSuccess; i++) {
    hash_level<Team, Loop, Prefetch>
        <<<count_blocks<Team> (work.levels[i]), LEVEL_THREADS, 0, cudaStreamTailLaunch>>> (
            work.levels[i]);
    *status = cudaGetLastError ();
  }
}
