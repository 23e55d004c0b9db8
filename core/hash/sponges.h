/* Ends several sponges side by side, on inputs of any lengths. */
#pragma once

#include "hash/kernels/kernel.h"

typedef struct {
  guint count; /* from 1 to the kernel's width */
  const guint8 *data[TK_MAX_WIDTH];
  gsize size[TK_MAX_WIDTH];
  guint8 suffix; /* follows each input */
} TkSpongeInputs;

/* Absorbs @inputs into @states, pads, and writes one chaining value for each input to @values. */
void tk_sponges_finish (const TkKernel *kernel, const TkSponge *sponge, guint64 *states,
    const TkSpongeInputs *inputs, guint8 *values);

/* The same, from fresh states. */
void tk_sponges_hash (
    const TkKernel *kernel, const TkSponge *sponge, const TkSpongeInputs *inputs, guint8 *values);
