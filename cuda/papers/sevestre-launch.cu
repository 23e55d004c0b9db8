/* Sevestre's trees and cipher are laid out alike, so one kernel does any of them, or both at once.
 */
#include "keccak800.cuh"

namespace
{

constexpr unsigned THREADS = TK_SEVESTRE_THREADS, RATE = TK_SEVESTRE_RATE,
                   NODES = TK_SEVESTRE_NODES;

/* The bytes of the word at @index that lie within @size. */
__device__ __forceinline__ uint32_t
clip (uint32_t word, uint64_t index, uint64_t size)
{
  const int64_t bytes = size - 4 * index;

  return bytes >= 4 ? word : bytes > 0 ? word & ((1u << 8 * bytes) - 1) : 0;
}

template <int Mode, bool Complemented>
__device__ __forceinline__ void
give_values (Sponge800<Complemented> &leaf, uint32_t *values)
{
  if constexpr (Mode == 1) {
    leaf.template squeeze<1> (values + threadIdx.x, THREADS);
  } else if constexpr (Mode == 2) {
    __shared__ uint32_t leaves[2 * RATE * THREADS];
    Sponge800<Complemented> node;

    leaf.template squeeze<2> (leaves + threadIdx.x, THREADS);
    __syncthreads ();
    if (threadIdx.x >= NODES)
      return;
#pragma unroll 1
    for (unsigned k = 0; k < 2 * THREADS / NODES; k++)
      node.absorb (leaves + threadIdx.x + k * RATE * NODES, NODES);
    node.template squeeze<2> (values + threadIdx.x, NODES);
  }
}

template <int Mode, TkSevestreCipher Cipher, bool Complemented>
__global__ void
__launch_bounds__ (THREADS) work_on_blocks (const __grid_constant__ TkSevestreWork work,
    uint32_t *data, uint64_t size, uint64_t first_block, uint32_t *values)
{
  const uint64_t counter = first_block + blockIdx.x;
  uint64_t at = (uint64_t) blockIdx.x * TK_SEVESTRE_BLOCK_WORDS + threadIdx.x;
  Sponge800<Complemented> leaf;
  Sponge800<false> keystream;
  uint32_t words[RATE] = {}, next[RATE] = {};

  const auto load = [&] (uint64_t from) {
#pragma unroll
    for (unsigned w = 0; Cipher != TK_SEVESTRE_KEYSTREAM && w < RATE; w++)
      next[w] = data[from + w * THREADS];
  };

  load (at);
  if (Cipher != TK_SEVESTRE_NO_CIPHER) {
    const uint32_t place[RATE] = { threadIdx.x, (uint32_t) counter, (uint32_t) (counter >> 32) };

    keystream.absorb (work.key);
    keystream.absorb (work.nonce);
    keystream.absorb (place);
  }

#pragma unroll 1
  for (unsigned k = 0; k < TK_SEVESTRE_RATES; k++, at += RATE * THREADS) {
#pragma unroll
    for (unsigned w = 0; w < RATE; w++) {
      const uint32_t mixed = next[w] ^ keystream.lane (w);

      words[w] = Cipher == TK_SEVESTRE_ENCRYPT ? mixed : next[w];
      if (Cipher != TK_SEVESTRE_NO_CIPHER) {
        data[at + w * THREADS] = mixed;
        words[w] = clip (words[w], at + w * THREADS, size);
      }
    }
    if (k + 1 < TK_SEVESTRE_RATES) {
      load (at + RATE * THREADS);
      if (Cipher != TK_SEVESTRE_NO_CIPHER)
        keystream.permute ();
    }
    if (Mode != 0)
      leaf.absorb (words);
  }
  give_values<Mode> (leaf, values + (uint64_t) blockIdx.x * TK_SEVESTRE_VALUE_WORDS (Mode));
}

auto
pick (const TkSevestreWork &work)
{
  if (work.cipher == TK_SEVESTRE_KEYSTREAM)
    return work_on_blocks<0, TK_SEVESTRE_KEYSTREAM, false>;
  if (work.mode == 0)
    return work_on_blocks<0, TK_SEVESTRE_ENCRYPT, false>;
  if (work.cipher == TK_SEVESTRE_ENCRYPT)
    return work_on_blocks<2, TK_SEVESTRE_ENCRYPT, false>;
  if (work.cipher == TK_SEVESTRE_DECRYPT)
    return work_on_blocks<2, TK_SEVESTRE_DECRYPT, false>;
  if (work.mode == 1)
    return work.complemented ? work_on_blocks<1, TK_SEVESTRE_NO_CIPHER, true>
                             : work_on_blocks<1, TK_SEVESTRE_NO_CIPHER, false>;
  return work.complemented ? work_on_blocks<2, TK_SEVESTRE_NO_CIPHER, true>
                           : work_on_blocks<2, TK_SEVESTRE_NO_CIPHER, false>;
}

} // namespace

cudaError_t
tk_sevestre_launch (const TkSevestreWork *work, uint32_t *data, uint64_t size, uint64_t first_block,
    uint32_t *values, cudaStream_t stream)
{
  const unsigned blocks = (size + TK_SEVESTRE_BLOCK_SIZE - 1) / TK_SEVESTRE_BLOCK_SIZE;
  void *arguments[] = { (void *) work, &data, &size, &first_block, &values };

  return cudaLaunchKernel (pick (*work), blocks, THREADS, arguments, 0, stream);
}
