/* What the two NEON kernels share: two states, on little-endian AArch64. */
#pragma once

#include <arm_neon.h>
#include <glib.h>

#define WIDTH 2
typedef guint64 Vector __attribute__ ((vector_size (16), may_alias));

static inline __attribute__ ((always_inline)) void
load_words (Vector *words, const guint8 *const *inputs, gsize offset)
{
  const uint64x2_t first = vreinterpretq_u64_u8 (vld1q_u8 (inputs[0] + offset));
  const uint64x2_t second = vreinterpretq_u64_u8 (vld1q_u8 (inputs[1] + offset));

  words[0] = vzip1q_u64 (first, second);
  words[1] = vzip2q_u64 (first, second);
}
