/* Four states in AVX2. */
#include <glib.h>
#include <immintrin.h>

#define WIDTH 4
typedef guint64 Vector __attribute__ ((vector_size (32), may_alias));

/* AVX2 cannot rotate. Whole bytes are one shuffle, and a shift by one is an addition, which more
 * ports can do. */
static inline __attribute__ ((always_inline)) Vector
rotate (Vector a, int bits)
{
  const Vector by_8 = { 0x0605040302010007, 0x0e0d0c0b0a09080f, 0x0605040302010007,
    0x0e0d0c0b0a09080f };
  const Vector by_56 = { 0x0007060504030201, 0x080f0e0d0c0b0a09, 0x0007060504030201,
    0x080f0e0d0c0b0a09 };

  if (bits == 8 || bits == 56)
    return (Vector) _mm256_shuffle_epi8 ((__m256i) a, (__m256i) (bits == 8 ? by_8 : by_56));
  if (bits == 1)
    return (a + a) | a >> 63;
  return a << bits | a >> (64 - bits);
}
#define ROTATE rotate

static inline __m256i
load_halves (const guint8 *low, const guint8 *high)
{
  return _mm256_loadu2_m128i ((const __m128i_u *) high, (const __m128i_u *) low);
}

static inline __attribute__ ((always_inline)) void
load_words (Vector *words, const guint8 *const *inputs, gsize offset)
{
#pragma GCC unroll 2
  for (gsize i = 0; i < WIDTH; i += 2, offset += 16) {
    const __m256i even = load_halves (inputs[0] + offset, inputs[2] + offset);
    const __m256i odd = load_halves (inputs[1] + offset, inputs[3] + offset);

    words[i] = (Vector) _mm256_unpacklo_epi64 (even, odd);
    words[i + 1] = (Vector) _mm256_unpackhi_epi64 (even, odd);
  }
}

#include "hash/kernels/keccak.h"

const TkKernel tk_kernel_avx2 = { "avx2", WIDTH, 1.0, absorb };
