/* CPU kernels: Keccak-p[1600] on several states at once, one kernel for each instruction set. */
#pragma once

#include "hash/shape.h"

#define TK_STATE_WORDS 25
#define TK_MAX_WIDTH 8

typedef struct {
  const char *name;
  guint width;  /* states at once; a power of two */
  double speed; /* rough GB/s on one core at 24 rounds, for weighing the CPU against a GPU */

  /* Lets state i absorb @blocks whole blocks of the sponge's rate from @inputs[i], at any
   * alignment. Word w of state i is @states[w * width + i], and @states is aligned to a vector.
   * The bytes that lie @ahead of those being read are prefetched; they need not exist. */
  void (*absorb) (
      TkSpongeId sponge, guint64 *states, const guint8 *const *inputs, gsize blocks, gsize ahead);
} TkKernel;

extern const TkKernel tk_kernel_portable;
extern const TkKernel tk_kernel_avx2;
extern const TkKernel tk_kernel_avx512;
extern const TkKernel tk_kernel_neon;
extern const TkKernel tk_kernel_neon_sha3;

/* The kernels that this CPU runs, fastest first, ending in NULL. */
const TkKernel *const *tk_kernel_list (void);

/* The kernel called @name. For NULL, the one in $TREEKECCAK_CPU_KERNEL, or else the fastest. */
const TkKernel *tk_kernel_find (const char *name, GError **error);

static inline gsize
tk_kernel_states_size (const TkKernel *kernel)
{
  return sizeof (guint64) * TK_STATE_WORDS * kernel->width;
}
