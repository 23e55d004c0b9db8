/* The way from C into the kernel of Sevestre, and the layout that it shares with the CPU.
 *
 * A block is the work of 64 threads, each of which takes 64 rates of 8 words. The word w of rate k
 * of thread t is at t + 64w + 512k, so that neighbouring threads read neighbouring words. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TK_SEVESTRE_ROUNDS 22
#define TK_SEVESTRE_RATE 8
#define TK_SEVESTRE_THREADS 64
#define TK_SEVESTRE_RATES 64
#define TK_SEVESTRE_NODES 16 /* of a block, in the second mode */

#define TK_SEVESTRE_BLOCK_WORDS 32768
#define TK_SEVESTRE_BLOCK_SIZE ((uint64_t) 4 * TK_SEVESTRE_BLOCK_WORDS)
#define TK_SEVESTRE_BIG_BLOCK_SIZE (64 * TK_SEVESTRE_BLOCK_SIZE)

/* The words that a block gives the top node. */
#define TK_SEVESTRE_VALUE_WORDS(mode) ((mode) == 1 ? 512 : (mode) == 2 ? 256 : 0)

typedef enum {
  TK_SEVESTRE_NO_CIPHER,
  TK_SEVESTRE_KEYSTREAM,
  TK_SEVESTRE_ENCRYPT, /* any tree is over what comes out */
  TK_SEVESTRE_DECRYPT, /* and here over what goes in */
} TkSevestreCipher;

typedef struct {
  int mode; /* of the tree: 1 or 2, or 0 for none. Beside a cipher it cannot be 1 */
  TkSevestreCipher cipher;
  int complemented; /* with lane complementing; for a tree alone */
  uint32_t key[TK_SEVESTRE_RATE];
  uint32_t nonce[TK_SEVESTRE_RATE];
} TkSevestreWork;

/* Works in place on @data, which has room for whole blocks. The tree takes zeros for all past
 * @size.
 * @first_block is the counter of the cipher. */
cudaError_t tk_sevestre_launch (const TkSevestreWork *work, uint32_t *data, uint64_t size,
    uint64_t first_block, uint32_t *values, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
