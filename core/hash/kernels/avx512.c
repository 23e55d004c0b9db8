/* Eight states in AVX-512, whose rotations and three-input logic make a round 90 instructions. */
#include <glib.h>
#include <immintrin.h>

#define WIDTH 8
typedef guint64 Vector __attribute__ ((vector_size (64), may_alias));

#define LOGIC(a, b, c, table) \
  ((Vector) _mm512_ternarylogic_epi64 ((__m512i) (a), (__m512i) (b), (__m512i) (c), table))

#define ROTATE(a, bits) ((Vector) _mm512_rol_epi64 ((__m512i) (a), bits))
#define XOR3(a, b, c) LOGIC (a, b, c, 0x96)
#define CHI(a, b, c) LOGIC (a, b, c, 0xD2)

/* The instruction overwrites its first operand, so that is the one not needed again. */
#define THETA(word, left, right) XOR3 (word, left, ROTATE (right, 1))

static inline __m512i
load_halves (const guint8 *low, const guint8 *high)
{
  return _mm512_inserti64x4 (_mm512_castsi256_si512 (_mm256_loadu_si256 ((const __m256i_u *) low)),
      _mm256_loadu_si256 ((const __m256i_u *) high), 1);
}

static inline __attribute__ ((always_inline)) void
load_words (Vector *words, const guint8 *const *inputs, gsize offset)
{
  const __m512i low_pairs = _mm512_setr_epi64 (0, 1, 8, 9, 4, 5, 12, 13);
  const __m512i high_pairs = _mm512_setr_epi64 (2, 3, 10, 11, 6, 7, 14, 15);

#pragma GCC unroll 2
  for (gsize i = 0; i < WIDTH; i += 4, offset += 32) {
    const __m512i a = load_halves (inputs[0] + offset, inputs[4] + offset);
    const __m512i b = load_halves (inputs[1] + offset, inputs[5] + offset);
    const __m512i c = load_halves (inputs[2] + offset, inputs[6] + offset);
    const __m512i d = load_halves (inputs[3] + offset, inputs[7] + offset);
    const __m512i even_ab = _mm512_unpacklo_epi64 (a, b), odd_ab = _mm512_unpackhi_epi64 (a, b);
    const __m512i even_cd = _mm512_unpacklo_epi64 (c, d), odd_cd = _mm512_unpackhi_epi64 (c, d);

    words[i] = (Vector) _mm512_permutex2var_epi64 (even_ab, low_pairs, even_cd);
    words[i + 1] = (Vector) _mm512_permutex2var_epi64 (odd_ab, low_pairs, odd_cd);
    words[i + 2] = (Vector) _mm512_permutex2var_epi64 (even_ab, high_pairs, even_cd);
    words[i + 3] = (Vector) _mm512_permutex2var_epi64 (odd_ab, high_pairs, odd_cd);
  }
}

#include "hash/kernels/keccak.h"

const TkKernel tk_kernel_avx512 = { "avx512", WIDTH, 1.9, absorb };
