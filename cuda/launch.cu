/* Picks the kernels for a sponge, and sizes their grids. */
#include "leaves.cuh"
#include "nodes.cuh"

#include <algorithm>

namespace
{

/* A warp for each of a multiprocessor's four schedulers. */
constexpr unsigned LEAF_THREADS = 128;

/* Up to here a warp for each leaf is done sooner than a thread for each; see docs/papers.md. */
constexpr uint64_t MAX_WARP_LEAVES = 1024;

/* A level with more nodes is spread over the chip. In one thread block, the 65,536 of the tallest
 * trees cost a fifth of the speed. */
constexpr uint64_t MAX_BLOCK_NODES = 4 * NODE_THREADS;

/* The ceiling for any hashing kernel. The store, which next to no thread makes, keeps the compiler
 * from dropping the work. */
__global__ void
permute_only (unsigned count, Word *word)
{
  Word state[25] = { { threadIdx.x, blockIdx.x } };

  for (unsigned i = 0; i < count; i++)
    permute<Shake256> (state);
  if (state[0].x == 0 && state[0].y == 0)
    *word = state[1];
}

uint64_t
divide_up (uint64_t amount, uint64_t divisor)
{
  return (amount + divisor - 1) / divisor;
}

template <class Sponge>
cudaError_t
load ()
{
  const void *const kernels[] = { (void *) hash_leaves<Sponge>, (void *) hash_few_leaves<Sponge>,
    (void *) hash_wide_level<Sponge>, (void *) hash_nodes<Sponge> };
  cudaFuncAttributes attributes;

  for (const void *kernel : kernels)
    if (const cudaError_t status = cudaFuncGetAttributes (&attributes, kernel);
        status != cudaSuccess)
      return status;
  return cudaSuccess;
}

template <class Sponge>
cudaError_t
launch_nodes (Work &work, unsigned count, unsigned most_leaves, cudaStream_t stream)
{
  uint32_t level = 1;
  void *arguments[] = { &work, &level };

  for (uint64_t nodes = divide_up (most_leaves, work.tree.degree); nodes > MAX_BLOCK_NODES;
       nodes = divide_up (nodes, work.tree.degree), level++)
    if (const cudaError_t status = cudaLaunchKernel (hash_wide_level<Sponge>,
            dim3 (divide_up (nodes, NODE_THREADS), count), NODE_THREADS, arguments, 0, stream);
        status != cudaSuccess)
      return status;
  return cudaLaunchKernel (hash_nodes<Sponge>, count, NODE_THREADS, arguments, 0, stream);
}

template <class Sponge>
cudaError_t
launch (Work &work, unsigned count, unsigned most_leaves, cudaStream_t stream)
{
  void *arguments[] = { &work };
  const bool are_few = (uint64_t) most_leaves * count <= MAX_WARP_LEAVES;
  const dim3 leaf_grid (divide_up (most_leaves * (are_few ? WARP : 1), LEAF_THREADS), count);

  const cudaError_t status =
      cudaLaunchKernel (are_few ? hash_few_leaves<Sponge> : hash_leaves<Sponge>, leaf_grid,
          LEAF_THREADS, arguments, 0, stream);
  if (status != cudaSuccess || !work.pieces[0].last)
    return status;
  return launch_nodes<Sponge> (work, count, most_leaves, stream);
}

} // namespace

cudaError_t
tk_gpu_load_kernels (void)
{
  for (const auto load_sponge : { load<Shake256>, load<Keccak576>, load<TurboShake128> })
    if (const cudaError_t status = load_sponge (); status != cudaSuccess)
      return status;
  return cudaSuccess;
}

cudaError_t
tk_gpu_launch_trees (const TkGpuTree *tree, const TkGpuMemory *memory, const TkGpuPiece *pieces,
    unsigned count, cudaStream_t stream)
{
  Work work = { *tree, *memory, {} };
  Word *values = (Word *) memory->values;
  uint32_t most_leaves = 0;

  for (unsigned i = 0; i < count; i++) {
    const TkGpuPiece &piece = pieces[i];
    const uint64_t blocks = divide_up (piece.position + piece.size, tree->block_size);
    const uint32_t leaves = std::clamp<uint64_t> (blocks, 1, tree->leaves);

    uint8_t *room = (uint8_t *) memory->data + piece.offset;

    if (piece.resident) {
      work.pieces[i] = { 0, (const uint8_t *) piece.resident, (Word *) room, piece.size, leaves,
        true };
    } else {
      work.pieces[i] = { piece.position, room, values, piece.size, leaves, piece.last != 0 };
      values += leaves * VALUE_STRIDE;
    }
    most_leaves = std::max (most_leaves, leaves);
  }

  switch (tree->rate) {
    case Shake256::rate:
      return launch<Shake256> (work, count, most_leaves, stream);
    case Keccak576::rate:
      return launch<Keccak576> (work, count, most_leaves, stream);
    case TurboShake128::rate:
      return launch<TurboShake128> (work, count, most_leaves, stream);
    default:
      return cudaErrorInvalidValue;
  }
}

cudaError_t
tk_gpu_launch_permutations (unsigned threads, unsigned count, void *word)
{
  void *arguments[] = { &count, &word };

  return cudaLaunchKernel (permute_only, threads / LEAF_THREADS, LEAF_THREADS, arguments, 0, 0);
}
