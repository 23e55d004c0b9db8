/* Two states in plain NEON. */
#include "hash/kernels/neon.h"

/* NEON cannot rotate, but its second shift can insert into the result of the first. */
#define ROTATE(a, bits) vsriq_n_u64 (vshlq_n_u64 (a, bits), a, 64 - (bits))

#include "hash/kernels/keccak.h"

/* The speed is a rough guess: this has only run under emulation. */
const TkKernel tk_kernel_neon = { "neon", WIDTH, 0.4, absorb };
