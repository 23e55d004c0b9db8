/* One state in plain C, for any CPU and either byte order. */
#include <glib.h>

#define WIDTH 1
typedef guint64 Vector;

static inline void
load_words (Vector *words, const guint8 *const *inputs, gsize offset)
{
  memcpy (words, inputs[0] + offset, sizeof *words);
  words[0] = GUINT64_FROM_LE (words[0]);
}

#include "hash/kernels/keccak.h"

const TkKernel tk_kernel_portable = { "portable", WIDTH, 0.3, absorb };
